//! The wait for the Node after a restart, against a real API server.

use crate::machine::*;
use crate::support::api_server::{API, ApiServer};
use serde_json::json;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

/// The stand-in's kubelet knows no API on Windows, so the test reports for it.
fn report(api: &ApiServer, config: &Path) {
    let is_broken = fs::read_to_string(config).is_ok_and(|text| text.contains("no-network"));
    let ready = json!({
        "type": "Ready", "status": if is_broken { "False" } else { "True" }, "message": "no CNI",
        "lastHeartbeatTime": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
    });
    let status = json!({"status": {"conditions": [ready], "nodeInfo": {"kubeletVersion": V1}}});
    api.sh(&api.admin, &format!("kubectl patch node w1 --subresource status -p '{status}'")).ok();
}

#[test]
fn a_setting_that_leaves_the_node_not_ready_is_rolled_back() {
    let machine = Machine::boot();
    let api = ApiServer::start();
    machine.apply_service_environment();
    machine.join(&["-NodeName", "w1"]).ok();
    api.await_ready();
    let kubelet = api.register("w1");
    machine
        .write("var/lib/rancher/rke2/agent/kubelet.kubeconfig", kubelet.kubeconfig(API, &api.ca));
    let config = machine.path("etc/rancher/rke2/config.yaml");
    let report = || report(&api, &config);
    report();

    thread::scope(|scope| {
        // The reports end when this is dropped, also by a failed assertion.
        let (_while_the_test_runs, end) = mpsc::channel::<()>();
        scope.spawn(move || {
            while end.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                report();
            }
        });
        let change = ["--set", "kubelet-arg=rig-fault=no-network", "--timeout", "20s"];
        machine
            .run(&[&["configure", "-Restart"], &change[..]].concat())
            .fails(6, "unhealthy")
            .has(json!({"rolled_back": true}))
            .says("the Node w1 is not Ready: no CNI")
            .says("and is healthy again");
    });
    assert!(!fs::read_to_string(config).unwrap().contains("no-network"));
}
