//! Adds a run's change of release, and its backup, to the receipt's history.

use super::staging::Staged;
use crate::node::{Change, ChangeKind, Receipt, Rke2State, SavedData};
use crate::plan::rke2::{Plan, ReleaseChange};
use crate::release::Version;

/// `staged` is `None` for packages, and if the release stays.
pub fn record(node: &Rke2State, plan: &Plan, staged: Option<&Staged>, receipt: &mut Receipt) {
    let to = match staged {
        Some(staged) => Some(&staged.record.version),
        None => plan.swap.release.as_ref().map_or(node.version(), ReleaseChange::version),
    };
    let (Some(from), Some(to)) = (node.version().or(node.last_run_version()), to) else { return };
    let is_another = match (staged, node.record()) {
        (Some(staged), Some(old)) => staged.record.store != old.store,
        _ => from != to,
    };
    let made = backup_made(node, plan, to);

    if is_another {
        let change = Change::new(plan.kind, from, to);
        receipt.history.push(match plan.kind {
            ChangeKind::Upgrade => upgrade(change, made, node, staged),
            ChangeKind::RollbackWithData => Change { backup: last_backup(node), ..change },
            ChangeKind::Restore | ChangeKind::Rollback | ChangeKind::AutomaticRollback => change,
        });
    } else if let Some(backup) = made {
        // The release was put in place earlier, and this run is the one that starts it.
        match receipt.history.last_mut() {
            Some(last) if last.kind == ChangeKind::Upgrade => last.backup = Some(backup),
            Some(_) | None => {
                let change = Change::new(ChangeKind::Upgrade, &backup.version, to);
                receipt.history.push(Change { backup: Some(backup), ..change });
            }
        }
    }
    if receipt.trial.is_none() {
        receipt.history.forget_old_releases();
    }
}

/// Data that a newer release wrote is no way back.
fn backup_made(node: &Rke2State, plan: &Plan, to: &Version) -> Option<SavedData> {
    let version = plan.prepare.backup.as_ref()?.version();
    let path = node.layout.backup_before_leaving(version);
    (version < to).then(|| SavedData { version: version.clone(), path })
}

fn last_backup(node: &Rke2State) -> Option<SavedData> {
    node.history().upgrades().next()?.backup.clone()
}

/// Where the release that is left is not worth returning to, the way back leads past it.
fn upgrade(
    change: Change,
    made: Option<SavedData>,
    node: &Rke2State,
    staged: Option<&Staged>,
) -> Change {
    let mut kept = None;
    if let Some(staged) = staged {
        kept = staged.replaced.clone().or_else(|| node.replaced_release());
        kept = kept.filter(|kept| kept.store != staged.record.store);
    }
    let mut backup = made;
    if node.has_an_unproven_release() {
        backup = last_backup(node).filter(|last| last.version < change.to).or(backup);
    }
    Change { backup, kept, ..change }
}
