//! Puts the steps for one goal into their phases.

use super::files::{self, FileStep};
use super::goal::{NodeGoal, ReleaseGoal};
use super::maintenance::{DatabaseChange, Drain, ImagePull, StopPods};
use super::reasons::Reasons;
use super::release::{Backup, ReleaseChange};
use super::system::{self, SystemStep};
use crate::error::Result;
use crate::node::{ChangeKind, Layout, Method, Receipt, Rke2State, TrialMark};
use crate::plan::StepKind;
use crate::plan::preparation::HostAction;
use crate::plan::{Activation, Description, Direction, Step};

pub struct Plan {
    pub layout: Layout,
    pub direction: Direction,
    pub kind: ChangeKind,
    pub prepare: Prepare,
    pub swap: Swap,
    pub activate: Activate,
}

/// Runs after the release is staged, while the node's files are still untouched.
pub struct Prepare {
    pub pull: Option<ImagePull>,
    pub backup: Option<Backup>,
    pub drain: Option<Drain>,
    pub stop: Option<StopPods>,
}

/// One transaction: all of it takes effect, or none.
pub struct Swap {
    pub release: Option<ReleaseChange>,
    pub files: Vec<FileStep>,
    pub system: Vec<SystemStep>,
    /// `None` if there is nothing to swap. The executor adds the staged release's files.
    pub receipt: Option<Receipt>,
    /// The files that are replaced are kept until the service has proved itself.
    pub opens_a_trial: bool,
}

/// Runs after the commit, and cannot be undone.
pub struct Activate {
    pub host: Vec<HostAction>,
    pub database: Option<DatabaseChange>,
    pub service: Option<Activation>,
    pub reasons: Reasons,
}

pub fn plan(node: &Rke2State, goal: &NodeGoal, release: ReleaseGoal) -> Result<Plan> {
    let system = system::steps(node, goal, &release)?;
    let ReleaseGoal {
        change,
        direction,
        kind,
        files: release_files,
        security,
        skip_backup,
        pull,
        undo,
    } = release;

    let mut file_steps = Vec::from_iter(files::of_the_config(node, goal));
    file_steps.extend(undo.files.into_iter().map(FileStep::Restore));
    let changes = release_files
        .into_iter()
        .chain(goal.files.iter().cloned())
        .chain(files::profile_script(node, goal))
        .chain(files::fapolicyd_rules(goal, &security));
    file_steps.extend(changes.map(FileStep::Change));
    let mut swap =
        Swap { release: change, files: file_steps, system, receipt: None, opens_a_trial: false };

    let activation = if swap.takes_a_reboot() {
        None
    } else {
        goal.action.activation(node, node.needs_a_restart() || swap.outdates_the_service())
    };
    let database = goal.database.clone();
    let backup = if skip_backup || direction == Direction::Back || database.is_some() {
        None
    } else {
        Backup::before(node, swap.release.as_ref(), activation)
    };

    let mut receipt = receipt(node, goal, &swap.system);
    // The files of before do not go with another database, so there is no trial for that.
    let has_worked = (node.is_started() || node.cluster.exists()) && database.is_none();
    if database.is_some() {
        receipt.trial = None;
    }
    // A running server applies a manifest at once, so that needs a trial without a restart.
    let takes_effect = activation.is_some()
        || node.is_started() && swap.files.iter().any(FileStep::is_read_at_once);
    swap.opens_a_trial = goal.service.intent.restarts() && takes_effect && has_worked;
    if swap.opens_a_trial {
        receipt.trial = Some(trial_mark(node, direction));
    }
    // `rollback` finishes an automatic one that was interrupted. Its rerun must go no further.
    if kind == ChangeKind::Rollback
        && swap.release.is_none()
        && node.trial_mark().is_some()
        && let Some(last) = receipt.history.last_mut()
        && last.kind == ChangeKind::AutomaticRollback
    {
        last.kind = kind;
    }
    if backup.is_some() || !swap.steps().is_empty() || node.receipt.as_ref() != Some(&receipt) {
        swap.receipt = Some(receipt);
    }
    let mut host = goal.preparation.clone();
    if activation.is_some() && !node.orphans.is_empty() {
        host.push(HostAction::EndOrphans(node.orphans.clone()));
    }
    let drain = match activation {
        Some(Activation::Restart(_)) => goal.drain.clone(),
        Some(Activation::Start(_)) | None => None,
    };
    let reasons = Reasons::of(node, &swap, goal.action);
    Ok(Plan {
        layout: goal.layout.clone(),
        direction,
        kind,
        prepare: Prepare { pull, backup, drain, stop: database.as_ref().map(|_| StopPods) },
        swap,
        activate: Activate { host, database, service: activation, reasons },
    })
}

/// A trial that is still open keeps the release that it names, because that one last worked.
fn trial_mark(node: &Rke2State, direction: Direction) -> TrialMark {
    match direction {
        Direction::Forward => TrialMark { from: node.last_good_version().cloned() },
        Direction::Back => TrialMark { from: None },
    }
}

fn receipt(node: &Rke2State, goal: &NodeGoal, system: &[SystemStep]) -> Receipt {
    let earlier = node.receipt.as_ref();
    let is_packaged = goal.layout.is_packaged;
    let mut machine_path = earlier.map(|receipt| receipt.machine_path.clone()).unwrap_or_default();
    for step in system {
        if let SystemStep::AddToMachinePath(dirs) = step {
            machine_path.retain(|known| !dirs.contains(known));
            machine_path.extend(dirs.iter().cloned());
        }
    }
    let was_chosen = earlier.is_some_and(|receipt| receipt.role_chosen);
    Receipt {
        role: node.role,
        role_chosen: goal.role_chosen || was_chosen || node.settled_role.is_some() || is_packaged,
        method: if is_packaged { Method::Rpm } else { Method::Tar },
        prefix: goal.layout.prefix.clone(),
        // The package manager keeps its own record.
        release: if is_packaged { None } else { node.record().cloned() },
        history: node.history(),
        trial: node.trial_mark().cloned(),
        outdated_process: earlier.and_then(|receipt| receipt.outdated_process.clone()),
        machine_path,
    }
}

impl Plan {
    /// In the order in which they take effect. Empty if the node is as wanted.
    pub fn steps(&self) -> Vec<Description> {
        let Prepare { pull, backup, drain, stop } = &self.prepare;
        let Activate { host, database, .. } = &self.activate;
        let mut steps = Vec::from_iter(pull.iter().map(Step::describe));
        steps.extend(backup.iter().map(Step::describe));
        steps.extend(drain.iter().map(Step::describe));
        steps.extend(stop.iter().map(Step::describe));
        steps.extend(self.swap.steps());
        steps.extend(host.iter().map(Step::describe));
        steps.extend(database.iter().map(Step::describe));
        steps.extend(self.activate.service_step());
        steps
    }
}

impl Activate {
    /// The start of the service, or its restart with the reasons.
    pub fn service_step(&self) -> Option<Description> {
        Some(match self.service? {
            start @ Activation::Start(_) => start.describe(),
            restart @ Activation::Restart(_) => {
                restart.describe().with_reasons(self.reasons.texts())
            }
        })
    }
}

impl Swap {
    pub fn steps(&self) -> Vec<Description> {
        let Self { release, files, system, receipt, opens_a_trial: _ } = self;
        let mut steps: Vec<Description> = files.iter().map(Step::describe).collect();
        if let Some(release) = release {
            // The package manager runs after the files are in place, because it needs the repository.
            let place = if release.packages().is_some() { steps.len() } else { 0 };
            steps.insert(place, release.describe());
        }
        steps.extend(system.iter().map(Step::describe));
        steps.extend(receipt.iter().map(Step::describe));
        steps
    }

    /// Whether it changes something that RKE2 reads at its start, apart from the release.
    pub fn changes_settings(&self) -> bool {
        self.files.iter().any(FileStep::outdates_the_service)
            || self.system.iter().any(SystemStep::outdates_the_service)
    }

    pub fn outdates_the_service(&self) -> bool {
        self.release.is_some() || self.changes_settings()
    }

    pub fn takes_a_reboot(&self) -> bool {
        self.release.as_ref().is_some_and(ReleaseChange::takes_a_reboot)
    }
}

impl Step for Receipt {
    fn describe(&self) -> Description {
        Description::new(StepKind::WriteReceipt, "update rke2-install's record of this node")
    }
}
