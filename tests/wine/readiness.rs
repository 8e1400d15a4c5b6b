//! An agent's own Node and pods, in a real API server.

use crate::machine::*;
use crate::member::*;
use serde_json::json;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

#[test]
fn a_setting_that_leaves_the_node_not_ready_is_rolled_back() {
    let Member { machine, api } = Member::join();
    let config = machine.path("etc/rancher/rke2/config.yaml");
    let is_broken = || fs::read_to_string(&config).is_ok_and(|text| text.contains("no-network"));
    let report = || report(&api, "Ready", !is_broken(), "no CNI");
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

const CHECK: [&str; 4] = ["status", "--check", DOCTOR[1], DOCTOR[2]];

#[test]
fn status_and_doctor_agree_on_the_agents_own_node_and_pods() {
    let Member { machine, api } = Member::join();
    let is_well = || {
        machine.run(&CHECK).ok();
        assert_eq!(machine.run(&DOCTOR).ok().faults(), [""; 0]);
    };
    let has_the_fault = |id: &str, cause: &str| {
        machine.run(&CHECK).fails(8, "not-well").says(cause);
        machine.run(&DOCTOR).fails(3, "check-failed").names_first(id, cause)
    };
    let report_the_pod = |name: &str, phase: &str, state: serde_json::Value| {
        let is_ready = phase == "Running";
        let container = json!({
            "name": name, "image": "nginx", "imageID": "", "restartCount": 0, "ready": is_ready,
            "state": state,
        });
        let ready = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }});
        let status =
            json!({"phase": phase, "conditions": [ready], "containerStatuses": [container]});
        set_the_status(&api, &format!("pod {name}"), status);
    };
    report(&api, "Ready", true, "kubelet is posting ready status");
    kubectl(&api, "kubectl create serviceaccount default");
    for (pod, node) in [("web", "w1"), ("elsewhere", "w2")] {
        let spec = json!({"spec": {"nodeName": node}});
        kubectl(&api, &format!("kubectl run {pod} --image nginx --overrides '{spec}'"));
    }
    let words = "failed to pull and unpack image: no match for platform in manifest: not found";
    let for_linux = json!({"waiting": {"reason": "ErrImagePull", "message": words}});
    report_the_pod("elsewhere", "Pending", for_linux.clone());
    report_the_pod("web", "Pending", for_linux);
    machine.run(&CHECK).fails(8, "not-well").says("1 pod does not work");
    // A fault in one of the user's own workloads only warns.
    machine.run(&DOCTOR).ok().names_first("pods.image", "nodeSelector");
    report_the_pod("web", "Running", json!({"running": {}}));
    is_well();

    report(&api, "DiskPressure", true, "kubelet has disk pressure");
    has_the_fault("node.pressure", "the Node w1 has DiskPressure");
    report(&api, "DiskPressure", false, "");

    // On Windows, RKE2 runs the CNI itself, and not in a pod.
    let words = "container runtime network not ready: NetworkReady=false \
                 reason:NetworkPluginNotReady message:Network plugin returns error";
    report(&api, "Ready", false, words);
    let fix = has_the_fault("node.ready", "the Node w1 is not Ready").fix_of("node.ready");
    assert!(fix.contains(r"agent\logs") && !fix.contains("kube-system"), "{fix}");

    kubectl(&api, "kubectl delete node w1");
    has_the_fault("node.ready", "the kubelet cannot get its Node");
}
