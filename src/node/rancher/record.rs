//! What we store about the agent: only what its own files cannot tell.

use super::{AgentLayout, InForce};
use crate::error::Result;
use crate::host::service::{Process, Registration};
use crate::host::{NodePath, Root};
use crate::node::trial::{Trial, TrialDetails};
use crate::node::{layout, stored};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentRecord {
    /// For a run that follows one which died before the service was there, or after it had gone.
    pub layout: AgentLayout,
    /// Those that we put into Windows' root store.
    pub roots: Vec<RootCertificate>,
}

/// DER.
#[derive(Clone, PartialEq, SerializeDisplay, DeserializeFromStr)]
pub struct RootCertificate(pub Vec<u8>);

pub type AgentTrial = Trial<AgentDetails>;

#[derive(Clone, Serialize, Deserialize)]
pub struct AgentDetails {
    /// The agent's process when its files changed.
    pub outdated_process: Option<Process>,
    /// What that process uses.
    pub before: InForce,
    pub service: Option<WinsService>,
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

impl TrialDetails for AgentDetails {
    const FOLDER: &'static str = "rancher-trial";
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
