//! The Linux agent's unit, with all that systemd lays over it.

use crate::config::Variable;
use crate::error::Result;
use crate::host::{NodePath, Root};
use crate::rancher::{AGENT, unit};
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

    /// The unit, then its drop-ins.
    fn layers(&self, root: &Root) -> Vec<(NodePath, String)> {
        let dirs = UNIT_DIRS.map(|dir| NodePath::fixed(dir).join(format!("{AGENT}.service.d")));
        let mut drop_ins: Vec<NodePath> = dirs
            .iter()
            .flat_map(|dir| {
                root.list(dir).unwrap_or_default().into_iter().map(|name| dir.join(name))
            })
            .collect();
        drop_ins.retain(|path| path.name().ends_with(".conf"));
        drop_ins.sort_by_key(|path| path.name().to_owned());
        drop_ins.dedup_by_key(|path| path.name().to_owned());
        let read =
            drop_ins.into_iter().filter_map(|path| root.peek(&path).map(|text| (path, text)));
        [(self.path.clone(), self.text.clone())].into_iter().chain(read).collect()
    }

    pub(super) fn program(&self, root: &Root) -> Option<NodePath> {
        self.layers(root).iter().rev().find_map(|(_, text)| unit::program(text))
    }

    /// In rising precedence: every environment file beats every `Environment=` line.
    pub fn variables(&self, root: &Root) -> Vec<Variable> {
        let layers = self.layers(root);
        let mut variables: Vec<Variable> =
            layers.iter().flat_map(|(path, text)| unit::variables(text, path)).collect();
        let files = layers.iter().flat_map(|(_, text)| unit::directives(text, "EnvironmentFile"));
        for file in files.filter_map(|name| name.trim_start_matches('-').parse::<NodePath>().ok()) {
            variables.extend(
                root.peek(&file)
                    .unwrap_or_default()
                    .lines()
                    .filter_map(|line| Variable::parse(line, &file)),
            );
        }
        variables
    }
}
