//! What a kubeconfig and a join command share.

use crate::config::Config;
use crate::error::{Code, Error, Remedy, Result};
use crate::host::address::default_address;
use std::net::Ipv6Addr;

pub fn no_server() -> Error {
    Error::new(
        Code::CheckFailed,
        "only a server has the cluster's credentials, and this node is an agent",
        "Run it on a server.",
    )
}

/// As other machines reach this server, ready for a URL.
pub fn host(given: Option<&str>, config: &Config) -> Result<String> {
    let names = ["tls-san", "node-external-ip", "node-ip"]
        .into_iter()
        .flat_map(|key| config.split_list(key));
    let configured = names
        .into_iter()
        .find(|name| !name.starts_with('*') && !crate::config::registries::is_loopback(name));
    let host =
        given.map(str::to_owned).or(configured).or_else(|| Some(default_address()?.to_string()));
    let host = host.ok_or_else(|| {
        Error::usage(
            "nothing tells this server's address",
            Remedy::server("a name that leads to the servers").worded("Name it with --address."),
        )
    })?;
    Ok(if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]") } else { host })
}
