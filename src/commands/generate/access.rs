//! The two ways into a cluster that a node can hand out. Both hold secrets by design.

use crate::checks::{Check, CheckId};
use crate::config::{API_PORT, Config, SUPERVISOR_PORT, Token, Value, keys, masked_line};
use crate::error::{Code, Error, Result};
use crate::host::address::default_address;
use crate::host::{Os, Role, command};
use crate::net::{Failure, Probe, Trust};
use crate::node::rke2::written_at_the_start;
use crate::node::{Rke2State, kubeconfig_of};
use crate::run::Context;
use std::net::Ipv6Addr;
use std::time::Duration;

fn no_server() -> Error {
    Error::new(
        Code::CheckFailed,
        "only a server has the cluster's credentials, and this node is an agent",
        "Run it on a server.",
    )
}

/// As other machines reach this server, ready for a URL.
fn host(given: Option<&str>, config: &Config) -> Result<String> {
    let names = ["tls-san", "node-external-ip", "node-ip"]
        .into_iter()
        .flat_map(|key| config.split_list(key));
    let configured = names
        .into_iter()
        .find(|name| !name.starts_with('*') && !crate::config::registries::is_loopback(name));
    let host =
        given.map(str::to_owned).or(configured).or_else(|| Some(default_address()?.to_string()));
    let host = host.ok_or_else(|| {
        Error::usage("nothing tells this server's address", "Name it with --address.")
    })?;
    Ok(if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]") } else { host })
}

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
        let fix = format!(
            "Run `rke2-install configure --set tls-san+={} --restart`.",
            host.trim_matches(['[', ']'])
        );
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

/// RKE2 keeps such a token as a Secret, and deletes it when its time is up.
fn expiring_token(node: &Rke2State, ttl: Duration, context: &Context) -> Result<Token> {
    let failed = |cause: &dyn std::fmt::Display| {
        let fix =
            "It takes a healthy server. `rke2-install doctor` tells what is wrong with this one.";
        Error::new(Code::CheckFailed, format!("RKE2 made no token: {cause}"), fix)
    };
    if context.dry_run {
        return Err(Error::usage(
            "--ttl makes a token, which a dry run cannot",
            "Leave out one of the two.",
        ));
    }
    if !node.is_running() {
        return Err(failed(&"the server is not running"));
    }
    let mut rke2 = node.command(&context.root)?;
    rke2.args(["token", "create", "--ttl", &format!("{}s", ttl.as_secs().max(1))]);
    rke2.args(["--data-dir", &node.layout.data_dir.to_string()]);
    rke2.args(["--kubeconfig", &node.layout.admin_kubeconfig().to_string()]);
    let output = command::output(&mut rke2, context.timeout)
        .map_err(|cause| failed(&masked_line(&cause.to_string(), &node.config.secrets())))?;
    context.report.mark_changed();
    output.parse().map_err(|cause| failed(&cause))
}

pub fn join(
    address: Option<&str>,
    role: Role,
    os: Os,
    ttl: Option<Duration>,
    context: &Context,
) -> Result<String> {
    let root = &context.root;
    let node = Rke2State::observe(root, None, None)?;
    node.readable_config()?;
    let token = match (node.role, ttl) {
        (Role::Server, Some(ttl)) => expiring_token(&node, ttl, context)?,
        (Role::Server, None) => node.token_to_join_as(root, role)?,
        // An agent can pass on what it has joined with.
        (Role::Agent, None) if role == Role::Agent && node.config.server().is_some() => {
            node.config.token(root)?.ok_or_else(no_server)?
        }
        (Role::Agent, _) => return Err(no_server()),
    };
    if role == Role::Agent
        && node.cluster.server_token.as_ref().is_some_and(|own| own.has_the_secret_of(&token))
    {
        context.enforce([Check::warn(
            CheckId::ConfigAgentToken,
            "this is the server's token, so whoever reads it on an agent controls the whole cluster",
            "Add `--ttl 1h` to this command, for a token that expires and admits only agents.",
        )])?;
    }
    let url = match node.config.server() {
        Some(joined) if address.is_none() => joined.to_string(),
        _ => format!("https://{}:{SUPERVISOR_PORT}", host(address, &node.config)?),
    };
    let mut words: Vec<String> = node
        .last_run_version()
        .iter()
        .flat_map(|version| ["--version".into(), version.to_string()])
        .collect();
    words.extend(["--server".into(), url, "--token".into(), token.expose().into()]);
    if role == Role::Server {
        words.extend(["--type".into(), "server".into()]);
        let settings = keys::SHARED_BY_SERVERS.split(' ').flat_map(|key| {
            node.config
                .list(key)
                .into_iter()
                .map(move |item| ["--set".into(), format!("{key}={item}")])
        });
        words.extend(settings.flatten());
    }
    let program = if os == Os::Windows { r".\rke2-install.exe" } else { "sudo rke2-install" };
    Ok(format!(
        "{program} {}\n",
        words.iter().map(|word| os.command_word(word)).collect::<Vec<_>>().join(" ")
    ))
}
