//! What each verb does after its last wave. Success is reported only for what the hosts then show.

use super::Engine;
use crate::cluster::phases::{self, Needs};
use crate::cluster::plan::Plan;
use crate::cluster::protocol::Request;
use crate::cluster::verb::Verb;
use crate::cluster::view::Seen;
use crate::cluster::{probe, rules};
use crate::error::{Code, Error, Result};
use crate::host::Os;

/// What is wrong with a host, beside its place in the file.
type Fault = (usize, String);

impl Engine<'_> {
    pub(super) fn end(&mut self) -> Result<()> {
        match self.verb {
            Verb::Apply(_) | Verb::Restore(_) => self.end_the_rollout(Self::faults_of_an_apply),
            Verb::Restart => self.end_the_rollout(|engine| rules::unsettled(&engine.view)),
            Verb::Reboot(_) => {
                self.end_the_rollout(Self::faults_of_a_reboot)?;
                self.end_the_round()
            }
            Verb::RotateToken => {
                self.end_the_rollout(Self::faults_of_the_rotation)?;
                self.end_the_rotation()
            }
            Verb::Uninstall(_) => {
                self.leave_nothing_on_bare_hosts();
                self.lock.confirm_the_claims()
            }
        }
    }

    fn end_the_rollout(&mut self, faults_of: fn(&Self) -> Vec<Fault>) -> Result<()> {
        self.gate.await_at_the_end(&mut self.view)?;
        if self.has_worked {
            self.look_at_all_hosts()?;
            self.require_none_of(faults_of(self))?;
        }
        self.leave_nothing_on_bare_hosts();
        if self.gate.has_a_note_to_drop(&self.view) {
            self.lock.confirm()?;
            self.gate.drop_the_note(&self.view)?;
        }
        // If another run has had the lock meanwhile, what this one has seen may no longer hold.
        self.lock.confirm_the_claims()
    }

    fn faults_of_an_apply(&self) -> Vec<Fault> {
        let mut faults = rules::unsettled(&self.view);
        for planned in Plan::forecast(phases::APPLY, &self.view).steps {
            if let Some(words) = planned.step.action.words() {
                faults.push((planned.step.host, format!("it has yet to {}", words.to_do)));
            }
        }
        faults
    }

    /// A reboot leaves a host's pending changes to the next apply.
    fn faults_of_a_reboot(&self) -> Vec<Fault> {
        let mut faults = rules::unsettled(&self.view);
        faults.retain(|(index, _)| self.has_left_unwell(*index));
        faults
    }

    /// A host that had nothing to uninstall has got a copy of this tool, which no later run needs.
    fn leave_nothing_on_bare_hosts(&self) {
        let is_done_with = |host: &&Seen<'_>| {
            let is_unwanted = host.is_leaving() || matches!(self.verb, Verb::Uninstall(_));
            is_unwanted && host.spec.os == Os::Linux && host.facts.is_some() && !host.has_rke2()
        };
        let bare = self.hosts.those(self.view.hosts.iter().filter(is_done_with));
        // A copy that stays does no harm, so it is no reason to fail the run.
        self.hosts.side_by_side(&bare, |host| drop(host.order(Request::DropTheCopy)));
    }

    fn look_at_all_hosts(&mut self) -> Result<()> {
        let is_asked = |host: &&Seen<'_>| host.facts.is_some() && host.is_selected;
        let those: Vec<usize> =
            self.view.hosts.iter().filter(is_asked).map(|host| host.index).collect();
        probe::refresh(self.hosts, &mut self.view, &those)?;
        self.learn_the_cluster(Needs::Cluster)?;
        self.hosts.enforce(rules::split(&self.view))
    }

    fn require_none_of(&self, faults: Vec<Fault>) -> Result<()> {
        let mut failure = None;
        for (index, fault) in faults {
            let fix = format!(
                "Run {}. If that fails too, {} tells why.",
                self.view.file.command("apply"),
                self.view.file.command("doctor")
            );
            let error = Error::new(Code::Unhealthy, format!("after the last step, {fault}"), fix);
            failure = failure.or(Some(self.hosts.at(index)?.board.note_failure(error)));
        }
        failure.map_or(Ok(()), Err)
    }
}
