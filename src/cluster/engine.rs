//! Carries out the waves. Each step is decided anew from a fresh look at its host.

use super::backups;
use super::hosts::{Host, Hosts, POLL, Volume, no_cluster};
use super::jobs::{self, Invocation};
use super::lock::ClusterLock;
use super::phases::{Action, Wave, Work};
use super::protocol::{Request, Tokens};
use super::rules;
use super::staging;
use super::tokens;
use super::view::{Seen, View};
use crate::checks::members::Member;
use crate::checks::{Check, CheckId, Skip};
use crate::config::forms;
use crate::error::{Code, Error, Result};
use crate::host::{Os, command, interrupt};
use crate::plan::{Description, StepKind};
use std::collections::BTreeMap;
use std::process::Command;
use std::time::Instant;

pub struct Rollout<'a> {
    pub hosts: &'a Hosts<'a>,
    pub lock: &'a ClusterLock<'a>,
    /// For each host that has been staged, the arguments that name its release.
    pub staged: BTreeMap<usize, Vec<String>>,
}

pub fn no_address() -> Error {
    let fix = "Give the file an `address`, or the first server a node-ip.";
    Error::new(Code::CheckFailed, "nothing tells the address at which nodes can join", fix)
}

struct Words {
    name: StepKind,
    to_do: &'static str,
    done: &'static str,
}

impl Action {
    fn words(self) -> Words {
        let (name, to_do, done) = match self {
            Self::Start => (StepKind::StartNode, "start", "started"),
            Self::Forget => (StepKind::ForgetNode, "remove its Node from the cluster", "removed"),
            Self::BackUp => (StepKind::FetchBackup, "make a backup, and copy it here", "backed up"),
            Self::Found => (StepKind::FoundCluster, "found the cluster", "founded the cluster"),
            Self::Join => (StepKind::JoinNode, "join the cluster", "joined"),
            Self::Change(Work::Disruptive) => {
                (StepKind::RestartNode, "change, with a restart", "changed and restarted")
            }
            Self::Change(Work::None | Work::Quiet) => {
                (StepKind::ChangeNode, "change, with no restart", "changed")
            }
            Self::Restart => (StepKind::RestartNode, "restart", "restarted"),
            Self::Point => {
                (StepKind::PointNode, "set the server that it joins, with no restart", "server set")
            }
            Self::Remove => {
                (StepKind::RemoveNode, "leave the cluster, and uninstall RKE2", "removed")
            }
        };
        Words { name, to_do, done }
    }

    pub fn on(self, host: &Host<'_>) -> Description {
        let words = self.words();
        Description::new(words.name, format!("{}: {}", host.spec.name, words.to_do))
    }
}

impl Rollout<'_> {
    /// The first wave with a failure is the last.
    pub fn run(&self, waves: &[Wave]) -> Result<()> {
        let result = waves.iter().enumerate().try_for_each(|(index, wave)| {
            self.run_wave(wave, waves.get(index + 1..).unwrap_or_default())
        });
        if result.as_ref().is_err_and(|error| error.code != Code::Interrupted) {
            self.hosts.enforce(rules::cordoned(&self.hosts.view()))?;
        }
        result
    }

    fn run_wave(&self, wave: &Wave, later: &[Wave]) -> Result<()> {
        let hosts = self.hosts;
        let action = wave.action;
        let workers = hosts.at(&wave.hosts);
        if action != Action::Forget {
            hosts.each(&workers, Host::look_unless_just_seen)?;
        }
        for server in workers.iter().filter(|host| host.spec.is_a_server() && action.disturbs()) {
            self.await_the_peers(server)?;
        }
        self.lock.confirm()?;
        // A node that is new has no Node to drain or to find.
        let is_an_arrival = matches!(action, Action::Found | Action::Join);
        let view = if is_an_arrival { hosts.view_of_the_hosts() } else { hosts.view() };
        let work = || hosts.each(&workers, |host| self.run_step(action, host, &view)).map(drop);
        if !is_an_arrival {
            return work();
        }
        let joins = later.iter().filter(|wave| wave.action == Action::Join);
        let joining: Vec<&Host<'_>> = joins.flat_map(|wave| hosts.at(&wave.hosts)).collect();
        self.with_a_head_start(&workers, &joining, work)
    }

    fn run_step(&self, planned: Action, host: &Host<'_>, view: &View<'_>) -> Result<()> {
        let seen = view.hosts.get(host.index).ok_or_else(no_cluster)?;
        host.board.info(&format!("Next: {}", planned.words().to_do));
        let earlier = host.board.row().steps.len();
        let result = self.carry_out(planned, host, seen, view);
        // The table is to show the host as the step has left it, also after a failure.
        let after = host.look();
        result?;

        // A package's own script restarts the service too, and that is no step of the command.
        let before = seen.facts.as_ref().map(|facts| facts.process);
        let is_the_same_process = after.is_ok_and(|after| Some(after.process) == before);
        let done = match planned {
            // The host may have recovered by itself, or have finished an earlier run's work.
            Action::Change(_) if host.board.row().steps.len() == earlier => return Ok(()),
            Action::Change(_) if is_the_same_process => Action::Change(Work::Quiet),
            _ => planned,
        };
        host.board.note_deed(done.words().done);
        self.hosts.context.report.add_step(&done.on(host));
        self.run_the_hook(done, host)
    }

    fn await_the_peers(&self, target: &Host<'_>) -> Result<()> {
        let hosts = self.hosts;
        let mut peers = hosts.reached();
        peers.retain(|host| host.spec.is_a_server() && host.index != target.index);
        let began = Instant::now();
        let mut has_announced = false;
        while !Skip::covers(&hosts.skips(), CheckId::ClusterPeers) {
            let members = hosts.each(&peers, |peer| {
                peer.look_unless_just_seen()?;
                peer.ask::<Vec<Member>>(&Request::Members)
            })?;
            let view = hosts.view_of_the_hosts();
            let Some(reason) = rules::unwell_peer(&view, &members.concat(), target.index) else {
                break;
            };
            if began.elapsed() >= hosts.context.timeout {
                return hosts.enforce([Check::fail(
                    CheckId::ClusterPeers,
                    format!("{} is left as it is, because {reason}", target.spec.name),
                    "Repair that server; `rke2-install cluster doctor` tells how. If it has gone, list it with `state: absent`.",
                )]);
            }
            if !std::mem::replace(&mut has_announced, true) {
                target.board.info(&format!("Waiting for the other servers: {reason}"));
            }
            interrupt::sleep(POLL)?;
        }
        Ok(())
    }

    fn with_its_token(
        &self,
        invocation: Invocation,
        seen: &Seen<'_>,
        view: &View<'_>,
    ) -> Result<Invocation> {
        if !seen.spec.is_a_server() {
            return Ok(invocation.with_token(&tokens::for_agents(self.hosts, view)?));
        }
        let tokens: Tokens = self.hosts.ask_a_server(view, &Request::Tokens)?;
        if seen.is_a_member() {
            return Ok(invocation.with_token(&tokens.server));
        }
        Ok(invocation.with_the_tokens_of(seen.spec, &tokens))
    }

    fn carry_out(
        &self,
        action: Action,
        host: &Host<'_>,
        seen: &Seen<'_>,
        view: &View<'_>,
    ) -> Result<()> {
        let file = self.hosts.file;
        let run = |invocation: Invocation| host.run(invocation, Volume::Heard).map(drop);
        match action {
            Action::Start => run(Invocation::of("start")),
            Action::Restart => run(Invocation::of("restart").draining_if_possible(view, seen)),
            Action::BackUp => {
                backups::fetch(self.hosts, host, &backups::place_before_an_upgrade(file, seen)?)
            }
            Action::Found => self.install(host, jobs::found(file, host.spec)),
            Action::Join => {
                let server = view.join_url_for(seen).ok_or_else(no_address)?;
                let join = jobs::join(file, host.spec, &server);
                self.install(host, self.with_its_token(join, seen, view)?)
            }
            Action::Change(Work::Disruptive) => {
                self.install(host, jobs::change(file, seen).draining_if_possible(view, seen))
            }
            Action::Change(Work::None | Work::Quiet) => {
                self.install(host, jobs::change(file, seen))
            }
            Action::Point => self.point(seen, view)?.map_or(Ok(()), run),
            Action::Forget => {
                view.node_of(seen).map_or(Ok(()), |node| self.forget(&node.name, false, seen, view))
            }
            Action::Remove => self.remove(host, seen, view),
        }
    }

    pub fn with_what_is_staged(&self, host: &Host<'_>, invocation: Invocation) -> Invocation {
        invocation.with_all(self.staged.get(&host.index).cloned().unwrap_or_default())
    }

    pub fn install(&self, host: &Host<'_>, invocation: Invocation) -> Result<()> {
        let is_new = host.facts().is_some_and(|facts| facts.membership.is_none());
        let invocation = self.with_what_is_staged(host, invocation);
        if host.is_bare() {
            host.put_the_tool_on_the_path();
        }
        let began = Instant::now();
        let mut result = host.run(invocation.clone(), Volume::Heard);
        // The first start on Windows makes a virtual switch, which cuts every connection for a while.
        while host.spec.os == Os::Windows
            && is_new
            && result.as_ref().is_err_and(|error| error.code == Code::HostUnreachable)
            && began.elapsed() < self.hosts.context.timeout
        {
            host.board.info("Connecting again");
            interrupt::sleep(POLL)?;
            result = self
                .hosts
                .reconnect(host)
                .and_then(|()| host.run(invocation.clone(), Volume::Heard));
        }
        result?;
        staging::clear(self.hosts, host);
        Ok(())
    }

    fn point(&self, seen: &Seen<'_>, view: &View<'_>) -> Result<Option<Invocation>> {
        let Some(server) = view.new_url_for(seen) else { return Ok(None) };
        let configure = Invocation::of("configure --at-next-start")
            .with(format!("--type={}", seen.spec.role))
            .with(format!("--server={server}"));
        if seen.membership().is_some_and(|membership| membership.has_a_token) {
            return Ok(Some(configure));
        }
        self.with_its_token(configure, seen, view).map(Some)
    }

    /// The Node goes before the files, since only they tell a rerun which Node it was.
    fn remove(&self, host: &Host<'_>, seen: &Seen<'_>, view: &View<'_>) -> Result<()> {
        let mut uninstall = Invocation::of("uninstall --yes --delete-datastore");
        if seen.spec.is_a_server() && seen.is_healthy() {
            return host.run(uninstall.draining("--leave", view, seen), Volume::Heard).map(drop);
        }
        if let Some(membership) = seen.membership() {
            if host.facts().is_some_and(|facts| facts.version.is_some()) {
                let stop = if seen.spec.is_a_server() { "stop --pods" } else { "stop" };
                host.run(Invocation::of(stop).draining_if_possible(view, seen), Volume::Heard)?;
            }
            self.forget(&membership.node_name, true, seen, view)?;
            uninstall = uninstall.skipping(CheckId::NodePassword);
        }
        host.run(uninstall, Volume::Heard).map(drop)
    }

    pub fn forget(
        &self,
        node: &str,
        is_stopped: bool,
        seen: &Seen<'_>,
        view: &View<'_>,
    ) -> Result<()> {
        if !forms::is_node_name(node) {
            let fix = "Remove it with `rke2-install uninstall --leave` on the host.";
            return Err(Error::new(Code::CheckFailed, "nothing tells the name of its Node", fix));
        }
        let mut servers = self.hosts.servers_to_ask(view).into_iter();
        let server = servers.find(|server| server.index != seen.index).ok_or_else(no_cluster)?;
        let ran = server.run(jobs::remove_node(node, is_stopped), Volume::Silent)?;
        self.hosts.all.get(seen.index).inspect(|host| host.board.note_run(&ran));
        Ok(())
    }

    fn run_the_hook(&self, action: Action, host: &Host<'_>) -> Result<()> {
        let file = self.hosts.file;
        let has_come_up = action == Action::Found || action.disturbs() && action != Action::Remove;
        let Some(program) = file.rollout.after_node.as_ref().filter(|_| has_come_up) else {
            return Ok(());
        };
        host.board.info(&format!("Running {}", program.display()));
        let node = host.board.row().node.clone().unwrap_or_default();
        let mut hook = Command::new(program);
        hook.args([&host.spec.name, &node]).current_dir(&file.dir);
        let cause = match command::run_long(&mut hook, self.hosts.context.timeout) {
            Ok(ended) if ended.status.success() => return Ok(()),
            Ok(ended) => ended.complaint(),
            Err(cause) => interrupt::check().map(|()| cause.to_string())?,
        };
        Err(Error::new(
            Code::CheckFailed,
            format!("after-node has failed: {cause}"),
            "Look into that before you run the command again, which goes on with the next node.",
        ))
    }
}
