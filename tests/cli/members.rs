//! What a node takes from its cluster, and when it counts as one of its members.

use crate::node::*;
use crate::support::http::{Response, Server, closed_port};
use crate::support::pki::{Identity, sha256};
use crate::support::supervisor::{PASSWORD, Supervisor};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const STABLE: &str = "v1.34.1+rke2r1";

fn cluster_on(version: Option<&'static str>, port: u16) -> Server {
    Supervisor { version, ..Supervisor::with_ca(&Identity::ca("cluster-ca", &[])) }.start(port)
}

#[test]
fn a_joining_node_takes_its_clusters_release_and_an_agent_no_newer_one() {
    let server = cluster_on(Some(V1), 0);
    let join = ["--server", &server.url, "--token", PASSWORD];
    let new = || Node::new(&[V1, V2, STABLE]);
    new().run(&join).ok().has(json!({"version": V1}));

    for newer in [&["--version", STABLE][..], &["--version", V2, "--dry-run"]] {
        let refusal = new().refuses(&[&join, newer].concat(), 3, "check-failed");
        new().follow(&refusal.fix_of("version.skew"), &join).ok().has(json!({"version": V1}));
    }
    #[cfg(unix)]
    new()
        .run(&[&join[..], &["server", "--version", V2]].concat())
        .ok()
        .check("version.skew", "warn");
}

#[test]
fn a_node_with_no_version_waits_for_its_cluster() {
    let node = Node::new(&[V1, STABLE]);
    let port = closed_port();
    let url = format!("https://127.0.0.1:{port}");
    let join = ["--server", &url, "--token", PASSWORD];
    let give_up =
        |more: &str| node.refuses(&[&join[..], &[more]].concat(), 4, "server-unreachable");
    for more in ["--timeout=1s", "--dry-run"] {
        assert!(give_up(more).says("does not answer").fix().contains("--version"));
    }
    let starting = cluster_on(None, port);
    give_up("--timeout=1s").says("no API server answers");
    drop(starting);

    let mut command = node.command(&join);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(messages.any(|line| line.unwrap().starts_with("Waiting for the cluster")));
    let _server = cluster_on(Some(V1), port);
    messages.for_each(drop);
    assert!(child.wait().unwrap().success());
    node.assert_has(V1);
}

#[test]
fn doctor_names_a_kubelet_that_is_ahead_of_its_servers() {
    let ca = Identity::ca("cluster-ca", &[]);
    let answer = json!({"gitVersion": V1}).to_string();
    let tls = ca.issue("api", &["127.0.0.1"]).tls(Some(&ca));
    let api = Server::start(0, tls, move |_| Response::new(200, answer.as_str()));
    for (version, status) in [(STABLE, "fail"), (V2, "warn"), (V1, "pass")] {
        let node = Node::new(&[version]);
        node.run(&["agent", "--version", version]).ok();
        node.join(&ca.pem);
        let kubeconfig = ca.user("system:node:a", "system:nodes").kubeconfig(&api.url, &ca);
        node.write(&format!("{DATA}/agent/kubelet.kubeconfig"), kubeconfig);
        node.run(&["doctor", "--skip-check", "registry"]).check("version.skew", status);
    }
}

#[test]
fn the_token_of_a_rotated_ca_is_taken_if_the_cluster_takes_it() {
    let ca = Identity::ca("rotated", &[]);
    let server = Supervisor::with_ca(&ca).start(0);
    let node = Node::new(&[V1]);
    node.run(&["--server", &server.url, "--token", PASSWORD]).ok();
    node.join(&Identity::ca("old", &[]).pem);
    let token = |password: &str| format!("K10{}::node:{password}", sha256(&ca.pem));
    node.refuses(&["configure", "--token", &token("wrong")], 3, "check-failed");
    node.run(&["configure", "--token", &token(PASSWORD)]).ok();
}

#[cfg(unix)]
mod servers {
    use super::*;
    use crate::support::run::Finish;
    use crate::support::supervisor::cluster_settings;

    #[test]
    fn a_join_that_failed_leaves_no_cluster_data() {
        let server = Supervisor::with_ca(&Identity::ca("cluster-ca", &[])).start(0);
        let node = Node::installed();
        node.write(CONFIG, format!("server: {}\ntoken: mistyped\n", server.url));
        node.write(&format!("{DATA}/server/db/etcd/name"), "one-1234");
        node.run(&["configure", "--token", PASSWORD, "--set", "cluster-cidr=10.8.0.0/16"]).ok();
        node.run(&["uninstall", "--yes"]).ok();
    }

    #[test]
    fn a_joining_server_must_share_its_clusters_settings() {
        for (field, value, key) in [
            ("EmbeddedRegistry", json!(true), "embedded-registry"),
            ("SupervisorMetrics", json!(true), "supervisor-metrics"),
            ("EncryptProvider", json!("secretbox"), "secrets-encryption-provider"),
            ("DisableServiceLB", json!(false), "enable-servicelb"),
            ("ClusterDomain", json!("corp.local"), "cluster-domain"),
        ] {
            let mut settings = cluster_settings("canal", "");
            settings[field] = value;
            let supervisor = Supervisor::with_ca(&Identity::ca("cluster-ca", &[]));
            let server = Supervisor { settings: Some(settings), ..supervisor }.start(0);
            let node = Node::new(&[V1]);
            let join = ["--type", "server", "--server", &server.url, "--token", PASSWORD];
            let run = node.refuses(&join, 3, "check-failed").says(key);
            node.follow(&run.fix(), &join).ok();
        }
    }

    #[test]
    fn the_join_line_of_a_server_carries_them() {
        let node = Node::etcd_server(V1, &[]);
        let keys = "embedded-registry: true\nsupervisor-metrics: true\nenable-servicelb: true\n\
                    secrets-encryption-provider: secretbox\ndisable: [rke2-ingress-nginx]\n";
        node.write(CONFIG, keys);
        node.write(&format!("{DATA}/server/token"), format!("K10{}::server:x\n", sha256("")));
        let arguments = ["generate", "join", "--type", "server", "--address", "10.0.0.1"];
        let line = node.for_people(&arguments).finish().ok().stdout;
        for (key, _) in keys.lines().filter_map(|line| line.split_once(':')) {
            assert!(line.contains(&format!("{key}=")), "no {key} in {line}");
        }
    }

    #[test]
    fn a_config_file_alone_does_not_silently_make_a_control_plane_node() {
        let server = Supervisor::with_ca(&Identity::ca("cluster-ca", &[])).start(0);
        let node = Node::new(&[V1]);
        let file =
            node.users_file("c.yaml", format!("server: {}\ntoken: {PASSWORD}\n", server.url));
        let run = node.run(&["--config-from", &file, "--dry-run"]).ok().check("node.type", "warn");
        node.follow(&run.fix_of("node.type"), &["--config-from", &file]).ok();
        node.run(&["status"]).ok().has(json!({"type": "agent"}));
    }

    #[test]
    fn a_rebuilt_founder_gives_the_load_balancer_time_to_find_a_live_server() {
        let asked = std::sync::atomic::AtomicU32::new(0);
        let ca = Identity::ca("cluster-ca", &[]);
        let tls = ca.issue("rke2", &["127.0.0.2"]).tls(None);
        let balancer = Server::start_on("127.0.0.2", 0, tls, move |request| {
            match (asked.fetch_add(1, std::sync::atomic::Ordering::SeqCst), request.path.as_str()) {
                (0..3, _) => Response::new(503, "no server is up"),
                (_, "/cacerts") => Response::new(200, ca.pem.as_str()),
                _ => Response::new(200, "pong"),
            }
        });
        let node = Node::new(&[V1]);
        let line = format!(
            "--type server --founder one --node-name one --version {V1} --token x --server {}",
            balancer.address
        );
        node.run(&line.split(' ').collect::<Vec<_>>()).ok().says("this machine starts a new one");
        assert!(node.read(CONFIG).contains("server:"));
    }
}
