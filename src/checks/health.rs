//! Whether the node is healthy.

use super::kubeconfig::Kubeconfig;
use crate::config::Config;

use crate::host::service::{Process, State};
use crate::host::{Role, Root, system};
use crate::net::{Probe, Trust};
use crate::node::{Layout, kubeconfig_of};
use crate::release::{Patch, Version};
use serde_json::Value;

use std::time::Duration;

/// How long the service must have kept one process.
pub const STEADY: Duration = Duration::from_secs(3);
pub const STEADY_AFTER_UPGRADE: Duration = Duration::from_secs(10);

/// The first thing that is not as it should be.
pub struct NotYet {
    pub reason: String,
    /// All is well, only not for long enough.
    pub is_settling: bool,
}

impl From<String> for NotYet {
    fn from(reason: String) -> Self {
        Self { reason, is_settling: false }
    }
}

pub struct Health<'a> {
    pub root: &'a Root,
    pub role: Role,
    pub layout: &'a Layout,
    pub config: &'a Config,
    /// What a server's API must report, since old static pods go on answering.
    pub version: Option<&'a Version>,
    /// A process that is being replaced, and must not pass for the new one.
    pub leaving: Option<Process>,
    pub steady: Duration,
    /// The Node object must be Ready too.
    pub ready: bool,
}

impl<'a> Health<'a> {
    pub fn of(root: &'a Root, role: Role, layout: &'a Layout, config: &'a Config) -> Self {
        Self {
            root,
            role,
            layout,
            config,
            version: None,
            leaving: None,
            steady: STEADY,
            ready: false,
        }
    }

    pub fn look(&self) -> Result<(), NotYet> {
        let name = self.role.service();
        let status = system::service_status(name).map_err(|error| error.message)?;
        let history = match (status.restarts, status.exit_code) {
            (_, Some(code)) => format!(" (exit code {code})"),
            (0, None) => String::new(),
            (count, None) => format!(" (restarts so far: {count})"),
        };
        let process = match status.process {
            Some(process) if Some(process) == self.leaving => {
                Err(format!("the old {name} has not stopped"))
            }
            Some(process) if status.state == State::Running => Ok(process),
            None if status.state == State::Running => {
                Err(format!("the service {name} has no process that can be seen"))
            }
            _ => Err(format!("the service {name} is {}{history}", status.state)),
        }?;
        if !self.config.is_on("disable-agent") {
            self.kubelet(process)?;
        }
        if self.role == Role::Server && !self.config.is_on("disable-apiserver") {
            self.api_server()?;
        }
        if self.ready && !self.config.is_on("disable-agent") {
            self.node_object()?;
        }
        if system::age(process) < self.steady {
            let reason = format!(
                "the service {name} has not yet stayed up for {}s{history}",
                self.steady.as_secs()
            );
            return Err(NotYet { reason, is_settling: true });
        }
        Ok(())
    }

    fn kubelet(&self, service: Process) -> Result<(), String> {
        let argument = |name: &str| self.config.argument("kubelet-arg", name);
        let port = argument("healthz-port").and_then(|port| port.parse().ok()).unwrap_or(10248);
        if port == 0 {
            return Ok(());
        }
        let url = match argument("healthz-bind-address")
            .as_deref()
            .filter(|address| !matches!(*address, "0.0.0.0" | "::"))
        {
            Some(ipv6) if ipv6.contains(':') => format!("http://[{ipv6}]:{port}/healthz"),
            address => format!("http://{}:{port}/healthz", address.unwrap_or("127.0.0.1")),
        };
        match Probe::new(Trust::Only(Vec::new()), None).and_then(|probe| probe.get(&url, None)) {
            Ok(reply) if reply.status != 200 => {
                Err(format!("the kubelet answers {} at {url}", reply.status))
            }
            Ok(_) if system::listener_started_since(port, service) == Some(false) => {
                Err("the kubelet that answers is older than the service".into())
            }
            Ok(_) => Ok(()),
            Err(failure) => Err(format!("the kubelet does not answer at {url}: {failure}")),
        }
    }

    fn api_server(&self) -> Result<(), String> {
        let api = Kubeconfig::load(self.root, &kubeconfig_of(self.config))?;
        api.get("/readyz")?;
        self.require_version("the API server", api.kubernetes_version()?)
    }

    /// Asked with the kubelet's own credentials, which also hold the node's name.
    pub fn node_object(&self) -> Result<(), String> {
        let api = Kubeconfig::load(self.root, &self.layout.kubelet_kubeconfig())?;
        let name = api.user.trim_start_matches("system:node:");
        let node = api.get(&format!("/api/v1/nodes/{name}"))?;
        let text = |value: &Value, pointer: &str| {
            value.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
        };
        let mut conditions =
            node.pointer("/status/conditions").and_then(Value::as_array).into_iter().flatten();
        let ready = conditions
            .find(|condition| text(condition, "/type") == "Ready")
            .ok_or(format!("the Node {name} has no status yet"))?;
        if text(ready, "/status") != "True" {
            return Err(format!("the Node {name} is not Ready: {}", text(ready, "/message")));
        }
        // Just after a restart, Ready may still be the old kubelet's word.
        let reported = Patch::reported(&text(&node, "/status/nodeInfo/kubeletVersion"));
        self.require_version(
            &format!("the Node {name}"),
            reported.ok_or(format!("the Node {name} reports no version"))?,
        )
    }

    fn require_version(&self, who: &str, reported: Patch) -> Result<(), String> {
        match self.version.filter(|version| version.kubernetes != reported) {
            Some(version) => Err(format!("{who} reports {reported}, not {version}")),
            None => Ok(()),
        }
    }
}
