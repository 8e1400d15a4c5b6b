//! Steps that stand alone, because they are outside any transaction.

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
    RemoveMember(&'a str),
    DeleteNode(&'a str),
    DeletePassword(&'a str),
    RunOnHost,
    EnableContainers,
    Reboot,
    SaveIdentity(&'a NodePath),
    /// Only in a dry run. A real run fetches the file first, and then plans to write it.
    FetchConnection(&'a NodePath),
}

impl Step for Chore<'_> {
    fn describe(&self) -> Description {
        let (action, text) = match self {
            Self::Recover => ("recover", "finish or undo an interrupted run".into()),
            Self::Download(path) => ("download", format!("download {}", path.display())),
            Self::Extract { tarball, into } => {
                ("extract", format!("unpack {} into {}", tarball.display(), into.display()))
            }
            Self::WriteOutput(path) => ("write-file", format!("write {}", path.display())),
            Self::CopyInstaller(path) => {
                ("copy-installer", format!("copy rke2-install to {}", path.display()))
            }
            Self::AddToPath(dir) => ("add-to-path", format!("add {dir} to the machine's Path")),
            Self::ReplaceInstaller { path, version } => {
                ("replace-installer", format!("replace {} with {version}", path.display()))
            }
            Self::SaveBackup(path) => {
                ("save-backup", format!("save a backup as {}", path.display()))
            }
            Self::RemoveMember(name) => ("remove-member", format!("remove {name} from etcd")),
            Self::DeleteNode(name) => ("delete-node", format!("delete the Node {name}")),
            Self::DeletePassword(name) => (
                "delete-password",
                format!("delete the cluster's record of the password of {name}"),
            ),
            Self::RunOnHost => {
                ("run-on-host", format!("run the upgrade in the host's service {RESUME}"))
            }
            Self::EnableContainers => (
                "enable-feature",
                "enable the Containers feature; the other steps follow after a reboot".into(),
            ),
            Self::Reboot => ("reboot", "reboot, and then continue this command".into()),
            Self::SaveIdentity(path) => ("save-identity", format!("save the node's id in {path}")),
            Self::FetchConnection(path) => {
                ("write-file", format!("fetch {path} from Rancher, and have the agent use it"))
            }
        };
        Description::new(action, text)
    }
}
