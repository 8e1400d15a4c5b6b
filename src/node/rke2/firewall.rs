//! What a node's firewall must admit.

use crate::config::{Config, forms};
use crate::host::Role;

#[derive(Clone, Default)]
pub struct Firewall {
    /// As `9345/tcp`.
    pub ports: Vec<String>,
    /// The pods' and services' ranges.
    pub trusted: Vec<String>,
}

impl Firewall {
    /// With no `cni`, as on an agent that has not asked its server, the ports of them all.
    pub fn for_node(role: Role, cni: Option<&str>, config: &Config) -> Self {
        let of_cnis = [
            ("canal", "8472/udp 9099/tcp"),
            ("calico", "179/tcp 4789/udp 5473/tcp 9098-9099/tcp"),
            ("cilium", "8472/udp 4240/tcp"),
            ("flannel", "4789/udp"),
        ];
        let node_ports = config.text("service-node-port-range");
        let (first, last) =
            node_ports.and_then(|range| forms::port_range(&range)).unwrap_or((30000, 32767));
        let of_role = if role == Role::Server {
            "6443/tcp 9345/tcp 2379-2381/tcp 10250/tcp"
        } else {
            "10250/tcp"
        };
        let lists = of_cnis
            .into_iter()
            .filter(|(name, _)| cni.is_none_or(|cni| cni == *name))
            .map(|(_, ports)| ports);
        let mut ports: Vec<String> = lists
            .chain([of_role])
            .flat_map(|ports| ports.split(' '))
            .map(str::to_owned)
            .chain([format!("{first}-{last}/tcp")])
            .collect();
        if cni.is_none() {
            let of_wireguard = of_cnis.iter().flat_map(|(name, _)| Self::ports_of_wireguard(name));
            ports.extend(of_wireguard.map(|&port| port.to_owned()));
        }
        ports.sort();
        ports.dedup();
        let ranges = |key, default: &str| {
            Some(config.split_list(key))
                .filter(|set| !set.is_empty())
                .unwrap_or(vec![default.into()])
        };
        Self {
            ports,
            trusted: [
                ranges("cluster-cidr", "10.42.0.0/16"),
                ranges("service-cidr", "10.43.0.0/16"),
            ]
            .concat(),
        }
    }

    pub fn ports_of_wireguard(cni: &str) -> &'static [&'static str] {
        match cni {
            "canal" | "calico" | "flannel" => &["51820/udp", "51821/udp"],
            "cilium" => &["51871/udp"],
            _ => &[],
        }
    }

    pub fn add_ports(&mut self, ports: impl IntoIterator<Item = impl Into<String>>) {
        self.ports.extend(ports.into_iter().map(Into::into));
        self.ports.sort();
        self.ports.dedup();
    }

    pub fn is_empty(&self) -> bool {
        self.ports.is_empty() && self.trusted.is_empty()
    }
}
