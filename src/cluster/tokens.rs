//! The token that agents join with. The server's token goes only to servers.

use super::host::{Host, Volume};
use super::hosts::Hosts;
use super::probe;
use super::protocol::job::{Job, Task};
use super::view::{Seen, View, no_cluster};
use crate::error::Result;

/// The token is made if the cluster has none yet.
pub fn for_agents(hosts: &Hosts<'_>, view: &View<'_>) -> Result<String> {
    generate(&Job::new(Task::AgentToken), hosts, view)?.ok_or_else(no_cluster)
}

/// For a dry run. `None` if the run has yet to make the token, or to start an API server for that.
pub fn for_agents_if_made(hosts: &Hosts<'_>, view: &View<'_>) -> Result<Option<String>> {
    if !view.expects_an_api() && view.servers().any(Seen::is_a_newcomer) {
        return Ok(None);
    }
    generate(&Job::new(Task::AgentToken).into_a_dry_run(), hosts, view)
}

fn generate(job: &Job, hosts: &Hosts<'_>, view: &View<'_>) -> Result<Option<String>> {
    let ran = probe::ask_a_server(hosts, view, |server: &Host<'_>| {
        server.run(job.clone(), Volume::Silent)
    })?;
    Ok(ran.fields.output.map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()))
}
