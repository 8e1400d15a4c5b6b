//! Why a plan restarts the service.

use super::planner::Swap;
use super::system::SystemStep;
use crate::node::Rke2State;
use crate::plan::ServiceAction;
use crate::release::Version;

#[derive(Default)]
pub struct Reasons {
    /// The release that runs, if the restart brings other programs.
    leaving: Option<Version>,
    /// A bundle or a commit tells its release only once its binary has been asked.
    pub coming: Option<Version>,
    others: Vec<String>,
}

impl Reasons {
    pub fn of(node: &Rke2State, swap: &Swap, action: ServiceAction) -> Self {
        let running = node.running_version.as_ref().or(node.version());
        let coming = swap.release.as_ref().map_or(node.version(), |change| change.version());
        let changes_the_release = swap.release.is_some() || running != coming;

        let outdating = swap.files.iter().filter(|step| step.outdates_the_service());
        let mut others: Vec<String> = outdating.map(|step| step.as_a_reason()).collect();
        if swap.system.iter().any(SystemStep::outdates_the_service) {
            others.push("the service's command or environment changes".into());
        }
        for path in &node.changed_inputs {
            others.push(format!("{path} changed after the service started"));
        }
        if node.restart_is_due && node.changed_inputs.is_empty() && running == node.version() {
            others.push("a file that RKE2 uses changed after the service started".into());
        }
        if !node.orphans.is_empty() {
            others.push("programs of an earlier start still hold RKE2's ports".into());
        }
        if action == ServiceAction::Restart {
            others.push("the command asks for it".into());
        }
        let leaving = running.filter(|_| changes_the_release).cloned();
        if changes_the_release && leaving.is_none() {
            others.insert(0, "the release changes".into());
        }
        Self { leaving, coming: coming.cloned(), others }
    }

    pub fn texts(&self) -> Vec<String> {
        let release = self.leaving.as_ref().map(|from| match &self.coming {
            Some(to) if to == from => format!("files of the release {from} are replaced"),
            Some(to) => format!("the release changes from {from} to {to}"),
            None => format!("the release changes from {from}"),
        });
        release.into_iter().chain(self.others.iter().cloned()).collect()
    }
}
