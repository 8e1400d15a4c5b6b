//! `<data-dir>/releases`: one folder of verified files per release, usable as `--artifact-path`.

use super::Version;
use super::selector::Commit;
use crate::error::Result;
use crate::host::{NodePath, Root};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use std::fmt;
use std::str::FromStr;

/// The name of a release's folder.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub enum StoreName {
    Version(Version),
    Commit(Commit),
}

impl StoreName {
    pub fn version(&self) -> Option<&Version> {
        match self {
            Self::Version(version) => Some(version),
            Self::Commit(_) => None,
        }
    }
}

impl FromStr for StoreName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_prefix("commit-") {
            Some(commit) => commit.parse().map(Self::Commit),
            None => text.parse().map(Self::Version),
        }
    }
}

impl fmt::Display for StoreName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => version.fmt(f),
            Self::Commit(commit) => write!(f, "commit-{commit}"),
        }
    }
}

#[derive(Clone)]
pub struct Store {
    pub dir: NodePath,
}

impl Store {
    pub fn in_data_dir(data_dir: &NodePath) -> Self {
        Self { dir: data_dir.join("releases") }
    }

    pub fn folder(&self, name: &StoreName) -> NodePath {
        self.dir.join(name.to_string())
    }

    /// Where a release's files are kept while it is the previous one.
    pub fn replaced(&self, name: &StoreName) -> NodePath {
        self.folder(name).join("replaced")
    }

    pub fn replaced_file(&self, name: &StoreName, installed_at: &NodePath) -> NodePath {
        self.replaced(name).join(installed_at.without_drive())
    }

    /// Oldest first. Folders that we would not have named so are not ours.
    pub fn releases(&self, root: &Root) -> Result<Vec<StoreName>> {
        let names = root.list(&self.dir)?.into_iter();
        let mut releases: Vec<StoreName> = names
            .filter_map(|folder| {
                folder.parse::<StoreName>().ok().filter(|name| name.to_string() == folder)
            })
            .collect();
        releases.sort_by(|a, b| a.version().cmp(&b.version()));
        Ok(releases)
    }
}
