//! A machine's part in a reboot, and what must hold when it goes down.

use super::file::Kind;
use super::host::failure;
use super::world::{Damage, World};
use crate::cluster::file::DrainPolicy;
use crate::cluster::protocol::job::Job;
use crate::error::{Code, Result};
use crate::host::reboot::RebootNeed;
use std::time::Duration;

/// As on Windows, a machine still answers for a moment after it has been told to reboot.
const SHUTDOWN_TAKES: Duration = Duration::from_secs(10);
/// This is longer than a lock lasts without a renewal.
const BOOT_TAKES: Duration = Duration::from_secs(35);

#[derive(Clone, Default)]
pub struct Power {
    pub boots: u32,
    pub goes_down_at: Option<Duration>,
    pub is_down_until: Option<Duration>,
    pub never_returns: bool,
    pub refuses_to_reboot: bool,
    pub is_not_enabled: bool,
    /// After a boot, sudo refuses this many logins.
    pub sudo_refusals: u32,
    /// `None` stands for "no".
    pub need: Option<RebootNeed>,
    pub fails_the_command: bool,
    /// How often the user's command has succeeded.
    pub commands: u32,
    /// The reboots since a round has last ended.
    pub reboots_in_this_round: u32,
}

impl World {
    pub fn run_the_command(&mut self, index: usize, run: usize) -> Result<()> {
        if !self.orphans_are_at_work {
            self.check_the_lock(index, run);
        }
        self.check_the_drain_for_a_reboot(index, run);
        if self.machines[index].power.fails_the_command {
            self.machines[index].is_drained &= !self.is_healthy(index);
            return Err(failure(Code::CommandFailed, "the command has failed"));
        }
        self.machines[index].power.commands += 1;
        Ok(())
    }

    pub fn shut_down(&mut self, index: usize, run: usize, job: &Job) -> Result<()> {
        self.check_the_drain_for_a_reboot(index, run);
        self.disturb(index, run, job, |world| world.stop_with_pods(index));
        let power = &mut self.machines[index].power;
        if power.refuses_to_reboot {
            return Err(failure(Code::ServiceManager, "the reboot is inhibited"));
        }
        power.goes_down_at.get_or_insert(self.now + SHUTDOWN_TAKES);
        Ok(())
    }

    fn check_the_drain_for_a_reboot(&mut self, index: usize, run: usize) {
        let state = &self.runs[run];
        let is_due = state.command.file.drain != DrainPolicy::Never
            && state.was_healthy_before_its_turn.get(&index) == Some(&true)
            && self.is_healthy(index)
            && self.working_store(index).is_some_and(|store| self.stores[store].nodes.len() > 1);
        let is_drained = self.machines[index].is_drained;
        self.require(
            !is_due || is_drained,
            index,
            "a node is patched or rebooted without its drain",
        );
    }

    /// Comes with each tick.
    pub fn let_machines_reboot(&mut self) {
        for index in 0..self.machines.len() {
            let now = self.now;
            let power = &mut self.machines[index].power;
            if power.goes_down_at.take_if(|time| *time <= now).is_some() {
                self.go_down(index);
            } else if !power.never_returns
                && power.is_down_until.take_if(|time| *time <= now).is_some()
            {
                self.come_back(index);
            }
        }
    }

    fn go_down(&mut self, index: usize) {
        self.log.push(format!("  {} goes down", self.machines[index].name));
        let working = self.working_store(index).filter(|&own| self.stores[own].members.len() > 2);
        self.stop_with_pods(index);
        self.claims.remove(&index);
        self.orphans.retain(|orphan| orphan.machine != index);
        let machine = &mut self.machines[index];
        (machine.damage, machine.busy_for) = (Some(Damage::PowerOff), None);
        let power = &mut machine.power;
        (power.is_down_until, power.need) = (Some(self.now + BOOT_TAKES), None);
        power.boots += 1;
        power.reboots_in_this_round += 1;
        let is_the_first = power.reboots_in_this_round == 1;
        self.require(is_the_first, index, "a host is rebooted twice");
        let has_a_quorum = working.is_none_or(|store| self.has_a_quorum(store));
        self.require(has_a_quorum, index, "a reboot costs etcd its quorum");
    }

    fn come_back(&mut self, index: usize) {
        self.log.push(format!("  {} is back", self.machines[index].name));
        self.machines[index].damage = None;
        if !self.machines[index].power.is_not_enabled {
            self.start(index);
        }
    }

    /// Comes when a run has ended a round, after which the same command begins another.
    pub fn end_the_round(&mut self, run: usize, id: &str) {
        if !self.ended_rounds.insert(id.into()) {
            return;
        }
        let command = self.runs[run].command.clone();
        let Kind::Reboot { only_if_needed, .. } = command.kind else { return };
        for name in command.file.staying(|host| command.selects(&host.name)) {
            let index = self.by_name[name];
            let power = &self.machines[index].power;
            let is_through =
                power.reboots_in_this_round == 1 || (only_if_needed && power.need.is_none());
            self.require(is_through, index, "the round has ended without this host's reboot");
        }
        self.machines.iter_mut().for_each(|machine| machine.power.reboots_in_this_round = 0);
    }
}
