//! The steps that the executor knows.

use super::preparation::HostAction;
use super::{NewRelease, Packages, Setting};
use crate::host::service::Registration;
use crate::host::{NodePath, Role};
use crate::node::{Layout, Receipt, ReleaseRecord};
use crate::text::list;
use std::fmt;

pub struct Plan {
    pub layout: Layout,
    pub role: Role,
    /// The release that it replaces is not kept as the previous one.
    pub is_rollback: bool,
    /// In the order in which they take effect. Empty if the node is as wanted.
    pub steps: Vec<Step>,
}

pub enum Step {
    /// Comes after staging, under this name.
    Snapshot(String),
    InstallRelease(Box<NewRelease>),
    RestoreRelease(Box<ReleaseRecord>),
    WriteConfig(ConfigChange),
    WriteFile(Setting),
    InstallPackages(Box<Packages>),
    EnableUnit {
        link: NodePath,
        unit: NodePath,
    },
    AddToMachinePath(Vec<String>),
    RegisterService {
        registration: Registration,
        environment: Vec<String>,
    },
    /// Gives the files that were written their SELinux labels.
    Relabel,
    ReloadUnits,
    ReloadFapolicyd,
    /// The executor adds what only staging can tell: the new release's files.
    WriteReceipt(Box<Receipt>),
    Prepare(HostAction),
    Start(Role),
    Restart(Role),
}

/// Both texts hold secrets; only `diff` may be shown.
pub struct ConfigChange {
    pub path: NodePath,
    pub text: String,
    pub earlier: Option<Vec<u8>>,
    pub diff: String,
}

impl Step {
    /// The stable name in `--json`.
    pub fn action(&self) -> &'static str {
        match self {
            Self::Snapshot(_) => "etcd-snapshot",
            Self::InstallRelease(_) => "install-release",
            Self::RestoreRelease(_) => "restore-release",
            Self::WriteConfig(_) => "write-config",
            Self::WriteFile(Setting { text: None, .. }) => "delete",
            Self::WriteFile(_) => "write-file",
            Self::InstallPackages(_) => "install-packages",
            Self::Prepare(action) => action.action(),
            Self::EnableUnit { .. } => "enable-service",
            Self::AddToMachinePath(_) => "add-to-path",
            Self::RegisterService { .. } => "register-service",
            Self::Relabel => "relabel",
            Self::ReloadUnits => "reload-units",
            Self::ReloadFapolicyd => "reload-fapolicyd",
            Self::WriteReceipt(_) => "write-receipt",
            Self::Start(_) => "start-service",
            Self::Restart(_) => "restart-service",
        }
    }

    /// Whether a running RKE2 needs a restart to notice it.
    pub fn outdates_the_service(&self) -> bool {
        self.changes_the_release()
            || matches!(
                self,
                Self::WriteConfig(_)
                    | Self::RegisterService { .. }
                    | Self::WriteFile(Setting { is_read_at_start: true, .. })
            )
    }

    pub fn changes_the_release(&self) -> bool {
        matches!(self, Self::InstallRelease(_) | Self::RestoreRelease(_) | Self::InstallPackages(_))
    }

    pub fn takes_a_reboot(&self) -> bool {
        matches!(self, Self::InstallPackages(packages) if packages.manager.is_transactional)
    }

    pub fn activates(&self) -> bool {
        matches!(self, Self::Start(_) | Self::Restart(_))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InstallRelease(new) => {
                match new.release.name.as_ref() {
                    Some(name) => write!(f, "install RKE2 {name}")?,
                    None => write!(f, "install {}", new.release.tarball.name)?,
                }
                write!(f, " in {}", new.prefix)?;
                match new.release.images.as_slice() {
                    [] => Ok(()),
                    images => write!(
                        f,
                        ", and {} in {}",
                        list(images.iter().map(|image| &image.name)),
                        new.images_dir
                    ),
                }
            }
            Self::Snapshot(name) => write!(f, "save the etcd snapshot {name}"),
            Self::RestoreRelease(previous) => write!(f, "bring back RKE2 {}", previous.version),
            Self::WriteConfig(change) => write!(f, "write {}", change.path),
            Self::WriteFile(Setting { path, purpose, text, .. }) => {
                write!(f, "{} {path} ({purpose})", if text.is_some() { "write" } else { "delete" })
            }
            Self::InstallPackages(packages) => {
                let all = packages
                    .names
                    .iter()
                    .cloned()
                    .chain(packages.files.iter().map(|(url, _)| url.last_segment()))
                    .chain(packages.images.iter().map(|image| image.name.clone()));
                write!(
                    f,
                    "install {} with {}, from {}",
                    list(all),
                    packages.manager.name(),
                    packages.repository
                )
            }
            Self::Prepare(action) => action.fmt(f),
            Self::EnableUnit { unit, .. } => write!(f, "enable {} at boot", unit.name()),
            Self::AddToMachinePath(dirs) => write!(f, "add {} to the machine's Path", list(dirs)),
            Self::RegisterService { registration: Registration { command, start }, .. } => {
                let start = format!("{start:?}").to_lowercase();
                write!(f, "register the service rke2 ({start} start, with its own PATH): {command}")
            }
            Self::Relabel => f.write_str("set the SELinux labels of the new files"),
            Self::ReloadUnits => f.write_str("reload systemd's units"),
            Self::ReloadFapolicyd => f.write_str("reload fapolicyd's rules"),
            Self::WriteReceipt(_) => write!(f, "write {}", Receipt::path()),
            Self::Start(role) => write!(f, "start {}", role.service()),
            Self::Restart(role) => write!(f, "restart {}", role.service()),
        }
    }
}
