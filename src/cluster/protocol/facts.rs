//! What a host tells of itself, and a server of the cluster's Nodes.

use crate::apply::{self, Lock, drain};
use crate::checks::addresses::{node_name, own_address, own_name};
use crate::checks::health::{Health, NotYet, Steadiness};
use crate::config::{Config, keys};
use crate::digest::Sha256;
use crate::error::Result;
use crate::host::service::{Process, State, Status};
use crate::host::{NodePath, Os, Role, Root, address, interrupt, system};
use crate::kube::nodes::{CONTROL_PLANE_ROLE, ETCD_ROLE, Node};
use crate::node::{Datastore, Rke2State};
use crate::release::Version;
use crate::resolve::rke2::recovery::has_a_cluster;
use crate::run::context::lock_path;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::SystemTime;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    pub host_name: Option<String>,
    pub machine_id: Option<String>,
    pub windows_build: Option<u32>,
    /// The one by which the cluster knows it, or would.
    pub address: Option<IpAddr>,
    pub addresses: Vec<IpAddr>,
    /// Milliseconds since 1970, taken last.
    pub clock: u64,

    pub role: Option<Role>,
    pub version: Option<Version>,
    /// The releases that it can return to without a source.
    pub kept_versions: Vec<Version>,
    pub is_damaged: bool,
    /// This tool has changed the node before.
    pub has_a_receipt: bool,
    pub condition: Condition,
    /// That of RKE2's service.
    pub process: Option<Process>,
    pub restart_required: bool,
    /// systemd has not read the unit's latest files.
    pub needs_a_reload: bool,
    pub is_interrupted: bool,
    pub is_drained: bool,
    /// A one-node command is at work on it.
    pub is_busy: bool,
    pub kubelet_kubeconfig: String,

    /// `None` until it has founded or joined a cluster.
    pub membership: Option<Membership>,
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
    /// Without the id of `with-node-id`, as in the name of its etcd member.
    pub name_without_id: Option<String>,
    pub ca: Option<Sha256>,
    /// Of the secret in its token: a server's own, or the one that an agent joins with.
    pub token_hash: Option<Sha256>,
    /// As its config has it.
    pub server: Option<String>,
    pub has_a_token: bool,
    pub parts: Parts,
    /// It has etcd's data or SQLite's, and so can make a backup.
    pub holds_data: bool,
    pub has_etcd: bool,
    /// A server's values for the keys that all servers must agree on.
    pub shared_settings: BTreeMap<String, String>,
}

/// What a server runs. Servers are changed in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Parts {
    OnlyEtcd,
    #[default]
    Everything,
    NoEtcd,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct NodeFacts {
    pub name: String,
    pub address: Option<IpAddr>,
    pub role: Role,
    pub is_windows: bool,
    /// The kubelet does not tell RKE2's revision.
    pub version: Option<Version>,
    pub is_cordoned_by_us: bool,
}

impl Facts {
    pub fn observe(root: &Root, look: impl FnOnce() -> Result<Arc<Rke2State>>) -> Result<Self> {
        // It is asked first and last, so that a run that ends or begins in between is not missed.
        let is_busy = || root.locate(&lock_path()).is_ok_and(|lock| Lock::is_held(&lock));
        let was_busy = is_busy();
        let node = look()?;
        let installed = node.installed.as_ref();
        let machine_id = root.peek(&NodePath::fixed("/etc/machine-id"));
        Ok(Self {
            host_name: system::host_name().map(|name| name.to_lowercase()),
            machine_id: machine_id.map(|id| id.trim().to_owned()).filter(|id| !id.is_empty()),
            windows_build: system::windows_facts().build,
            address: own_address(&node.config),
            addresses: address::interfaces().into_iter().map(|(_, address)| address).collect(),
            role: node.settled_role,
            version: node.version().cloned(),
            kept_versions: node.kept_releases().into_iter().map(|kept| kept.version).collect(),
            is_damaged: installed.is_some_and(|installed| !installed.damaged.is_empty()),
            has_a_receipt: node.receipt.is_some(),
            condition: condition(root, &node),
            process: node.process(),
            restart_required: node.needs_a_restart(),
            needs_a_reload: node.service.as_ref().is_some_and(|service| service.needs_reload),
            is_interrupted: apply::is_under_way(root, &node),
            is_drained: root.exists(&drain::note()),
            kubelet_kubeconfig: node.layout.kubelet_kubeconfig().to_string(),
            membership: has_a_cluster(root, &node).then(|| membership(root, &node)),
            is_busy: was_busy || is_busy(),
            clock: milliseconds(SystemTime::now()),
        })
    }

    pub fn is_healthy(&self) -> bool {
        self.condition == Condition::Healthy
    }

    /// Whether a run has left work that the next one has to finish.
    pub fn is_unfinished(&self) -> bool {
        self.restart_required || self.is_interrupted || self.is_drained
    }
}

pub fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

fn condition(root: &Root, node: &Rke2State) -> Condition {
    let is_up = |service: &&Status| !matches!(service.state, State::Absent | State::Stopped);
    let Some(service) = node.service.as_ref().filter(is_up).filter(|_| node.installed.is_some())
    else {
        return Condition::Stopped;
    };
    let health = Health::as_it_runs(root, node);
    let mut look = Steadiness::of_a_running_node().judge(health.look_with(service));
    // A node that has only just started must not be taken for a broken one, which gets no drain.
    if let Err(NotYet { settles_in: Some(left), .. }) = look
        && interrupt::sleep(left).is_ok()
    {
        look = health.look_once();
    }
    match look {
        Ok(()) => Condition::Healthy,
        Err(not_yet) => Condition::Unwell(not_yet.reason),
    }
}

fn membership(root: &Root, node: &Rke2State) -> Membership {
    let config = &node.config;
    let token = match node.role {
        Role::Server => node.cluster.server_token.clone(),
        Role::Agent => config.token(root).ok().flatten(),
    };
    Membership {
        node_name: node_name(root, node).unwrap_or_default(),
        name_without_id: own_name(config),
        ca: node.ca_of_its_data(root).map(|ca| ca.token_hash()),
        token_hash: token.map(|token| Sha256::of(token.expose_secret_part().as_bytes())),
        server: config.text("server"),
        has_a_token: config.text("token").or(config.text("token-file")).is_some(),
        parts: Parts::of(|key| config.is_on(key)),
        holds_data: matches!(node.datastore(), Some(Datastore::Etcd | Datastore::Sqlite)),
        has_etcd: node.datastore() == Some(Datastore::Etcd),
        shared_settings: if node.role == Role::Server { shared(config) } else { BTreeMap::new() },
    }
}

fn shared(config: &Config) -> BTreeMap<String, String> {
    let keys = keys::SHARED_BY_SERVERS.split(' ').filter(|key| !keys::is_secret(key));
    let value = |key: &str| {
        let mut items = config.split_list(key);
        if key == "disable" {
            items.sort();
        }
        items.join(",")
    };
    keys.map(|key| (key.into(), value(key))).collect()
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

impl NodeFacts {
    pub fn of(node: &Node) -> Self {
        let is_a_server = node.has_the_label(CONTROL_PLANE_ROLE) || node.has_the_label(ETCD_ROLE);
        Self {
            name: node.name().into(),
            address: node.address(),
            role: if is_a_server { Role::Server } else { Role::Agent },
            is_windows: node.is_windows(),
            version: node.version().map(|patch| patch.revision(1)),
            is_cordoned_by_us: node.is_cordoned() && node.annotation(drain::OURS).is_some(),
        }
    }

    pub fn os(&self) -> Os {
        if self.is_windows { Os::Windows } else { Os::Linux }
    }
}
