//! The one view of what runs on a cluster, as a list of named conditions. The gate between nodes,
//! `status` and `doctor` all read it, so they cannot contradict each other.

use crate::checks::Finding;
use serde::{Deserialize, Serialize};

/// In the order of cause and effect: a fault in one topic may explain those in the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topic {
    Etcd,
    Nodes,
    Charts,
    Dns,
    Pods,
    Workloads,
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
}
