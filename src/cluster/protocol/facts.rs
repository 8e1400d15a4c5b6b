//! What a host reports of itself, and a server of its cluster.

use super::tokens::TokenFacts;
use crate::cluster::labels::LabelsAndTaints;
use crate::cluster::record::Notes;
use crate::digest::Sha256;
use crate::etcd::Member;
use crate::host::service::Process;
use crate::host::{Os, Role};
use crate::node::Method;
use crate::release::Version;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::SystemTime;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    pub host_name: Option<String>,
    pub machine_id: Option<String>,
    pub boot_id: Option<String>,
    pub windows_build: Option<u32>,
    /// The address by which the cluster knows the host, or would.
    pub address: Option<IpAddr>,
    /// Milliseconds since 1970, taken last.
    pub clock: u64,

    pub role: Option<Role>,
    pub version: Option<Version>,
    /// The release of the service's process, which may be older than the installed one.
    pub running_version: Option<Version>,
    pub method: Option<Method>,
    /// The releases that the host can return to without a source.
    pub kept_versions: Vec<Version>,
    /// The names of the files in RKE2's folder of images.
    pub image_archives: Vec<String>,
    /// The archives of a coming release that RKE2 has been seen to import, and still has.
    pub imported: Vec<Imported>,
    /// The config names a container runtime, into which RKE2 imports nothing.
    pub has_another_runtime: bool,
    pub is_damaged: bool,
    pub has_a_config: bool,
    /// This tool has changed the node before.
    pub has_a_receipt: bool,
    pub condition: Condition,
    /// The process of RKE2's service.
    pub process: Option<Process>,
    pub restart_required: bool,
    pub is_interrupted: bool,
    pub is_half_uninstalled: bool,
    /// The server must not start, because its database is being replaced or it is leaving.
    pub is_held: bool,
    pub is_drained: bool,
    /// A one-node command is at work on the host.
    pub is_busy: bool,

    pub notes: Notes,
    /// `None` until the host has created or joined a cluster.
    pub membership: Option<Membership>,
    /// They are empty unless the host is a member.
    pub tokens: TokenFacts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub version: Version,
    pub digest: Sha256,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    /// Also where nothing is installed.
    #[default]
    Stopped,
    Unwell(String),
    Healthy,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Membership {
    pub node_name: String,
    /// The name without the id of `with-node-id`. `None` where a cloud provider chooses it.
    pub name_without_id: Option<String>,
    pub has_an_id: bool,
    pub ca: Option<Sha256>,
    /// Of the secret in its token: a server's own, or the one that an agent joins with.
    pub token_hash: Option<Sha256>,
    /// As the config has it.
    pub server: Option<String>,
    pub has_a_token: bool,
    /// The drop-in that sets `server`, and the one that sets the token. No edit of config.yaml overrides them.
    pub drop_in_with_the_server: Option<String>,
    pub drop_in_with_the_token: Option<String>,
    /// The release that has last run on this data.
    pub data_version: Option<Version>,
    pub parts: Parts,
    /// The server has etcd's data or SQLite's, and so can make a backup.
    pub holds_data: bool,
    /// The server's config runs etcd, and etcd's data is not there.
    pub lacks_its_database: bool,
    /// `None` on a host without etcd's data.
    pub etcd: Option<EtcdFacts>,
    /// A server's values for the keys that all servers must agree on.
    pub shared_settings: BTreeMap<String, String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EtcdFacts {
    /// The name of this server's member, if its data tells it.
    pub name: Option<String>,
    /// All members, as this server's own lists them. `None` if that member does not answer.
    pub members: Option<Vec<Member>>,
    /// How far its member has come in etcd's log. It is read only while that member is silent
    /// or has no quorum.
    pub last_applied: Option<u64>,
}

/// What a server runs. Servers are changed in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Parts {
    OnlyEtcd,
    #[default]
    Everything,
    NoEtcd,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ClusterFacts {
    pub name: Option<String>,
    /// The gate's note, while a rollout has not ended.
    pub gate_note: Option<String>,
    /// The hashes of the valid bootstrap tokens. `None` if the API does not list them.
    pub bootstrap_tokens: Option<Vec<Sha256>>,
    /// By their names.
    pub nodes: BTreeMap<String, NodeFacts>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct NodeFacts {
    pub name: String,
    pub address: Option<IpAddr>,
    pub role: Role,
    pub os: Os,
    /// The kubelet does not tell RKE2's revision.
    pub version: Option<Version>,
    pub is_ready: bool,
    pub is_cordoned: bool,
    pub is_cordoned_by_us: bool,
    pub live: LabelsAndTaints,
    /// Those that an apply has set.
    pub applied: LabelsAndTaints,
    /// The boot from which the kubelet has last reported.
    pub boot_id: Option<String>,
}

impl Facts {
    pub fn is_healthy(&self) -> bool {
        self.condition == Condition::Healthy
    }

    /// Whether a run has left work that the next one has to finish.
    pub fn is_unfinished(&self) -> bool {
        self.restart_required || self.is_interrupted || self.is_drained
    }

    /// A bare host has no release, config or data of RKE2's.
    pub fn is_bare(&self) -> bool {
        self.version.is_none() && self.membership.is_none() && !self.has_a_config
    }
}

impl Parts {
    pub fn of(is_on: impl Fn(&str) -> bool) -> Self {
        if is_on("disable-apiserver") {
            Self::OnlyEtcd
        } else if is_on("disable-etcd") {
            Self::NoEtcd
        } else {
            Self::Everything
        }
    }
}

pub fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}
