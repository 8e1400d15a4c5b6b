//! The steps for Rancher's agent.

use super::goal::AgentFile;
use crate::host::NodePath;
use crate::host::files::DirAccess;
use crate::host::service::Registration;
use crate::net::CaBundle;
use crate::node::rancher::RootCertificate;
use crate::plan::StepKind;
use crate::plan::preparation::HostAction;
use crate::plan::{Description, Restoration, Step};
use crate::rancher::AGENT;
use crate::text::list;

/// A step within the transaction.
pub enum AgentSwapStep {
    CreateDir(NodePath, DirAccess),
    Write(AgentFile),
    Remove(NodePath),
    Restore(Restoration),
    Distrust(RootCertificate),
    ReloadUnits,
}

/// A step after the commit. Each is safe to repeat, and the next run plans any that is missing.
pub enum AgentSystemStep {
    AddToMachinePath(Vec<String>),
    Trust(RootCertificate),
    Register { registration: Registration, environment: Vec<String> },
    DelayStart(bool),
    Dependency(bool),
    Prepare(HostAction),
}

impl AgentSwapStep {
    pub fn outdates_the_agent(&self) -> bool {
        match self {
            Self::Write(new) => new.is_read_at_start,
            Self::Remove(_) | Self::Restore(_) => true,
            Self::CreateDir(..) | Self::Distrust(_) | Self::ReloadUnits => false,
        }
    }
}

impl AgentSystemStep {
    pub fn outdates_the_agent(&self) -> bool {
        match self {
            Self::Register { .. } => true,
            Self::AddToMachinePath(_)
            | Self::Trust(_)
            | Self::DelayStart(_)
            | Self::Dependency(_)
            | Self::Prepare(_) => false,
        }
    }
}

impl Step for AgentSwapStep {
    fn describe(&self) -> Description {
        match self {
            Self::CreateDir(dir, _) => {
                Description::new(StepKind::CreateDirectory, format!("create {dir}"))
            }
            Self::Write(new) => Description::new(
                StepKind::WriteFile,
                format!("write {} ({})", new.file.path, new.purpose),
            )
            .with_diff(new.diff.clone()),
            Self::Remove(path) => Description::new(StepKind::Delete, format!("delete {path}")),
            Self::Restore(restoration) => restoration.describe(),
            Self::Distrust(root) => Description::new(
                StepKind::RemoveRootCa,
                format!("remove {} from the machine's root store", subject_of(root)),
            ),
            Self::ReloadUnits => Description::new(StepKind::ReloadUnits, "reload systemd's units"),
        }
    }
}

impl Step for AgentSystemStep {
    fn describe(&self) -> Description {
        let (action, text) = match self {
            Self::AddToMachinePath(dirs) => {
                (StepKind::AddToPath, format!("add {} to the machine's Path", list(dirs)))
            }
            Self::Trust(root) => {
                let subject = subject_of(root);
                (
                    StepKind::AddRootCa,
                    format!(
                        "add {subject} to the machine's root store, where wins needs it; \
                     every program here then trusts it"
                    ),
                )
            }
            Self::Register { registration, environment } => {
                let names = list(environment.iter().filter_map(|entry| entry.split('=').next()));
                let command = &registration.command;
                (
                    StepKind::RegisterService,
                    format!("register the service {AGENT} (with {names}): {command}"),
                )
            }
            Self::DelayStart(true) => {
                (StepKind::SetDelayedStart, format!("delay the start of {AGENT} at boot"))
            }
            Self::DelayStart(false) => {
                (StepKind::SetDelayedStart, format!("start {AGENT} at boot without delay"))
            }
            Self::Dependency(true) => {
                (StepKind::SetDependency, format!("make rke2 depend on {AGENT}"))
            }
            Self::Dependency(false) => {
                (StepKind::SetDependency, format!("remove rke2's dependency on {AGENT}"))
            }
            Self::Prepare(action) => return action.describe(),
        };
        Description::new(action, text)
    }
}

pub fn subject_of(root: &RootCertificate) -> String {
    CaBundle::parse(&root.0).map(|ca| ca.subject()).unwrap_or_default()
}
