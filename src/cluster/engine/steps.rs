//! Turns one step into the requests that carry it out.

use super::Engine;
use crate::checks::CheckId;
use crate::cluster::dry_run::Restoring;
use crate::cluster::host::{Host, Volume};
use crate::cluster::joining::{self, Redirection};
use crate::cluster::labels::Labelling;
use crate::cluster::protocol::Request;
use crate::cluster::protocol::facts::Facts;
use crate::cluster::protocol::job::{Job, Staged, Task};
use crate::cluster::record::{Note, Unfinished};
use crate::cluster::step::{Action, Step, Words};
use crate::cluster::verb::Verb;
use crate::cluster::view::{Seen, Work, no_cluster};
use crate::cluster::{address, backups, forecast, jobs, probe, rotation, rules, staging};
use crate::config::forms;
use crate::error::{Code, Error, Result};
use crate::health::SteadyTime;
use crate::request::cluster::Data;
use std::sync::atomic::Ordering;

impl Engine<'_> {
    /// `after` gets the host's facts as the step has left them, also if the step fails.
    pub(super) fn run_step(&self, step: Step, after: &mut Option<Facts>) -> Result<()> {
        let (host, seen) = (self.hosts.at(step.host)?, self.view.host(step.host)?);
        let notes = forecast::notes_before(&self.view, seen, step.action);
        if let Some(words) = step.action.words() {
            host.board.begin(words.to_do);
            let result = host
                .note(notes)
                .and_then(|()| self.run_a_shown_step(step.action, host, seen, after));
            host.board.end();
            return result;
        }
        host.note(notes.clone())?;
        self.carry_out(step.action, host, seen)?;
        *after = seen.facts.clone();
        if let Some(facts) = after {
            notes.iter().for_each(|note| facts.notes.take(note));
        }
        Ok(())
    }

    fn run_a_shown_step(
        &self,
        action: Action,
        host: &Host<'_>,
        seen: &Seen<'_>,
        after: &mut Option<Facts>,
    ) -> Result<()> {
        let earlier_steps = host.board.row().steps.len();
        let result = self.carry_out(action, host, seen);
        // A host that has gone cannot be asked.
        let probed = seen.facts.as_ref().map(|_| host.probe()).transpose();
        *after = probed.clone().ok().flatten();
        result?;

        let has_worked = host.board.row().steps.len() > earlier_steps;
        let process_of = |facts: &Option<Facts>| facts.as_ref().map(|facts| facts.process);
        let boot_of = |facts: &Option<Facts>| facts.as_ref().and_then(|own| own.boot_id.clone());
        let done = match action {
            // The host may have recovered by itself, or have finished an earlier run's work.
            Action::Repair | Action::Change | Action::ChangeAndRestart if !has_worked => None,
            // A package's own script restarts the service too, and that is no step of the job.
            Action::ChangeAndRestart if process_of(after) == process_of(&seen.facts) => {
                Action::Change.words()
            }
            Action::Reboot if after.is_some() && boot_of(after) == boot_of(&seen.facts) => {
                Some(Words::COMMAND_ALONE)
            }
            _ => action.words(),
        };
        if let Some(words) = done {
            // A join or a restart is the larger news.
            if !matches!(action, Action::Label | Action::Evict) || earlier_steps == 0 {
                host.board.note_result(words.done);
            }
            self.hosts.context.report.add_step(&words.on(&host.spec.name));
        }
        probed.map(drop)
    }

    fn carry_out(&self, action: Action, host: &Host<'_>, seen: &Seen<'_>) -> Result<()> {
        let (file, view) = (self.hosts.file, &self.view);
        let staged = self.staged.get(&host.index).cloned().unwrap_or_default();
        let to_the_goal = |task| jobs::to_the_goal(task, file, host.spec, staged.clone());
        match action {
            Action::Start => self.run_job(host, Job::new(Task::Start)),
            Action::Repair => {
                let mut job = to_the_goal(Task::Install);
                if seen.is_one_way_to(&file.version) {
                    job.release = None;
                }
                self.install(action, host, seen, job)
            }
            Action::Name => {
                file.name.clone().map_or(Ok(()), |name| host.order(Request::Name(name)))
            }
            Action::Record if seen.work == Work::Adoption => host.adopt(),
            Action::Record | Action::BeginRestore | Action::EndRestore => Ok(()),
            Action::Forget => {
                // In restored data, a Node is as Ready as it was when the backup was made.
                let alive =
                    if self.verb.is_a_restore() { Alive::IsExpected } else { Alive::IsRefused };
                view.leftover_of(seen).map_or(Ok(()), |node| self.forget(node, seen, alive))
            }
            Action::BackUp => {
                host.run(backups::job(), Volume::Silent)?;
                let name = match self.verb {
                    Verb::RotateToken => "pre-rotation".into(),
                    _ => seen.version().map_or("pre-upgrade".into(), |own| own.snapshot_name()),
                };
                let kept = self.hosts.operator.keep_the_backup(&*host.link()?, file, &name)?;
                backups::report(&kept, self.hosts)
            }
            Action::Import => self.import_images(host, seen),
            Action::Create => {
                self.install(action, host, seen, jobs::create(file, host.spec, staged))
            }
            Action::Join => self.install(action, host, seen, to_the_goal(Task::Install)),
            Action::Change => {
                self.install(action, host, seen, to_the_goal(Task::InstallWithoutARestart))
            }
            Action::ChangeAndRestart => self.change_and_restart(host, seen, staged),
            Action::Restart => {
                self.run_job(host, Job::new(Task::Restart).draining_if_due(view, seen, action)?)
            }
            Action::Reboot => self.reboot(host, seen),
            Action::FinishReboot => self.finish_the_reboot(host, seen),
            Action::Gate => self.pass_after_node(host),
            Action::Label | Action::Evict | Action::RecordLabels => self.label(seen),
            Action::Point => self.point(host, seen),
            Action::Remove => self.remove(host, seen),
            Action::Uninstall => match self.verb {
                Verb::Uninstall(data) => self.run_job(host, jobs::uninstall(data)),
                Verb::Apply(_)
                | Verb::Restart
                | Verb::Reboot(_)
                | Verb::RotateToken
                | Verb::Restore(_) => Ok(()),
            },
            Action::SetToken => self.set_the_token(host, seen),
            Action::RestartForToken => self.restart_for_the_token(host, seen),
            Action::BeginRotation => self.begin_the_rotation(host),
            Action::RotateToken => self.rotate_the_token(host),
            Action::RevokeTokens => self.revoke_the_tokens(host),
            Action::ProveRotation => self.prove_the_rotation(host),
            Action::Inherit => self.restoring()?.inheritance.hand_to(host, self.hosts),
            Action::Hold => {
                // The hold comes first, so that not even a reboot brings the old etcd back.
                self.lock.confirm_the_claims()?;
                host.order(Request::Hold)?;
                self.run_job(host, Job::new(Task::StopWithPods).skipping(CheckId::EtcdQuorum))
            }
            Action::Restore => {
                // The dry run and the inheritance have told what is left out. The files that differ
                // from the backup's by now are those that this run has written.
                let job =
                    to_the_goal(self.restoring()?.task.clone()).skipping(CheckId::RestoreLeftOut);
                let Verb::Restore(backup) = self.verb else { return Err(no_cluster()) };
                self.run_the_install(host, seen, jobs::with_the_token_for(backup, job, file)?)
            }
            Action::Rejoin => self.install(action, host, seen, to_the_goal(Task::Rejoin)),
            Action::ForgetEarlierMachines => self.forget_earlier_machines(host),
            Action::Reconnect => {
                // Only a stopped node goes back to the release that it has kept.
                if seen.version().is_some() {
                    let stop = Job::new(Task::Stop);
                    // A restore takes every pod back anyway. By a later apply, the agent may have work again.
                    let stop = if self.verb.is_a_restore() {
                        stop
                    } else {
                        stop.draining_if_due(view, seen, action)?
                    };
                    self.run_job(host, stop)?;
                }
                let job = to_the_goal(Task::Install).skipping(CheckId::VersionDowngrade);
                self.install(action, host, seen, job)?;
                host.note(vec![Note::End(Unfinished::Restore)])
            }
        }
    }

    fn restoring(&self) -> Result<&Restoring> {
        self.restoring.as_ref().ok_or_else(no_cluster)
    }

    pub(super) fn run_job(&self, host: &Host<'_>, mut job: Job) -> Result<()> {
        if self.gate.has_proved_the_change_for(host.spec) {
            job.steady = SteadyTime::Short;
        }
        self.lock.confirm_the_claims()?;
        host.run(job, Volume::Heard).map(drop)
    }

    fn change_and_restart(&self, host: &Host<'_>, seen: &Seen<'_>, staged: Staged) -> Result<()> {
        let can_be_replaced = rules::has_peers_on_the_old_minor(&self.view, seen);
        host.has_peers_on_the_old_minor.store(can_be_replaced, Ordering::Relaxed);
        let job = jobs::change(self.hosts.file, seen, staged).draining_if_due(
            &self.view,
            seen,
            Action::ChangeAndRestart,
        )?;
        self.install(Action::ChangeAndRestart, host, seen, job)
    }

    /// The founder may have no token in its config. After a restore, the data may be older than a
    /// host's token.
    fn needs_a_token(&self, seen: &Seen<'_>, action: Action) -> bool {
        let is_directed =
            matches!(forecast::server_after(&self.view, seen, action), Some(Redirection::To(_)));
        let has_one = seen.membership().is_some_and(|membership| membership.has_a_token);
        let is_in_a_drop_in =
            seen.membership().is_some_and(|own| own.drop_in_with_the_token.is_some());
        let gets_a_new_one = matches!(action, Action::Join | Action::Rejoin | Action::Reconnect);
        !is_in_a_drop_in && (gets_a_new_one || (is_directed && !has_one))
    }

    pub(super) fn needs_the_agent_token(&self, step: Step) -> bool {
        let is_due = |seen: &Seen<'_>| {
            !seen.spec.is_a_server()
                && (step.action == Action::SetToken || self.needs_a_token(seen, step.action))
        };
        self.view.host(step.host).is_ok_and(is_due)
    }

    fn with_its_token(&self, job: Job, seen: &Seen<'_>, action: Action) -> Result<Job> {
        if !self.needs_a_token(seen, action) {
            return Ok(job);
        }
        if !seen.spec.is_a_server() {
            return Ok(job.with_token(self.agent_token.as_ref().ok_or_else(no_cluster)?));
        }
        let tokens = match self.view.restore_target().filter(|_| self.verb.is_a_restore()) {
            // A server that is held still has the tokens from before the restore.
            Some(target) => self.hosts.at(target.index)?.tokens()?,
            None => probe::ask_a_server(self.hosts, &self.view, |server| server.tokens())?,
        };
        if seen.is_a_member() {
            let job = job.with_token(&tokens.server);
            let is_a_rejoin = action == Action::Rejoin;
            return Ok(if is_a_rejoin {
                rotation::with_the_agent_token_of(&tokens, job, seen)
            } else {
                job
            });
        }
        Ok(job.with_the_tokens_of(seen.spec, &tokens))
    }

    /// Gives the job the `server` and the token that the step calls for, and runs it.
    fn install(
        &self,
        action: Action,
        host: &Host<'_>,
        seen: &Seen<'_>,
        mut job: Job,
    ) -> Result<()> {
        let must_name_one = matches!(action, Action::Join | Action::Rejoin | Action::Reconnect);
        match forecast::server_after(&self.view, seen, action) {
            Some(server) => job = job.directed(&server),
            None if must_name_one && seen.drop_in_with_the_server().is_none() => {
                return Err(joining::no_address());
            }
            None => {}
        }
        let job = self.with_its_token(job, seen, action)?;
        self.with_the_containers_feature(host, seen, || {
            self.run_the_install(host, seen, job.clone())
        })
    }

    fn run_the_install(&self, host: &Host<'_>, seen: &Seen<'_>, job: Job) -> Result<()> {
        if seen.version().is_none() {
            // The fixes in a host's messages then run as typed. A package that has the tool refuses this.
            host.attempt(Job::new(Task::InstallTheTool), Volume::Silent)?;
        }
        self.run_job(host, job)?;
        staging::clear(self.hosts, host);
        Ok(())
    }

    fn label(&self, seen: &Seen<'_>) -> Result<()> {
        let request = Request::Label(Labelling::of(seen).ok_or_else(no_node_name)?);
        self.lock.confirm_the_claims()?;
        let order = |server: &Host<'_>| server.order(request.clone());
        probe::ask_a_server_with_patience(self.hosts, &self.view, order)
    }

    fn point(&self, host: &Host<'_>, seen: &Seen<'_>) -> Result<()> {
        let Some(server) = joining::redirection(&self.view, seen) else { return Ok(()) };
        if let Redirection::To(url) = &server {
            address::await_it(self.hosts, host, &self.view, url)?;
        }
        let job = Job { role: Some(host.spec.role), ..Job::new(Task::Point) }.directed(&server);
        self.run_job(host, self.with_its_token(job, seen, Action::Point)?)
    }

    /// The Node goes before the files, since only the files tell a rerun which Node it was.
    fn remove(&self, host: &Host<'_>, seen: &Seen<'_>) -> Result<()> {
        if host.spec.is_a_server() && seen.is_healthy() && seen.is_a_member() {
            return self.run_job(host, Job::new(Task::Leave).draining(host.spec));
        }
        if let Some(membership) = seen.membership() {
            self.view.cluster()?;
            if host.spec.is_a_server() {
                // A removed member that starts again without a server to join creates a second cluster.
                host.order(Request::Hold)?;
            }
            if seen.version().is_some() {
                // The pods go on, so a server's etcd keeps its vote until its member is removed.
                let stop = Job::new(Task::Stop).skipping(CheckId::EtcdQuorum);
                self.run_job(host, stop.draining_if_due(&self.view, seen, Action::Remove)?)?;
            }
            self.forget(&membership.node_name, seen, Alive::IsExpected)?;
        }
        self.run_job(host, jobs::uninstall(Data::DeleteAll))
    }

    /// Has another server remove the Node of `leaving`.
    fn forget(&self, node: &str, leaving: &Seen<'_>, alive: Alive) -> Result<()> {
        if !forms::is_node_name(node) {
            return Err(no_node_name());
        }
        let mut servers = self.view.servers_to_ask().into_iter();
        let server = servers.find(|server| server.index != leaving.index).ok_or_else(no_cluster)?;
        let mut job = Job::new(Task::RemoveNode(node.into()));
        if alive == Alive::IsExpected {
            job = job.skipping(CheckId::NodeAlive);
        }
        self.lock.confirm_the_claims()?;
        let ran = self.hosts.at(server.index)?.run(job, Volume::Silent)?;
        self.hosts.at(leaving.index)?.board.note_steps(&ran);
        Ok(())
    }

    /// A machine that was built since the backup has another node password than the data, and the
    /// data has the earlier machine's Node, with its address and its pods.
    fn forget_earlier_machines(&self, server: &Host<'_>) -> Result<()> {
        let view = &self.view;
        // Each host gives its password again at its next start. RKE2 does this itself for the target.
        let is_the_target = |host: &Seen<'_>| host.has_begun(Unfinished::RestoreTarget);
        let others =
            view.hosts.iter().filter(|host| host.is_to_be_applied() && !is_the_target(host));
        let names = others.filter_map(Seen::node_name).filter(|name| forms::is_node_name(name));
        server.order(Request::ForgetPasswords(names.collect()))?;
        view.cluster()?;
        for seen in view.hosts.iter().filter(|host| host.is_a_newcomer()) {
            if let Some(node) = view.known_node_of(seen) {
                self.forget(&node.name, seen, Alive::IsExpected)?;
            }
        }
        Ok(())
    }
}

/// How the removal of a Node takes a Ready condition, or an etcd member that answers.
#[derive(Clone, Copy, PartialEq)]
enum Alive {
    IsRefused,
    /// The sign of life is only left over.
    IsExpected,
}

pub(super) fn no_node_name() -> Error {
    let fix = "Give the host a node-name in its config.";
    Error::new(Code::CheckFailed, "nothing tells the name of its Node", fix)
}
