//! `cluster restore`: takes the whole cluster back to a backup, on the same machines or on new ones.

use super::ClusterAnswer;
use crate::checks::CheckId;
use crate::cluster::apply;
use crate::cluster::facts::Parts;
use crate::cluster::hosts::{Host, Hosts, Volume, no_cluster};
use crate::cluster::invocation::Invocation;
use crate::cluster::lock::ClusterLock;
use crate::cluster::protocol::{Request, Tokens};
use crate::cluster::rollout::{Rollout, no_address};
use crate::cluster::rules::{self, Founding};
use crate::cluster::staging::Staging;
use crate::cluster::view::{Seen, View};
use crate::error::{FileContext, Result};
use crate::plan::Description;
use crate::request::Confirm;
use crate::request::cluster::Cluster;
use crate::run::Context;
use std::fs::File;
use std::path::Path;

pub fn run(backup: &Path, request: &Cluster, context: &Context) -> Result<ClusterAnswer> {
    let file =
        crate::backup::Part::open(backup).and_then(|_| File::open(backup).on("read", backup))?;
    super::change(request, context, |hosts, lock| restore(file, hosts, lock, request.confirm))
}

/// Who does what, in this order.
struct Cast<'a> {
    /// All servers but the one that gets the data. They stop first.
    peers: Vec<&'a Host<'a>>,
    target: &'a Host<'a>,
    rejoining: Vec<&'a Host<'a>>,
    agents: Vec<&'a Host<'a>>,
}

impl<'a> Cast<'a> {
    fn of(hosts: &'a Hosts<'a>, view: &View<'_>) -> Result<Self> {
        let staying = view.servers().filter(|server| server.spec.stays());
        let target =
            staying.min_by_key(|server| (server.parts() == Parts::NoEtcd, !server.is_a_member()));
        let target = hosts.those(target).pop().ok_or_else(no_cluster)?;
        let mut peers: Vec<&Seen<'_>> =
            view.member_servers().filter(|server| server.index != target.index).collect();
        peers.sort_by_key(|peer| peer.parts());
        Ok(Self {
            rejoining: hosts.those(peers.iter().copied().filter(|peer| peer.spec.stays())),
            peers: hosts.those(peers),
            target,
            agents: hosts.those(
                view.agents().filter(|agent| agent.is_to_be_applied() && agent.is_a_member()),
            ),
        })
    }

    fn steps(&self) -> Vec<(&'a Host<'a>, Description)> {
        let target = vec![self.target];
        let parts = [
            (&self.peers, "stop-node", "stop, with all pods"),
            (&target, "restore-node", "take the backup's data"),
            (&self.rejoining, "rejoin-node", "move its data aside, and join again"),
            (&self.agents, "restart-node", "restart"),
        ];
        let mut steps = Vec::new();
        for (hosts, action, text) in parts {
            steps.extend(hosts.iter().map(|host| {
                (*host, Description::new(action, format!("{}: {text}", host.spec.name)))
            }));
        }
        steps
    }
}

fn restore(
    backup: File,
    hosts: &Hosts<'_>,
    lock: &ClusterLock<'_>,
    confirm: Confirm,
) -> Result<String> {
    let context = hosts.context;
    hosts.look_when_idle()?;
    let view = hosts.view_of_the_hosts();
    hosts.enforce(rules::of_any_change(&view))?;
    hosts.enforce(rules::duplicate_names(&view))?;
    let cast = Cast::of(hosts, &view)?;
    let staging = Staging::new(hosts);
    let (command, saved) = rehearse(backup, cast.target, hosts, &staging)
        .map_err(|error| cast.target.board.note_failure(error))?;
    if context.dry_run {
        let mut text = format!("The data is from {saved}. This would:\n");
        for (host, step) in cast.steps() {
            host.board.row().changed = true;
            context.report.add_step(&step);
            text.push_str(&format!("  {}\n", step.text));
        }
        return Ok(text + "  and then apply the file");
    }
    if let Some(confirm) = confirm.filter(|_| view.member_servers().next().is_some()) {
        context.console.without_progress(|| {
            confirm(&format!("Stop all servers, and take the whole cluster back to {saved}?"))
        })?;
    }
    // A node keeps its previous release, so going back to that needs no source.
    let wanted = Some(&hosts.file.version);
    let mut lacking = hosts.those(view.hosts.iter().filter(|host| host.is_to_be_applied()));
    lacking
        .retain(|host| host.facts().is_some_and(|facts| facts.previous_version.as_ref() != wanted));
    let staged = hosts.each(&lacking, |host| Ok((host.index, staging.stage(host)?)))?;
    let rollout = Rollout { hosts, lock, staged: staged.into_iter().collect() };

    carry_out(&cast, command, &rollout)?;
    for (_, step) in cast.steps() {
        context.report.add_step(&step);
    }
    forget_the_rebuilt(&rollout)?;
    apply::run(hosts, lock, Founding::Refused, confirm)
}

/// The host proves the file, its token and its release. Returns the command, and the data's time.
fn rehearse(
    backup: File,
    target: &Host<'_>,
    hosts: &Hosts<'_>,
    staging: &Staging<'_>,
) -> Result<(Invocation, String)> {
    target.board.info("Sending the backup");
    let path = target.connection()?.send("restored", backup)?;
    let mut restore =
        Invocation::of("restore --yes").with(path).with_the_goal(hosts.file, target.spec);
    if let Some(token) = &hosts.file.token {
        restore = restore.with_token(token.expose());
    }
    let has_kept_it = target
        .facts()
        .is_some_and(|facts| facts.previous_version.as_ref() == Some(&hosts.file.version));
    let release = if has_kept_it { Vec::new() } else { staging.for_a_rehearsal(target)? };
    let dry_run =
        restore.clone().with("--dry-run").with_all(release).skipping(CheckId::RestorePeers);
    Ok((restore, target.run(dry_run, Volume::Silent)?.saved.unwrap_or_default()))
}

fn carry_out<'a>(cast: &Cast<'a>, restore: Invocation, rollout: &Rollout<'a>) -> Result<()> {
    let Rollout { hosts, lock, .. } = *rollout;
    let file = hosts.file;
    let wave =
        |those: &[&Host<'a>], deed: &str, work: &(dyn Fn(&Host<'_>) -> Result<()> + Sync)| {
            lock.confirm()?;
            hosts.each(those, |host| {
                work(host)?;
                host.board.note_deed(deed);
                host.look()
            })
        };
    let stop = Invocation::of("stop --pods").skipping(CheckId::EtcdQuorum);
    wave(&cast.peers, "stopped", &|peer| peer.run(stop.clone(), Volume::Heard).map(drop))?;
    wave(&[cast.target], "restored", &|target| rollout.install(target, restore.clone()))?;

    // `address` may lead to a server that is stopped.
    let address = cast.target.facts().and_then(|facts| facts.address).ok_or_else(no_address)?;
    let tokens: Tokens = cast.target.ask(&Request::Tokens)?;
    let rejoin = Invocation::of("rejoin --yes")
        .with(format!("--server={address}"))
        .with_token(&tokens.server);
    for peer in &cast.rejoining {
        wave(&[peer], "rejoined", &|peer| {
            rollout.install(peer, rejoin.clone().with_the_goal(file, peer.spec))
        })?;
    }

    let at_once = file.rollout.at_once.among(cast.agents.len());
    for agents in cast.agents.chunks(at_once) {
        wave(agents, "restarted", &|agent| {
            // Only a stopped node goes back to the release that it has kept.
            agent.run(Invocation::of("stop"), Volume::Heard)?;
            let start = Invocation::of("install --start").with_the_goal(file, agent.spec);
            let start =
                start.with_all(file.address.is_none().then(|| format!("--server={address}")));
            rollout.install(agent, start.skipping(CheckId::VersionDowngrade))
        })?;
    }
    Ok(())
}

/// The restored data has a Node and a password for each old machine, which would keep a new one out.
fn forget_the_rebuilt(rollout: &Rollout<'_>) -> Result<()> {
    let view = rollout.hosts.view();
    for seen in view.hosts.iter().filter(|host| host.facts.is_some() && !host.is_a_member()) {
        if let Some(node) = view.node_of(seen) {
            rollout.forget(&node.name, true, seen, &view)?;
        }
    }
    Ok(())
}
