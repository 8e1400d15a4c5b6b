//! The record of where `--file` has put files, which tells a backup to hold them.

use crate::error::{Fix, Remedy, Result};
use crate::host::{NodePath, Root};
use crate::node::{layout, stored};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct GivenPaths {
    pub paths: Vec<NodePath>,
}

impl GivenPaths {
    pub fn path() -> NodePath {
        layout::state_dir().join("given.json")
    }

    pub fn read(root: &Root) -> Result<Self> {
        let if_damaged = Fix::from("Delete it, and")
            .and(Remedy::Install.worded("give your files again with --file."));
        Ok(stored::read(root, &Self::path(), if_damaged)?.unwrap_or_default())
    }
}
