//! A host's turn in `cluster reboot`, and the reboot for the Containers feature in an apply.

use super::Engine;
use crate::checks::{CheckId, Skip};
use crate::cluster::host::{Host, Volume};
use crate::cluster::operator::Wait;
use crate::cluster::protocol::facts::{Condition, Facts};
use crate::cluster::protocol::job::{Job, Secret, Task};
use crate::cluster::reboots::{self, boot_of, no_boot_id};
use crate::cluster::record::{Note, Round, Stage, Turn};
use crate::cluster::step::{Action, Step};
use crate::cluster::verb::Verb;
use crate::cluster::view::{Seen, no_cluster};
use crate::cluster::{probe, rules};
use crate::error::{Code, Error, Result};
use crate::host::Os;
use crate::waiting::Limit;
use std::time::Duration;

/// A large server tests its memory for minutes, and Windows installs its updates during the boot.
const RETURN_LIMIT: Duration = Duration::from_secs(30 * 60);

impl Engine<'_> {
    pub(super) fn begin_the_round(&self) -> Result<()> {
        match &self.view.rebooting {
            Some(rebooting) if !self.shown.is_empty() => self.store(&rebooting.round),
            Some(_) | None => Ok(()),
        }
    }

    /// The round stays open for an agent that was skipped, so that a rerun reboots only that one.
    pub(super) fn end_the_round(&self) -> Result<()> {
        let Some(rebooting) = &self.view.rebooting else { return Ok(()) };
        let is_stored = rebooting.is_taken_up || !self.shown.is_empty();
        if !is_stored || self.view.hosts.iter().any(|host| host.is_skipped) {
            return Ok(());
        }
        self.store(&Round { has_ended: true, ..rebooting.round.clone() })
    }

    /// Whether the host has had its turn in this round, and is not back at work.
    pub(super) fn has_left_unwell(&self, index: usize) -> bool {
        let (Ok(seen), Some(rebooting)) = (self.view.host(index), &self.view.rebooting) else {
            return false;
        };
        let is_at_work = seen.facts.as_ref().is_some_and(|own| own.is_healthy() && !own.is_drained);
        reboots::is_through(seen, &rebooting.round) && !is_at_work
    }

    /// One server that has the round is enough, since every run asks them all.
    fn store(&self, round: &Round) -> Result<()> {
        let servers = self.hosts.those(self.view.member_servers());
        let stored = self.hosts.side_by_side(&servers, |server| {
            server.note(vec![Note::Round(round.clone())]).map_err(|error| server.named_in(error))
        });
        stored.into_iter().reduce(Result::or).unwrap_or_else(|| Err(no_cluster()))
    }

    pub(super) fn reboot(&self, host: &Host<'_>, seen: &Seen<'_>) -> Result<()> {
        let (Verb::Reboot(request), Some(rebooting)) = (self.verb, &self.view.rebooting) else {
            return Err(no_cluster());
        };
        // Another run may have gone on with this round while the only server was away.
        if reboots::is_through(seen, &rebooting.round) {
            return self.finish_the_reboot(host, seen);
        }
        let turn = |stage| Turn { round: rebooting.round.id.clone(), stage };
        let boot = boot_of(seen)?;
        let leaving = turn(Stage::Leaving { boot: boot.clone() });
        // An earlier run has seen the command succeed, and its reboot may be about to happen.
        let was_leaving = seen.notes().is_some_and(|own| own.turn.as_ref() == Some(&leaving));
        let command = request.command.clone().filter(|_| !was_leaving).map(Secret);
        let has_a_command = command.is_some();
        let preparation = Job::new(Task::PrepareForAReboot { command });
        let preparation = preparation.draining_if_due(&self.view, seen, Action::Reboot)?;

        if !was_leaving {
            host.note(vec![Note::Turn(turn(Stage::Begun))])?;
        }
        if has_a_command || preparation.drain.is_some() {
            self.run_job(host, preparation)?;
        }
        // Without a command, the plan has asked the host already.
        if has_a_command && request.only_if_needed {
            match reboots::reason_for_a_reboot(host)? {
                Some(reason) => host.board.info(&format!("It reboots, because {reason}")),
                None => return self.end_the_turn(host, seen, turn(Stage::Begun)),
            }
        }
        self.await_the_peers_again(seen).inspect_err(|_| self.give_up_the_turn(host))?;
        host.note(vec![Note::Turn(leaving.clone())])?;
        self.take_through_a_reboot(host, seen, boot)?;
        self.end_the_turn(host, seen, leaving)
    }

    /// For a host that an earlier run has left in its turn, and that needs no further reboot.
    pub(super) fn finish_the_reboot(&self, host: &Host<'_>, seen: &Seen<'_>) -> Result<()> {
        let Some(mut turn) = seen.notes().and_then(|notes| notes.turn.clone()) else {
            return Ok(());
        };
        if matches!(&turn.stage, Stage::Leaving { boot } if Some(boot) == boot_of(seen).ok()) {
            turn.stage = Stage::Begun;
        }
        self.end_the_turn(host, seen, turn)
    }

    /// The start also serves a service that is not enabled. It waits for health, and uncordons.
    fn end_the_turn(&self, host: &Host<'_>, seen: &Seen<'_>, turn: Turn) -> Result<()> {
        self.run_job(host, Job::new(Task::Start))?;
        if let Stage::Leaving { boot } = &turn.stage {
            self.await_the_node(host, seen, boot)?;
        }
        host.note(vec![Note::Turn(Turn { stage: Stage::Ended, ..turn })])
    }

    /// The run fails anyway, and then reports a cordon that this could not lift.
    fn give_up_the_turn(&self, host: &Host<'_>) {
        let _ = self.run_job(host, Job::new(Task::Start));
    }

    /// The drain and the command may have taken an hour.
    fn await_the_peers_again(&self, seen: &Seen<'_>) -> Result<()> {
        if !seen.spec.is_a_server() || Skip::covers(&self.view.skips, CheckId::ClusterPeers) {
            return Ok(());
        }
        let step = Step::new(seen, Action::Reboot);
        let mut view = self.view.clone();
        let servers: Vec<usize> = view.member_servers().map(|server| server.index).collect();
        let mut wait = self.hosts.wait();
        loop {
            probe::refresh(self.hosts, &mut view, &servers)?;
            let Some(reason) = rules::reason_to_wait(&view, step) else { return Ok(()) };
            self.pause_for_the_peers(step, &reason, &mut wait)?;
        }
    }

    /// Until the kubelet reports from the new boot, the Node and its pods look as they did before.
    fn await_the_node(&self, host: &Host<'_>, seen: &Seen<'_>, old_boot: &String) -> Result<()> {
        let Some(name) = seen.node_name() else { return Ok(()) };
        if Skip::covers(&self.view.skips, CheckId::GateNodes) {
            return Ok(());
        }
        let mut wait = self.hosts.wait();
        loop {
            let failure = match probe::cluster(self.hosts, &self.view) {
                Ok(cluster) => match cluster.nodes.get(&name) {
                    Some(node) if node.boot_id.as_ref() == Some(old_boot) => Error::new(
                        Code::Unhealthy,
                        format!("the Node {name} has not reported since the reboot"),
                        format!("{} tells why.", self.view.file.command("doctor")),
                    ),
                    Some(_) | None => return Ok(()),
                },
                Err(error) if error.code == Code::ApiFailed => error,
                Err(error) => return Err(error),
            };
            if wait.is_over() {
                return Err(failure);
            }
            wait.pause(|| host.board.info("Waiting for its Node to report"))?;
        }
    }

    /// With `--reboot`, `install` is repeated once after the reboot that it has asked for.
    pub(super) fn with_the_containers_feature(
        &self,
        host: &Host<'_>,
        seen: &Seen<'_>,
        install: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let is_for_the_feature =
            |error: &Error| error.code == Code::RebootRequired && host.spec.os == Os::Windows;
        match install() {
            Err(error) if is_for_the_feature(&error) && self.asking.may_reboot => {
                let boot = host.probe()?.boot_id.ok_or_else(no_boot_id)?;
                self.take_through_a_reboot(host, seen, &boot)?;
                host.board.note_result("rebooted");
                install()
            }
            Err(error) if is_for_the_feature(&error) && matches!(self.verb, Verb::Apply(_)) => {
                let fix = error.fix.and("With `cluster apply --reboot`, both are done for you.");
                Err(Error { fix, ..error })
            }
            result => result,
        }
    }

    /// The host's session ends with its boot, and so does a server's claim.
    fn take_through_a_reboot(&self, host: &Host<'_>, seen: &Seen<'_>, boot: &str) -> Result<()> {
        self.lock.confirm_the_claims()?;
        self.lock.excuse(host);
        let asked = host.run(Job::new(Task::Reboot { boot: boot.into() }), Volume::Heard);
        // The shutdown may end the job, or the connection, before the answer has been sent.
        let (failure, is_certain) = match asked {
            Ok(_) => (None, false),
            Err(error) => {
                let is_certain = !matches!(error.code, Code::HostUnreachable | Code::Interrupted);
                (Some(error), is_certain)
            }
        };
        let failure =
            if is_certain { failure } else { self.await_the_return(host, boot, failure)? };
        let readmitted = self.lock.readmit(host);
        let Some(failure) = failure else { return readmitted };
        if readmitted.is_ok() && seen.is_a_member() {
            self.give_up_the_turn(host);
        }
        Err(failure)
    }

    /// Fails if the host stays out of reach. If it answers and has not rebooted, the result is the
    /// error for that. `doubt` is how the job has ended, if it has not been seen to succeed.
    fn await_the_return(
        &self,
        host: &Host<'_>,
        boot: &str,
        doubt: Option<Error>,
    ) -> Result<Option<Error>> {
        let limit = match self.hosts.context.health_limit {
            Limit::Given(limit) => limit,
            Limit::Default => RETURN_LIMIT,
        };
        let within = humantime::format_duration(limit);
        let mut wait = Wait::up_to(limit, self.hosts.operator);
        let runs_as_before =
            |facts: &Facts| !facts.is_busy && facts.condition != Condition::Stopped;
        loop {
            wait.pause(|| host.board.info("Waiting for it to come back"))?;
            let again = |_| host.await_its_return(wait.time_left()).and_then(|()| host.probe());
            match host.probe().or_else(again) {
                Ok(facts) if facts.boot_id.as_ref().is_some_and(|now| now != boot) => {
                    host.board.info("It is back, with a new boot id");
                    return Ok(None);
                }
                Ok(facts) if doubt.is_some() && runs_as_before(&facts) => return Ok(doubt),
                Ok(_) if wait.is_over() => {
                    return Ok(Some(Error::new(
                        Code::ServiceManager,
                        format!("it was told to reboot, and has not gone down within {within}"),
                        "Find out on that host what holds the shutdown up, and run the same command again.",
                    )));
                }
                Err(error) if error.code == Code::NoPrivilege => return Err(error),
                Err(error) if wait.is_over() => {
                    return Err(Error::new(
                        Code::HostUnreachable,
                        format!("it has not come back within {within} of its reboot: {error}"),
                        "Look at its console. Once it is up, run the same command again, which does not reboot it a second time.",
                    ));
                }
                Ok(_) | Err(_) => {}
            }
        }
    }
}
