//! Values of the right type that RKE2 or a component still exits on, alone or together.

use crate::checks::{Check, CheckId};
use crate::config::{Config, forms, keys};
use crate::host::{Os, Role};
use crate::release::profiles;
use std::net::IpAddr;

const CNIS: [&str; 5] = ["canal", "calico", "cilium", "flannel", "none"];

/// Each with the key that it is about.
pub fn faults(config: &Config, role: Role) -> Vec<(String, Check)> {
    let mut all =
        [of_parts(config), of_items(config), of_the_cni(config), conflicts(config)].concat();
    all.retain(|(key, ..)| keys::lookup(key).is_some_and(|known| known.is_read_by(role)));
    let to_a_check = |(key, id, problem, fix): Wrong| {
        let place = config.place_of(key).unwrap_or_default();
        (key.to_owned(), Check::fail(id, format!("{place}: {problem}"), fix))
    };
    all.into_iter().map(to_a_check).collect()
}

/// Key, id, problem, fix.
type Wrong = (&'static str, CheckId, String, &'static str);
/// Key, whether a value is valid, fix.
type Form = (&'static str, fn(&str) -> bool, &'static str);

fn unusable(key: &'static str, fix: &'static str) -> Wrong {
    (key, CheckId::ConfigValue, format!("RKE2 cannot use this {key}"), fix)
}

fn is_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

/// What stands between the commas, where RKE2 neither trims it nor skips an empty one.
fn exact_parts(config: &Config, key: &str) -> Vec<String> {
    let flags = config.flags_for(key);
    if flags.is_empty() {
        return config.split_list(key);
    }
    let values = flags.iter().flat_map(|flags| &flags.values);
    values.flat_map(|value| value.split(',')).map(str::to_owned).collect()
}

fn of_parts(config: &Config) -> Vec<Wrong> {
    let is_a_probe_setting = |text: &str| {
        let value = text.split_once('=').and_then(|(_, value)| value.parse::<i32>().ok());
        Os::HOST == Os::Windows || value.is_some_and(|value| value >= 0)
    };
    let is_a_resource = |text: &str| Os::HOST == Os::Windows || text.contains('=');
    let forms: [Form; 8] = [
        ("node-ip", is_ip, "It must be an IP address."),
        ("node-external-ip", is_ip, "It must be an IP address."),
        ("cluster-dns", is_ip, "It must be an IP address."),
        ("cluster-cidr", forms::is_cidr, "Write it like 10.42.0.0/16."),
        ("service-cidr", forms::is_cidr, "Write it like 10.43.0.0/16."),
        ("control-plane-resource-requests", is_a_resource, "Write it like etcd-cpu=200m."),
        ("control-plane-resource-limits", is_a_resource, "Write it like etcd-memory=1G."),
        (
            "control-plane-probe-configuration",
            is_a_probe_setting,
            "Write it like etcd-startup-initial-delay-seconds=42, with a whole number.",
        ),
    ];
    let fault = |(key, is_valid, fix): Form| {
        let invalid = exact_parts(config, key).into_iter().find(|part| !is_valid(part))?;
        Some(match invalid.trim() {
            "" => unusable(key, "Give it a value, or remove the key or the spare comma."),
            trimmed if is_valid(trimmed) => unusable(key, "Put no space beside a comma."),
            _ => unusable(key, fix),
        })
    };
    forms.into_iter().filter_map(fault).collect()
}

fn of_items(config: &Config) -> Vec<Wrong> {
    let forms: [Form; 12] = [
        ("advertise-address", is_ip, "It must be an IP address."),
        (
            "service-node-port-range",
            |text| forms::port_range(text).is_some(),
            "Write it like 30000-32767.",
        ),
        ("node-name", forms::is_node_name, "A name has only letters, digits, - and dots."),
        (
            "node-label",
            forms::is_label,
            "A label is KEY or KEY=VALUE, each at most 63 letters, digits, - _ and dots.",
        ),
        (
            "node-label",
            forms::is_for_a_kubelet_to_set,
            "A kubelet may not give itself a node-role label, or most others under kubernetes.io \
             and k8s.io. Leave it out, and once the node has joined, run \
             `kubectl label node NAME LABEL`.",
        ),
        (
            "node-taint",
            forms::is_taint,
            "A taint is KEY[=VALUE]: and then NoSchedule, PreferNoSchedule or NoExecute.",
        ),
        ("profile", |text| profiles::ALL.contains(&text), "Use cis or etcd."),
        (
            "egress-selector-mode",
            |text| matches!(text, "agent" | "cluster" | "pod" | "disabled"),
            "Use agent, cluster, pod or disabled.",
        ),
        (
            "secrets-encryption-provider",
            |text| matches!(text, "aescbc" | "secretbox"),
            "Use aescbc or secretbox.",
        ),
        (
            "ingress-controller",
            |text| matches!(text, "traefik" | "ingress-nginx" | "none"),
            "Use traefik, ingress-nginx or none.",
        ),
        (
            "data-dir",
            |text| Os::HOST == Os::Linux || !text.to_uppercase().starts_with("C:"),
            "On Windows RKE2 adds C: by itself; leave the drive out.",
        ),
        (
            "data-dir",
            |text| {
                Os::HOST == Os::Linux
                    || !text.contains(':')
                    || text.to_uppercase().starts_with("C:")
            },
            "RKE2 for Windows keeps its data on C: only. To use another volume, mount it in an \
             empty folder on C:, and name that folder without the drive.",
        ),
    ];
    let fault = |(key, is_valid, fix): Form| {
        config.split_list(key).iter().any(|item| !is_valid(item)).then(|| unusable(key, fix))
    };
    forms.into_iter().filter_map(fault).collect()
}

fn of_the_cni(config: &Config) -> Vec<Wrong> {
    let is_valid = match exact_parts(config, "cni").as_slice() {
        [] => true,
        [cni] => CNIS.contains(&cni.as_str()),
        [first, cni] => first == "multus" && CNIS.contains(&cni.as_str()),
        _ => false,
    };
    let fix = "Name one of canal, calico, cilium, flannel and none, if need be after multus, \
               with no space beside the comma.";
    if is_valid { Vec::new() } else { vec![unusable("cni", fix)] }
}

fn conflicts(config: &Config) -> Vec<Wrong> {
    let has = |key: &str| config.text(key).is_some();
    let conflicts = [
        (
            "node-external-ip",
            has("node-external-ip") && (has("cloud-provider-name") || has("cloud-provider-config")),
            "node-external-ip cannot be set with a cloud provider",
        ),
        (
            "protect-kernel-defaults",
            has("protect-kernel-defaults")
                && !config.is_on("protect-kernel-defaults")
                && config.text("profile").is_some_and(|profile| profile.starts_with("cis")),
            "the CIS profile needs protect-kernel-defaults",
        ),
        (
            "cluster-reset",
            config.is_on("cluster-reset"),
            "with cluster-reset in its config, the server resets and exits at every start",
        ),
        (
            "cluster-reset-restore-path",
            has("cluster-reset-restore-path") && !config.is_on("cluster-reset"),
            "with cluster-reset-restore-path in its config, the server exits at every start",
        ),
        (
            "cloud-provider-config",
            has("cloud-provider-config") && !has("cloud-provider-name"),
            "cloud-provider-config needs cloud-provider-name",
        ),
    ];
    let found = conflicts.into_iter().filter(|(_, is_so, _)| *is_so);
    found
        .map(|(key, _, problem)| (key, CheckId::ConfigConflict, problem.into(), "Remove that key."))
        .collect()
}
