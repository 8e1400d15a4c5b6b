//! What Windows Firewall must admit.

use crate::host::system;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    /// It starts with `rke2`, so that RKE2's own uninstall script removes the rule too.
    pub id: &'static str,
    pub protocol: Protocol,
    first: u16,
    last: u16,
}

/// With the numbers that rules use.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Protocol {
    Tcp = 6,
    Udp = 17,
}

const KUBELET: Opening =
    Opening { id: "rke2-kubelet", protocol: Protocol::Tcp, first: 10250, last: 10250 };
const NODE_PORTS: Opening =
    Opening { id: "rke2-node-ports", protocol: Protocol::Tcp, first: 30000, last: 32767 };
const VXLAN: Opening =
    Opening { id: "rke2-vxlan", protocol: Protocol::Udp, first: 4789, last: 4789 };
const BGP: Opening = Opening { id: "rke2-bgp", protocol: Protocol::Tcp, first: 179, last: 179 };

pub const ALL: [Opening; 4] = [KUBELET, NODE_PORTS, VXLAN, BGP];
/// Only the cluster knows whether Calico uses BGP, so a closed port for it is no fault.
pub const USUAL: [Opening; 3] = [KUBELET, NODE_PORTS, VXLAN];

pub const EMBEDDED_REGISTRY: [Opening; 2] = [
    Opening { id: "rke2-registry-peers", protocol: Protocol::Tcp, first: 5001, last: 5001 },
    Opening { id: "rke2-registry", protocol: Protocol::Tcp, first: 9345, last: 9345 },
];

/// Those of `wanted` that no rule admits.
pub fn closed(wanted: &[Opening]) -> Vec<Opening> {
    let rules = system::firewall_rules();
    let is_open = |opening: &Opening| rules.iter().any(|rule| opening.is_admitted_by(rule));
    wanted.iter().copied().filter(|opening| !is_open(opening)).collect()
}

impl Opening {
    pub fn ports(&self) -> String {
        if self.first == self.last {
            return self.first.to_string();
        }
        format!("{}-{}", self.first, self.last)
    }

    fn is_admitted_by(&self, rule: &str) -> bool {
        let fields: Vec<(&str, &str)> =
            rule.split('|').filter_map(|field| field.split_once('=')).collect();
        let values = |start: &str| -> Vec<&str> {
            let named = fields.iter().filter(|(name, _)| name.starts_with(start));
            named.map(|(_, value)| *value).collect()
        };
        let admits = [("Action", "Allow"), ("Active", "TRUE"), ("Dir", "In")];
        let is_for_one_program =
            ["App", "Svc", "PFN", "LUOwn"].iter().any(|name| !values(name).is_empty());
        let protocols = values("Protocol");
        let number = (self.protocol as u8).to_string();
        // Single ports stand in `LPort`, and ranges in `LPort2_10`.
        let ports = values("LPort");
        admits.iter().all(|field| fields.contains(field))
            && !is_for_one_program
            && (protocols.is_empty() || protocols == [number])
            && (ports.is_empty() || ports.iter().any(|range| self.is_within(range)))
    }

    fn is_within(&self, range: &str) -> bool {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        first.parse().is_ok_and(|first: u16| first <= self.first)
            && last.parse().is_ok_and(|last: u16| self.last <= last)
    }
}

impl fmt::Display for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.protocol, self.ports())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_counts_if_it_admits_the_whole_range_for_every_program() {
        let inbound = "v2.30|Action=Allow|Active=TRUE|Dir=In|";
        for (rest, admitted) in [
            ("Protocol=6|LPort=22|LPort=10250|", [true, false, false]),
            ("Protocol=6|LPort2_10=10000-40000|", [true, true, false]),
            ("Protocol=6|LPort2_10=30000-31000|LPort=RPC|", [false; 3]),
            ("Protocol=17|LPort=4789|", [false, false, true]),
            ("RA4=10.0.0.0/255.0.0.0|", [true; 3]),
            (r"Protocol=6|App=C:\other.exe|", [false; 3]),
        ] {
            let rule = format!("{inbound}{rest}");
            assert_eq!(USUAL.map(|opening| opening.is_admitted_by(&rule)), admitted, "{rest}");
        }
        for (from, to) in [("Allow", "Block"), ("TRUE", "FALSE"), ("=In", "=Out")] {
            assert!(!KUBELET.is_admitted_by(&inbound.replace(from, to)), "{to}");
        }
    }
}
