//! The agent's part of a result.

use crate::checks::{Check, rancher as guards};
use crate::health::STEADY_AFTER_UPGRADE;
use crate::host::Root;
use crate::node::rancher::{InForce, RancherAgent};
use crate::rancher::{AGENT, RancherUrl};

use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct AgentStatus {
    name: &'static str,
    #[serde(flatten)]
    in_force: InForce,
    server: Option<RancherUrl>,
    /// `None` where no service manager can be asked.
    service: Option<String>,
    pub restart_required: bool,
    /// A run ended before it had seen a restart through.
    #[serde(skip)]
    pub is_on_trial: bool,
}

impl AgentStatus {
    pub fn of(agent: &RancherAgent, root: &Root) -> Option<Self> {
        agent.is_installed.then(|| Self {
            name: AGENT,
            in_force: agent.in_force(root),
            server: agent.connection().map(|connection| connection.server.clone()),
            service: agent.service.as_ref().map(|service| service.state.to_string()),
            restart_required: agent.restart_is_due(root),
            is_on_trial: agent.trial.is_some() && !agent.has_passed_its_trial(STEADY_AFTER_UPGRADE),
        })
    }

    /// For an agent that is told to be strict and cannot be.
    pub fn ignored_strictness(&self, agent: &RancherAgent) -> Option<Check> {
        if !agent.is_strict() {
            return None;
        }
        let version = self.in_force.version.as_ref()?;
        guards::honours_strict(Some(version)).map(|check| check.fatal_if(false))
    }

    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let InForce { strict_verify, ca_sha256, .. } = &self.in_force;
        let strict = strict_verify.map_or("unknown", |strict| if strict { "on" } else { "off" });
        let mut rows = vec![("agent", self.to_string()), ("strict", strict.into())];
        rows.extend(self.server.as_ref().map(|server| ("rancher", server.to_string())));
        rows.extend(ca_sha256.map(|checksum| ("rancher CA", checksum.to_string())));
        rows
    }
}

impl fmt::Display for AgentStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version =
            self.in_force.version.as_ref().map_or("of unknown version".into(), ToString::to_string);
        let due = if self.restart_required { ", restart required" } else { "" };
        write!(f, "{AGENT} {version}: {}{due}", self.service.as_deref().unwrap_or("installed"))
    }
}
