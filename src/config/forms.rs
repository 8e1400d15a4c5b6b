//! The forms that Kubernetes demands of some values.

use crate::text::{is_label_value, is_name};
use std::net::IpAddr;

fn is_pair(key: &str, value: &str) -> bool {
    let (domain, name) =
        key.split_once('/').map_or((None, key), |(domain, name)| (Some(domain), name));
    domain.is_none_or(|domain| is_node_name(domain) && domain == domain.to_lowercase())
        && is_label_value(name)
        && (value.is_empty() || is_label_value(value))
}

pub fn is_label(text: &str) -> bool {
    let (key, value) = text.split_once('=').unwrap_or((text, ""));
    is_pair(key, value)
}

/// The kubelet exits on any other label under kubernetes.io or k8s.io.
pub fn is_for_a_kubelet_to_set(label: &str) -> bool {
    const ALLOWED: [&str; 10] = [
        "kubernetes.io/hostname",
        "kubernetes.io/os",
        "kubernetes.io/arch",
        "beta.kubernetes.io/os",
        "beta.kubernetes.io/arch",
        "beta.kubernetes.io/instance-type",
        "topology.kubernetes.io/zone",
        "topology.kubernetes.io/region",
        "failure-domain.beta.kubernetes.io/zone",
        "failure-domain.beta.kubernetes.io/region",
    ];
    let key = label.split('=').next().unwrap_or_default();
    let Some((domain, _)) = key.split_once('/') else { return true };
    let is_under = |parent: &str| domain == parent || domain.ends_with(&format!(".{parent}"));
    let is_reserved = is_under("kubernetes.io") || is_under("k8s.io");
    let is_the_kubelets = is_under("kubelet.kubernetes.io") || is_under("node.kubernetes.io");
    !is_reserved || is_the_kubelets || ALLOWED.contains(&key)
}

/// RKE2 makes it lower case by itself.
pub fn is_node_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|part| is_name(part, "-", 253))
}

pub fn is_taint(text: &str) -> bool {
    text.rsplit_once(':').is_some_and(|(label, effect)| {
        is_label(label) && matches!(effect, "NoSchedule" | "PreferNoSchedule" | "NoExecute")
    })
}

pub fn is_cidr(text: &str) -> bool {
    let parts = text
        .split_once('/')
        .and_then(|(address, bits)| address.parse::<IpAddr>().ok().zip(bits.parse::<u8>().ok()));
    parts.is_some_and(|(address, bits)| bits <= if address.is_ipv4() { 32 } else { 128 })
}
