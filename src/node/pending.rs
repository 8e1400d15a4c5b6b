//! A run that is to go on after a reboot. It holds the run's secrets.

use super::{layout, stored};
use crate::error::Result;
use crate::host::{NodePath, Root};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pending {
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub directory: PathBuf,
}

impl Pending {
    pub fn dir() -> NodePath {
        layout::state_dir().join("pending")
    }

    pub fn path() -> NodePath {
        Self::dir().join("request.json")
    }

    /// A copy, since userdata runs from folders that do not outlast a reboot.
    pub fn program() -> NodePath {
        Self::dir().join("rke2-install.exe")
    }

    pub fn read(root: &Root) -> Result<Option<Self>> {
        stored::read(root, &Self::path(), "Delete it, and run the command again.")
    }
}
