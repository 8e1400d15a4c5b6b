//! The ranges of pods and Services, beside each other, the node's network and the Nodes' own ranges.

use super::{Occasion, Settings, resolver};
use crate::checks::{Check, CheckId};
use crate::config::Config;
use crate::error::{Fix, Remedy};
use crate::kube::nodes::NODES;
use crate::text::list;
use ipnet::IpNet;
use serde::Deserialize;
use std::net::IpAddr;

const PODS: (&str, &str) = ("cluster-cidr", "10.42.0.0/16");
const SERVICES: (&str, &str) = ("service-cidr", "10.43.0.0/16");
const MOST_NAMED: usize = 5;

#[derive(Deserialize)]
struct Node {
    metadata: Name,
    #[serde(default)]
    spec: Spec,
}

#[derive(Deserialize)]
struct Name {
    name: String,
}

#[derive(Default, Deserialize)]
struct Spec {
    #[serde(default, rename = "podCIDRs")]
    pod_ranges: Vec<String>,
}

fn ranges(config: &Config, (key, default): (&str, &str)) -> Vec<IpNet> {
    let mut given = config.split_list(key);
    if given.is_empty() {
        given.push(default.into());
    }
    given.iter().filter_map(|range| range.parse().ok()).collect()
}

pub fn of_pods_and_services(config: &Config) -> Vec<IpNet> {
    [ranges(config, PODS), ranges(config, SERVICES)].concat()
}

/// RKE2 takes the tenth address of the service CIDR, unless the config names one.
pub fn cluster_dns(config: &Config) -> Option<IpAddr> {
    match config.split_list("cluster-dns").first() {
        Some(named) => named.parse().ok(),
        None => match ranges(config, SERVICES).first()? {
            IpNet::V4(range) => range.hosts().nth(9).map(IpAddr::V4),
            IpNet::V6(range) => range.hosts().nth(10).map(IpAddr::V6),
        },
    }
}

pub fn checks(settings: &Settings<'_>) -> Vec<Check> {
    let all = [dns(settings), overlap(settings), hosts(settings), families(settings)];
    all.into_iter().flatten().collect()
}

fn to_move(key: &str) -> Fix {
    Remedy::set_on_servers(key, "a range that nothing else uses")
        .worded(format!("Give {key} a range that nothing else uses."))
        .and("A cluster cannot change it later, so one that exists must be made anew.")
}

/// CoreDNS's chart asks for that address for its Service, and the API refuses it.
fn dns(settings: &Settings<'_>) -> Option<Check> {
    const KEY: &str = "cluster-dns";
    let config = settings.input.config;
    let address = cluster_dns(config).filter(|_| !settings.is_disabled("rke2-coredns"))?;
    let services = ranges(config, SERVICES);
    // The default range is another one with IPv6.
    let is_known = address.is_ipv4() || config.text(SERVICES.0).is_some();
    if !is_known || services.is_empty() || services.iter().any(|range| range.contains(&address)) {
        return None;
    }
    let values = settings.values_of("rke2-coredns")?;
    if !values.text("service.clusterIP").is_empty() {
        return None;
    }
    let message = format!(
        "{}{KEY} is {address}, outside the service CIDR {}, so CoreDNS cannot get its Service",
        settings.at(KEY),
        list(&services)
    );
    let fix = Remedy::UnsetKeys(vec![KEY.into()])
        .worded(format!("Remove {KEY},"))
        .and("so that RKE2 chooses an address in that range.");
    Some(settings.weigh(Check::fail(CheckId::ConfigRanges, message, fix), KEY, &values))
}

fn overlap(settings: &Settings<'_>) -> Option<Check> {
    let config = settings.input.config;
    let services = ranges(config, SERVICES);
    let (pods, services) = ranges(config, PODS).into_iter().find_map(|pods| {
        let overlaps = |other: &&IpNet| other.contains(&pods) || pods.contains(*other);
        Some((pods, *services.iter().find(overlaps)?))
    })?;
    let key = if config.text(SERVICES.0).is_some() { SERVICES.0 } else { PODS.0 };
    let message = format!(
        "{}the cluster CIDR {pods} overlaps the service CIDR {services}, so a pod and a Service can \
         get the same address",
        settings.at(key)
    );
    Some(Check::warn(CheckId::ConfigRanges, message, to_move(key)))
}

fn hosts(settings: &Settings<'_>) -> Option<Check> {
    let config = settings.input.config;
    // Cilium and other CNIs can give pods addresses of the hosts' network on purpose.
    let has_its_own_network = settings.cni().is_some_and(|cni| cni != "cilium");
    let own = settings.own_address().map(|address| ("this node's address", address));
    let upstream = resolver::for_pods(settings).into_iter().flat_map(|(_, servers)| servers);
    let upstream = upstream.filter(|&server| Some(server) != cluster_dns(config));
    let mut needed = own.into_iter().chain(upstream.map(|server| ("the name server", server)));
    needed.find_map(|(what, address)| {
        let kinds = [has_its_own_network.then_some(PODS), Some(SERVICES)];
        let (key, range) = kinds.into_iter().flatten().find_map(|kind| {
            Some((kind.0, ranges(config, kind).into_iter().find(|it| it.contains(&address))?))
        })?;
        let message = format!(
            "{}{key} is {range}, which holds {what} {address}, so pods cannot tell that network \
             from the cluster's",
            settings.at(key)
        );
        Some(Check::warn(CheckId::ConfigRanges, message, to_move(key)))
    })
}

/// A Node gets its ranges when it registers, and the API lets nobody change them.
fn families(settings: &Settings<'_>) -> Option<Check> {
    let wanted = ranges(settings.input.config, PODS);
    // Calico hands out addresses by itself, and so does Cilium in any other mode.
    let uses_them = match settings.cni()?.as_str() {
        "calico" => false,
        "cilium" => ["", "kubernetes"]
            .contains(&settings.values_of("rke2-cilium")?.text("ipam.mode").as_str()),
        _ => true,
    };
    if !uses_them || wanted.len() < 2 {
        return None;
    }
    let nodes = settings.cluster.as_ref()?.api.list::<Node>(NODES, "");
    let mut nodes: Vec<Node> = nodes.collect::<Result<_, _>>().ok()?;
    nodes.retain(|node| node.spec.pod_ranges.len() == 1);
    let has_ipv6 = nodes.first()?.spec.pod_ranges.iter().any(|range| range.contains(':'));
    let mut names = list(nodes.iter().take(MOST_NAMED).map(|node| &node.metadata.name));
    if nodes.len() > MOST_NAMED {
        names = format!("{names} and {} more", nodes.len() - MOST_NAMED);
    }
    let message = format!(
        "{}the cluster is dual-stack, and the CNI finds no {} range on the Nodes that were \
         registered before it was: {names}",
        settings.at(PODS.0),
        if has_ipv6 { "IPv4" } else { "IPv6" }
    );
    let fix = Fix::from("A Node gets its ranges only once, so register each anew, one at a time:")
        .and(Remedy::Replace.worded("delete the Node, and join it again."))
        .and(
            "A server then leaves etcd, so a cluster with one server must be made anew, or go \
             back to its old cluster-cidr.",
        );
    Some(
        Check::fail(CheckId::ConfigDualStack, message, fix)
            .fatal_if(settings.occasion == Occasion::Diagnosis),
    )
}
