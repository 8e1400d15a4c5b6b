//! A run that a service is to carry out, after a reboot or for a job. It holds the run's secrets.

use super::{layout, stored};
use crate::digest::Sha256;
use crate::error::{Error, Result};
use crate::host::{NodePath, Root};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pending {
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub directory: PathBuf,
    /// The job that waits for the result.
    pub job: Option<Sha256>,
    /// Copies of the files that the arguments name, since userdata's do not outlast a reboot.
    #[serde(skip)]
    pub files: Vec<(NodePath, Vec<u8>)>,
}

impl Pending {
    pub fn dir() -> NodePath {
        layout::state_dir().join("pending")
    }

    pub fn path() -> NodePath {
        Self::dir().join("request.json")
    }

    pub fn files_dir() -> NodePath {
        Self::dir().join("files")
    }

    pub fn read(root: &Root) -> Result<Option<Self>> {
        stored::read(root, &Self::path(), "Delete it, and run the command again.")
    }
}

/// How the last job's run ended.
#[derive(Serialize, Deserialize)]
pub struct JobResult {
    pub job: Sha256,
    pub changed: bool,
    pub rolled_back: bool,
    pub messages: Vec<String>,
    pub summary: String,
    pub error: Option<Error>,
}

impl JobResult {
    pub fn path() -> NodePath {
        layout::state_dir().join("job.json")
    }

    pub fn of(job: Sha256, root: &Root) -> Result<Option<Self>> {
        Ok(stored::read(root, &Self::path(), "Delete it.")?
            .filter(|result: &Self| result.job == job))
    }
}
