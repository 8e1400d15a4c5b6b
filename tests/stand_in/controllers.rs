//! What the kubelet and RKE2's controllers do through the API. They act only in the cluster rig.

use crate::api::Api;
use crate::etcd;
use crate::node::{Node, has_only_a_real_control_plane, sleep, wait_until};
use serde_json::{Value, json};
use std::thread;

const NODES: &str = "/api/v1/nodes";
const MEMBER_NAME: &str = "etcd.rke2.cattle.io/node-name";
const MEMBER_ADDRESS: &str = "etcd.rke2.cattle.io/node-address";
const REMOVE: &str = "etcd.rke2.cattle.io/remove";
const REMOVED: &str = "etcd.rke2.cattle.io/removed-node-name";
const FINALIZER: &str = "wrangler.cattle.io/managed-etcd-controller";

fn again_and_again(work: impl Fn() + Send + 'static) {
    thread::spawn(move || {
        loop {
            work();
            sleep(1.0);
        }
    });
}

/// Registers the Node, and then reports each of its pods as running, or as ended once it is deleted.
pub fn play_the_kubelet(node: &'static Node) {
    if !has_only_a_real_control_plane() {
        return;
    }
    let api = Api::of(node, "kubelet");
    let name = node.name();
    let ready = json!([{"type": "Ready", "status": "True"}]);
    let status = json!({"status": {
        "conditions": ready,
        "addresses": [{"type": "InternalIP", "address": node.address()}],
        "nodeInfo": {"kubeletVersion": node.version},
        "capacity": {"pods": "110"},
    }});
    wait_until(|| {
        api.create(NODES, &json!({"metadata": {"name": name}}))
            && api.patch(&format!("{NODES}/{name}/status"), &status)
    });
    again_and_again(move || {
        for pod in api.list(&format!("/api/v1/pods?fieldSelector=spec.nodeName={name}")) {
            let text = |key: &str| pod["metadata"][key].as_str().unwrap();
            let path = format!("/api/v1/namespaces/{}/pods/{}", text("namespace"), text("name"));
            if pod["metadata"]["deletionTimestamp"].is_string() {
                api.delete_at_once(&path);
            } else if pod["status"]["phase"] == "Pending" {
                let running = json!({"status": {"phase": "Running", "conditions": ready}});
                api.patch(&format!("{path}/status"), &running);
            }
        }
    });
}

/// A server's own request comes before its API is up, so this waits in the background.
pub fn store_the_password_of(node: &'static Node, name: &str) {
    if !has_only_a_real_control_plane() || node.is_on("disable-apiserver") {
        return;
    }
    let secret = json!({"metadata": {"name": format!("{name}.node-password.rke2")}});
    let create = move |api: Api| api.create("/api/v1/namespaces/kube-system/secrets", &secret);
    thread::spawn(move || wait_until(|| Api::of_the_supervisor(node).is_some_and(&create)));
}

pub fn run_those_of_a_server(node: &'static Node) {
    if !has_only_a_real_control_plane() {
        return;
    }
    let api = Api::of_the_supervisor(node).unwrap();
    let roles = json!({"metadata": {
        "labels": {
            "node-role.kubernetes.io/control-plane": "true",
            "node-role.kubernetes.io/etcd": "true",
        },
        "annotations": {MEMBER_NAME: etcd::member_name(node), MEMBER_ADDRESS: node.address()},
        "finalizers": [FINALIZER],
    }});
    wait_until(|| api.patch(&format!("{NODES}/{}", node.name()), &roles));
    // In RKE2 one elected server does this. Here each does it for the others.
    again_and_again(move || {
        for other in api.list(&format!("{NODES}?labelSelector=node-role.kubernetes.io/etcd")) {
            if other["metadata"]["name"] != node.name() {
                remove_a_member_if_asked(node, &api, &other["metadata"]);
            }
        }
    });
}

fn remove_a_member_if_asked(node: &Node, api: &Api, metadata: &Value) -> Option<()> {
    let annotation = |key: &str| metadata["annotations"][key].as_str();
    let path = format!("{NODES}/{}", metadata["name"].as_str()?);
    let member = annotation(MEMBER_NAME).zip(annotation(MEMBER_ADDRESS));
    if metadata["deletionTimestamp"].is_string() {
        if let Some((name, address)) = member {
            etcd::remove_member(node, name, address)?;
        }
        api.patch(&path, &json!({"metadata": {"finalizers": null}}));
    } else if annotation(REMOVE) == Some("true") {
        let (name, address) = member?;
        etcd::remove_member(node, name, address)?;
        let annotations = json!({REMOVED: name, MEMBER_NAME: null, MEMBER_ADDRESS: null});
        api.patch(&path, &json!({"metadata": {"annotations": annotations}}));
    }
    Some(())
}
