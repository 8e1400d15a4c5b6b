//! The record of what we put on the node. The disk is the truth; this saves reading all of it.

use crate::digest::{Digest, Sha256};
use crate::error::Result;
use crate::host::files::{self, FileAccess, Fingerprint};
use crate::host::service::Process;
use crate::host::{Arch, NodePath, Role, Root, system};
use crate::node::{History, layout, stored};
use crate::release::{StoreName, Version};
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    Tar,
    #[value(aliases = ["yum", "dnf"])]
    Rpm,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    #[serde(rename = "type")]
    pub role: Role,
    /// False while the type is only the default, so that a baked image can still become either.
    #[serde(rename = "type_chosen")]
    pub role_chosen: bool,
    pub method: Method,
    pub prefix: NodePath,
    /// `None` after `configure` on a node without RKE2.
    pub release: Option<ReleaseRecord>,
    /// Empty in format 1, until `Rke2State::observe` has filled it in.
    #[serde(default)]
    pub history: History,
    pub outdated_process: Option<OutdatedProcess>,
    pub trial: Option<TrialMark>,
    /// The entries that we added to Windows' `Path`.
    pub machine_path: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ReleaseRecord {
    pub version: Version,
    pub arch: Arch,
    pub store: StoreName,
    /// `None` if someone else installed it.
    pub tarball_sha256: Option<Sha256>,
    pub files: Vec<FileRecord>,
    pub images: Vec<FileRecord>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    pub path: NodePath,
    pub access: FileAccess,
    pub digest: Digest,
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
}

/// The service's process at the time of a change; for as long as it lives, a restart is due.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OutdatedProcess {
    #[serde(flatten)]
    pub process: Process,
    pub version: Option<Version>,
}

/// Marks an open trial, and names the release to go back to. It is stored with the swap, so that
/// the next run can finish the trial if this one dies. `Rke2Trial` has the files.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TrialMark {
    /// The release that last worked; `None` during a rollback.
    pub from: Option<Version>,
}

impl Receipt {
    /// Format 2 has the history.
    const FORMAT: u64 = 2;
    pub(super) const IF_DAMAGED: &str =
        "Delete it; the next install adopts the node as it finds it.";

    pub fn path() -> NodePath {
        layout::state_dir().join("receipt.json")
    }

    pub fn lists(&self, path: &NodePath) -> bool {
        self.release.iter().flat_map(|release| &release.files).any(|file| file.path == *path)
    }

    pub fn read(root: &Root) -> Result<Option<Self>> {
        Ok(Self::read_with_its_format(root)?.map(|(_, receipt)| receipt))
    }

    pub(super) fn read_with_its_format(root: &Root) -> Result<Option<(u64, Self)>> {
        stored::read_up_to_format(Self::FORMAT, root, &Self::path(), Self::IF_DAMAGED)
    }

    pub fn to_json(&self) -> Result<Vec<u8>> {
        stored::to_json_of_format(Self::FORMAT, self)
    }

    /// As it is once the service has been judged.
    pub fn without_its_trial(&self) -> Self {
        let mut ended = Self { trial: None, ..self.clone() };
        ended.history.forget_old_releases();
        ended
    }
}

impl FileRecord {
    pub fn of(root: &Root, path: &NodePath, access: FileAccess) -> Result<Self> {
        let file = root.locate(path)?;
        Ok(Self {
            path: path.clone(),
            access,
            fingerprint: Fingerprint::of(&file)?,
            digest: files::digest(&file)?,
        })
    }

    /// Trusts an unchanged size, time and inode. A copied image has other inodes, and is hashed.
    pub fn is_intact(&self, root: &Root) -> bool {
        let Ok(file) = root.locate(&self.path) else { return false };
        (self.access != FileAccess::Executable || system::is_executable(&file))
            && Fingerprint::of(&file).is_ok_and(|found| {
                found == self.fingerprint
                    || found.size == self.fingerprint.size && self.has_its_content(root)
            })
    }

    pub fn has_its_content(&self, root: &Root) -> bool {
        root.locate(&self.path)
            .and_then(|file| files::has_digest(&file, self.digest))
            .unwrap_or(false)
    }
}
