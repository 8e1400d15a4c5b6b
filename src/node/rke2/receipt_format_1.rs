//! Makes a history of a receipt of format 1. That named only the previous release, and left
//! backups to be found by their file names.

use crate::error::Result;
use crate::host::Root;
use crate::node::{
    Change, ChangeKind, History, Receipt, ReleaseRecord, Rke2State, SavedData, layout, stored,
};
use crate::release::Version;
use serde::Deserialize;

#[derive(Deserialize)]
struct WayBack {
    previous: Option<ReleaseRecord>,
    rolled_back: bool,
    trial: Option<Trial>,
}

#[derive(Deserialize)]
struct Trial {
    /// The release before `previous`.
    earlier: Option<ReleaseRecord>,
}

pub fn history(root: &Root, node: &Rke2State) -> Result<History> {
    let mut history = History::default();
    let recorded = node.receipt.as_ref().and_then(|receipt| receipt.release.as_ref());
    let current = recorded.map(|release| &release.version).or(node.version());
    let old = stored::read::<WayBack>(root, &Receipt::path(), Receipt::IF_DAMAGED)?;
    let (Some(current), Some(WayBack { previous, rolled_back, trial })) = (current, old) else {
        return Ok(history);
    };
    let has_a_previous = previous.is_some();
    let was_an_upgrade = previous.as_ref().is_some_and(|previous| previous.version < *current);

    let earlier = trial.and_then(|trial| trial.earlier);
    let kept: Vec<ReleaseRecord> = earlier.into_iter().chain(previous).collect();
    for upgrade in upgrades(root, node, kept, current) {
        history.push(upgrade);
    }

    // Format 1 did not say whether the data went back too. Where it may have, that is assumed, so
    // that the same command cannot lose more data.
    let is_being_restored = root.exists(&layout::hold()) && !was_an_upgrade;
    let backup = backup_of(root, node, current);
    let kind = if backup.is_some() && (is_being_restored || rolled_back && !has_a_previous) {
        ChangeKind::RollbackWithData
    } else if !rolled_back {
        return Ok(history);
    } else if has_a_previous {
        ChangeKind::AutomaticRollback
    } else {
        ChangeKind::Rollback
    };
    let backup = backup.filter(|_| kind == ChangeKind::RollbackWithData);
    history.push(Change { backup, ..Change::new(kind, current, current) });
    Ok(history)
}

/// A backup that is newer than a kept release is from before a restore, so it is left out.
fn upgrades(
    root: &Root,
    node: &Rke2State,
    kept: Vec<ReleaseRecord>,
    current: &Version,
) -> Vec<Change> {
    let mut older = node.versions_with_a_backup(root);
    older.retain(|version| version < current && kept.iter().all(|kept| *version < kept.version));
    older.sort();
    let older = older.into_iter().map(|version| (version, None));
    let kept = kept.into_iter().map(|kept| (kept.version.clone(), Some(kept)));

    let mut upgrades = Vec::new();
    let mut to = current.clone();
    for (from, kept) in older.chain(kept).rev() {
        let backup = backup_of(root, node, &from).filter(|_| from < to);
        upgrades.push(Change { backup, kept, ..Change::new(ChangeKind::Upgrade, &from, &to) });
        to = from;
    }
    upgrades.reverse();
    upgrades
}

/// The first release of rke2-install saved only a snapshot.
fn backup_of(root: &Root, node: &Rke2State, version: &Version) -> Option<SavedData> {
    let mut path = node.layout.backup_before_leaving(version);
    if !root.exists(&path) {
        path = node.snapshots(root, &format!("{}-", version.snapshot_name())).pop()?.path;
    }
    Some(SavedData { version: version.clone(), path })
}
