//! What the kubelet and RKE2's controllers do through the API. They act only in the cluster rig.

use crate::api::{Api, NODES};
use crate::node::{Node, has_only_a_real_control_plane, sleep, wait_until};
use crate::{datastore, etcd, node_passwords};
use serde_json::{Value, json};
use std::thread;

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

fn items_of(node: &Node, key: &str) -> Vec<String> {
    node.list(key).iter().flat_map(|item| item.split(',')).map(Into::into).collect()
}

fn labels_of(node: &Node) -> Value {
    let mut labels = json!({});
    for label in items_of(node, "node-label") {
        let (key, value) = label.split_once('=').unwrap_or((&label, ""));
        labels[key] = value.into();
    }
    labels
}

fn taints_of(node: &Node) -> Vec<Value> {
    let parse = |taint: &String| {
        let (pair, effect) = taint.rsplit_once(':').unwrap();
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        json!({"key": key, "value": value, "effect": effect})
    };
    items_of(node, "node-taint").iter().map(parse).collect()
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
    let metadata = json!({"name": name, "labels": labels_of(node)});
    // A taint counts only at the registration. RKE2 adds labels at each start, and removes none.
    wait_until(|| {
        api.create(NODES, &json!({"metadata": metadata, "spec": {"taints": taints_of(node)}}))
            && api.patch(&format!("{NODES}/{name}"), &json!({"metadata": metadata}))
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

pub fn run_those_of_a_server(node: &'static Node) {
    if !has_only_a_real_control_plane() {
        return;
    }
    let api = Api::of_the_supervisor(node).unwrap();
    let mut roles = json!({"metadata": {"labels": {}}});
    let metadata = &mut roles["metadata"];
    if !node.is_on("disable-apiserver") {
        metadata["labels"]["node-role.kubernetes.io/control-plane"] = "true".into();
    }
    if datastore::is_etcd(node) {
        metadata["labels"]["node-role.kubernetes.io/etcd"] = "true".into();
        metadata["annotations"] =
            json!({MEMBER_NAME: etcd::member_name(node), MEMBER_ADDRESS: node.address()});
        metadata["finalizers"] = json!([FINALIZER]);
    }
    wait_until(|| api.patch(&format!("{NODES}/{}", node.name()), &roles));
    // In RKE2 one elected server does this. Here each does it for the others.
    again_and_again(move || {
        node_passwords::follow_the_nodes(&api);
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
