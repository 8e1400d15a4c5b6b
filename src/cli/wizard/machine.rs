//! The questions about the machine itself, which a founder and a joining node both get.

use super::prompts::{confirm, say, select};
use crate::cli::shared::ConfigArgs;
use crate::error::Result;
use crate::host::{Os, Root, address};
use std::net::IpAddr;

/// Those of containers, which no other node can reach.
const LOCAL_INTERFACES: [&str; 5] = ["docker", "br-", "virbr", "cni", "podman"];

pub fn ask(root: &Root) -> Result<ConfigArgs> {
    let node_ip = if root.is_live() { node_address()? } else { None };
    let is_hardened =
        Os::HOST == Os::Linux && confirm("Harden this node to the CIS benchmark?", false)?;
    if is_hardened {
        say("Use the same profile on every node. Pods must then meet the restricted standard.");
    }
    Ok(ConfigArgs {
        node_ip: Vec::from_iter(node_ip),
        profile: is_hardened.then(|| "cis".into()),
        ..ConfigArgs::default()
    })
}

/// `None` leaves it to RKE2, which takes the address of the default route.
fn node_address() -> Result<Option<IpAddr>> {
    let usual = address::default_address();
    let mut options = Vec::new();
    for (name, address) in address::interfaces() {
        let is_link_local = match address {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        };
        if address.is_loopback()
            || is_link_local
            || LOCAL_INTERFACES.iter().any(|local| name.starts_with(local))
        {
            continue;
        }
        if Some(address) == usual {
            options.insert(0, (format!("{address} ({name}, the default route)"), None));
        } else {
            options.push((format!("{address} ({name})"), Some(address)));
        }
    }
    if options.len() < 2 {
        return Ok(None);
    }
    select("By which address do the other nodes reach this one", &options)
}
