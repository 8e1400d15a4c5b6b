//! Health and readiness against a real kube-apiserver and etcd.

use crate::container::*;
use crate::support::pki::Identity;
use crate::support::run::{Finish, eventually};
use reqwest::blocking::Client;
use reqwest::{Certificate, Method};
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

const API: &str = "https://127.0.0.1:7443";

#[test]
fn a_real_api_server_decides_health_and_readiness() {
    let node = Container::boot();
    let dir = tempfile::tempdir().unwrap();
    let ca = Identity::ca("ca", &[]);
    let serving = ca.issue("api", &["127.0.0.1"]);
    let admin = ca.user("admin", "system:masters");
    for (name, pem) in [("ca", &ca.pem), ("crt", &serving.pem), ("key", &serving.key)] {
        fs::write(dir.path().join(name), pem).unwrap();
    }
    let real =
        Command::new(cached("kubernetes/bin/kube-apiserver")).arg("--version").finish().ok().stdout;
    let version = format!("{}+rke2r1", real.trim().trim_start_matches("Kubernetes "));
    let etcd = Daemon::start(
        "etcd/bin/etcd",
        "--listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379",
        dir.path(),
    );
    let arguments = "--etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --secure-port 7443 --advertise-address 192.0.2.1
        --endpoint-reconciler-type none --service-cluster-ip-range 10.43.0.0/16 --anonymous-auth=false --authorization-mode Node,RBAC
        --client-ca-file ca --tls-cert-file crt --tls-private-key-file key
        --service-account-issuer test --service-account-key-file crt --service-account-signing-key-file key";
    let _api = Daemon::start("kubernetes/bin/kube-apiserver", arguments, dir.path());

    node.publish(&version, "sound");
    fs::write(node.path("/etc/real.yaml"), admin.kubeconfig(API, &ca)).unwrap();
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
        client
            .request(method, format!("{API}/api/v1/nodes{path}"))
            .header("Content-Type", "application/json")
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
    as_the_kubelet(Method::PUT, "/n1/status", status("True", "v1.20.0+rke2r1"));
    not_ready("the Node n1 reports v1.20.0");
    as_the_kubelet(Method::PUT, "/n1/status", status("True", &version));
    node.run("status --wait-ready").ok().has(json!({"healthy": true}));
    node.run("--start --wait-ready").ok();

    drop(etcd);
    eventually("the loss of etcd shows", || node.run("status").json()["healthy"] == false);
}
