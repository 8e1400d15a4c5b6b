//! A server's two ports and its files.

use crate::node::Node;
use crate::support::http::{Response, Server};
use crate::support::pki::{Identity, sha256};
use crate::support::supervisor::Supervisor;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::fs;

pub fn start(node: &Node) -> Vec<Server> {
    let ca = cluster_ca(node);
    let password = node.text("token").unwrap_or("generated".into());
    if password.starts_with("K10") {
        node.fatal("a first server takes only a short token");
    }
    node.write("server/token", format!("K10{}::server:{password}\n", sha256(&ca.pem)));
    node.write("server/db/etcd/name", "stand-in");
    node.write("agent/server-ca.crt", &ca.pem);

    let admin = ca.issue("system:admin", &[]);
    let [ca_data, certificate, key] =
        [&ca.pem, &admin.pem, &admin.key].map(|pem| BASE64_STANDARD.encode(pem));
    let kubeconfig = format!(
        "clusters:\n- cluster:\n    certificate-authority-data: {ca_data}\n    server: https://127.0.0.1:6443\n\
         users:\n- name: default\n  user:\n    client-certificate-data: {certificate}\n    client-key-data: {key}\n"
    );
    node.write("/etc/rancher/rke2/rke2.yaml", kubeconfig);

    let version =
        if node.behaviour == "old-api" { "v1.30.0+rke2r1".into() } else { node.version.clone() };
    let api = Server::start(
        6443,
        ca.issue("kube-apiserver", &["127.0.0.1"]).tls(Some(&ca)),
        move |request| match request.path.as_str() {
            "/readyz" => Response::new(200, "ok"),
            "/version" => {
                Response::new(200, serde_json::json!({"gitVersion": version}).to_string())
            }
            _ => Response::new(404, ""),
        },
    );
    let supervisor = Supervisor {
        server_password: password.clone(),
        agent_password: password,
        ..Supervisor::with_ca(&ca)
    };
    vec![api, supervisor.start(9345)]
}

fn cluster_ca(node: &Node) -> Identity {
    let read = |name: &str| fs::read_to_string(node.data_dir.join("server/tls").join(name));
    if let (Ok(pem), Ok(key)) = (read("server-ca.crt"), read("server-ca.key")) {
        return Identity { name: "rke2-server-ca".into(), pem, key };
    }
    let ca = Identity::ca("rke2-server-ca", &[]);
    node.write("server/tls/server-ca.crt", &ca.pem);
    node.write("server/tls/server-ca.key", &ca.key);
    ca
}
