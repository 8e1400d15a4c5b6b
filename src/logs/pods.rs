//! Where the kubelet keeps the logs of pods: `NAMESPACE_POD_UID/CONTAINER/START.log`.

use super::components::{NAMESPACES_OF_A_CNI, OF_A_CNI};
use crate::host::{NodePath, Root};
use crate::node::StaticPod;

const POD_LOGS: &str = "/var/log/pods";
/// The latest start of a container, and the one before, which has the words that it ended with.
const STARTS_KEPT: usize = 2;

/// How the pods in kube-system begin that RKE2's charts make, or that often serve beside them.
const OF_ADD_ONS: [&str; 7] =
    ["rke2-", "cilium", "kube-flannel", "node-local-dns", "kube-vip", "vsphere-", "harvester-"];

pub struct Container {
    /// The pod's namespace and name.
    pub pod: String,
    pub folder: NodePath,
}

/// The jobs that install charts are not among them.
pub fn containers_of_add_ons(root: &Root) -> Vec<Container> {
    let is_an_add_on = |name: &str| match name.split_once('_') {
        Some(("kube-system", pod)) => {
            OF_ADD_ONS.iter().any(|start| pod.starts_with(start))
                || pod.contains("-cloud-controller-manager")
        }
        Some(("cattle-system", pod)) => pod.starts_with("cattle-cluster-agent"),
        Some((namespace, _)) => NAMESPACES_OF_A_CNI.contains(&namespace),
        None => false,
    };
    let mut containers = Vec::new();
    for folder in folders(root, is_an_add_on) {
        let pod = folder.name().split('_').take(2).collect::<Vec<_>>().join("/");
        for name in root.list(&folder).unwrap_or_default() {
            containers.push(Container { pod: pod.clone(), folder: folder.join(name) });
        }
    }
    containers
}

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
    StaticPod::ALL.into_iter().flat_map(|pod| of_a_static_pod(root, pod)).collect()
}

pub fn of_a_static_pod(root: &Root, pod: StaticPod) -> Vec<NodePath> {
    let prefix = format!("kube-system_{}-", pod.name());
    let containers =
        folders(root, |name| name.starts_with(&prefix)).map(|folder| folder.join(pod.name()));
    containers.flat_map(|container| starts(root, &container)).map(|(_, path)| path).collect()
}

/// The latest start of each container.
pub fn of_the_cni(root: &Root) -> Vec<NodePath> {
    let is_of_a_cni = |name: &str| {
        name.split_once('_').is_some_and(|(namespace, pod)| {
            NAMESPACES_OF_A_CNI.contains(&namespace)
                && OF_A_CNI.iter().any(|part| pod.contains(part))
        })
    };
    let mut logs = Vec::new();
    for folder in folders(root, is_of_a_cni) {
        for container in root.list(&folder).unwrap_or_default() {
            logs.extend(
                starts(root, &folder.join(container)).into_iter().next().map(|(_, path)| path),
            );
        }
    }
    logs
}

pub fn folders(root: &Root, is_meant: impl Fn(&str) -> bool) -> impl Iterator<Item = NodePath> {
    let pods = NodePath::fixed(POD_LOGS);
    let names = root.list(&pods).unwrap_or_default();
    names.into_iter().filter(move |name| is_meant(name)).map(move |name| pods.join(name))
}
