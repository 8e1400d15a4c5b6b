//! The Linux agent's unit, with all that systemd lays over it.

use crate::config::Variable;
use crate::error::Result;
use crate::host::{NodePath, Root};
use crate::node::unit::Unit;
use crate::rancher::AGENT;
use crate::text;

/// In falling precedence. Some distributions ship the agent, with the unit in the second.
const UNIT_DIRS: [&str; 2] = ["/etc/systemd/system", "/usr/lib/systemd/system"];

#[derive(Clone)]
pub struct UnitFiles {
    pub path: NodePath,
    pub text: String,
}

impl UnitFiles {
    pub(super) fn find(root: &Root) -> Result<Option<Self>> {
        for path in UNIT_DIRS.map(|dir| NodePath::fixed(dir).join(format!("{AGENT}.service"))) {
            if let Some(bytes) = root.read_small(&path)? {
                return Ok(Some(Self { path, text: text::decode(&bytes).unwrap_or_default() }));
            }
        }
        Ok(None)
    }

    pub(super) fn program(&self, root: &Root) -> Option<NodePath> {
        Unit::planned(root, AGENT, &self.path, &self.text).command(&[])?.0.first()?.parse().ok()
    }

    pub fn variables(&self, root: &Root) -> Vec<Variable> {
        Unit::planned(root, AGENT, &self.path, &self.text).variables(root)
    }
}
