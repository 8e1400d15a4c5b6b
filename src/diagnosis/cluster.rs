//! What the API tells of this node: the Node's conditions, and the pods of its CNI.

use super::evidence::{LATELY, shortened};
use super::programs::last_words;
use crate::checks::{Check, CheckId};
use crate::config::masked_line;
use crate::health::NodeObject;
use crate::kube::nodes::Condition;
use crate::kube::pods::{Container, Pod};
use crate::logs::components::{NAMESPACES_OF_A_CNI, OF_A_CNI};
use crate::logs::{Logs, Source, pods};

const PRESSURES: [(&str, &str); 3] = [
    ("DiskPressure", "Free space on the disks of the data dir and of the kubelet."),
    ("MemoryPressure", "Free memory, or move pods to other nodes."),
    ("PIDPressure", "End the program that makes so many processes, or raise kernel.pid_max."),
];

/// Under pressure the kubelet evicts pods and admits few, although the Node stays Ready.
pub fn pressures(node: &NodeObject) -> Vec<Check> {
    let of_kind = |(kind, fix): (&str, &str)| {
        let condition = node.condition(kind).filter(|found| found.holds())?;
        let message = format!("the Node {} has {kind}: {}", node.name, condition.message);
        Some(Check::suspect(CheckId::NodePressure, message, fix))
    };
    PRESSURES.into_iter().filter_map(of_kind).collect()
}

/// The first of the CNI's pods on this node that does not work, and why.
pub fn network_pod(node: &NodeObject, logs: &Logs<'_>) -> Option<Check> {
    let is_ready = node.condition("Ready").is_some_and(Condition::holds);
    for namespace in NAMESPACES_OF_A_CNI {
        for pod in node.api.pods_on(&node.name, namespace) {
            let pod = pod.ok()?;
            let name = &pod.metadata.name;
            // A chart's job that fails does no harm to a CNI that already runs.
            let is_needed = !(is_ready && name.starts_with("helm-"));
            if is_needed
                && OF_A_CNI.iter().any(|part| name.contains(part))
                && let Some(check) = fault_of(&pod, logs)
            {
                return Some(check);
            }
        }
    }
    None
}

/// `None` if the container works, or is still starting.
fn trouble_of(container: &Container) -> Option<String> {
    let state = &container.state;
    if let Some(waiting) = &state.waiting {
        let is_starting = ["", "PodInitializing", "ContainerCreating"].contains(&&*waiting.reason);
        return (!is_starting).then(|| format!("{}, {}", waiting.reason, waiting.message));
    }
    if let Some(running) = &state.running {
        let age = humantime::parse_rfc3339(running.started_at.as_ref()?).ok()?.elapsed().ok()?;
        return (age > LATELY && container.ready == Some(false)).then(|| "it is not ready".into());
    }
    (state.terminated.as_ref()?.reason == "Error").then(|| "it has ended with an error".into())
}

fn fault_of(pod: &Pod, logs: &Logs<'_>) -> Option<Check> {
    let status = &pod.status;
    let mut containers = status.init_container_statuses.iter().chain(&status.container_statuses);
    let (name, trouble) = containers.find_map(|each| Some((&each.name, trouble_of(each)?)))?;
    let mut message = format!(
        "the container {name} of the pod {} does not work: {}",
        pod.full_name(),
        masked_line(&trouble, &logs.secrets)
    );
    if let Some(quote) = last_error(pod, name, logs) {
        message.push_str(&format!("\n  {quote}"));
    }
    let fix = "Fix what it says. If it cannot reach the API's service address, check kube-proxy and \
               the firewall.";
    Some(Check::suspect(CheckId::NodeNetworkPod, message, fix))
}

fn last_error(pod: &Pod, container: &str, logs: &Logs<'_>) -> Option<String> {
    let uid = Some(&pod.metadata.uid).filter(|uid| !uid.is_empty())?;
    let starts = pods::starts(logs.root, &pods::folder_of(logs.root, uid)?.join(container));
    // The kubelet waits up to five minutes between two starts.
    let log = logs.read(Source::NetworkPod, &starts.first()?.1, LATELY * 2);
    let worst = log.lines.iter().max_by_key(|line| line.severity);
    let line = last_words(&log.lines).or(worst)?;
    let quote = masked_line(&line.text, &logs.secrets);
    Some(format!("{} says:\n  | {}", log.name, shortened(&quote)))
}
