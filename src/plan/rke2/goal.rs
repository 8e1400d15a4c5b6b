//! What an RKE2 node should be after the run.

use super::maintenance::{DatabaseChange, Drain, ImagePull};
use super::release::ReleaseChange;
use crate::config::Config;
use crate::node::{ChangeKind, Layout, Rke2State};
use crate::plan::preparation::HostAction;
use crate::plan::{Direction, FileChange, Restoration, ServiceAction, ServiceRequest, Urgency};

/// Everything but the release.
pub struct NodeGoal {
    pub layout: Layout,
    pub config: Config,
    pub urgency: Urgency,
    /// Whether the user named the type, or did something that depends on it.
    pub role_chosen: bool,
    pub service: ServiceRequest,
    pub action: ServiceAction,
    pub files: Vec<FileChange>,
    /// For a Windows service. On Linux they are in one of the files.
    pub variables: Vec<(&'static str, String)>,
    pub preparation: Vec<HostAction>,
    pub skip_reload: bool,
    /// It is done only if the service is restarted.
    pub drain: Option<Drain>,
    pub database: Option<DatabaseChange>,
}

impl NodeGoal {
    /// The node as it is, with this config.
    pub fn keeping(node: &Rke2State, config: Config, service: ServiceRequest) -> Self {
        Self {
            layout: node.layout.clone(),
            config,
            urgency: Urgency::default(),
            role_chosen: false,
            service,
            action: ServiceAction::decide(service.intent, node),
            files: Vec::new(),
            variables: Vec::new(),
            preparation: Vec::new(),
            skip_reload: false,
            drain: None,
            database: None,
        }
    }
}

/// The default keeps the installed release.
#[derive(Default)]
pub struct ReleaseGoal {
    pub change: Option<ReleaseChange>,
    pub direction: Direction,
    /// What the history calls the change.
    pub kind: ChangeKind,
    /// Files that the change needs, such as the RPM repository.
    pub files: Vec<FileChange>,
    pub security: Security,
    pub skip_backup: bool,
    pub pull: Option<ImagePull>,
    pub undo: Undo,
}

/// What a failed trial puts back, besides the release and the config.
#[derive(Default)]
pub struct Undo {
    pub files: Vec<Restoration>,
    /// Of a Windows service.
    pub environment: Option<Vec<String>>,
}

/// What the host's security tools need from us.
#[derive(Default)]
pub struct Security {
    pub relabel: bool,
    /// fapolicyd is at work, and this is our rules file now.
    pub fapolicyd_rules: Option<String>,
}
