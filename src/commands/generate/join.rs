//! `generate join`: the command that joins another node. It holds a token by design.

use super::access::{host, no_server};
use super::agent_token;
use crate::checks::CheckId;
use crate::checks::server::tokens::Admission;
use crate::checks::server::{CaPin, Findings, Visit};
use crate::config::{SUPERVISOR_PORT, ServerUrl, Token, keys};
use crate::error::{Code, Error, Result};
use crate::host::{Os, Role};
use crate::node::Rke2State;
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
    words.extend(["--server".into(), url(address, &node, token.as_ref())?]);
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
fn url(address: Option<&str>, node: &Rke2State, token: Option<&Token>) -> Result<String> {
    let is_etcd_only = |joined: &ServerUrl| {
        let of_a_server = token.filter(|token| token.is_bootstrap && node.role == Role::Server);
        of_a_server.is_some_and(|token| {
            visit_as_an_agent(joined, token).admission == Some(Admission::NeedsAnApiServer)
        })
    };
    Ok(match node.config.server() {
        Some(joined) if address.is_none() && !is_etcd_only(&joined) => joined.to_string(),
        _ => format!("https://{}:{SUPERVISOR_PORT}", host(address, &node.config)?),
    })
}

fn visit_as_an_agent(server: &ServerUrl, token: &Token) -> Findings {
    let pin = &CaPin::default();
    Visit { server, role: Role::Agent, token: Some(token), agent_token: None, pin }.look()
}

/// An agent can pass on what it has joined with, unless that is the server's token.
fn token_to_pass_on(node: &Rke2State, context: &Context) -> Result<Token> {
    let server = node.config.server().ok_or_else(no_server)?;
    let token = node.config.token(&context.root)?.ok_or_else(no_server)?;
    let is_the_servers = |token: &Token| {
        let findings = visit_as_an_agent(&server, token);
        findings.checks.iter().any(|check| check.id == CheckId::ConfigAgentToken)
    };
    if !token.is_bootstrap && (token.names_the_server() || is_the_servers(&token)) {
        return Err(Error::new(
            Code::CheckFailed,
            "this agent has the server's token, which no other agent should get",
            "Run it on a server, which prints a token for agents.",
        ));
    }
    Ok(token)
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
