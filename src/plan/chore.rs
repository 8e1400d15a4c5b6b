//! Steps that stand alone, because they are outside any transaction.

use super::StepKind;
use super::step::{Description, Step};
use crate::host::NodePath;
use crate::host::service::RESUME;
use std::path::Path;

pub enum Chore<'a> {
    Recover,
    Download(&'a Path),
    Extract {
        tarball: &'a Path,
        into: &'a Path,
    },
    WriteOutput(&'a Path),
    CopyInstaller(&'a Path),
    AddToPath(&'a NodePath),
    ReplaceInstaller {
        path: &'a Path,
        version: &'a semver::Version,
    },
    SaveBackup(&'a Path),
    DeleteBackup(&'a Path),
    RemoveMember(&'a str),
    DeleteNode(&'a str),
    DeletePassword(&'a str),
    RunOnHost,
    EnableContainers,
    Reboot,
    RebootAlone,
    RunCommand,
    SaveIdentity(&'a NodePath),
    /// Only in a dry run. A real run fetches the file first, and then plans to write it.
    FetchConnection(&'a NodePath),
}

impl Step for Chore<'_> {
    fn describe(&self) -> Description {
        let (action, text) = match self {
            Self::Recover => (StepKind::Recover, "finish or undo an interrupted run".into()),
            Self::Download(path) => (StepKind::Download, format!("download {}", path.display())),
            Self::Extract { tarball, into } => {
                (StepKind::Extract, format!("unpack {} into {}", tarball.display(), into.display()))
            }
            Self::WriteOutput(path) => (StepKind::WriteFile, format!("write {}", path.display())),
            Self::CopyInstaller(path) => {
                (StepKind::CopyInstaller, format!("copy rke2-install to {}", path.display()))
            }
            Self::AddToPath(dir) => {
                (StepKind::AddToPath, format!("add {dir} to the machine's Path"))
            }
            Self::ReplaceInstaller { path, version } => {
                (StepKind::ReplaceInstaller, format!("replace {} with {version}", path.display()))
            }
            Self::SaveBackup(path) => {
                (StepKind::SaveBackup, format!("save a backup as {}", path.display()))
            }
            Self::DeleteBackup(path) => {
                (StepKind::Delete, format!("delete the older backup {}", path.display()))
            }
            Self::RemoveMember(name) => {
                (StepKind::RemoveMember, format!("remove {name} from etcd"))
            }
            Self::DeleteNode(name) => (StepKind::DeleteNode, format!("delete the Node {name}")),
            Self::DeletePassword(name) => (
                StepKind::DeletePassword,
                format!("delete the cluster's record of the password of {name}"),
            ),
            Self::RunOnHost => {
                (StepKind::RunOnHost, format!("run the upgrade in the host's service {RESUME}"))
            }
            Self::EnableContainers => (
                StepKind::EnableFeature,
                "enable the Containers feature; the other steps follow after a reboot".into(),
            ),
            Self::Reboot => (StepKind::Reboot, "reboot, and then continue this command".into()),
            Self::RebootAlone => (StepKind::Reboot, "begin the reboot".into()),
            Self::RunCommand => (StepKind::RunCommand, "run the command".into()),
            Self::SaveIdentity(path) => {
                (StepKind::SaveIdentity, format!("save the node's id in {path}"))
            }
            Self::FetchConnection(path) => (
                StepKind::WriteFile,
                format!("fetch {path} from Rancher, and have the agent use it"),
            ),
        };
        Description::new(action, text)
    }
}
