//! The `rancher` commands, on a node without a service manager.

mod advice;
mod files;
mod protocol;
mod sources;
mod upstream;

use crate::node::Node;
use crate::support::http::Request;
use crate::support::rancher::*;
use crate::support::release::{example, labelled};
use crate::support::run::{Finish, Run};
use serde_json::Value;
use std::process::Command;

const WINDOWS: bool = cfg!(windows);
const CONFIG_DIR: &str = if WINDOWS { "etc/rancher/wins" } else { "etc/rancher/agent" };
const CONFIG: &str =
    if WINDOWS { "etc/rancher/wins/config" } else { "etc/rancher/agent/config.yaml" };
const PROGRAM: &str =
    if WINDOWS { "usr/local/bin/wins.exe" } else { "usr/local/bin/rancher-system-agent" };
const CONNECTION: &str = "var/lib/rancher/agent/rancher2_connection_info.json";

fn agent(version: &str) -> Vec<u8> {
    labelled(&example("stand-in-agent"), version, "sound")
}

struct Setup {
    node: Node,
    rancher: Rancher,
}

impl Setup {
    fn new() -> Self {
        Self { node: Node::new(&[]), rancher: Rancher::start(agent(A1)) }
    }

    fn registered() -> Self {
        let setup = Self::new();
        setup.register(&[]).ok();
        setup.rancher.server.take_requests();
        setup
    }

    fn with_pasted<T>(&self, more: &[&str], run: impl FnOnce(&[&str]) -> T) -> T {
        let pasted = self.rancher.arguments(WINDOWS);
        run(&pasted.iter().map(String::as_str).chain(more.iter().copied()).collect::<Vec<_>>())
    }

    fn registering(&self, more: &[&str]) -> Command {
        self.with_pasted(more, |arguments| self.node.command(arguments))
    }

    fn register(&self, more: &[&str]) -> Run {
        self.registering(more).finish().never_says("hunter2")
    }

    /// Nothing changes, and Rancher gets no secret.
    #[track_caller]
    fn refuses_to_register(&self, more: &[&str], exit: i32, code: &str) -> Run {
        let run = self.with_pasted(more, |arguments| self.node.refuses(arguments, exit, code));
        assert!(!self.rancher.got_a_secret());
        run.never_says("hunter2")
    }

    fn machine(&self) -> Request {
        let machines = &self.rancher.state().machines;
        assert_eq!(machines.len(), 1);
        machines.values().next().unwrap().clone()
    }

    fn status(&self) -> Value {
        self.node.run(&["status"]).ok().json()["agent"].clone()
    }

    fn config(&self) -> Value {
        serde_saphyr::from_str(&self.node.read(CONFIG)).unwrap()
    }

    fn agent_config(&self) -> Value {
        if WINDOWS { self.config()["systemagent"].clone() } else { self.config() }
    }
}
