//! What a run has found and done so far. It is printed however the run ends.

use crate::checks::Check;
use crate::host::threads::locked;
use crate::plan::{Description, Step};
use crate::release::Version;
use serde::Serialize;
use std::sync::{Mutex, MutexGuard};

/// The JSON fields that every command has. Scripts read them, so none may be renamed.
#[derive(Clone, Default, Serialize)]
pub struct Outcome {
    pub changed: bool,
    pub version: Option<Version>,
    pub restart_required: bool,
    pub reboot_required: bool,
    pub rolled_back: bool,
    pub steps: Vec<Description>,
    pub checks: Vec<Check>,
    /// The run has worked on the node itself, so any change belongs in the node's log.
    #[serde(skip)]
    pub is_logged: bool,
}

/// Collects the outcome. Checks and downloads run on several threads, so it has a lock.
#[derive(Default)]
pub struct Report(Mutex<Outcome>);

impl Report {
    fn locked(&self) -> MutexGuard<'_, Outcome> {
        locked(&self.0)
    }

    pub fn outcome(&self) -> Outcome {
        self.locked().clone()
    }

    pub fn has_changed(&self) -> bool {
        self.locked().changed
    }

    pub fn add_step(&self, step: &impl Step) {
        let mut outcome = self.locked();
        outcome.changed = true;
        outcome.steps.push(step.describe());
    }

    pub fn add_checks(&self, checks: impl IntoIterator<Item = Check>) {
        self.locked().checks.extend(checks);
    }

    /// The causes of a failure go before the checks that the run passed on its way.
    pub fn put_checks_first(&self, checks: Vec<Check>) {
        self.locked().checks.splice(..0, checks);
    }

    pub fn set_version(&self, version: Option<&Version>) {
        self.locked().version = version.cloned();
    }

    pub fn set_restart_required(&self, is_required: bool) {
        self.locked().restart_required = is_required;
    }

    pub fn mark_changed(&self) {
        self.locked().changed = true;
    }

    pub fn mark_reboot_required(&self) {
        self.locked().reboot_required = true;
    }

    pub fn mark_rolled_back(&self) {
        self.locked().rolled_back = true;
    }

    pub fn keep_out_of_the_log(&self) {
        self.locked().is_logged = false;
    }

    pub fn mark_for_the_log(&self) {
        self.locked().is_logged = true;
    }
}
