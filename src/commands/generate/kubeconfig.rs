//! `generate kubeconfig`: the administrator's kubeconfig, for another machine. It is a secret by design.

use super::access::{host, no_server};
use crate::checks::{Check, CheckId};
use crate::config::{API_PORT, Value};
use crate::error::{Remedy, Result};
use crate::host::Role;
use crate::net::{Failure, Probe, Trust};
use crate::node::rke2::written_at_the_start;
use crate::node::{Rke2State, kubeconfig_of};
use crate::run::Context;

pub fn kubeconfig(address: Option<&str>, name: Option<&str>, context: &Context) -> Result<String> {
    let node = Rke2State::observe(&context.root, None, None)?;
    node.readable_config()?;
    if node.role == Role::Agent {
        return Err(no_server());
    }
    let text = written_at_the_start(&context.root, &kubeconfig_of(&node.config))?;
    let host = host(address, &node.config)?;
    let mut url = format!("https://{host}:{API_PORT}");
    let with_address = |line: &str| match line
        .split_once("server: ")
        .filter(|(indent, _)| indent.trim().is_empty())
    {
        Some((indent, old)) => {
            url = format!(
                "https://{host}:{}",
                old.trim().trim_matches('"').rsplit(':').next().unwrap_or_default()
            );
            format!("{indent}server: {url}\n")
        }
        None => format!("{line}\n"),
    };
    let text: String = text.lines().map(with_address).collect();
    let trust = if node.is_running() {
        node.cluster.ca.as_ref().map(|ca| Trust::Only(ca.certificates().to_vec()))
    } else {
        None
    };
    if let Some(Err(Failure::WrongName(_))) =
        trust.map(|trust| Probe::new(trust, None)?.get(&url, None))
    {
        let name = host.trim_matches(['[', ']']);
        let fix = Remedy::set_on_servers("tls-san+", name)
            .worded(format!("Run `rke2-install configure --set tls-san+={name} --restart`."));
        context.enforce([Check::warn(
            CheckId::ServerName,
            format!("the API's certificate does not hold {host}"),
            fix,
        )])?;
    }
    Ok(name.map_or(text.clone(), |name| renamed(&text, name)))
}

/// RKE2 calls the cluster, the user and the context `default`, so its kubeconfigs cannot be merged.
fn renamed(text: &str, name: &str) -> String {
    let rename = |line: &str| {
        let keys = ["name:", "cluster:", "user:", "current-context:"];
        match line.trim_end().strip_suffix(" default") {
            Some(start) if keys.contains(&start.trim_start_matches([' ', '-'])) => {
                format!("{start} {}\n", Value::text(name).render())
            }
            _ => format!("{line}\n"),
        }
    };
    text.lines().map(rename).collect()
}
