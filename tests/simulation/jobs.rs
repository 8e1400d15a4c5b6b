//! The one-node commands, with the guards that they really have and no others.

use super::host::{failure, hash_of_the_ca, inventory};
use super::world::{Config, Damage, Machine, Owner, World};
use crate::checks::quorum::Absence;
use crate::checks::{Check, CheckId, Verdict};
use crate::cluster::protocol::job::{Fields, Goal, Job, Ran, Task};
use crate::cluster::record::{Note, Subject};
use crate::error::{Code, Result};
use crate::etcd::Etcd;
use crate::plan::{Description, StepKind};
use crate::release::etcd::crosses_a_minor;
use crate::request::cluster::Data;

pub fn settings_of(goal: &Goal) -> Config {
    let given = goal.settings.0.iter().filter(|(_, value)| value.is_some());
    given.map(|(key, _)| (key.clone(), goal.settings.list(key).join(","))).collect()
}

fn skips(job: &Job, id: CheckId) -> bool {
    job.skips.iter().any(|skip| skip == id.name() || skip == id.group())
}

fn enforce(job: &Job, check: Option<Check>) -> Result<()> {
    let skipped = job.skips.iter().filter_map(|skip| skip.parse().ok());
    match check.filter(|check| check.verdict == Verdict::Fail) {
        Some(check) if !check.is_skipped_by(&Vec::from_iter(skipped)) => Err(check.to_error()),
        Some(_) | None => Ok(()),
    }
}

fn refuse_if(is_refused: bool, message: &str) -> Result<()> {
    if is_refused { Err(failure(Code::CheckFailed, message)) } else { Ok(()) }
}

/// A job that has stopped or started its node, and is waiting for it.
#[derive(Default)]
pub struct Underway {
    pub ran: Ran,
    /// The service is down, and starts again when the job goes on.
    restarts: bool,
    waits_for_health: bool,
    /// The machine as a failed trial would bring it back.
    before: Option<Machine>,
}

impl Underway {
    fn step(&mut self, kind: StepKind) {
        self.ran.changed = true;
        self.ran.steps.push(Description::new(kind, ""));
    }

    pub fn is_waiting(&self) -> bool {
        self.waits_for_health
    }
}

impl Machine {
    pub fn note_what_is_set(&mut self, settings: &Config) {
        for (key, _) in settings.iter().filter(|(key, value)| self.config.get(*key) == Some(value))
        {
            self.set_by_hand.remove(key);
            self.set_by_an_apply.insert(key.clone());
        }
    }
}

impl World {
    /// A job has three parts: `begin`, `go_on` and `finish`. Its wave's other steps may run between them.
    pub fn begin(&mut self, index: usize, run: usize, job: &Job) -> Underway {
        let mut underway = Underway::default();
        if let Err(error) = self.try_to_begin(index, run, job, &mut underway) {
            underway.ran.failure = Some(error.into());
        }
        underway
    }

    /// Starts the service that the job has stopped for a restart.
    pub fn go_on(&mut self, index: usize, underway: &Underway) {
        if underway.restarts {
            self.start(index);
            if let Some((_, other)) = self.fails_after.take_if(|(cause, _)| *cause == index) {
                self.machines[other].damage = Some(Damage::Kubelet);
            }
        }
    }

    pub fn finish(&mut self, index: usize, job: &Job, underway: Underway) -> Ran {
        let Underway { mut ran, waits_for_health, before, .. } = underway;
        if waits_for_health && !self.is_healthy(index) {
            ran.failure = Some(failure(Code::Unhealthy, "the node is not healthy").into());
            if let Some(Machine { config, server, version, .. }) = before {
                let machine = &mut self.machines[index];
                (machine.config, machine.server, machine.version) = (config, server, version);
                self.start(index);
                ran.rolled_back = true;
            }
        }
        if waits_for_health && self.is_healthy(index) && self.api(index).is_some() {
            self.machines[index].is_drained = false;
        }
        if !job.is_a_dry_run && (job.goal.is_some() || job.server.is_some()) {
            let machine = &mut self.machines[index];
            machine.record.settle(&inventory(&machine.config));
            if let Some(url) = job.server.as_ref().filter(|_| job.server == machine.server) {
                machine.record.take(&Note::Server(url.clone()));
            }
            if let Some(goal) = &job.goal {
                machine.note_what_is_set(&settings_of(goal));
            }
        }
        ran
    }

    fn try_to_begin(
        &mut self,
        index: usize,
        run: usize,
        job: &Job,
        underway: &mut Underway,
    ) -> Result<()> {
        let machine = &self.machines[index];
        let changes_the_server = job.server.is_some() && job.server != machine.server;
        let may_set_a_token =
            machine.tokens.has_left_the_drop_in || matches!(job.task, Task::SetTokens { .. });
        refuse_if(
            machine.has_a_drop_in
                && (changes_the_server || (job.token.is_some() && !may_set_a_token)),
            "a drop-in overrides that",
        )?;
        match &job.task {
            Task::Install
            | Task::InstallWithoutARestart
            | Task::Upgrade
            | Task::Start
            | Task::Restart => self.install(index, run, job, underway),
            Task::Configure | Task::Point => self.write(index, job, underway).map(drop),
            Task::SetTokens { .. } => {
                self.write(index, job, underway)?;
                self.machines[index].tokens.has_left_the_drop_in |= !job.is_a_dry_run;
                // systemd starts a server again and again until it comes up.
                self.let_services_come_up();
                Ok(())
            }
            Task::Stop | Task::StopWithPods => self.stop_for_a_job(index, run, job, underway),
            Task::PrepareForAReboot { command } => {
                self.drain(index, job)?;
                command.as_ref().map_or(Ok(()), |_| self.run_the_command(index, run))
            }
            Task::Reboot { boot } if *boot != machine.power.boots.to_string() => Ok(()),
            Task::Reboot { .. } => {
                self.spare(index, job, Absence::Restart)?;
                self.shut_down(index, run, job)
            }
            Task::Restore { .. } => self.restore(index, run, job, underway),
            Task::Rejoin => self.rejoin(index, run, job, underway),
            Task::RemoveNode(name) => self.remove_node(index, self.by_name[name], run, job),
            Task::Leave => self.leave(index, run, job),
            Task::Uninstall(data) => self.uninstall(index, run, job, *data, underway),
            Task::Download { .. } | Task::InstallTheTool => self.require_space(index),
            // The simulation has no containerd, and so no program to ask.
            Task::LookAhead { .. } => Ok(()),
            Task::Backup(_) => refuse_if(!self.is_healthy(index), "etcd saves no snapshot"),
            Task::AgentToken => {
                let store = self
                    .api(index)
                    .ok_or_else(|| failure(Code::ApiFailed, "the API does not answer"))?;
                underway.ran.fields.output = self.token_for_agents(index, store, job);
                Ok(())
            }
            other => panic!("the simulation has no {other:?}"),
        }
    }

    fn etcd_of(&self, index: usize) -> Option<Etcd> {
        let (store, _) = self.machines[index].etcd().filter(|_| self.runs_etcd(index))?;
        Some(Etcd { members: self.members(*store, index) })
    }

    fn spare(&self, index: usize, job: &Job, absence: Absence) -> Result<()> {
        enforce(job, self.etcd_of(index).and_then(|etcd| etcd.can_spare_this_server(absence)))
    }

    fn drain(&mut self, index: usize, job: &Job) -> Result<()> {
        if job.drain.is_some() && self.machines[index].service.is_some() {
            self.api(index).ok_or_else(|| failure(Code::ApiFailed, "the drain has no API"))?;
            self.machines[index].is_drained |= !job.is_a_dry_run;
        }
        Ok(())
    }

    /// Gives the machine as the job's release, goal and server leave it.
    fn wanted(&self, index: usize, job: &Job, underway: &mut Underway) -> Machine {
        let before = &self.machines[index];
        let mut after = before.clone();
        if let Some(goal) = &job.goal {
            let settings = settings_of(goal);
            let (wanted, found) = (inventory(&settings), inventory(&before.config));
            let mut dropped = Config::new();
            for subject in before.record.leftovers(&wanted, &found) {
                let Subject::Key(key) = subject else { panic!() };
                dropped.extend(after.config.remove_entry(&key));
            }
            underway.ran.dropped = super::labels::in_a_config(&dropped);
            after.config.extend(settings);
            after.record.claim(&wanted);
            let mut adopted = after.record.clone();
            adopted.settle(&found);
            underway.ran.has_something_to_adopt = adopted != before.record;
            after.server.take_if(|_| goal.settings.takes_away("server"));
        }
        if job.server.is_some() || job.task == Task::Point {
            after.server = job.server.clone();
        }
        after.role = after.role.or(job.role);
        after.has_a_token |= job.token.is_some();
        after.tokens.take_those_of(job);
        after.version =
            job.release.as_ref().map(|release| release.version.clone()).or(after.version);
        if after.version != before.version {
            underway.step(StepKind::InstallRelease);
        }
        if (&after.config, &after.server) != (&before.config, &before.server) {
            underway.step(StepKind::WriteConfig);
        }
        after
    }

    fn write(&mut self, index: usize, job: &Job, underway: &mut Underway) -> Result<()> {
        self.require_space(index)?;
        let after = self.wanted(index, job, underway);
        if !job.is_a_dry_run {
            self.machines[index] = after;
        }
        Ok(())
    }

    fn install(
        &mut self,
        index: usize,
        run: usize,
        job: &Job,
        underway: &mut Underway,
    ) -> Result<()> {
        self.require_space(index)?;
        let before = self.machines[index].clone();
        let after = self.wanted(index, job, underway);
        refuse_if(before.is_held, "the server is held")?;
        refuse_if(
            after.version.is_none() || (job.task == Task::Upgrade && before.version.is_none()),
            "nothing is installed",
        )?;
        let is_a_downgrade = before.data.is_some() && after.version < before.version;
        refuse_if(is_a_downgrade && !skips(job, CheckId::VersionDowngrade), "that is a downgrade")?;

        let is_outdated = after.needs_a_restart() || after.server != before.server;
        let restarts = before.service.is_some()
            && match job.task {
                Task::Install | Task::Upgrade => is_outdated,
                _ => job.task == Task::Restart,
            };
        let starts = before.service.is_none() && job.task != Task::Upgrade;
        if restarts {
            self.spare(index, job, Absence::Restart)?;
            self.drain(index, job)?;
            underway.step(StepKind::RestartService);
        } else if starts {
            underway.step(StepKind::StartService);
        }
        if job.is_a_dry_run {
            return Ok(());
        }
        let versions = before.version.as_ref().zip(after.version.as_ref());
        let is_one_way = before.is_a_server()
            && versions.is_some_and(|(from, to)| from < to && crosses_a_minor(from, to));
        let was_healthy = self.is_healthy(index);
        if is_one_way && before.data.is_some() {
            self.check_the_backup(index, run);
        }
        if (restarts || starts) && after.version != before.version {
            self.check_the_images(index, run);
        }
        let is_drained = self.machines[index].is_drained;
        let early_copies = after
            .early_copies
            .clone()
            .filter(|copies| Some(&copies.version) > after.version.as_ref());
        self.machines[index] = Machine { is_drained, early_copies, ..after };
        underway.waits_for_health = true;
        underway.before = (restarts && was_healthy && !is_one_way).then_some(before);
        if restarts {
            self.disturb(index, run, job, |world| world.stop_with_pods(index));
            underway.restarts = true;
        } else if starts {
            self.disturb(index, run, job, |world| world.start(index));
        }
        Ok(())
    }

    fn stop_for_a_job(
        &mut self,
        index: usize,
        run: usize,
        job: &Job,
        underway: &mut Underway,
    ) -> Result<()> {
        refuse_if(self.machines[index].version.is_none(), "nothing is installed")?;
        self.spare(index, job, Absence::Stop)?;
        self.drain(index, job)?;
        underway.step(StepKind::StopService);
        if job.is_a_dry_run {
            return Ok(());
        }
        self.disturb(index, run, job, |world| match job.task {
            Task::StopWithPods => world.stop_with_pods(index),
            _ => world.stop(index),
        });
        Ok(())
    }

    fn restore(
        &mut self,
        index: usize,
        run: usize,
        job: &Job,
        underway: &mut Underway,
    ) -> Result<()> {
        let number = self.runs[run].backup.unwrap();
        let (saved, _) = self.backups[number].clone();
        let machine = &self.machines[index];
        let is_of_another =
            machine.etcd().is_some() && machine.data.as_ref().unwrap().ca != saved.ca;
        refuse_if(is_of_another, "the backup is of another cluster")?;
        let is_a_running_peer = |&peer: &usize| {
            // The site's network does not reach the stranger's.
            peer != index
                && self.owner_of(peer) == Some(Owner::Site)
                && self.runs_etcd(peer)
                && self.machines[peer].data.as_ref().unwrap().ca == saved.ca
        };
        refuse_if(
            !skips(job, CheckId::RestorePeers) && self.servers.iter().any(is_a_running_peer),
            "peers run",
        )?;
        underway.ran.fields = Fields {
            saved: Some("earlier".into()),
            cluster: saved.name.clone(),
            ca: Some(hash_of_the_ca(saved.ca)),
            ..Fields::default()
        };
        self.write(index, job, underway)?;
        if !job.is_a_dry_run {
            self.check_the_backups_owner(number);
            self.disturb(index, run, job, |world| world.reset(index, number));
            underway.waits_for_health = true;
        }
        Ok(())
    }

    /// `rke2 server --cluster-reset`, and a start.
    pub fn reset(&mut self, index: usize, backup: usize) {
        let (saved, _) = self.backups[backup].clone();
        let ca = saved.ca;
        self.stop_with_pods(index);
        let (own, theirs) = (&mut self.machines[index].tokens, &saved.tokens.passwords);
        if own.next() != *theirs {
            (own.configured, own.for_agents) =
                (Some(theirs.server.clone()), theirs.of_agents.clone());
        }
        self.stores.push(super::world::Store {
            members: Vec::new(),
            restored_from: Some(backup),
            ..saved
        });
        self.enter(index, self.stores.len() - 1, self.machines[index].version.clone().unwrap());
        (self.machines[index].server, self.machines[index].is_held) = (None, false);
        self.start(index);
        // An agent's credentials may be newer than the data, so it works again only after a restart.
        for machine in self.machines.iter_mut().filter(|machine| !machine.is_a_server()) {
            if let Some(service) = machine
                .service
                .as_mut()
                .filter(|_| machine.data.as_ref().is_some_and(|data| data.ca == ca))
            {
                service.is_up = false;
            }
        }
    }

    fn rejoin(
        &mut self,
        index: usize,
        run: usize,
        job: &Job,
        underway: &mut Underway,
    ) -> Result<()> {
        refuse_if(self.machines[index].version.is_none(), "nothing is installed")?;
        let server = self.server_at(job.server.as_ref().unwrap());
        server.ok_or_else(|| {
            failure(Code::ServerUnreachable, "the server has not admitted this one")
        })?;
        self.write(index, job, underway)?;
        underway.step(StepKind::SetDatabaseAside);
        underway.waits_for_health = true;
        self.disturb(index, run, job, |world| {
            world.stop_with_pods(index);
            world.machines[index].data.as_mut().unwrap().etcd = None;
            world.machines[index].is_held = false;
            world.start(index);
        });
        Ok(())
    }

    /// The store of `index` gives up the Node and the member of `leaving`.
    fn remove_node(&mut self, index: usize, leaving: usize, run: usize, job: &Job) -> Result<()> {
        let store =
            self.api(index).ok_or_else(|| failure(Code::ApiFailed, "the API does not answer"))?;
        let etcd = Etcd { members: self.members(store, index) };
        let member =
            etcd.members.iter().find(|member| member.address == self.machines[leaving].address);
        enforce(job, member.map(|member| etcd.can_lose(member)))?;
        let is_alive = member.is_some_and(|member| member.answers)
            || (self.machines[leaving].is_up() && self.stores[store].nodes.contains_key(&leaving));
        refuse_if(
            is_alive && job.task != Task::Leave && !skips(job, CheckId::NodeAlive),
            "the node is alive",
        )?;
        self.disturb(leaving, run, job, |world| {
            if job.task == Task::Leave {
                world.wipe(leaving);
            }
            world.stores[store].members.retain(|(_, machine)| *machine != leaving);
            world.stores[store].nodes.remove(&leaving);
        });
        self.let_services_come_up();
        Ok(())
    }

    fn leave(&mut self, index: usize, run: usize, job: &Job) -> Result<()> {
        let store = self.working_store(index);
        let is_another_api = |&&other: &&usize| {
            let serves =
                self.machines[other].parts() != crate::cluster::protocol::facts::Parts::OnlyEtcd;
            other != index
                && serves
                && self.machines[other].is_up()
                && store.is_some()
                && self.api(other) == store
        };
        let other = self.servers.iter().find(is_another_api);
        let other =
            *other.ok_or_else(|| failure(Code::CheckFailed, "no other server has an API"))?;
        self.remove_node(other, index, run, job)
    }

    fn uninstall(
        &mut self,
        index: usize,
        run: usize,
        job: &Job,
        data: Data,
        underway: &mut Underway,
    ) -> Result<()> {
        let machine = &self.machines[index];
        if machine.version.is_none() && (data == Data::Keep || machine.role.is_none()) {
            return Ok(());
        }
        self.spare(index, job, Absence::Uninstall)?;
        underway.step(StepKind::Delete);
        if !job.is_a_dry_run {
            self.disturb(index, run, job, |world| {
                world.stop_with_pods(index);
                let machine = &mut world.machines[index];
                (machine.version, machine.is_held) = (None, false);
                if data != Data::Keep {
                    world.wipe(index);
                }
            });
        }
        Ok(())
    }
}
