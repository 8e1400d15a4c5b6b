//! RKE2's deploy and Helm controllers, with jobs that run the real Helm. They act only on a server
//! of the cluster rig that a test has given that program.

mod controller;
mod deploy;
mod job;

use crate::api::Api;
use crate::node::{Node, has_only_a_real_control_plane, sleep, wait_until};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use std::{fs, thread};

const RIG: &str = "/opt/rig-helm";
const KUBECONFIG: &str = "/etc/rancher/rke2/rke2.yaml";
const CHART_LABEL: &str = "helmcharts.helm.cattle.io/chart";

/// As `UpdateManifests` in RKE2's pkg/bootstrap, which writes each of them at each start.
pub fn copy_the_releases_charts(node: &Node) {
    let charts = fs::read_dir(Path::new(RIG).join(&node.version)).into_iter().flatten();
    for chart in charts.flatten() {
        let place = Path::new("server/manifests").join(chart.file_name());
        node.write(place, fs::read(chart.path()).unwrap());
    }
}

pub fn start(node: &'static Node) {
    if !has_only_a_real_control_plane() {
        return;
    }
    thread::spawn(move || {
        wait_until(|| Path::new(RIG).join("helm").exists());
        let api = Api::of_the_supervisor(node).unwrap();
        wait_until(|| has_the_crds(&api));
        let mut deployer = deploy::Deployer::default();
        loop {
            if !is_held("deploy") {
                deployer.look(node, &api);
            }
            if is_the_leader(node, &api) {
                controller::look(node, &api);
            }
            if !is_held("jobs") {
                job::run_those_that_are_due(node, &api);
            }
            sleep(1.0);
        }
    });
}

/// A test keeps a stage from acting, in order to look at the time before it does.
fn is_held(stage: &str) -> bool {
    fs::read_to_string(Path::new(RIG).join("held")).is_ok_and(|held| held == stage)
}

/// RKE2 elects one. Here it is the first by name.
fn is_the_leader(node: &Node, api: &Api) -> bool {
    let servers = api.list("/api/v1/nodes?labelSelector=node-role.kubernetes.io/control-plane");
    servers.first().is_some_and(|first| first["metadata"]["name"] == node.name())
}

fn has_the_crds(api: &Api) -> bool {
    let kinds = [
        ("k3s.cattle.io", "Addon"),
        ("helm.cattle.io", "HelmChartConfig"),
        ("helm.cattle.io", "HelmChart"),
    ];
    let is_served = |(group, kind): (&str, &str)| {
        let plural = format!("{}s", kind.to_lowercase());
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let version = json!({
            "name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema},
        });
        let crd = json!({
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group, "scope": "Namespaced", "versions": [version],
                "names": {"kind": kind, "plural": plural},
            },
        });
        api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd)
            && api.try_to_list(&format!("/apis/{group}/v1/{plural}")).is_some()
    };
    kinds.into_iter().all(is_served)
}

/// The error has what the program has printed.
fn run(program: &str, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new(program);
    command.args(arguments).env("KUBECONFIG", KUBECONFIG).env("HOME", RIG);
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(printed) } else { Err(printed) }
}

fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

fn now() -> String {
    humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string()
}
