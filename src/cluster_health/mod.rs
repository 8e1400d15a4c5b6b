//! The one view of what runs on a cluster, as a list of named conditions. The gate between nodes,
//! `status` and `doctor` all read it, so they cannot contradict each other.

mod charts;
mod dns;
mod etcd;
mod findings;
mod nodes;
mod of_a_node;
mod ownership;
pub mod pod_fault;
mod pod_log;
mod pods;
mod snapshots;
mod source;
mod summary;
#[cfg(test)]
mod tests;
mod trouble;
mod workloads;

pub use of_a_node::Extent;
pub use source::{Access, Source};
pub use summary::Summary;
pub use trouble::age_of;

use crate::checks::{Check, Finding};
use crate::host::threads::side_by_side;
use serde::{Deserialize, Serialize};

/// In the order of cause and effect: a fault in one topic may explain those in the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topic {
    Etcd,
    Nodes,
    Charts,
    Dns,
    Pods,
    Workloads,
    Snapshots,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClusterHealth {
    /// One for each topic that was asked for.
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Condition {
    pub topic: Topic,
    /// The error tells why the subjects are unknown.
    pub subjects: Result<Vec<Subject>, String>,
}

/// One thing that can be well or not.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subject {
    /// A Node's or a chart's own name. A workload's is like `Deployment default/web`.
    pub name: String,
    pub state: State,
    pub workload: Option<Workload>,
    /// It is a chart that comes with RKE2, and not one of the user's.
    pub is_a_chart_of_rke2: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum State {
    Well,
    /// The subject is on its way, as in a rollout. The text is a sentence that names it.
    Changing(String),
    Unwell(Finding),
}

/// A Deployment, StatefulSet or DaemonSet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub uid: String,
    /// Kubernetes raises it when someone scales the workload or rolls it out.
    pub generation: u64,
    pub desired: u32,
    pub available: u32,
    /// The pods that have the current template.
    pub updated: u32,
    pub is_a_daemon_set: bool,
    /// One of RKE2's charts has made it, itself or through its operator.
    pub is_of_rke2: bool,
    /// The name of the Helm release or of the Addon that has made it.
    pub maker: Option<String>,
}

impl Topic {
    /// All that one server can tell for the whole cluster. That leaves out the snapshots, so they
    /// hold up no rollout.
    pub const ALL: [Self; 6] =
        [Self::Etcd, Self::Nodes, Self::Charts, Self::Dns, Self::Pods, Self::Workloads];

    fn read(self, source: &Source<'_>) -> Result<Vec<Subject>, String> {
        match self {
            Self::Etcd => etcd::read(source),
            Self::Nodes => nodes::read(source),
            Self::Charts => charts::read(source),
            Self::Dns => dns::read(source),
            Self::Pods => pods::read(source),
            Self::Workloads => workloads::read(source),
            Self::Snapshots => snapshots::read(source),
        }
    }

    /// Scripts match on these names, so none may be renamed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::Nodes => "nodes",
            Self::Charts => "charts",
            Self::Dns => "dns",
            Self::Pods => "pods",
            Self::Workloads => "workloads",
            Self::Snapshots => "snapshots",
        }
    }
}

impl ClusterHealth {
    pub fn read(source: &Source<'_>, topics: &[Topic]) -> Self {
        let read = |&topic: &Topic| {
            let subjects = topic.read(source).map_err(|reason| source.quote(&reason));
            Condition { topic, subjects }
        };
        Self { conditions: side_by_side(topics, read) }
    }
}

impl Subject {
    pub fn new(name: impl Into<String>, state: State) -> Self {
        Self { name: name.into(), state, workload: None, is_a_chart_of_rke2: false }
    }
}

impl From<Check> for State {
    fn from(check: Check) -> Self {
        Self::Unwell(check.into())
    }
}

/// The first few names, and the number of the others.
pub fn some_of(names: &[impl ToString]) -> String {
    const SHOWN: usize = 3;
    let first = crate::text::list(names.iter().take(SHOWN).map(ToString::to_string));
    match names.len().saturating_sub(SHOWN) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
