//! The view from one node, as far as its credentials allow.

use super::{ClusterHealth, Condition, Source, State, Subject, Topic};
use crate::checks::{Check, CheckId};
use crate::error::{Fix, Remedy};
use crate::host::threads::side_by_side;
use crate::host::{Role, Root};
use crate::node::{Datastore, Rke2State};

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// The node's own Node and the pods of its CNI, for a caller that asks a server for the rest.
    OwnNode,
    /// The whole cluster on a server, and the Node with all its pods on an agent.
    AllThatIsAllowed,
}

impl ClusterHealth {
    /// For a node whose service is up. It has no conditions for a user who may not read the
    /// credentials.
    pub fn from_a_node(root: &Root, node: &Rke2State, extent: Extent) -> Self {
        let is_everything = extent == Extent::AllThatIsAllowed;
        // A server reads its own Node as its kubelet does too, which proves those credentials.
        let own = || match node.role {
            Role::Agent if is_everything => {
                of_the_own_node(root, node, &[Topic::Nodes, Topic::Pods])
            }
            Role::Agent | Role::Server => of_the_own_node(root, node, &[Topic::Nodes]),
        };
        let all =
            || if is_everything { of_the_cluster(root, node, &Topic::ALL) } else { Vec::new() };
        let parts: [&(dyn Fn() -> Vec<Condition> + Sync); 2] = [&own, &all];
        Self { conditions: side_by_side(&parts, |part| part()).concat() }
    }

    /// Adds what a server with etcd can tell of its own scheduled snapshots.
    pub fn with_the_snapshots(mut self, root: &Root, node: &Rke2State) -> Self {
        if node.datastore() == Some(Datastore::Etcd) {
            self.conditions.extend(of_the_cluster(root, node, &[Topic::Snapshots]));
        }
        self
    }

    /// For a view from a node, whose first condition is then that of its own Node.
    pub fn has_an_unready_own_node(&self) -> bool {
        let own = self.conditions.first().filter(|first| first.topic == Topic::Nodes);
        let state = own.and_then(|own| Some(&own.subjects.as_ref().ok()?.first()?.state));
        matches!(state, Some(State::Unwell(finding)) if finding.id == CheckId::NodeReady)
    }

    /// For a server that is not up, which a lost quorum may explain. Its other findings tell why
    /// its own member does not answer.
    pub fn of_etcd_alone(root: &Root, node: &Rke2State) -> Self {
        let mut conditions = Vec::new();
        if node.is_started() && node.cluster.has_datastore {
            conditions = of_the_cluster(root, node, &[Topic::Etcd]);
        }
        conditions.retain(|condition| condition.subjects.is_ok());
        Self { conditions }
    }
}

fn of_the_cluster(root: &Root, node: &Rke2State, topics: &[Topic]) -> Vec<Condition> {
    if node.role != Role::Server || !root.exists(&node.layout.admin_kubeconfig()) {
        return Vec::new();
    }
    read(Source::of_the_cluster(root, node), topics)
}

fn of_the_own_node(root: &Root, node: &Rke2State, topics: &[Topic]) -> Vec<Condition> {
    if node.config.is_on("disable-agent") || !root.exists(&node.layout.kubelet_kubeconfig()) {
        return Vec::new();
    }
    let conditions = read(Source::of_the_own_node(root, node), topics);
    match conditions.first().map(|nodes| &nodes.subjects) {
        Some(Err(reason)) => {
            let subject = Subject::new("this node", cut_off(reason).into());
            vec![Condition { topic: Topic::Nodes, subjects: Ok(vec![subject]) }]
        }
        Some(Ok(_)) | None => conditions,
    }
}

fn read(source: Result<Source<'_>, String>, topics: &[Topic]) -> Vec<Condition> {
    match source {
        Ok(source) => ClusterHealth::read(&source, topics).conditions,
        Err(reason) => {
            topics.iter().map(|&topic| Condition { topic, subjects: Err(reason.clone()) }).collect()
        }
    }
}

/// The kubelet cannot report either, if its credentials do not get its Node.
fn cut_off(reason: &str) -> Check {
    let restart = || Remedy::Restart.worded("Run `rke2-install restart`,");
    let fix = if reason.contains(" answers 404") {
        restart().and("which registers the Node again.")
    } else if reason.contains(" answers 401") || reason.contains(" answers 403") {
        restart().and("which renews the kubelet's certificate.")
    } else if reason.contains(" answers 5") {
        Fix::from("The API server is up, and fails, as it does while etcd has no quorum.")
            .and(Remedy::RunElsewhere.worded("Run `rke2-install doctor` on a server."))
    } else {
        Fix::from("Open TCP 6443 and 9345 from this node to every server. If they are open,").and(
            Remedy::RunElsewhere
                .worded("run `rke2-install doctor` on a server: etcd may have lost its quorum."),
        )
    };
    Check::fail(CheckId::NodeReady, format!("the kubelet cannot get its Node: {reason}"), fix)
}
