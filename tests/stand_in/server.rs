//! A server's certificates and token, and the port on which nodes join.

use crate::agent::Contact;
use crate::node::{Node, real_programs, sleep};
use crate::support::http::{Request, Response, Server};
use crate::support::pki::{Identity, sha256};
use crate::support::supervisor::{Supervisor, cluster_settings};
use crate::{controllers, datastore, etcd};
use std::error::Error;

/// What all servers of a cluster have in common.
const SHARED: [&str; 5] = ["server-ca", "client-ca", "service", "etcd/server-ca", "etcd/peer-ca"];

pub fn bootstrap(node: &'static Node) -> Server {
    // It is written before any check of the token, so a join that fails leaves it behind.
    if datastore::is_etcd(node) && node.read("server/db/etcd/name").is_none() {
        node.write("server/db/etcd/name", datastore::new_member_name(node));
    }
    let token = node.text("token").or(node.read("server/token")).unwrap_or("generated".into());
    match node.text("server") {
        _ if datastore::is_a_member(node) => {
            node.info("Managed etcd cluster bootstrap already complete")
        }
        Some(server) => fetch_cas(node, &server, &token),
        None if token.starts_with("K10") && node.read("server/tls/server-ca.crt").is_none() => {
            node.fatal("a first server takes only a short token")
        }
        None => node.info("Managed etcd cluster initializing"),
    }
    let ca = identity(node, "server-ca", || Identity::ca("rke2-server-ca", &[]));
    let client_ca = identity(node, "client-ca", || Identity::ca("rke2-client-ca", &[]));
    let password = token.trim().rsplit("::server:").next().unwrap().to_owned();
    node.write("server/token", format!("K10{}::server:{password}\n", sha256(&ca.pem)));

    let usual = ["127.0.0.1", "10.43.0.1"].map(String::from).to_vec();
    let names = [usual, node.list("node-ip"), node.list("tls-san")].concat();
    let serving = ca.issue("rke2", &names.iter().map(String::as_str).collect::<Vec<_>>());
    store(node, "serving-kube-apiserver", &serving);
    identity(node, "service", || Identity::ca("service", &[]));
    let etcd_ca = identity(node, "etcd/server-ca", || Identity::ca("etcd-server-ca", &[]));
    let peer_ca = identity(node, "etcd/peer-ca", || Identity::ca("etcd-peer-ca", &[]));
    let addresses = ["127.0.0.1", &node.address()];
    identity(node, "etcd/client", || etcd_ca.issue("etcd-client", &[]));
    identity(node, "etcd/server-client", || etcd_ca.issue("etcd-server", &addresses));
    identity(node, "etcd/peer-server-client", || peer_ca.issue("etcd-peer", &addresses));
    let admin = client_ca.user("system:admin", "system:masters");
    let kubeconfig = admin.kubeconfig("https://127.0.0.1:6443", &ca);
    node.write("server/cred/admin.kubeconfig", &kubeconfig);
    node.write("/etc/rancher/rke2/rke2.yaml", &kubeconfig);

    let cni = node.text("cni").unwrap_or("canal".into());
    let mut settings = cluster_settings(&cni, "");
    settings["DisableKubeProxy"] = node.is_on("disable-kube-proxy").into();
    let supervisor = Supervisor {
        certificate: serving,
        client_ca,
        server_password: password.clone(),
        agent_password: password,
        settings: Some(settings),
        api_servers: node.read("peers").iter().map(|peer| peer.trim().to_owned()).collect(),
        ..Supervisor::with_ca(&ca)
    };
    Server::start_on("0.0.0.0", 9345, supervisor.certificate.tls(None), move |request| {
        let bootstrap_tokens = crate::token::bootstrap_tokens(node);
        let response = Supervisor { bootstrap_tokens, ..supervisor.clone() }.answer(request);
        if response.status == 200 { serve(node, request).unwrap_or(response) } else { response }
    })
}

/// What takes a server's own files or its etcd, for a request that has been admitted.
fn serve(node: &'static Node, request: &Request) -> Option<Response> {
    match request.path.as_str() {
        "/v1-rke2/server-bootstrap" => Some(Response::new(200, bootstrap_data(node))),
        "/db/info" if real_programs().is_some() => Some(match etcd::members(node) {
            Some(members) => {
                Response::new(200, serde_json::json!({"members": members}).to_string())
            }
            None => Response::new(500, "failed to get etcd MemberList"),
        }),
        "/v1-rke2/apiservers" if crate::node::has_only_a_real_control_plane() => {
            let api = |member: &serde_json::Value| {
                Some(
                    member["peerURLs"][0].as_str()?.replace("https://", "").replace("2380", "6443"),
                )
            };
            let apis: Vec<String> = etcd::members(node)?.iter().filter_map(api).collect();
            Some(Response::new(200, serde_json::json!(apis).to_string()))
        }
        "/v1-rke2/client-kubelet.crt" => {
            controllers::store_the_password_of(node, request.header("rke2-Node-Name")?);
            None
        }
        _ => None,
    }
}

pub fn bootstrap_data(node: &Node) -> String {
    let names = SHARED.iter().flat_map(|name| [format!("{name}.key"), format!("{name}.crt")]);
    let with_content = |name: String| (node.read(&format!("server/tls/{name}")).unwrap(), name);
    let files: Vec<_> = names.map(with_content).map(|(content, name)| (name, content)).collect();
    serde_json::to_string(&files).unwrap()
}

pub fn write_the_bootstrap_data(node: &Node, data: &str) {
    let files: Vec<(String, String)> = serde_json::from_str(data).unwrap();
    for (name, content) in files {
        node.write(format!("server/tls/{name}"), content);
    }
}

/// The one that the cluster's data is encrypted with.
pub fn stored_password(node: &Node) -> String {
    node.read("server/token").unwrap().trim().rsplit("::server:").next().unwrap().into()
}

/// A server that is refused exits, and one that gets no answer tries again.
fn fetch_cas(node: &Node, server: &str, token: &str) {
    node.info("Managed etcd cluster not yet initialized");
    let fetch = || -> Result<_, Box<dyn Error>> {
        Ok(Contact::open(server, token)?.request("server", "server-bootstrap").send()?)
    };
    let reply = loop {
        match fetch() {
            Ok(reply) if reply.status() == 200 => break reply,
            Ok(_) => node.fatal("failed to bootstrap cluster data: not authorized"),
            Err(cause) => node.info(&format!("Failed to validate connection to cluster: {cause}")),
        }
        sleep(0.5);
    };
    write_the_bootstrap_data(node, &reply.text().unwrap());
}

fn identity(node: &Node, file: &str, make: impl Fn() -> Identity) -> Identity {
    let new = make();
    let read = |kind: &str| node.read(&format!("server/tls/{file}.{kind}"));
    match read("crt").zip(read("key")) {
        Some((pem, key)) => Identity { pem, key, ..new }.named_by_its_certificate(),
        None => {
            store(node, file, &new);
            new
        }
    }
}

fn store(node: &Node, file: &str, identity: &Identity) {
    node.write(format!("server/tls/{file}.key"), &identity.key);
    node.write(format!("server/tls/{file}.crt"), &identity.pem);
}
