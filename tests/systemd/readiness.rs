//! Health and readiness against a real kube-apiserver and etcd.

use crate::container::*;
use crate::support::api_server::{API, ApiServer};
use crate::support::run::{Finish, eventually};
use reqwest::blocking::Client;
use reqwest::{Certificate, Method};
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

#[test]
fn a_real_api_server_decides_health_and_readiness() {
    let node = Container::boot();
    let mut api = ApiServer::start();
    let ca = api.ca.clone();
    let real =
        Command::new(cached("kubernetes/bin/kube-apiserver")).arg("--version").finish().ok().stdout;
    let version = format!("{}+rke2r1", real.trim().trim_start_matches("Kubernetes "));

    node.publish(&version, "sound");
    fs::write(node.path("/etc/real.yaml"), api.admin.kubeconfig(API, &ca)).unwrap();
    node.run("--start --set write-kubeconfig=/etc/real.yaml --timeout 3m --skip-check host.ports")
        .ok();

    let kubelet = ca.user("system:node:n1", "system:nodes");
    fs::write(
        node.path("/var/lib/rancher/rke2/agent/kubelet.kubeconfig"),
        kubelet.kubeconfig(API, &ca),
    )
    .unwrap();
    let identity =
        reqwest::Identity::from_pem(format!("{}{}", kubelet.pem, kubelet.key).as_bytes()).unwrap();
    let client = Client::builder()
        .no_proxy()
        .tls_certs_only(Certificate::from_pem(ca.pem.as_bytes()))
        .identity(identity)
        .build()
        .unwrap();
    let as_the_kubelet = |method: Method, path: &str, status: Value| {
        let body = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}, "status": status}).to_string();
        let format = if method == Method::PATCH { "merge-patch+json" } else { "json" };
        client
            .request(method, format!("{API}/api/v1/nodes{path}"))
            .header("Content-Type", format!("application/{format}"))
            .body(body)
            .send()
            .unwrap()
            .error_for_status()
            .unwrap();
    };
    let status = |ready: &str, version: &str| json!({"conditions": [{"type": "Ready", "status": ready, "message": "no CNI"}], "nodeInfo": {"kubeletVersion": version}});
    let not_ready = |reason: &str| {
        node.run("status --wait-ready --timeout 1s").fails(6, "unhealthy").says(reason)
    };

    not_ready("nodes/n1 answers 404");
    as_the_kubelet(Method::POST, "", status("False", &version));
    not_ready("the Node n1 is not Ready: no CNI");
    node.run("status --wait").ok();
    node.run("doctor --skip-check host").names_first("node.ready", "no CNI");
    node.run("status").ok().has(json!({"healthy": true, "well": false}));
    node.run("status --check").fails(8, "not-well").says("n1 is not Ready");
    as_the_kubelet(Method::PATCH, "/n1/status", status("True", "v1.20.0+rke2r1"));
    not_ready("the Node n1 reports v1.20.0");
    as_the_kubelet(Method::PATCH, "/n1/status", status("True", &version));
    node.run("status --wait-ready").ok().has(json!({"healthy": true}));
    node.run("--start --wait-ready").ok();

    api.etcd = None;
    eventually("the loss of etcd shows", || node.run("status").json()["healthy"] == false);
}

#[test]
fn a_short_steady_time_ends_before_a_late_crash() {
    let node = Container::boot();
    node.run("--start").ok();
    node.publish(V2, "dies-later");
    // This is how a job of `cluster` is told.
    let upgrade = "RKE2_INSTALL_SHORT_STEADY_TIME=1 rke2-install --json --timeout 20s upgrade";
    node.command(upgrade).finish().ok().has(json!({"version": V2, "rolled_back": false}));
    node.run("status").ok().has(json!({"healthy": true}));
}
