//! A change to a service that has not yet proved itself, with the files that it replaced.

use super::{layout, stored};
use crate::config::{charts, manifests};
use crate::digest::Digest;
use crate::error::Result;
use crate::host::files::{self, FileAccess};
use crate::host::service::State;
use crate::host::{NodePath, Root};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What a trial stores for one kind of service, besides its files.
pub trait TrialDetails: Serialize + DeserializeOwned {
    /// The trial's folder in the state dir. It is private, because the files hold secrets.
    const FOLDER: &'static str;
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial<D> {
    #[serde(flatten)]
    pub details: D,
    /// Each file's earlier content is in `kept_file` of its index.
    pub kept: Vec<Kept>,
    /// The service has been told to start with the new files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_restarted: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Kept {
    pub path: NodePath,
    pub access: FileAccess,
    /// Of the earlier content. `None` if there was no such file.
    pub digest: Option<Digest>,
    /// Of the content that is on trial. The first release did not store it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Digest>,
    /// The `lasting_digest` of that content, if RKE2 may rewrite it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written_objects: Option<Digest>,
    /// What is on trial is the absence of the file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_removed: bool,
}

impl Kept {
    /// False once someone else has changed the file, which then is theirs.
    pub fn is_still_on_trial(&self, root: &Root) -> bool {
        if self.is_removed {
            return !root.has_entry(&self.path);
        }
        self.written.is_none_or(|written| self.has_content(root, written))
            || self.written_objects.is_some() && self.written_objects == self.objects(root)
    }

    fn objects(&self, root: &Root) -> Option<Digest> {
        charts::lasting_digest(&manifests::read(&root.locate(&self.path).ok()?).ok()?)
    }

    pub fn has_content(&self, root: &Root, digest: Digest) -> bool {
        let file = root.locate(&self.path);
        file.and_then(|file| files::has_digest(&file, digest)).unwrap_or(false)
    }
}

impl<D: TrialDetails> Trial<D> {
    pub fn dir() -> NodePath {
        layout::state_dir().join(D::FOLDER)
    }

    pub fn path() -> NodePath {
        Self::dir().join("trial.json")
    }

    pub fn kept_file(index: usize) -> NodePath {
        Self::dir().join(index.to_string())
    }

    /// `None` also for a user who may not enter the folder.
    pub fn read(root: &Root) -> Result<Option<Self>> {
        if !root.exists(&Self::path()) {
            return Ok(None);
        }
        stored::read(root, &Self::path(), "Delete it, and restart the service.")
    }

    /// A service that is stopped after its restart was stopped by a person, and stays stopped.
    pub fn owes_a_start(&self, state: State) -> bool {
        !self.has_restarted || state == State::Failed
    }
}
