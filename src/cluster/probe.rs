//! Fills the view: asks the hosts for their facts, and a server for the cluster's.

use super::host::Host;
use super::hosts::Hosts;
use super::protocol::facts::{ClusterFacts, Facts};
use super::view::{Seen, View, no_cluster};
use crate::error::{Code, Error, Result};
use std::time::Duration;

/// An API that has just been seen healthy may still fail a request, as while etcd elects a leader.
pub const API_PATIENCE: Duration = Duration::from_secs(30);

/// A view of hosts that have not been asked yet.
pub fn empty_view<'a>(hosts: &Hosts<'a>) -> View<'a> {
    let seen = |host: &Host<'a>| Seen::new(host.index, host.spec, host.is_selected);
    View::new(hosts.file, hosts.all.iter().map(seen).collect(), hosts.skips())
}

/// For the commands that change nothing. Each failure is noted for its host.
pub fn all_as_they_are<'a>(hosts: &Hosts<'a>) -> View<'a> {
    let mut view = empty_view(hosts);
    let reached = hosts.reached();
    for (host, facts) in reached.iter().zip(hosts.side_by_side(&reached, |host| host.probe())) {
        match facts {
            Ok(facts) => view.set_facts(host.index, facts),
            Err(error) => drop(host.board.note_failure(error)),
        }
    }
    view
}

/// Whether the fault lies with this one machine, and not with the file or with the operator's login.
fn cannot_work(error: &Error) -> bool {
    use Code::*;
    matches!(error.code, HostUnreachable | DiskFull | Io | ServiceManager | StateUnreadable)
}

fn skip(agent: &Host<'_>, error: Error, view: &mut View<'_>) {
    let words = if error.code == Code::HostUnreachable { "is out of reach" } else { "cannot work" };
    agent.board.note_failure(error);
    agent.board.alert(&format!("warning: it {words}, and is skipped"));
    view.leave_out(agent.index);
}

/// Notes the failure for its host. It is returned, unless the host is an agent that is now skipped.
pub fn skip_if_it_cannot_work(host: &Host<'_>, error: Error, view: &mut View<'_>) -> Result<()> {
    if host.spec.is_a_server() || !cannot_work(&error) {
        return Err(host.board.note_failure(error));
    }
    skip(host, error, view);
    Ok(())
}

/// A server that was not reached stops the run. So does an agent that has refused the login.
pub fn skip_unreached_agents(hosts: &Hosts<'_>, view: &mut View<'_>) -> Result<()> {
    for host in &hosts.all {
        let Some(error) = host.board.row().error.clone() else { continue };
        let may_be_skipped = cannot_work(&error) || error.code == Code::BinaryUnusable;
        if host.spec.is_a_server() || !may_be_skipped {
            return Err(host.named_in(error));
        }
        skip(host, error, view);
    }
    Ok(())
}

/// Does `work` on those hosts side by side. An agent that cannot work is skipped for the rest of
/// the run. Any other failure is noted for its host, and the first is returned.
pub fn each_that_can<'a, R: Send>(
    hosts: &Hosts<'a>,
    view: &mut View<'a>,
    those: &[usize],
    work: impl Fn(&Host<'a>, &Seen<'a>, &View<'a>) -> Result<R> + Sync,
) -> Result<Vec<(usize, R)>> {
    let seen: &View<'a> = view;
    let results =
        hosts.side_by_side(those, |&index| work(hosts.at(index)?, seen.host(index)?, seen));
    let mut done = Vec::new();
    let mut failure = None;
    for (&index, result) in those.iter().zip(results) {
        let host = hosts.at(index)?;
        match result {
            Ok(value) => done.push((index, value)),
            Err(error) => failure = failure.or(skip_if_it_cannot_work(host, error, view).err()),
        }
    }
    failure.map_or(Ok(done), Err)
}

/// Asks those hosts anew. A command that an earlier run has started may still be at work, and is
/// waited for.
pub fn refresh<'a>(hosts: &Hosts<'a>, view: &mut View<'a>, those: &[usize]) -> Result<()> {
    for (index, facts) in each_that_can(hosts, view, those, |host, _, _| when_idle(hosts, host))? {
        view.set_facts(index, facts);
    }
    Ok(())
}

/// An agent that the run leaves out is asked too, since it tells whose cluster this is.
pub fn refresh_all<'a>(hosts: &Hosts<'a>, view: &mut View<'a>) -> Result<()> {
    let is_needed = |host: &&Host<'_>| host.is_selected || host.spec.is_a_server();
    let (needed, others): (Vec<&Host<'a>>, Vec<&Host<'a>>) =
        hosts.reached().into_iter().partition(is_needed);
    for (host, facts) in others.iter().zip(hosts.side_by_side(&others, |host| host.probe())) {
        if let Ok(facts) = facts {
            view.set_facts(host.index, facts);
        }
    }
    let is_sound = |host: &&Host<'_>| host.board.row().error.is_none();
    let needed: Vec<usize> = needed.into_iter().filter(is_sound).map(|host| host.index).collect();
    refresh(hosts, view, &needed)
}

fn when_idle(hosts: &Hosts<'_>, host: &Host<'_>) -> Result<Facts> {
    let mut wait = hosts.wait();
    loop {
        let facts = host.probe()?;
        if !facts.is_busy {
            return Ok(facts);
        }
        if wait.is_over() {
            let message = "another rke2-install was at work there for all of --timeout";
            return Err(Error::new(Code::Locked, message, "Let it finish, and run again."));
        }
        wait.pause(|| host.board.info("Waiting for another rke2-install to finish"))?;
    }
}

/// Asks the members that can answer for the cluster, until one does.
pub fn ask_a_server<T>(
    hosts: &Hosts<'_>,
    view: &View<'_>,
    ask: impl Fn(&Host<'_>) -> Result<T>,
) -> Result<T> {
    let mut failure = None;
    for server in hosts.those(view.servers_to_ask()) {
        match ask(server) {
            Ok(answer) => return Ok(answer),
            Err(error) => failure = failure.or(Some(server.named_in(error))),
        }
    }
    Err(failure.unwrap_or_else(no_cluster))
}

pub fn cluster(hosts: &Hosts<'_>, view: &View<'_>) -> Result<ClusterFacts> {
    ask_a_server(hosts, view, |server| server.cluster())
}

pub fn cluster_with_patience(hosts: &Hosts<'_>, view: &View<'_>) -> Result<ClusterFacts> {
    ask_a_server_with_patience(hosts, view, |server| server.cluster())
}

/// Tries again for a while, if some server's API should answer.
pub fn ask_a_server_with_patience<T>(
    hosts: &Hosts<'_>,
    view: &View<'_>,
    ask: impl Fn(&Host<'_>) -> Result<T>,
) -> Result<T> {
    let mut wait = hosts.wait_at_most(API_PATIENCE);
    loop {
        match ask_a_server(hosts, view, &ask) {
            Err(error)
                if error.code == Code::ApiFailed && view.has_a_healthy_api() && !wait.is_over() =>
            {
                wait.pause(|| hosts.context.console.info(format!("Trying again: {error}")))?;
            }
            result => return result,
        }
    }
}
