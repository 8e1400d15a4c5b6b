//! What Rancher's agent should be after the run.

use crate::host::NodePath;
use crate::host::files::DirAccess;
use crate::node::rancher::{RootCertificate, WinsService};
use crate::plan::preparation::HostAction;
use crate::plan::{FileChange, NewFile, Restoration};

#[derive(Default)]
pub struct AgentGoal {
    /// Only the missing ones, and the files that differ.
    pub dirs: Vec<(NodePath, DirAccess)>,
    pub files: Vec<AgentFile>,
    pub removed: Vec<NodePath>,
    pub restorations: Vec<Restoration>,
    pub machine_path: Vec<String>,
    pub service: Option<WinsService>,
    /// All that are to be ours in the root store, each with whether it is there now.
    pub roots: Vec<(RootCertificate, bool)>,
    pub restart_is_due: bool,
    pub intent: AgentIntent,
    pub preparation: Vec<HostAction>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum AgentIntent {
    /// Restarted on a change, unless someone has stopped it.
    #[default]
    AsItWas,
    /// Started if it is not running.
    Running,
    LeftAlone,
}

pub struct AgentFile {
    pub file: NewFile,
    pub purpose: String,
    /// The agent reads it when it starts.
    pub is_read_at_start: bool,
    /// What it replaces is known not to work, so a rollback leaves it.
    pub is_final: bool,
    pub diff: Option<String>,
}

impl AgentGoal {
    pub fn add(&mut self, changes: &[FileChange], actions: &[HostAction]) {
        for change in changes {
            match change.file() {
                Some(file) => self.files.push(AgentFile {
                    file,
                    purpose: change.purpose.into(),
                    is_read_at_start: false,
                    is_final: true,
                    diff: None,
                }),
                None => self.removed.push(change.path.clone()),
            }
        }
        self.preparation.extend_from_slice(actions);
    }
}
