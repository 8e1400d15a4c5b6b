//! Each change of a node's release. Every way back is read from this, and from nothing else.

use crate::host::NodePath;
use crate::node::ReleaseRecord;
use crate::release::{Version, etcd};
use serde::{Deserialize, Serialize};

const MOST_CHANGES: usize = 100;

/// Oldest first.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct History(Vec<Change>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    pub from: Version,
    pub to: Version,
    /// The backup that an upgrade made, or that a rollback restored.
    pub backup: Option<SavedData>,
    /// The release that undoes an upgrade, for as long as its files are in the store. It is older
    /// than `from` if that one was damaged, or never proved itself.
    pub kept: Option<ReleaseRecord>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    /// Any release that replaces another and keeps the data, also an older one that was named.
    #[default]
    Upgrade,
    /// The release came with other data, by `restore` or `rejoin`.
    Restore,
    Rollback,
    RollbackWithData,
    /// A run has undone its own upgrade, which failed.
    AutomaticRollback,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedData {
    /// The release that wrote the data.
    pub version: Version,
    pub path: NodePath,
}

impl Change {
    pub fn new(kind: ChangeKind, from: &Version, to: &Version) -> Self {
        Self { kind, from: from.clone(), to: to.clone(), backup: None, kept: None }
    }

    pub fn crosses_a_minor(&self) -> bool {
        etcd::crosses_a_minor(&self.from, &self.to)
    }
}

impl History {
    pub fn push(&mut self, change: Change) {
        self.0.push(change);
        if self.0.len() > MOST_CHANGES {
            // Many failed attempts must not push out the upgrades that can still be undone.
            let standing = self.standing();
            let oldest = (0..MOST_CHANGES).find(|place| !standing.contains(place));
            self.0.remove(oldest.unwrap_or(0));
        }
    }

    pub fn last(&self) -> Option<&Change> {
        self.0.last()
    }

    pub fn last_mut(&mut self) -> Option<&mut Change> {
        self.0.last_mut()
    }

    pub fn last_kind(&self) -> Option<ChangeKind> {
        self.last().map(|change| change.kind)
    }

    /// The places of the upgrades that led to today's release, oldest first.
    fn standing(&self) -> Vec<usize> {
        let mut standing: Vec<(usize, &Change)> = Vec::new();
        for (place, change) in self.0.iter().enumerate() {
            if change.kind == ChangeKind::Upgrade {
                standing.push((place, change));
                continue;
            }
            while standing.last().is_some_and(|(_, upgrade)| upgrade.to != change.to) {
                standing.pop();
            }
        }
        standing.into_iter().map(|(place, _)| place).collect()
    }

    /// The upgrades that no rollback or restore has undone, newest first.
    pub fn upgrades(&self) -> impl Iterator<Item = &Change> {
        self.standing().into_iter().rev().filter_map(|place| self.0.get(place))
    }

    /// The upgrade whose release the last change took back, while it left the data as it was.
    pub fn undone_without_its_data(&self) -> Option<&Change> {
        let last = self.last()?;
        if !matches!(last.kind, ChangeKind::Rollback | ChangeKind::AutomaticRollback) {
            return None;
        }
        let mut upgrades = self.0.iter().rev().filter(|change| change.kind == ChangeKind::Upgrade);
        upgrades.find(|upgrade| upgrade.to == last.from)
    }

    /// The places of the last upgrade and of the last minor upgrade.
    fn worth_keeping(&self) -> [Option<usize>; 2] {
        let standing = self.standing();
        let is_a_minor = |place: &&usize| self.0.get(**place).is_some_and(Change::crosses_a_minor);
        [standing.last().copied(), standing.iter().rfind(is_a_minor).copied()]
    }

    /// The releases whose files the store must hold, newest change first.
    pub fn kept_releases(&self) -> impl Iterator<Item = &ReleaseRecord> {
        self.0.iter().rev().filter_map(|change| change.kept.as_ref())
    }

    pub fn needs_the_backup(&self, path: &NodePath) -> bool {
        let upgrades =
            self.worth_keeping().into_iter().flatten().filter_map(|place| self.0.get(place));
        upgrades.filter_map(|upgrade| upgrade.backup.as_ref()).any(|backup| backup.path == *path)
    }

    /// Gives up the other releases. Not during a trial, whose failure makes an earlier upgrade the last.
    pub fn forget_old_releases(&mut self) {
        let worth_keeping = self.worth_keeping();
        for (place, change) in self.0.iter_mut().enumerate() {
            if !worth_keeping.contains(&Some(place)) {
                change.kept = None;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ChangeKind::{AutomaticRollback, Restore, Rollback, Upgrade};
    use super::*;
    use crate::node::rke2::samples;

    /// Each step is its kind, and the minor and patch that it leads to from 34.1.
    fn history(steps: &[(ChangeKind, &str)]) -> History {
        let release = |short: &str| samples::record(&format!("v1.{short}+rke2r1"));
        let mut history = History::default();
        let mut from = release("34.1");
        for (kind, to) in steps {
            let to = release(to);
            let change = Change::new(*kind, &from.version, &to.version);
            history.push(Change { kept: (*kind == Upgrade).then_some(from), ..change });
            history.forget_old_releases();
            from = to;
        }
        history
    }

    fn kept(history: &History) -> Vec<String> {
        history.kept_releases().map(|kept| kept.version.kubernetes.to_string()).collect()
    }

    #[test]
    fn the_last_upgrade_and_the_last_minor_keep_their_releases() {
        let mut steps = vec![(Upgrade, "35.1"), (Upgrade, "35.2"), (Upgrade, "35.3")];
        assert_eq!(kept(&history(&steps)), ["v1.35.2", "v1.34.1"]);
        steps.push((Rollback, "35.2"));
        assert_eq!(kept(&history(&steps)), ["v1.34.1"]);
        steps.push((Restore, "34.0"));
        assert_eq!(kept(&history(&steps)), [""; 0]);
        assert_eq!(history(&steps).upgrades().count(), 0);
    }

    #[test]
    fn failed_attempts_do_not_push_the_last_minor_out() {
        let attempts = [(Upgrade, "35.2"), (AutomaticRollback, "35.1")].repeat(MOST_CHANGES);
        let history = history(&[&[(Upgrade, "35.1")], attempts.as_slice()].concat());
        assert_eq!((history.0.len(), history.upgrades().count()), (MOST_CHANGES, 1));
        assert_eq!(kept(&history), ["v1.34.1"]);
    }
}
