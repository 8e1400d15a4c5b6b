//! Which releases a node has run, and may go back to.

use crate::host::Role;
use crate::host::service::State;
use crate::node::trial::{Trial, TrialDetails};
use crate::node::{Change, ChangeKind, History, ReleaseRecord, Rke2State, TrialMark};
use crate::release::{Version, etcd};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

impl Rke2State {
    /// The newest release that may have touched the node's data. One that was put in place counts
    /// as soon as the process from before it has gone, since anything may have started it.
    pub fn last_run_version(&self) -> Option<&Version> {
        let still_running = if self.restart_is_due { self.running_version.as_ref() } else { None };
        still_running.or(self.version()).or(self.cluster.version.as_ref())
    }

    pub fn last_good_version(&self) -> Option<&Version> {
        self.trial_mark().and_then(|trial| trial.from.as_ref()).or(self.last_run_version())
    }

    pub fn trial_mark(&self) -> Option<&TrialMark> {
        self.receipt.as_ref()?.trial.as_ref()
    }

    /// Whether a run has died before it could start the service with its new files.
    pub fn trial_owes_a_start(&self, state: State) -> bool {
        // The first release stored only the mark.
        self.trial_mark().is_some()
            && self.trial.as_ref().is_none_or(|trial| trial.owes_a_start(state))
    }

    /// Where something else has replaced the release, that counts as the last upgrade.
    pub fn history(&self) -> History {
        let Some(receipt) = &self.receipt else { return History::default() };
        let mut history = receipt.history.clone();
        let ours = receipt.release.as_ref().map(|release| &release.version);
        if let Some(known) = ours.or(receipt.history.last().map(|change| &change.to))
            && let Some(found) = self.version().filter(|&found| found != known)
        {
            let upgrade = Change::new(ChangeKind::Upgrade, known, found);
            history.push(Change { kept: receipt.release.clone(), ..upgrade });
        }
        history
    }

    /// The kept release that undoes the last upgrade. After a downgrade by name, it is the newer.
    pub fn replaced_release(&self) -> Option<ReleaseRecord> {
        let kept = self.history().upgrades().next()?.kept.clone()?;
        self.record().is_none_or(|installed| installed.store != kept.store).then_some(kept)
    }

    /// Whether the release that the last upgrade replaced is still the last one that worked.
    pub fn has_an_unproven_release(&self) -> bool {
        self.replaced_release().is_some_and(|replaced| {
            let replaced = Some(&replaced.version);
            replaced != self.version() && replaced == self.last_good_version()
        })
    }

    /// The release that `rollback` returns to. It takes one step, so that a rerun takes none.
    pub fn previous(&self) -> Option<ReleaseRecord> {
        match self.history().last_kind()? {
            ChangeKind::Upgrade | ChangeKind::AutomaticRollback => {}
            ChangeKind::Restore | ChangeKind::Rollback | ChangeKind::RollbackWithData => {
                return None;
            }
        }
        let is_no_newer =
            |kept: &ReleaseRecord| self.version().is_none_or(|now| kept.version <= *now);
        self.replaced_release().filter(is_no_newer)
    }

    /// The releases that the node can return to by name, without a download.
    pub fn kept_releases(&self) -> Vec<ReleaseRecord> {
        self.history().kept_releases().cloned().collect()
    }

    /// Whether a server cannot safely move between what it has run and `other` in both directions.
    pub fn is_one_way(&self, other: &Version) -> bool {
        let crosses = self.last_run_version().is_some_and(|run| etcd::crosses_a_minor(run, other));
        self.role == Role::Server && self.cluster.exists() && crosses
    }
}

pub type Rke2Trial = Trial<Rke2Details>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rke2Details {
    /// A Windows service has its proxy here, where Linux has it in a file.
    pub environment: Option<KeptEnvironment>,
    /// `None` if the Node was not known to be Ready.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was_ready: Option<WasReady>,
}

/// The Node was Ready before the trial, and so were these on it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WasReady {
    /// Each that had a Ready pod here, as in `DaemonSet kube-system/rke2-canal`.
    pub daemon_sets: BTreeSet<String>,
    /// No Node could take a pod, so what the DaemonSets rely on may have been left without a place.
    pub is_alone_and_cordoned: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KeptEnvironment {
    pub before: Vec<String>,
    pub written: Vec<String>,
}

impl TrialDetails for Rke2Details {
    const FOLDER: &'static str = "rke2-trial";
}
