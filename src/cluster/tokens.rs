//! The token that agents join with. The server's goes only to servers.

use super::hosts::{Hosts, Volume, no_cluster};
use super::jobs::Invocation;
use super::protocol::facts::Parts;
use super::ssh::connection::locked;
use super::view::View;
use crate::error::Result;

/// It is made if the cluster has none yet.
pub fn for_agents(hosts: &Hosts<'_>, view: &View<'_>) -> Result<String> {
    // Agents join side by side, and must not each have a token made.
    let mut known = locked(&hosts.agent_token);
    if known.is_none() {
        *known = generate(Invocation::of("generate agent-token"), hosts, view)?;
    }
    known.clone().ok_or_else(no_cluster)
}

/// For a rehearsal. `None` if the run has yet to make it, or to start an API server for that.
pub fn for_agents_if_made(hosts: &Hosts<'_>, view: &View<'_>) -> Result<Option<String>> {
    if view.member_servers().all(|server| server.parts() == Parts::OnlyEtcd)
        && view.servers().any(|server| server.is_a_newcomer())
    {
        return Ok(None);
    }
    generate(Invocation::of("generate agent-token --dry-run"), hosts, view)
}

fn generate(command: Invocation, hosts: &Hosts<'_>, view: &View<'_>) -> Result<Option<String>> {
    let mut servers: Vec<_> = view.member_servers().collect();
    servers.sort_by_key(|server| (server.parts() == Parts::OnlyEtcd, !server.is_healthy()));
    let mut failure = None;
    for server in hosts.those(servers) {
        let ran = server.attempt(command.clone(), Volume::Silent);
        match ran.and_then(|ran| ran.error.map_or(Ok(ran.output), Err)) {
            Ok(output) => {
                return Ok(output
                    .map(|line| line.trim().to_owned())
                    .filter(|line| !line.is_empty()));
            }
            Err(error) => failure = failure.or(Some(server.named_in(error))),
        }
    }
    Err(failure.unwrap_or_else(no_cluster))
}
