//! The name servers that CoreDNS forwards to. Its pod gets them from the kubelet's `resolv.conf`.

use super::{Settings, ranges};
use crate::checks::{Check, CheckId, CheckInput};
use crate::error::{Fix, Remedy};
use crate::host::{NodePath, Role};
use std::net::IpAddr;

/// RKE2 takes the first that has only ordinary addresses, or else writes one with 8.8.8.8
/// (k3s, `locateOrGenerateResolvConf` in pkg/agent/config). It does not look into one that is named.
const USUAL: [&str; 2] = ["/etc/resolv.conf", "/run/systemd/resolve/resolv.conf"];

pub fn for_pods(settings: &Settings<'_>) -> Option<(NodePath, Vec<IpAddr>)> {
    let CheckInput { root, config, .. } = settings.input;
    let named = config.argument("kubelet-arg", "resolv-conf").or(config.text("resolv-conf"));
    if let Some(named) = named {
        let path = named.parse().ok()?;
        let bytes = config.named_file(root, &path).ok()??;
        return Some((path, servers_in(&String::from_utf8_lossy(&bytes))));
    }
    USUAL.map(NodePath::fixed).into_iter().find_map(|path| {
        let servers = servers_in(&root.peek(&path)?);
        (!servers.is_empty() && !servers.iter().any(is_the_pod_itself)).then_some((path, servers))
    })
}

fn servers_in(text: &str) -> Vec<IpAddr> {
    let server =
        |line: &str| line.strip_prefix("nameserver")?.split_whitespace().next()?.parse().ok();
    text.lines().filter_map(server).collect()
}

fn is_the_pod_itself(address: &IpAddr) -> bool {
    address.is_loopback() || address.is_unspecified()
}

pub fn check(settings: &Settings<'_>) -> Option<Check> {
    let CheckInput { node, config, .. } = settings.input;
    let (file, servers) = for_pods(settings).filter(|_| !settings.is_disabled("rke2-coredns"))?;
    // An agent's config does not tell the cluster's address.
    let own = ranges::cluster_dns(config).filter(|_| node.role == Role::Server);
    let leads_back = |server: &IpAddr| is_the_pod_itself(server) || Some(*server) == own;
    let server = servers.iter().copied().find(leads_back)?;
    let values = settings.values_of("rke2-coredns");
    let forwards_elsewhere = values.as_ref().is_some_and(|values| {
        !values.get("servers").is_null() && !values.text("servers").contains("/etc/resolv.conf")
    });
    if forwards_elsewhere {
        return None;
    }
    let message = format!(
        "pods get their name servers from {file}, and to CoreDNS its {server} is CoreDNS itself, so \
         on this node it loops and ends"
    );
    let fix = Fix::from("List the network's own name servers in that file, or")
        .and(
            Remedy::set_key("resolv-conf", "a file that does")
                .worded("set resolv-conf to one that does."),
        )
        .and("With systemd-resolved, that is /run/systemd/resolve/resolv.conf.");
    let is_certain = values.is_some() && servers.iter().all(leads_back);
    let finding = if is_certain { Check::suspect } else { Check::warn };
    Some(finding(CheckId::ConfigResolver, message, fix))
}
