//! `status --check` and `doctor` give one verdict, on a node and for a cluster.

use crate::container::Container;
use crate::machines::{NEW, OLD, kubectl, run};
use crate::overlay::set_the_firewall;
use crate::site::{Site, row};
use crate::workloads::{Workload, apply};
use serde_json::{Value, json};

const DOCTOR: &str = "doctor --skip-check host,registry";
const CHECK: &str = "status --check --skip-check host";

#[test]
fn what_fails_doctor_fails_status_and_is_named_first_by_both() {
    let site = Site::boot(&["s1", "w1"]);
    site.describe(OLD, "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1]}}");
    site.run("apply --new").ok();
    let s1 = site.host_with_the_program("s1");
    let assert_is_well = || {
        run(s1, DOCTOR).ok();
        run(s1, CHECK).ok().has(json!({"well": true}));
        site.run(DOCTOR).ok();
        site.run(CHECK).ok().has(json!({"well": true}));
    };
    assert_is_well();

    // Every Node is Ready, and two of them have one address.
    let address = kubectl(s1, "get node w1 -o jsonpath='{.status.addresses[0].address}'");
    apply(s1, &[ready_node("twin")]);
    set_the_status(s1, "twin", json!({"addresses": [{"type": "InternalIP", "address": address}]}));
    run(s1, DOCTOR).fails(3, "check-failed").names_first("node.address", "twin");
    run(s1, "status").ok().has(json!({"healthy": true, "well": false}));
    run(s1, CHECK).fails(8, "not-well").names_first("node.address", "twin");
    site.run(DOCTOR).fails(3, "check-failed").says("have the same address");
    let status = site.run(CHECK).fails(8, "not-well").json();
    assert!(status["error"]["message"].to_string().contains("have the same address"), "{status}");
    run(s1, &format!("{CHECK},node.address")).ok();
    site.run(&format!("{CHECK},node.address")).ok();

    // `doctor` only warns of this, and `status` must not call it well.
    set_the_status(s1, "twin", json!({"addresses": null, "nodeInfo": {"kubeletVersion": NEW}}));
    kubectl(s1, "label node s1 --overwrite node-role.kubernetes.io/control-plane=true");
    run(s1, DOCTOR).ok().check("version.skew", "warn");
    run(s1, CHECK).fails(8, "not-well").check("version.skew", "warn");
    kubectl(s1, "delete node twin");

    // Only a probe between the hosts shows this.
    set_the_firewall(s1, "input", "tcp dport 9345 iifname != lo ct state new drop;");
    site.run(DOCTOR).fails(3, "check-failed").check("cluster.port", "fail");
    let status = site.run(CHECK).fails(8, "not-well").check("cluster.port", "warn").says("9345");
    assert_eq!(row(&status, "s1")["ok"], false);
    set_the_firewall(s1, "input", "");
    set_the_firewall(site.host("w1"), "input", "tcp dport 10250 iifname != lo drop;");
    site.run(DOCTOR).ok().check("cluster.port", "warn");
    site.run(CHECK).fails(8, "not-well").check("cluster.port", "warn");
    set_the_firewall(site.host("w1"), "input", "");
    assert_is_well();
}

fn ready_node(name: &str) -> Workload {
    Workload(json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name},
        "status": {"conditions": [{"type": "Ready", "status": "True"}]},
    }))
}

fn set_the_status(server: &Container, node: &str, status: Value) {
    let patch = json!({"status": status});
    kubectl(server, &format!("patch node {node} --subresource status --type merge -p '{patch}'"));
}
