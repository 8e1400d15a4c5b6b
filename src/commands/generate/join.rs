//! `generate join`: the command that joins another node. It holds a token by design.

use super::access::{host, no_server};
use crate::checks::{Check, CheckId};
use crate::config::{SUPERVISOR_PORT, Token, keys, masked_line};
use crate::error::{Code, Error, Result};
use crate::host::{Os, Role, command};
use crate::node::Rke2State;
use crate::run::Context;
use std::time::Duration;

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
