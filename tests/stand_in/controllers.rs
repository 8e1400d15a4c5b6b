//! What RKE2's controllers do through the API. They act only in the cluster rig.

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
        for other in api.list(NODES) {
            lift_the_first_taint(&api, &other);
            let has_etcd = other["metadata"]["labels"]["node-role.kubernetes.io/etcd"].is_string();
            if has_etcd && other["metadata"]["name"] != node.name() {
                remove_a_member_if_asked(node, &api, &other["metadata"]);
            }
        }
    });
}

/// The API taints each new Node as not ready. Few tests run the controller that lifts this.
fn lift_the_first_taint(api: &Api, object: &Value) -> Option<()> {
    let conditions = object["status"]["conditions"].as_array()?;
    conditions.iter().find(|each| each["type"] == "Ready" && each["status"] == "True")?;
    let mut taints = object["spec"]["taints"].as_array()?.clone();
    taints.remove(taints.iter().position(|each| each["key"] == "node.kubernetes.io/not-ready")?);
    let metadata = json!({"resourceVersion": object["metadata"]["resourceVersion"]});
    let path = format!("{NODES}/{}", object["metadata"]["name"].as_str()?);
    api.patch(&path, &json!({"metadata": metadata, "spec": {"taints": taints}}));
    Some(())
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
