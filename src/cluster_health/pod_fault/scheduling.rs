//! Why no Node takes a pod.

use super::{Case, PodFault};
use crate::checks::CheckId;
use crate::cluster_health::Source;
use crate::cluster_health::trouble::{TIME_TO_SCHEDULE, age_of};
use crate::kube::nodes::{Node, Taint};
use crate::kube::pods::Pod;
use crate::text::list;
use std::collections::BTreeSet;

const UNINITIALIZED: &str = "node.cloudprovider.kubernetes.io/uninitialized";
const CORDONED: &str = "node.kubernetes.io/unschedulable";
/// Kubernetes sets these for a Node's conditions, which have findings of their own.
const OF_A_CONDITION: [&str; 5] =
    ["not-ready", "unreachable", "disk-pressure", "memory-pressure", "pid-pressure"];

/// A part of the words of one of the scheduler's plugins, with its meaning and its fix. A later
/// filter comes first, since the Nodes that it refuses have passed the earlier ones.
const REASONS: [(&str, &str, &str); 10] = [
    (
        "unbound immediate persistentvolumeclaims",
        "its volume claim has no volume",
        "RKE2 brings no storage. Install a provisioner with a default StorageClass, or create a \
         volume that fits the claim.",
    ),
    (
        "persistentvolumeclaim \"",
        "its volume claim does not exist, or is being deleted",
        "Create the claim, or correct its name in the workload.",
    ),
    (
        "affinity rules",
        "no Node is left that its rules about other pods allow",
        "Add a Node, lower the replicas, or loosen the workload's affinity.",
    ),
    (
        "topology spread",
        "no Node is left that its spread constraints allow",
        "Add a Node with the topology's label, or loosen the constraints.",
    ),
    (
        "volume",
        "no Node can have its volume",
        "Bring back the Node that the volume is tied to, or give the claim another volume.",
    ),
    (
        "too many pods",
        "the Nodes have as many pods as they allow",
        "Add a Node, or raise max-pods in kubelet-arg.",
    ),
    (
        "insufficient ",
        "no Node has the resources that it requests",
        "Lower the workload's requests, or add a Node. A device such as a GPU needs its plugin.",
    ),
    (
        "free ports",
        "another pod has its host port",
        "Change or remove one of the two. RKE2's ingress controller takes 80 and 443.",
    ),
    (
        "node affinity/selector",
        "no Node that may take it has the labels that it asks for",
        "Label a Node, or correct the workload's nodeSelector or affinity.",
    ),
    ("no nodes available", "the cluster has no Nodes", "Join a node that runs an agent."),
];

pub(super) fn explain(case: Case<'_>, words: Option<&str>) -> PodFault {
    let Case { source, pod, .. } = case;
    let Some(words) = words else { return without_a_scheduler(case) };
    // What follows tells why no other pod was evicted for it.
    let words = words.split(" preemption:").next().unwrap_or(words);
    let lower = words.to_lowercase();
    let nodes = source.nodes().unwrap_or_default();
    let has_no_choice = nodes.iter().all(|node| obstacles(node, pod).next().is_some());
    // The pod of a DaemonSet, for one, is meant for the very Node that has the taint.
    let by_taints = || of_taints(source, pod, nodes);
    let by_words = || {
        let (_, cause, fix) = REASONS.iter().find(|(mark, ..)| lower.contains(mark))?;
        Some(PodFault::new(CheckId::PodsScheduling, *cause, *fix))
    };
    let fault = if has_no_choice { by_taints().or_else(by_words) } else { by_words() };
    let fault = fault.or_else(by_taints).unwrap_or_else(|| {
        let fix = "Give the workload a Node that has what the scheduler misses.";
        PodFault::new(CheckId::PodsScheduling, "no Node can take it", fix)
    });
    PodFault { quote: Some(source.quote(words)), ..fault }
}

fn without_a_scheduler(case: Case<'_>) -> PodFault {
    let name = case.source.quote(&case.pod.spec.scheduler_name);
    let cause = format!("the scheduler {name} has not looked at it");
    if name != "default-scheduler" {
        let fix = "Start that scheduler, or correct the workload's schedulerName.";
        return PodFault::new(CheckId::PodsScheduling, cause, fix);
    }
    let fix = "Make sure that a server runs kube-scheduler, and read its log there.";
    PodFault { is_of_rke2: true, ..PodFault::new(CheckId::PodsScheduling, cause, fix) }
}

fn obstacles<'a>(node: &'a Node, pod: &'a Pod) -> impl Iterator<Item = &'a Taint> {
    node.taints().iter().filter(|taint| taint.effect != "PreferNoSchedule" && !pod.tolerates(taint))
}

fn is_of_a_condition(taint: &Taint) -> bool {
    taint.key.strip_prefix("node.kubernetes.io/").is_some_and(|end| OF_A_CONDITION.contains(&end))
}

/// A Node may be unready only because another of its taints keeps the CNI's job away.
fn would_take_it_once_repaired(node: &Node, pod: &Pod) -> bool {
    obstacles(node, pod).next().is_some() && obstacles(node, pod).all(is_of_a_condition)
}

/// The taints come from the Nodes, because newer schedulers no longer name them.
fn of_taints(source: &Source<'_>, pod: &Pod, nodes: &[Node]) -> Option<PodFault> {
    let taints = nodes.iter().flat_map(|node| obstacles(node, pod));
    let keys: BTreeSet<&str> =
        taints.filter(|taint| !is_of_a_condition(taint)).map(|taint| taint.key.as_str()).collect();
    if keys.contains(UNINITIALIZED) {
        return Some(of_the_cloud_controller(source));
    }
    if nodes.iter().any(|node| would_take_it_once_repaired(node, pod)) {
        return Some(PodFault::of_a_node_that_is_not_ready());
    }
    if keys.contains(CORDONED) || nodes.iter().any(Node::is_cordoned) {
        let cause = "the Nodes that could take it are cordoned";
        let fix = "Run `kubectl uncordon NODE` once the work on that Node is over.";
        return Some(PodFault::new(CheckId::PodsScheduling, cause, fix));
    }
    let keys = Some(source.quote(&list(keys))).filter(|keys| !keys.is_empty())?;
    let cause = format!("it does not tolerate the Nodes' taints ({keys})");
    let fix = format!(
        "Join an agent without {keys}, give the workload a toleration, or remove the taint from \
         node-taint and with `kubectl taint node NODE KEY-`."
    );
    Some(PodFault::new(CheckId::PodsScheduling, cause, fix))
}

/// The Nodes that have waited for a cloud controller for longer than one takes, and why.
pub fn without_a_cloud_controller<'a>(
    source: &Source<'_>,
    nodes: &'a [Node],
) -> Option<(Vec<&'a str>, PodFault)> {
    let waits = |node: &&Node| {
        node.taints().iter().any(|taint| taint.key == UNINITIALIZED)
            && age_of(node.created()) >= TIME_TO_SCHEDULE
    };
    let names: Vec<&str> = nodes.iter().filter(waits).map(Node::name).collect();
    (!names.is_empty()).then(|| (names, of_the_cloud_controller(source)))
}

/// RKE2's pkg/cli/cmds/root.go turns its own controller off for the providers that it has a chart of.
fn of_the_cloud_controller(source: &Source<'_>) -> PodFault {
    let config = &source.node.config;
    let provider = config.text("cloud-provider-name").filter(|name| !name.is_empty());
    let fix = match provider.map(|name| source.quote(&name)) {
        Some(name) if name == "rancher-vsphere" || name == "harvester" => format!(
            "cloud-provider-name is {name}, so that provider's chart runs the controller. Read the \
             log of its pod in kube-system, and check the address and the login in its values."
        ),
        Some(name) => format!(
            "cloud-provider-name is {name}. Install that cloud's controller manager, with a \
             toleration for the taint, or read its log if it runs. Without a cloud, remove \
             cloud-provider-name and disable-cloud-controller."
        ),
        None if config.is_on("disable-cloud-controller") => {
            "disable-cloud-controller has turned RKE2's own controller off. Remove that setting \
             from the servers, or install your cloud's controller manager."
                .into()
        }
        None => "Read the log of cloud-controller-manager on a server. If the servers have \
                 disable-cloud-controller, install your cloud's controller manager."
            .into(),
    };
    let cause = format!("no cloud controller has removed the taint {UNINITIALIZED}");
    PodFault { is_of_rke2: true, ..PodFault::new(CheckId::PodsCloudController, cause, fix) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{from_value, json};

    #[test]
    fn an_unready_node_is_to_blame_only_if_no_other_taint_is_in_the_way() {
        let pod: Pod = from_value(json!({"metadata": {"name": "job"}})).unwrap();
        let is_to_blame = |keys: &[&str]| {
            let taints = keys.iter().map(|key| json!({"key": key, "effect": "NoSchedule"}));
            let node = from_value(json!({"spec": {"taints": Vec::from_iter(taints)}})).unwrap();
            would_take_it_once_repaired(&node, &pod)
        };
        assert!(is_to_blame(&["node.kubernetes.io/not-ready"]));
        assert!(!is_to_blame(&["node.kubernetes.io/not-ready", "CriticalAddonsOnly"]));
        assert!(!is_to_blame(&[]));
    }
}
