//! What a command did; with `--json`, this is the output.

use super::rancher::status::AgentStatus;
use crate::checks::Check;
use crate::error::Error;
use crate::host::{NodePath, Role};
use crate::node::Method;
use crate::release::Version;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Outcome {
    pub ok: bool,
    pub changed: bool,
    pub version: Option<Version>,
    pub restart_required: bool,
    pub reboot_required: bool,
    pub rolled_back: bool,
    pub steps: Vec<StepReport>,
    pub checks: Vec<Check>,
    pub error: Option<Error>,
    /// The folder or file that the command worked on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What `generate` has made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The version that `self update` has left, or would.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_version: Option<String>,
    /// What `uninstall` could not remove.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leftovers: Option<Vec<String>>,
    /// After a `rancher` command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentStatus>,
    #[serde(flatten)]
    pub status: Option<NodeStatus>,
    /// The result for a person.
    #[serde(skip)]
    pub summary: String,
    /// The summary comes first, and also on failure.
    #[serde(skip)]
    pub is_a_listing: bool,
    /// The node's lock was taken to change something, so the run belongs in the log.
    #[serde(skip)]
    pub is_logged: bool,
}

#[derive(Serialize)]
pub struct StepReport {
    pub action: &'static str,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

#[derive(Serialize)]
pub struct NodeStatus {
    pub installed: bool,
    pub running_version: Option<Version>,
    pub previous_version: Option<Version>,
    #[serde(rename = "type")]
    pub role: Option<Role>,
    pub method: Option<Method>,
    pub prefix: Option<NodePath>,
    pub data_dir: NodePath,
    /// `None` where no service manager can be asked.
    pub service: Option<String>,
    pub enabled: bool,
    pub healthy: Option<bool>,
    pub interrupted: bool,
    pub drift: Vec<NodePath>,
    pub agent: Option<AgentStatus>,
}

impl Outcome {
    pub fn add_step(&mut self, action: &'static str, description: String) {
        self.changed = true;
        self.steps.push(StepReport { action, description, diff: None });
    }
}
