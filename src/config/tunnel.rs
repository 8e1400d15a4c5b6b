//! How a cluster's CNI carries pods' packets between nodes, by the values of its chart. The
//! defaults are those of the packages rke2-canal, -flannel, -calico and -cilium in rke2-charts.

use super::objects;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// What VXLAN and Geneve add to a packet over IPv4, and what flannel reserves for WireGuard.
const VXLAN_OVERHEAD: u32 = 50;
const WIREGUARD_OVERHEAD: u32 = 80;
const CANAL_POD_MTU: u32 = 1450;

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Cni {
    Canal,
    Flannel,
    Calico,
    Cilium,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tunnel {
    /// The UDP port on every node.
    pub port: u16,
    /// A limit on the size of the tunnel's own packets, besides the interface's MTU.
    pub largest: Option<u32>,
    pub carrier: Carrier,
    /// The CNI itself shuts the port to a host that is no Node yet.
    pub admits_only_nodes: bool,
    pub is_wireguard: bool,
}

/// Which of a host's addresses the tunnel uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Carrier {
    NodeAddress,
    /// Calico's own choice, which is the node's address for certain only if the host has no other.
    FirstFound,
    /// flannel's choice, whatever `node-ip` says.
    DefaultRoute,
    Interface(String),
}

impl Cni {
    /// By the items of `cni`. `None` if RKE2 brings no CNI.
    pub fn of(items: &[String]) -> Option<Self> {
        let mut names = items.iter().flat_map(|item| item.split(',')).map(str::trim);
        if items.is_empty() { Some(Self::Canal) } else { names.find_map(|name| name.parse().ok()) }
    }

    pub fn chart(self) -> String {
        format!("rke2-{self}")
    }

    /// The chart's value that gives pods this MTU, and what to set it to.
    pub fn value_for(self, pod_mtu: u32) -> (&'static str, u32) {
        match self {
            Self::Canal => ("calico.vethuMTU", pod_mtu),
            // flannel and Cilium take the MTU of the network below the tunnel.
            Self::Flannel => ("flannel.mtu", pod_mtu.saturating_add(VXLAN_OVERHEAD)),
            Self::Calico => ("installation.calicoNetwork.mtu", pod_mtu),
            Self::Cilium => ("MTU", pod_mtu.saturating_add(VXLAN_OVERHEAD)),
        }
    }

    /// `None` if the nodes may need no UDP port, as with native routing. Of several configs for the
    /// chart among the manifests, the last counts.
    pub fn tunnel(self, manifests: &[String], pod_ranges: &[String]) -> Option<Tunnel> {
        let configs = manifests.iter().flat_map(|text| objects::all_in(text)).flatten();
        let configs = configs.map(Values).filter(|object| {
            object.text("/kind") == Some("HelmChartConfig")
                && object.text("/metadata/name") == Some(&self.chart())
        });
        let config = configs.last().unwrap_or_default();
        let content = config.text("/spec/valuesContent").unwrap_or_default();
        let values = Values(objects::all_in(content).next().transpose().ok()?.unwrap_or_default());
        let has_ipv6 = pod_ranges.iter().any(|range| range.contains(':'));
        let has_only_ipv6 = has_ipv6 && !pod_ranges.iter().any(|range| range.contains('.'));
        match self {
            Self::Canal | Self::Flannel => self.tunnel_of_flannel(&values, has_only_ipv6),
            Self::Calico => tunnel_of_calico(&values, has_ipv6),
            Self::Cilium => tunnel_of_cilium(&values),
        }
    }

    fn tunnel_of_flannel(self, values: &Values, has_only_ipv6: bool) -> Option<Tunnel> {
        let given_port = values.number("/flannel/backendPort");
        let (port, overhead) = match (self, values.text("/flannel/backend").unwrap_or("vxlan")) {
            (_, "vxlan") if values.is_on("/flannel/directRouting") => return None,
            (Self::Canal, "vxlan") => (given_port.unwrap_or(8472), VXLAN_OVERHEAD),
            // Windows knows no other port.
            (_, "vxlan") => (given_port.unwrap_or(4789), VXLAN_OVERHEAD),
            (Self::Canal, "wireguard") if has_only_ipv6 => {
                (values.number("/flannel/backendPortv6").unwrap_or(51821), WIREGUARD_OVERHEAD)
            }
            (Self::Canal, "wireguard") => (given_port.unwrap_or(51820), WIREGUARD_OVERHEAD),
            _ => return None,
        };
        let pod_mtu: u32 = values.number("/calico/vethuMTU").unwrap_or(CANAL_POD_MTU);
        let by_the_pods = (self == Self::Canal).then(|| pod_mtu.saturating_add(overhead));
        let arguments = values.0.pointer("/flannel/args").map(Json::to_string);
        let is_chosen_otherwise = has_only_ipv6
            || values.text("/flannel/regexIface").is_some()
            || arguments.is_some_and(|arguments| arguments.contains("--iface"));
        let carrier = match values.text("/flannel/iface") {
            Some(name) => Carrier::Interface(name.into()),
            None if is_chosen_otherwise => Carrier::NodeAddress,
            None => Carrier::DefaultRoute,
        };
        let largest = by_the_pods.into_iter().chain(values.number("/flannel/mtu")).min();
        let is_wireguard = values.text("/flannel/backend") == Some("wireguard");
        Some(Tunnel { port, largest, carrier, admits_only_nodes: false, is_wireguard })
    }
}

fn tunnel_of_calico(values: &Values, has_ipv6: bool) -> Option<Tunnel> {
    let pools = values.0.pointer("/installation/calicoNetwork/ipPools").and_then(Json::as_array);
    let always_uses_vxlan = match pools {
        Some(pools) => {
            pools.iter().any(|pool| pool.get("encapsulation").is_some_and(|kind| kind == "VXLAN"))
        }
        // With IPv6, the chart has Calico route by BGP.
        None => !has_ipv6 && values.text("/installation/calicoNetwork/bgp") != Some("Enabled"),
    };
    let detection =
        values.text("/installation/calicoNetwork/nodeAddressAutodetectionV4/kubernetes");
    let carrier = if detection == Some("NodeInternalIP") {
        Carrier::NodeAddress
    } else {
        Carrier::FirstFound
    };
    let is_wireguard = values.is_on("/felixConfiguration/wireguardEnabled");
    let port = if is_wireguard {
        values.number("/felixConfiguration/wireguardListeningPort").unwrap_or(51820)
    } else if always_uses_vxlan {
        values.number("/felixConfiguration/vxlanPort").unwrap_or(4789)
    } else {
        return None;
    };
    let pod_mtu: Option<u32> = values.number("/installation/calicoNetwork/mtu");
    let largest = pod_mtu.map(|mtu| mtu.saturating_add(VXLAN_OVERHEAD));
    // Felix drops VXLAN from any other address than a Node's (felix/rules/static.go).
    Some(Tunnel { port, largest, carrier, admits_only_nodes: true, is_wireguard })
}

fn tunnel_of_cilium(values: &Values) -> Option<Tunnel> {
    let protocol = values.text("/tunnelProtocol").or(values.text("/tunnel"));
    let is_native = values.text("/routingMode") == Some("native")
        || protocol == Some("disabled")
        || values
            .text("/cni/chainingMode")
            .is_some_and(|mode| !["none", "portmap"].contains(&mode));
    let port = if values.is_on("/encryption/enabled") {
        (values.text("/encryption/type") == Some("wireguard")).then_some(51871)?
    } else if is_native {
        return None;
    } else {
        values.number("/tunnelPort").unwrap_or(if protocol == Some("geneve") { 6081 } else { 8472 })
    };
    Some(Tunnel {
        port,
        largest: values.number("/MTU"),
        carrier: Carrier::NodeAddress,
        admits_only_nodes: values.is_on("/hostFirewall/enabled"),
        is_wireguard: values.is_on("/encryption/enabled"),
    })
}

/// The charts take an empty text and a zero for "not set".
#[derive(Default)]
struct Values(Json);

impl Values {
    fn text(&self, path: &str) -> Option<&str> {
        self.0.pointer(path)?.as_str().filter(|text| !text.is_empty())
    }

    fn number<T: TryFrom<u64>>(&self, path: &str) -> Option<T> {
        let number = self.0.pointer(path)?.as_u64().or_else(|| self.text(path)?.parse().ok());
        number.filter(|number| *number > 0)?.try_into().ok()
    }

    fn is_on(&self, path: &str) -> bool {
        self.0.pointer(path) == Some(&Json::Bool(true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tunnel(cni: &str, values: &str, ranges: &str) -> Option<Tunnel> {
        let cni = Cni::of(&crate::text::words(cni))?;
        let manifest = format!(
            "kind: HelmChartConfig\nmetadata: {{name: rke2-{cni}}}\n\
             spec:\n  valuesContent: |\n    {values}\n"
        );
        cni.tunnel(&[manifest], &[ranges.into()])
    }

    #[test]
    fn the_port_follows_the_cni_and_its_values() {
        let cross_subnet =
            "installation: {calicoNetwork: {ipPools: [{encapsulation: VXLANCrossSubnet}]}}";
        for (cni, values, port) in [
            ("", "", Some(8472)),
            ("none", "", None),
            ("multus,none", "", None),
            ("multus canal", "flannel: {backendPort: 0}", Some(8472)),
            ("canal", "flannel: {backendPort: 9000}", Some(9000)),
            ("canal", "flannel: {backend: wireguard}", Some(51820)),
            ("canal", "flannel: {backend: host-gw}", None),
            ("canal", "flannel: {directRouting: true}", None),
            ("canal", "flannel: {backend: [", None),
            ("flannel", "", Some(4789)),
            ("calico", "", Some(4789)),
            ("calico", "felixConfiguration: {wireguardEnabled: true}", Some(51820)),
            ("calico", cross_subnet, None),
            ("cilium", "", Some(8472)),
            ("cilium", "tunnelProtocol: geneve", Some(6081)),
            ("cilium", "routingMode: native", None),
            ("cilium", "encryption: {enabled: true, type: wireguard}", Some(51871)),
        ] {
            assert_eq!(tunnel(cni, values, "").map(|found| found.port), port, "{cni} {values}");
        }
        assert_eq!(tunnel("calico", "", "10.42.0.0/16,fd00::/56"), None);
        let wireguard = tunnel("canal", "flannel: {backend: wireguard}", "fd00::/56");
        assert_eq!(wireguard.unwrap().port, 51821);
    }

    #[test]
    fn the_values_choose_the_interface_and_limit_the_size() {
        let plain = tunnel("canal", "", "").unwrap();
        assert_eq!((plain.largest, plain.carrier), (Some(1500), Carrier::DefaultRoute));
        let set =
            tunnel("canal", "{flannel: {iface: eth1}, calico: {vethuMTU: 1300}}", "").unwrap();
        assert_eq!((set.largest, set.carrier), (Some(1350), Carrier::Interface("eth1".into())));
    }
}
