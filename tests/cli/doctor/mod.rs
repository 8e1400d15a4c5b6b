//! `doctor`, and the same checks before a start. The rigs have the faults of a running machine.

mod faults;
mod report;
mod sound;

use crate::node::*;
use crate::support::http::Server;
use crate::support::pki::Identity;
use crate::support::registry::{Login, registry};
use crate::support::run::Run;
use crate::support::supervisor::{PASSWORD, Supervisor, cluster_settings};

const REGISTRIES: &str = "etc/rancher/rke2/registries.yaml";

/// An installed agent that is sound until a test plants something.
struct Patient {
    node: Node,
    ca: Identity,
    servers: Vec<Server>,
}

impl Patient {
    fn new() -> Self {
        let mut patient =
            Self { node: Node::new(&[V1]), ca: Identity::ca("ca", &[]), servers: Vec::new() };
        patient.node.run(&["agent"]).ok();
        patient.join(|_| {});
        patient
    }

    fn join(&mut self, adjust: impl FnOnce(&mut Supervisor)) {
        let mut supervisor = Supervisor {
            settings: Some(cluster_settings("calico", "")),
            ..Supervisor::for_agents(&self.ca)
        };
        adjust(&mut supervisor);
        self.use_server(supervisor.start(0));
    }

    fn use_server(&mut self, server: Server) {
        self.node.write_secret(
            CONFIG,
            format!("server: https://{}\ntoken: {PASSWORD}\n", server.address),
        );
        self.servers.push(server);
    }

    /// From line 3 on.
    fn add(&mut self, lines: &str) {
        self.node.write(CONFIG, format!("{}{lines}\n", self.node.read(CONFIG)));
    }

    fn replace(&mut self, key: &str, value: &str) {
        let line = |line: &str| {
            if line.starts_with(key) { format!("{key}: {value}\n") } else { format!("{line}\n") }
        };
        self.node.write(CONFIG, self.node.read(CONFIG).lines().map(line).collect::<String>());
    }

    /// `HOST` in the file is a registry that has the runtime image under `repository`.
    fn mirror_with(&mut self, tls: bool, login: Login, repository: &str, file: &str) -> String {
        let tag = format!("v1.33.1-rke2r1{}", if cfg!(windows) { "-windows-amd64" } else { "" });
        let tls = self.ca.issue("registry", &["127.0.0.1"]).tls(None).filter(|_| tls);
        let server = registry(tls, login, format!("{repository}/manifests/{tag}"));
        let host = server.address.to_string();
        self.node.write("ca.pem", &self.ca.pem);
        self.node.write(REGISTRIES, file.replace("HOST", &host));
        self.servers.push(server);
        host
    }

    /// One mirror of Docker Hub, with `settings` as its entry under `configs`.
    fn mirror(&mut self, tls: bool, login: Login, scheme: &str, settings: &str) -> String {
        let file = format!(
            "mirrors:\n  docker.io:\n    endpoint: [\"{scheme}://HOST\"]\nconfigs:\n  \"HOST\": {{{settings}}}\n"
        );
        self.mirror_with(tls, login, "rancher/rke2-runtime", &file)
    }

    fn log(&mut self, line: &str) {
        self.node.write(&format!("{DATA}/agent/logs/kubelet.log"), format!("{line}\n"));
    }

    /// The test machine's own disk is no part of it.
    fn doctor(&self, more: &[&str]) -> Run {
        self.node.run(&[&["doctor", "--skip-check", "host.space"], more].concat())
    }
}
