//! `cluster restore`: takes the whole cluster back to a backup, on the same machines or on new ones.

use super::ClusterAnswer;
use crate::checks::CheckId;
use crate::cluster::apply;
use crate::cluster::engine::{Rollout, no_address};
use crate::cluster::hosts::{Host, Hosts, Volume, no_cluster};
use crate::cluster::jobs::Invocation;
use crate::cluster::lock::ClusterLock;
use crate::cluster::phases::{Action, Wave};
use crate::cluster::protocol::facts::Parts;
use crate::cluster::protocol::{Request, Tokens};
use crate::cluster::rebuild::Inheritance;
use crate::cluster::rules::{self, Founding};
use crate::cluster::staging::Staging;
use crate::cluster::tokens;
use crate::cluster::view::{Seen, View};
use crate::config::forms;
use crate::error::{FileContext, Result};
use crate::plan::{Description, StepKind};
use crate::request::Confirm;
use crate::request::cluster::Cluster;
use crate::run::Context;
use std::fs::File;
use std::path::Path;

pub fn run(backup: &Path, request: &Cluster, context: &Context) -> Result<ClusterAnswer> {
    crate::backup::Part::open(backup)?;
    super::change(request, context, |hosts, lock| restore(backup, hosts, lock, request.confirm))
}

/// Who does what, in this order.
struct Cast<'a> {
    /// The servers that have no cluster yet. They take settings and files from the backup.
    new_servers: Vec<&'a Host<'a>>,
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
            new_servers: hosts.those(view.servers().filter(|server| server.is_a_newcomer())),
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
            (&self.peers, StepKind::StopNode, "stop, with all pods"),
            (&target, StepKind::RestoreNode, "take the backup's data"),
            (&self.rejoining, StepKind::RejoinNode, "move its data aside, and join again"),
            (&self.agents, StepKind::RestartNode, "restart"),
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
    backup: &Path,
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
    let mut inheritance = Inheritance::default();
    if !cast.new_servers.is_empty() {
        inheritance = Inheritance::read(backup, hosts)?;
    }
    let (command, saved) = rehearse(backup, &cast, &inheritance, hosts, &staging)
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
    // Going back to a release that a node has kept needs no source.
    let wanted = &hosts.file.version;
    let mut lacking = hosts.those(view.hosts.iter().filter(|host| host.is_to_be_applied()));
    lacking.retain(|host| host.facts().is_some_and(|facts| !facts.kept_versions.contains(wanted)));
    let staged = hosts.each(&lacking, |host| Ok((host.index, staging.stage(host)?)))?;
    let rollout = Rollout { hosts, lock, staged: staged.into_iter().collect() };

    hosts.each(&cast.new_servers, |server| inheritance.hand_to(server, hosts))?;
    restore_the_servers(&cast, command, &rollout)?;
    restart_the_agents(&cast.agents, &rollout)?;
    for (_, step) in cast.steps() {
        context.report.add_step(&step);
    }
    forget_the_rebuilt(&rollout)?;
    apply::run(hosts, lock, Founding::Refused, confirm)
}

/// The host proves the file, its token and its release. Returns the command, and the data's time.
fn rehearse(
    backup: &Path,
    cast: &Cast<'_>,
    inheritance: &Inheritance,
    hosts: &Hosts<'_>,
    staging: &Staging<'_>,
) -> Result<(Invocation, String)> {
    let target = cast.target;
    target.board.info("Sending the backup");
    let path = target.connection()?.send("restored", File::open(backup).on("read", backup)?)?;
    let mut restore =
        Invocation::of("restore --yes").with(path).with_the_goal(hosts.file, target.spec);
    if cast.new_servers.iter().any(|server| server.index == target.index) {
        restore = restore.with_all(inheritance.flags_for(target.spec));
    }
    if let Some(token) = &hosts.file.token {
        restore = restore.with_token(token.expose());
    }
    let has_kept_it =
        target.facts().is_some_and(|facts| facts.kept_versions.contains(&hosts.file.version));
    let release = if has_kept_it { Vec::new() } else { staging.for_a_rehearsal(target)? };
    let mut dry_run = restore.clone().with("--dry-run").with_all(release);
    if !cast.peers.is_empty() {
        // They still run, and this run is going to stop them.
        dry_run = dry_run.skipping(CheckId::RestorePeers);
    }
    Ok((restore, target.run(dry_run, Volume::Silent)?.saved.unwrap_or_default()))
}

fn wave<'a>(
    rollout: &Rollout<'a>,
    those: &[&Host<'a>],
    done: &str,
    work: impl Fn(&Host<'_>) -> Result<()> + Sync,
) -> Result<()> {
    rollout.lock.confirm()?;
    let step = |host: &Host<'_>| {
        work(host)?;
        host.board.note_deed(done);
        host.look()
    };
    rollout.hosts.each(those, step).map(drop)
}

fn restore_the_servers<'a>(
    cast: &Cast<'a>,
    restore: Invocation,
    rollout: &Rollout<'a>,
) -> Result<()> {
    let hosts = rollout.hosts;
    let stop = Invocation::of("stop --pods").skipping(CheckId::EtcdQuorum);
    wave(rollout, &cast.peers, "stopped", |peer| peer.run(stop.clone(), Volume::Heard).map(drop))?;
    wave(rollout, &[cast.target], "restored", |target| rollout.install(target, restore.clone()))?;
    let mut has_an_api = forget_the_passwords(cast.target, cast, hosts)?;

    // `address` may lead to a server that is stopped.
    let address = cast.target.facts().and_then(|facts| facts.address).ok_or_else(no_address)?;
    let tokens: Tokens = cast.target.ask(&Request::Tokens)?;
    let rejoin = Invocation::of("rejoin --yes").with(format!("--server={address}"));
    for peer in &cast.rejoining {
        let rejoin = rejoin.clone().with_token(&tokens.server).with_the_goal(hosts.file, peer.spec);
        wave(rollout, &[peer], "rejoined", |peer| rollout.install(peer, rejoin.clone()))?;
        if !has_an_api {
            has_an_api = forget_the_passwords(peer, cast, hosts)?;
        }
    }

    // Nodes can be removed, and agents admitted, only through an API server.
    let view = hosts.view_of_the_hosts();
    let newcomer =
        view.servers().find(|server| server.is_a_newcomer() && server.parts() != Parts::OnlyEtcd);
    if let Some(server) = hosts.those(newcomer).pop().filter(|_| !has_an_api) {
        rollout.run(&[Wave { action: Action::Join, hosts: vec![server.index] }])?;
        forget_the_passwords(server, cast, hosts)?;
    }
    Ok(())
}

/// A machine that was built since the backup has another node password than the data. Each host
/// gives its own again at its next start. False if `server` has no API server to ask.
fn forget_the_passwords(server: &Host<'_>, cast: &Cast<'_>, hosts: &Hosts<'_>) -> Result<bool> {
    let view = hosts.view_of_the_hosts();
    if view.hosts.get(server.index).is_none_or(|seen| seen.parts() == Parts::OnlyEtcd) {
        return Ok(false);
    }
    // RKE2 itself does this for the server that it has reset.
    let others =
        view.hosts.iter().filter(|host| host.is_to_be_applied() && host.index != cast.target.index);
    let names = others.filter_map(Seen::node_name).filter(|name| forms::is_node_name(name));
    server.ask::<()>(&Request::ForgetPasswords(names.collect()))?;
    Ok(true)
}

/// Each gets its token anew, since the data may be older than the one that it has.
fn restart_the_agents<'a>(agents: &[&Host<'a>], rollout: &Rollout<'a>) -> Result<()> {
    let hosts = rollout.hosts;
    let file = hosts.file;
    let view = hosts.view_of_the_hosts();
    for agents in agents.chunks(file.rollout.at_once.among(agents.len())) {
        let token = tokens::for_agents(hosts, &view)?;
        wave(rollout, agents, "restarted", |agent| {
            let seen = view.hosts.get(agent.index).ok_or_else(no_cluster)?;
            let server = view.join_url_for(seen).ok_or_else(no_address)?;
            // Only a stopped node goes back to the release that it has kept.
            agent.run(Invocation::of("stop"), Volume::Heard)?;
            let start = Invocation::of("install --start").with_the_goal(file, agent.spec);
            let start = start.with(format!("--server={server}")).with_token(&token);
            rollout.install(agent, start.skipping(CheckId::VersionDowngrade))
        })?;
    }
    Ok(())
}

/// The restored data has a Node for each old machine, with that machine's address and pods.
fn forget_the_rebuilt(rollout: &Rollout<'_>) -> Result<()> {
    let view = rollout.hosts.view();
    for seen in view.hosts.iter().filter(|host| host.facts.is_some() && !host.is_a_member()) {
        if let Some(node) = view.node_of(seen) {
            rollout.forget(&node.name, true, seen, &view)?;
        }
    }
    Ok(())
}
