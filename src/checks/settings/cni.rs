//! The values of the CNI's chart, beside this machine's interfaces and the cluster's Nodes.

use super::{Occasion, Settings, Values};
use crate::checks::{Check, CheckId};
use crate::host::{NodePath, address};
use crate::kube::items;
use crate::text::list;
use regex_lite::Regex;
use serde_json::Value;
use std::net::IpAddr;

const INTERFACES: &str = "/sys/class/net";
const VXLAN_HEADERS: u64 = 50;
const CALICO_INTERFACE: &str = "installation.calicoNetwork.nodeAddressAutodetectionV4.interface";
const CALICO_IPAM: &str = "/apis/crd.projectcalico.org/v1/ipamconfigs/default";
/// The CNI and the pods make these, so they are not worth naming.
const OF_PODS: [&str; 7] = ["cali", "veth", "lxc", "cilium", "flannel", "cni", "vxlan"];

/// A value that chooses the CNI's interface.
struct Choice {
    key: &'static str,
    shown: String,
    pattern: Regex,
}

pub fn checks(settings: &Settings<'_>) -> Vec<Check> {
    let Some(cni) = settings.cni() else { return Vec::new() };
    let values = settings.values_of(&format!("rke2-{cni}"));
    let mut checks = Vec::new();
    if cni == "calico" {
        checks.extend(strict_affinity(settings, values.as_ref()));
    }
    if let Some(values) = values.filter(|_| !settings.input.config.is_on("disable-agent")) {
        checks.extend(on_this_machine(settings, &cni, &values));
    }
    checks
}

fn on_this_machine(settings: &Settings<'_>, cni: &str, values: &Values) -> Option<Check> {
    let root = settings.input.root;
    let mut names = root.list(&NodePath::fixed(INTERFACES)).ok().filter(|all| !all.is_empty())?;
    let Some(choice) = choice_of(cni, values) else {
        let own = settings.own_address()?;
        let (link, _) = address::interfaces().into_iter().find(|(_, address)| *address == own)?;
        return mtu(settings, cni, values, &link);
    };
    if let Some(link) = names.iter().find(|name| choice.pattern.is_match(name)) {
        return mtu(settings, cni, values, link);
    }
    names.retain(|name| name != "lo" && !OF_PODS.iter().any(|start| name.starts_with(start)));
    let Choice { key, shown, .. } = choice;
    let message = format!(
        "{}: {key} asks for the interface {shown}, and this machine has only {}",
        values.place_of(key),
        list(names)
    );
    let fix = "Name an interface that every node has, or remove that value.";
    Some(Check::suspect(CheckId::ConfigCniValues, message, fix))
}

fn choice_of(cni: &str, values: &Values) -> Option<Choice> {
    let exact = |name: &str| format!("^{}$", regex_lite::escape(name));
    let (key, wanted): (_, Vec<String>) = match cni {
        "canal" if !values.text("flannel.regexIface").is_empty() => return None,
        "canal" => ("flannel.iface", vec![values.text("flannel.iface")]),
        "flannel" if values.text("flannel.args").contains("--iface-") => return None,
        "flannel" => {
            let arguments = items(&values.tree, "/flannel/args").filter_map(Value::as_str);
            let named = arguments.filter_map(|argument| argument.strip_prefix("--iface="));
            ("flannel.args", named.map(crate::text::printable).collect())
        }
        "calico" => {
            (CALICO_INTERFACE, values.text(CALICO_INTERFACE).split(',').map(Into::into).collect())
        }
        _ => return None,
    };
    // Flannel also takes an address.
    if wanted.is_empty() || wanted.iter().any(|it| it.is_empty() || it.parse::<IpAddr>().is_ok()) {
        return None;
    }
    let patterns: Vec<String> = wanted
        .iter()
        .map(|name| if cni == "calico" { name.clone() } else { exact(name) })
        .collect();
    Some(Choice { key, shown: list(&wanted), pattern: Regex::new(&patterns.join("|")).ok()? })
}

/// Only an MTU that the user has set is judged.
fn mtu(settings: &Settings<'_>, cni: &str, values: &Values, link: &str) -> Option<Check> {
    let has_no_tunnel = values.text("flannel.backend") == "host-gw"
        || values.text("installation.calicoNetwork.bgp") == "Enabled";
    let headers = if has_no_tunnel { 0 } else { VXLAN_HEADERS };
    // Cilium and Flannel are given the link's MTU, and take the headers off by themselves.
    let (key, headers) = match cni {
        "canal" => ("calico.vethuMTU", headers),
        "calico" => ("installation.calicoNetwork.mtu", headers),
        "cilium" => ("MTU", 0),
        _ => ("flannel.mtu", 0),
    };
    let wanted: u64 = values.text(key).parse().ok()?;
    let file = NodePath::fixed(INTERFACES).join(link).join("mtu");
    let of_the_link: u64 = settings.input.root.peek(&file)?.trim().parse().ok()?;
    let most = of_the_link.saturating_sub(headers);
    (wanted > most).then(|| {
        let message = format!(
            "{}: {key} is {wanted}, and {link} has an MTU of {of_the_link}, so large packets \
             between nodes are lost",
            values.place_of(key)
        );
        let fix = format!("Set it to at most {most}. A pod keeps its MTU until it is made anew.");
        Check::warn(CheckId::ConfigCniValues, message, fix)
    })
}

/// A Windows node can route only its own blocks of addresses, so no Linux node may borrow from them.
/// RKE2's chart turns `strictAffinity` on, and the user's values or an edit can turn it off.
fn strict_affinity(settings: &Settings<'_>, values: Option<&Values>) -> Option<Check> {
    const KEY: &str = "ipamConfig.strictAffinity";
    let values = values.filter(|values| values.text(KEY) == "false");
    let fix = format!(
        "Set {KEY} to true in the HelmChartConfig rke2-calico, and spec.strictAffinity in Calico's \
         IPAMConfig default. Then delete the pods that have no network."
    );
    let Some(cluster) = &settings.cluster else {
        let values = values.filter(|it| it.given.as_ref().is_some_and(|given| given.is_changed))?;
        let message = format!("{}: {KEY} is off, and Windows nodes need it", values.place_of(KEY));
        return Some(Check::warn(CheckId::ConfigCniValues, message, fix));
    };
    if values.is_none() && settings.occasion != Occasion::Diagnosis {
        return None;
    }
    let windows = cluster.api.nodes_with("kubernetes.io/os=windows").ok()?;
    let node = windows.first()?.name();
    let place = match values {
        Some(values) => values.place_of(KEY),
        None => {
            let live = cluster.api.find(CALICO_IPAM).ok()?.unwrap_or_default();
            if live.pointer("/spec/strictAffinity") == Some(&Value::Bool(true)) {
                return None;
            }
            "Calico's IPAMConfig default".into()
        }
    };
    let message = format!(
        "{place}: strictAffinity is off, so pods on a Windows node such as {node} can get addresses \
         that it cannot route"
    );
    Some(Check::suspect(CheckId::ConfigCniValues, message, fix))
}
