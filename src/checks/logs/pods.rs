//! Where the kubelet keeps the logs of pods: `NAMESPACE_POD_UID/CONTAINER/START.log`.

use crate::checks::health::StaticPod;
use crate::host::{NodePath, Root};

const POD_LOGS: &str = "/var/log/pods";
/// The latest start of a container, and the one before, which has the words that it ended with.
const STARTS_KEPT: usize = 2;

pub fn folder_of(root: &Root, uid: &str) -> Option<NodePath> {
    let pods = NodePath::fixed(POD_LOGS);
    let name = root.list(&pods).ok()?.into_iter().find(|name| name.ends_with(uid))?;
    Some(pods.join(name))
}

/// The number and the file of a container's last starts, with the latest first.
pub fn starts(root: &Root, container: &NodePath) -> Vec<(u32, NodePath)> {
    let names = root.list(container).unwrap_or_default();
    let mut numbers: Vec<u32> =
        names.iter().filter_map(|name| name.strip_suffix(".log")?.parse().ok()).collect();
    numbers.sort_unstable();
    let latest = numbers.into_iter().rev().take(STARTS_KEPT);
    latest.map(|number| (number, container.join(format!("{number}.log")))).collect()
}

/// The logs of RKE2's static pods, for a report.
pub fn of_the_system(root: &Root) -> Vec<NodePath> {
    let pods = NodePath::fixed(POD_LOGS);
    let folders = root.list(&pods).unwrap_or_default();
    let mut logs = Vec::new();
    for pod in StaticPod::ALL {
        let prefix = format!("kube-system_{}-", pod.name());
        for folder in folders.iter().filter(|name| name.starts_with(&prefix)) {
            let container = pods.join(folder).join(pod.name());
            logs.extend(starts(root, &container).into_iter().map(|(_, path)| path));
        }
    }
    logs
}
