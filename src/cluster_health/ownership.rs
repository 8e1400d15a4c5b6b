//! Which workloads and pods are RKE2's own, and which are its users'.

use super::trouble::Trouble;
use crate::kube::pods::Pod;
use crate::logs::components::{NAMESPACES_OF_A_CNI, OF_A_CNI};

/// How the names of RKE2's charts begin, as in its charts/chart_versions.yaml.
const CHARTS: [&str; 3] = ["rke2-", "rancher-vsphere-", "harvester-"];

pub fn is_a_chart_of_rke2(name: &str) -> bool {
    CHARTS.iter().any(|start| name.starts_with(start))
}

/// It runs a CNI, or installs one.
pub fn is_of_a_cni(namespace: &str, name: &str) -> bool {
    NAMESPACES_OF_A_CNI.contains(&namespace) && OF_A_CNI.iter().any(|part| name.contains(part))
}

/// A pod does not name its chart, so this goes by the pod's own name.
pub fn is_a_pod_of_rke2(pod: &Pod) -> bool {
    let (namespace, name) = (&pod.metadata.namespace, &pod.metadata.name);
    let own = name.trim_start_matches("helm-install-");
    is_of_a_cni(namespace, name)
        || namespace == "kube-system" && (is_a_chart_of_rke2(own) || own.starts_with("vsphere-"))
}

/// Cilium's operator asks for two replicas on different Nodes, also in a cluster of one. Such a pod
/// waits because its twin runs.
pub fn is_a_spare_replica(pod: &Pod) -> bool {
    let Some(Trouble::Unscheduled(Some(words))) = Trouble::of(pod) else { return false };
    let shuns_its_twin = words.contains("anti-affinity")
        || words.contains("free ports") && pod.metadata.name.starts_with("cilium-operator-");
    shuns_its_twin && pod.controller() == Some("ReplicaSet") && is_a_pod_of_rke2(pod)
}
