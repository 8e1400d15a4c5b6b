//! A dry run on every host. It tells who has work to do, and finds what would stop any of them.

use super::engine::no_address;
use super::hosts::{Host, Hosts, Volume};
use super::jobs::{self, Invocation};
use super::phases::Work;
use super::protocol::facts::Facts;
use super::protocol::{Ran, RanStep, Request, Tokens};
use super::staging::Staging;
use super::tokens;
use super::view::{Seen, View};
use crate::checks::CheckId;
use crate::config::Token;
use crate::error::Result;
use crate::host::Role;
use crate::node::layout::PROFILE_SCRIPT;
use std::collections::BTreeMap;

/// What this tool would also do on a node that the scripts have built. It waits for a real change.
const OF_AN_ADOPTION: [&str; 6] = [
    "protect-config",
    "add-to-path",
    "register-service",
    "enable-service",
    "reload-units",
    "restart-service",
];

const NOT_MADE_YET: &str = "not-made-yet";

pub struct Rehearsal {
    /// By the host's place in the file.
    pub runs: BTreeMap<usize, Ran>,
    /// For each host.
    pub work: Vec<Work>,
}

pub fn of_an_apply(hosts: &Hosts<'_>, view: &View<'_>, staging: &Staging<'_>) -> Result<Rehearsal> {
    let rehearse = |host: &Host<'_>, invocation: Invocation| {
        host.board.show("checking");
        let release = staging.for_a_rehearsal(host)?;
        let ran = host.run(invocation.with("--dry-run").with_all(release), Volume::Silent)?;
        host.board.show("checked");
        Ok((host.index, ran))
    };
    let seen = |host: &Host<'_>| view.hosts.get(host.index).ok_or_else(no_address);

    let members =
        hosts.those(view.hosts.iter().filter(|host| host.is_to_be_applied() && host.is_a_member()));
    let of_members = hosts.each(&members, |host| {
        if is_as_described(host, view, seen(host)?)? {
            return Ok(None);
        }
        rehearse(host, of_a_member(view, seen(host)?)).map(Some)
    })?;
    let mut runs = BTreeMap::from_iter(of_members.into_iter().flatten());
    let work_of = |host: &Seen<'_>| match (&host.facts, runs.get(&host.index)) {
        (Some(facts), Some(ran)) => work(facts, ran),
        _ => Work::None,
    };
    let work: Vec<Work> = view.hosts.iter().map(work_of).collect();

    let newcomers = hosts.those(view.hosts.iter().filter(|host| host.is_a_newcomer()));
    if !newcomers.is_empty() {
        let tokens = match view.founder() {
            Some(_) => None,
            None => Some(hosts.ask_a_server::<Tokens>(view, &Request::Tokens)?),
        };
        let changes =
            |server: &Seen<'_>| !server.spec.stays() || work.get(server.index) != Some(&Work::None);
        let servers_change = view.servers().any(changes);
        let agents_join = newcomers.iter().any(|host| !host.spec.is_a_server());
        let agent_token = if agents_join && tokens.is_some() && !servers_change {
            tokens::for_agents_if_made(hosts, view)?
        } else {
            None
        };
        runs.extend(hosts.each(&newcomers, |host| {
            let join = of_a_newcomer(view, seen(host)?, tokens.as_ref(), agent_token.as_deref())?;
            // What it would find at the servers now is not what it will find.
            rehearse(host, if servers_change { join.skipping("server") } else { join })
        })?);
    }
    Ok(Rehearsal { runs, work })
}

/// A dry run that may start nothing leaves out the checks for a start, which are most of its cost.
/// If it finds a step or a fault, the full one has the last word.
fn is_as_described(host: &Host<'_>, view: &View<'_>, seen: &Seen<'_>) -> Result<bool> {
    let is_sound = |facts: &&Facts| {
        facts.is_healthy()
            && facts.version.as_ref() == Some(&view.file.version)
            && !(facts.is_damaged || facts.is_unfinished() || facts.needs_a_reload)
    };
    let Some(facts) = seen.facts.as_ref().filter(is_sound) else { return Ok(false) };
    let comparison = jobs::change(view.file, seen).with("--no-start").with("--dry-run");
    let ran = host.attempt(comparison, Volume::Silent)?;
    Ok(ran.error.is_none() && work(facts, &ran) == Work::None)
}

/// The order of the steps takes care of the checks that are left out.
fn of_a_member(view: &View<'_>, host: &Seen<'_>) -> Invocation {
    let mut change = jobs::change(view.file, host).skipping(CheckId::EtcdQuorum);
    if !host.spec.is_a_server() {
        change = change.skipping(CheckId::VersionSkew);
    } else if !host.is_healthy() {
        change = change.skipping(CheckId::EtcdSnapshot);
    }
    let version = host.facts.as_ref().and_then(|facts| facts.version.as_ref());
    if version == Some(&view.file.version) {
        change
    } else {
        change.draining_if_possible(view, host)
    }
}

/// `tokens` is `None` while the cluster is still to be founded, and `agent_token` until it is made.
fn of_a_newcomer(
    view: &View<'_>,
    host: &Seen<'_>,
    tokens: Option<&Tokens>,
    agent_token: Option<&str>,
) -> Result<Invocation> {
    if view.founder().is_some_and(|founder| founder.index == host.index) {
        return Ok(jobs::found(view.file, host.spec));
    }
    let server = view.join_url_for(host).ok_or_else(no_address)?;
    let mut join = jobs::join(view.file, host.spec, &server).skipping(CheckId::VersionSkew);
    if tokens.is_none() {
        join = join.skipping(CheckId::ServerReachable);
    }
    Ok(match (host.spec.role, tokens, agent_token) {
        (Role::Server, Some(tokens), _) => join.with_the_tokens_of(host.spec, tokens),
        (Role::Server, None, _) => {
            join.with_token(view.file.token.as_ref().map_or(NOT_MADE_YET, Token::expose))
        }
        (Role::Agent, _, Some(token)) => join.with_token(token),
        (Role::Agent, _, None) => join.with_token(NOT_MADE_YET).skipping(CheckId::ServerToken),
    })
}

fn work(facts: &Facts, ran: &Ran) -> Work {
    let counts = |step: &RanStep| {
        let is_of_an_adoption = OF_AN_ADOPTION.contains(&step.action.as_str())
            || step.description.contains(PROFILE_SCRIPT);
        step.action != "write-receipt" && (facts.has_a_receipt || !is_of_an_adoption)
    };
    if !facts.is_unfinished() && !ran.steps.iter().any(counts) {
        Work::None
    } else if facts.is_interrupted || ran.has_the_step("restart-service") {
        Work::Disruptive
    } else {
        Work::Quiet
    }
}
