//! A server's two ports and its files.

use crate::node::Node;
use crate::support::http::{Response, Server};
use crate::support::pki::{Identity, sha256};
use crate::support::supervisor::Supervisor;

use std::fs;

pub fn start(node: &Node) -> Vec<Server> {
    if node.text("server").is_some() {
        crate::agent::join(node, "server", "/v1-rke2/encrypt/status");
        node.write("server/joined", "");
    }
    let ca = cluster_ca(node);
    let password = node.text("token").unwrap_or("generated".into());
    if password.starts_with("K10") && node.text("server").is_none() {
        node.fatal("a first server takes only a short token");
    }
    node.write("server/token", format!("K10{}::server:{password}\n", sha256(&ca.pem)));
    node.write("server/db/etcd/name", "stand-in");
    node.write("agent/server-ca.crt", &ca.pem);

    let admin = ca.user("system:admin", "system:masters");
    node.write("/etc/rancher/rke2/rke2.yaml", admin.kubeconfig("https://127.0.0.1:6443", &ca));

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
    let names = [vec!["127.0.0.1".into()], node.list("node-ip"), node.list("tls-san")].concat();
    let supervisor = Supervisor {
        certificate: ca.issue("rke2", &names.iter().map(String::as_str).collect::<Vec<_>>()),
        server_password: password.clone(),
        agent_password: password,
        ..Supervisor::with_ca(&ca)
    };
    let on_the_network =
        node.list("node-ip").first().map(|address| supervisor.clone().start_on(address, 9345));
    [api, supervisor.start(9345)].into_iter().chain(on_the_network).collect()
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

/// Like RKE2's, it needs the running server. The snapshot holds the version that saved it.
pub fn snapshot(node: &Node, arguments: &[String]) {
    let [_, save, _, name, _, data_dir] = arguments else {
        panic!("unknown arguments {arguments:?}")
    };
    assert!(
        save == "save" && !name.contains('+') && node.data_dir == std::path::Path::new(data_dir)
    );
    std::net::TcpStream::connect("127.0.0.1:9345").expect("the server is running");
    if node.data_dir.join("server/db/snapshots").is_file() {
        node.fatal("cannot write the snapshot");
    }
    node.write(format!("server/db/snapshots/{name}-node-1"), &node.version);
}
