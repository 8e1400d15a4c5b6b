//! What the API tells of this node: the Node's conditions, and the pods of its CNI.

use super::evidence::{LATELY, shortened};
use super::programs::last_words;
use crate::checks::health::NodeObject;
use crate::checks::logs::components::{NAMESPACES_OF_A_CNI, OF_A_CNI};
use crate::checks::logs::{Logs, Source, pods};
use crate::checks::{Check, CheckId};
use crate::config::masked_line;
use crate::kube::{items, text};
use serde_json::Value;

const PRESSURES: [(&str, &str); 3] = [
    ("DiskPressure", "Free space on the disks of the data dir and of the kubelet."),
    ("MemoryPressure", "Free memory, or move pods to other nodes."),
    ("PIDPressure", "End the program that makes so many processes, or raise kernel.pid_max."),
];

/// Under pressure the kubelet evicts pods and admits few, although the Node stays Ready.
pub fn pressures(node: &NodeObject) -> Vec<Check> {
    let of_kind = |(kind, fix): (&str, &str)| {
        let condition = node.condition(kind).filter(|found| text(found, "/status") == "True")?;
        let message = format!("the Node {} has {kind}: {}", node.name, text(condition, "/message"));
        Some(Check::suspect(CheckId::NodePressure, message, fix))
    };
    PRESSURES.into_iter().filter_map(of_kind).collect()
}

/// The first of the CNI's pods on this node that does not work, and why.
pub fn network_pod(node: &NodeObject, logs: &Logs<'_>) -> Option<Check> {
    let is_ready = node.condition("Ready").is_some_and(|ready| text(ready, "/status") == "True");
    for namespace in NAMESPACES_OF_A_CNI {
        for pod in node.api.pods_on(&node.name, namespace) {
            let pod = pod.ok()?;
            let name = text(&pod, "/metadata/name");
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

fn fault_of(pod: &Value, logs: &Logs<'_>) -> Option<Check> {
    let is_at_fault = |container: &&Value| {
        let reason = text(container, "/state/waiting/reason");
        let since = humantime::parse_rfc3339(text(container, "/state/running/startedAt"));
        let has_run_long = since.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LATELY));
        !["", "PodInitializing", "ContainerCreating"].contains(&reason)
            || has_run_long && container.get("ready") == Some(&Value::Bool(false))
            || text(container, "/state/terminated/reason") == "Error"
    };
    let container = items(pod, "/status/initContainerStatuses")
        .chain(items(pod, "/status/containerStatuses"))
        .find(is_at_fault)?;
    let name = text(container, "/name");
    let state = match text(container, "/state/waiting/reason") {
        "" if container.pointer("/state/running").is_some() => "it is not ready".to_owned(),
        "" => "it has ended with an error".to_owned(),
        reason => format!("{reason}, {}", text(container, "/state/waiting/message")),
    };
    let mut message = format!(
        "the container {name} of the pod {}/{} does not work: {}",
        text(pod, "/metadata/namespace"),
        text(pod, "/metadata/name"),
        masked_line(&state, &logs.secrets)
    );
    if let Some(quote) = last_error(pod, name, logs) {
        message.push_str(&format!("\n  {quote}"));
    }
    let fix = "Fix what it says. If it cannot reach the API's service address, check kube-proxy and \
               the firewall.";
    Some(Check::suspect(CheckId::NodeNetworkPod, message, fix))
}

fn last_error(pod: &Value, container: &str, logs: &Logs<'_>) -> Option<String> {
    let uid = Some(text(pod, "/metadata/uid")).filter(|uid| !uid.is_empty())?;
    let starts = pods::starts(logs.root, &pods::folder_of(logs.root, uid)?.join(container));
    // The kubelet waits up to five minutes between two starts.
    let log = logs.read(Source::NetworkPod, &starts.first()?.1, LATELY * 2);
    let worst = log.lines.iter().max_by_key(|line| line.severity);
    let line = last_words(&log.lines).or(worst)?;
    let quote = masked_line(&line.text, &logs.secrets);
    Some(format!("{} says:\n  | {}", log.name, shortened(&quote)))
}
