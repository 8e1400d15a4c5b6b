//! What the kubelet does through the API. It is played only in the cluster rig.

mod containers;
mod faults;
mod logs;
mod node_status;
mod pods;

use crate::api::Api;
use crate::node::{Node, has_only_a_real_control_plane, sleep};
use faults::Fault;
use std::collections::HashSet;
use std::net::TcpStream;
use std::thread;
use std::time::SystemTime;

/// For so many seconds after a restart, the API has only the old kubelet's word.
/// `kubelet-arg: rig-stale=SECONDS` sets another time, and `rig-stale-pods=SECONDS` a further one
/// for the pods.
const STALE: f32 = 0.5;

/// Registers the Node, and then reports on it and on its pods.
pub fn play(node: &'static Node) {
    if !has_only_a_real_control_plane() {
        return;
    }
    let api = Api::of(node, "kubelet");
    let is_new = node_status::register(node, &api);
    thread::spawn(move || {
        let _port = logs::serve();
        if !is_new {
            sleep(argument(node, "rig-stale").map_or(STALE, |seconds| seconds.parse().unwrap()));
        }
        let mut reporter = node_status::Reporter::new(node);
        let pods_are_stale_for = argument(node, "rig-stale-pods").map_or(0, |n| n.parse().unwrap());
        let mut taken_up = HashSet::new();
        for second in 0.. {
            let fault = Fault::of(node);
            if fault != Some(Fault::Silent) && runs() {
                reporter.report(&api, fault.as_ref());
                if second >= pods_are_stale_for {
                    pods::report(node, &api, fault.as_ref(), &mut taken_up);
                }
            }
            sleep(1.0);
        }
    });
}

/// The kubelet's own process answers the health port, and may have exited on a flag.
fn runs() -> bool {
    TcpStream::connect("127.0.0.1:10248").is_ok()
}

fn argument(node: &Node, name: &str) -> Option<String> {
    let arguments = node.list("kubelet-arg");
    arguments.iter().rev().find_map(|item| Some(item.strip_prefix(name)?.strip_prefix('=')?.into()))
}

fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}
