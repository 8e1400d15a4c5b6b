//! `generate join`: the command that joins another node. It holds a token by design.

use super::access::{host, no_server};
use super::agent_token;
use crate::checks::server::tokens::Admission;
use crate::checks::server::{CaPin, Visit};
use crate::checks::{Check, CheckId, Verdict};
use crate::config::{SUPERVISOR_PORT, Token, keys};
use crate::error::{Code, Error, Result};
use crate::host::{Os, Role};
use crate::kube::nodes::{CONTROL_PLANE_ROLE, ETCD_ROLE};
use crate::node::Rke2State;
use crate::resolve::rke2::drain::admin_api;
use crate::run::Context;
use crate::text::{powershell_word, shell_word};
use std::time::Duration;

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
    let token = match (node.role, role) {
        (Role::Server, Role::Server) => Some(node.server_token(root)?),
        (Role::Server, Role::Agent) => agent_token::find_or_create(&node, ttl, context)?,
        (Role::Agent, Role::Agent) if ttl.is_none() => Some(token_to_pass_on(&node, context)?),
        (Role::Agent, _) => return Err(no_server()),
    };
    let mut words = Vec::new();
    if let Some(version) = node.last_run_version() {
        words.extend(["--version".into(), version.to_string()]);
    }
    words.extend(["--server".into(), url(address, &node, token.as_ref(), context)?]);
    words.extend(["--token-file", "-"].map(String::from));
    // A dry run makes no token.
    let mut secrets = vec![token.as_ref().map_or("TOKEN", Token::expose).to_owned()];
    if role == Role::Server {
        if let Some(agent_token) = node.own_agent_token(root)? {
            words.extend(["--agent-token-file", "-"].map(String::from));
            secrets.push(agent_token.expose().into());
        }
        words.extend(["--type", "server"].map(String::from));
        for key in keys::SHARED_BY_SERVERS.split(' ').filter(|key| !keys::is_secret(key)) {
            for item in node.config.list(key) {
                words.extend(["--set".into(), format!("{key}={item}")]);
            }
        }
    }
    Ok(command_line(os, &secrets, &words))
}

/// sudo and Windows both log a program's arguments, so the shell itself pipes the secrets in.
fn command_line(os: Os, secrets: &[String], words: &[String]) -> String {
    let arguments: Vec<String> = words.iter().map(|word| os.command_word(word)).collect();
    let arguments = arguments.join(" ");
    match os {
        Os::Linux => {
            let lines: Vec<String> = secrets.iter().map(|secret| shell_word(secret)).collect();
            format!("printf '%s\\n' {} | sudo rke2-install {arguments}\n", lines.join(" "))
        }
        Os::Windows => {
            let lines: Vec<String> = secrets.iter().map(|secret| powershell_word(secret)).collect();
            // Windows PowerShell pipes only ASCII by default.
            let encoding = if secrets.iter().all(|secret| secret.is_ascii()) {
                ""
            } else {
                "$OutputEncoding = [Text.Encoding]::UTF8; "
            };
            format!("{encoding}{} | .\\rke2-install.exe {arguments}\n", lines.join(", "))
        }
    }
}

/// The server that this node has joined is often a load balancer, and so the better address.
/// But a bootstrap token must not be sent where it may reach an etcd-only server.
fn url(
    address: Option<&str>,
    node: &Rke2State,
    token: Option<&Token>,
    context: &Context,
) -> Result<String> {
    let direct = || Ok(format!("https://{}:{SUPERVISOR_PORT}", host(address, &node.config)?));
    let joined = node.config.server().filter(|_| address.is_none());
    let url = joined.as_ref().map_or_else(direct, |joined| Ok(joined.to_string()));
    let is_this_server = address.is_none() && joined.is_none();
    if is_this_server || token.is_none_or(|token| !token.is_bootstrap) {
        return url;
    }
    match has_etcd_only_servers(node, context) {
        Some(false) => url,
        Some(true) if address.is_none() => direct(),
        Some(true) | None => {
            let url = url?;
            context.enforce([Check::warn(
                CheckId::ServerToken,
                format!(
                    "an agent cannot join with this token if {url} leads to an etcd-only server"
                ),
                "If it may, name a server that runs the API with --address.",
            )])?;
            Ok(url)
        }
    }
}

/// `None` on an agent, and where the API does not tell.
fn has_etcd_only_servers(node: &Rke2State, context: &Context) -> Option<bool> {
    if node.role == Role::Agent {
        return None;
    }
    let servers = admin_api(&context.root, node).ok()?.nodes_with(ETCD_ROLE).ok()?;
    Some(servers.iter().any(|server| !server.has_the_label(CONTROL_PLANE_ROLE)))
}

/// An agent can pass on what it has joined with, once its server has shown that the token admits
/// agents, and only agents.
fn token_to_pass_on(node: &Rke2State, context: &Context) -> Result<Token> {
    let server = node.config.server().ok_or_else(no_server)?;
    let token = node.config.token(&context.root)?.ok_or_else(no_server)?;
    let refusal = |code, message: String| {
        Error::new(code, message, "Run it on a server, which prints a token for agents.")
    };
    let is_the_servers = || {
        let message = "this agent has the server's token, which no other agent should get";
        refusal(Code::CheckFailed, message.into())
    };
    if token.names_the_server() {
        return Err(is_the_servers());
    }
    let pin = &CaPin::default();
    let visit =
        Visit { server: &server, role: Role::Agent, token: Some(&token), agent_token: None, pin };
    let findings = visit.look();
    if !findings.is_admitted() {
        let problem = findings.problem();
        let failure = problem.filter(|problem| problem.verdict == Verdict::Fail);
        let cause = problem.map_or("its server has not accepted it", |problem| &problem.message);
        return Err(refusal(
            failure.map_or(Code::ServerUnreachable, Check::code),
            format!("this agent's token is not known to be valid: {cause}"),
        ));
    }
    if token.is_bootstrap {
        return Ok(token);
    }
    match visit.admission_as_a_server(&findings) {
        Some(Admission::Rejected(_)) => Ok(token),
        Some(Admission::Accepted) => Err(is_the_servers()),
        Some(Admission::NeedsAnApiServer | Admission::NotYet(_)) | None => Err(refusal(
            Code::ServerUnreachable,
            format!("{server} does not tell whether this agent's token is the server's"),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_pipes_a_token_in_as_it_is() {
        let words = ["--token-file".to_owned(), "-".to_owned()];
        let line = |token: &str| command_line(Os::Windows, &[token.into()], &words);
        assert_eq!(line("it's $a"), "'it''s $a' | .\\rke2-install.exe --token-file -\n");
        assert!(line("é").starts_with("$OutputEncoding = [Text.Encoding]::UTF8; 'é' |"));
    }
}
