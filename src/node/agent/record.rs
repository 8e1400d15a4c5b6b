//! What we store about the agent: only what its own files cannot tell.

use super::{AgentLayout, InForce};
use crate::digest::Digest;
use crate::error::Result;
use crate::host::files::FileAccess;
use crate::host::service::{Process, Registration};
use crate::host::{NodePath, Root};
use crate::node::{layout, stored};
use crate::text::stored_as_text;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentRecord {
    /// For a run that follows one which died before the service was there, or after it had gone.
    pub layout: AgentLayout,
    /// Those that we put into Windows' root store.
    pub roots: Vec<RootCertificate>,
}

/// DER.
#[derive(Clone, PartialEq)]
pub struct RootCertificate(pub Vec<u8>);

/// A restart that is owed or not yet judged, with what it takes to go back. It may hold secrets.
#[derive(Clone, Serialize, Deserialize)]
pub struct AgentTrial {
    /// The agent's process when its files changed.
    pub outdated_process: Option<Process>,
    /// What that process uses.
    pub before: InForce,
    /// Each file's content is in `kept_file` of its index.
    pub kept: Vec<Kept>,
    pub service: Option<WinsService>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Kept {
    pub path: NodePath,
    pub access: FileAccess,
    /// `None` if there was no such file.
    pub digest: Option<Digest>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct WinsService {
    pub registration: Registration,
    pub environment: Vec<String>,
    pub is_delayed: bool,
    pub rke2_depends_on_it: bool,
}

impl AgentRecord {
    pub fn path() -> NodePath {
        layout::state_dir().join("rancher.json")
    }

    pub(super) fn read(root: &Root) -> Result<Option<Self>> {
        stored::read(root, &Self::path(), "Delete it; the agent is then adopted as it is found.")
    }
}

impl AgentTrial {
    pub fn dir() -> NodePath {
        layout::state_dir().join("rancher-trial")
    }

    pub fn path() -> NodePath {
        Self::dir().join("trial.json")
    }

    pub fn kept_file(index: usize) -> NodePath {
        Self::dir().join(index.to_string())
    }

    pub(super) fn read(root: &Root) -> Result<Option<Self>> {
        if !root.exists(&Self::path()) {
            return Ok(None);
        }
        stored::read(root, &Self::path(), "Delete it, and restart the agent.")
    }

    pub fn keeps(&self, path: &NodePath) -> bool {
        self.kept.iter().any(|kept| kept.path == *path)
    }
}

impl FromStr for RootCertificate {
    type Err = base64::DecodeError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

impl fmt::Display for RootCertificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64_STANDARD.encode(&self.0))
    }
}

stored_as_text!(RootCertificate);
