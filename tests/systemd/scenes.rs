//! Plays a fault on a server, and asks `doctor` once.

use crate::container::*;
use crate::doctor::doctor;
use crate::support::http::{Response, Server};
use crate::support::pki::Identity;
use crate::support::run::{Run, eventually};
use crate::support::supervisor::{PASSWORD, Supervisor, cluster_settings};
use serde_json::{Value, json};
use std::fs;
use std::time::Duration;

pub const DATA: &str = "/var/lib/rancher/rke2";
/// The address of the cluster's first server.
pub const FIRST: &str = "127.0.0.5";

pub struct Scene {
    pub node: Container,
    unit: &'static str,
    awaited: Vec<String>,
    servers: Vec<Server>,
}

impl Scene {
    pub fn new() -> Self {
        let node = Container::boot();
        node.run("server --no-start --enable").ok();
        node.sh(
            "mkdir -p /scene /etc/rancher/rke2; (umask 077; touch /etc/rancher/rke2/config.yaml)",
        );
        Self { node, unit: "rke2-server", awaited: Vec::new(), servers: Vec::new() }
    }

    pub fn file(&mut self, path: &str, text: &str) -> &mut Self {
        let path = self.node.path(&path.replace("DATA", DATA));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn config(&mut self, lines: &str) -> &mut Self {
        let path = "/etc/rancher/rke2/config.yaml";
        let present = fs::read_to_string(self.node.path(path)).unwrap();
        self.file(path, &format!("{present}{lines}\n"))
    }

    pub fn sh(&mut self, script: &str) -> &mut Self {
        self.node.sh(&script.replace("DATA", DATA));
        self
    }

    /// `tests/stand_in/scene.rs` has the names and the format.
    pub fn says(&mut self, who: &str, lines: &str) -> &mut Self {
        self.awaited.push(format!("/scene/.{who}"));
        self.file(&format!("/scene/{who}"), &lines.replace("DATA", DATA))
    }

    /// The first server has these of etcd's ports open.
    pub fn joins(&mut self, open: &[u16], adjust: impl FnOnce(&mut Supervisor)) -> &mut Self {
        let ca = Identity::ca("ca", &[]);
        let mut supervisor = Supervisor {
            certificate: ca.issue("rke2", &[FIRST]),
            settings: Some(cluster_settings("canal", "")),
            members: vec![member("first", FIRST)],
            ..Supervisor::with_ca(&ca)
        };
        adjust(&mut supervisor);
        self.servers.push(supervisor.start_on(FIRST, 19345));
        for port in open {
            self.servers.push(Server::start_on(FIRST, *port, None, |_| Response::new(200, "")));
        }
        self.config(&format!(
            "server: https://{FIRST}:19345\ntoken: {PASSWORD}\nnode-ip: 127.0.0.1"
        ))
    }

    pub fn as_an_agent(&mut self) -> &mut Self {
        self.node.run("uninstall --yes --keep-data").ok();
        self.node.run("agent --no-start").ok();
        self.unit = "rke2-agent";
        self
    }

    /// What the played API says of the Node and of the pods in kube-system.
    pub fn api(&mut self, conditions: Value, pods: Value) -> &mut Self {
        let status = json!({"conditions": conditions, "nodeInfo": {"kubeletVersion": "v1.33.1"}});
        self.file("/scene/node.json", &json!({"status": status}).to_string());
        self.file("/scene/pods.json", &json!({"items": pods}).to_string());
        self.sh(
            "mkdir -p DATA/agent; ln -s /etc/rancher/rke2/rke2.yaml DATA/agent/kubelet.kubeconfig",
        )
    }

    /// For a fault that shows on a node that is up.
    pub fn comes_up(&mut self) -> &mut Self {
        self.node.run("--start").ok();
        self
    }

    pub fn diagnosed(&self) -> Run {
        self.node.sh(&format!("systemctl start --no-block {} || true", self.unit));
        eventually("the scene has been played", || {
            self.awaited.iter().all(|path| self.node.path(path).exists())
        });
        // For the program to end, and for journald to store its lines.
        std::thread::sleep(Duration::from_secs(1));
        doctor(&self.node, "", "--skip-check host.space")
    }
}

pub fn member(node: &str, address: &str) -> Value {
    json!({
        "ID": 17_000_000_000_000_000_000_u64, "name": format!("{node}-0a1b2c3d"),
        "peerURLs": [format!("https://{address}:22380")],
        "clientURLs": [format!("https://{address}:22379")],
    })
}

/// The ports of `member`, which are not those of the played server's own etcd.
pub const ETCD_PORTS: [u16; 2] = [22379, 22380];

pub fn not_ready() -> Value {
    json!([{"type": "Ready", "status": "False", "message": "cni plugin not initialized"}])
}

pub fn ready() -> Value {
    json!([{"type": "Ready", "status": "True"}])
}

pub fn waiting_pod(name: &str, reason: &str, message: &str) -> Value {
    let state = json!({"waiting": {"reason": reason, "message": message}});
    json!({
        "metadata": {"name": name, "namespace": "kube-system", "uid": "0c1"},
        "status": {"containerStatuses": [{"name": "main", "state": state}]},
    })
}

/// A name, the id and a part of the text of the finding that must come first, and the fault.
pub type Case = (&'static str, &'static str, &'static str, fn(&mut Scene) -> &mut Scene);

/// The names of the cases whose first finding is another, each with all findings.
pub fn misses(cases: &[Case]) -> Vec<(&'static str, Vec<String>)> {
    let mut missed = Vec::new();
    for (name, id, text, plant) in cases {
        let run = plant(&mut Scene::new()).diagnosed();
        let first = &run.json()["checks"][0];
        let told = format!("{} {}", first["message"].as_str().unwrap(), first["fix"]);
        if first["status"] != "fail" || !id.is_empty() && first["id"] != *id || !told.contains(text)
        {
            missed.push((*name, run.faults()));
        }
    }
    missed
}
