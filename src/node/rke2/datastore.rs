//! Where a server keeps the cluster's data, and the backups of it.

use crate::host::{NodePath, Role, Root};
use crate::node::Rke2State;
use crate::release::Version;
use std::time::SystemTime;

pub const SQLITE_DATABASE: &str = "server/db/state.db";
pub const ETCD_DATABASE: &str = "server/db/etcd/member/snap/db";

#[derive(Clone, Copy, PartialEq)]
pub enum Datastore {
    Etcd,
    Sqlite,
    /// A database that `datastore-endpoint` names.
    External,
}

pub struct Snapshot {
    pub path: NodePath,
    pub saved: SystemTime,
}

impl Rke2State {
    /// `None` on an agent, a new server, and a server that uses the etcd of other servers.
    pub fn datastore(&self) -> Option<Datastore> {
        if self.role != Role::Server || !self.cluster.exists() {
            None
        } else if self.config.text("datastore-endpoint").is_some() {
            Some(Datastore::External)
        } else if !self.cluster.has_datastore {
            None
        } else if self.config.runs_etcd() {
            Some(Datastore::Etcd)
        } else {
            self.config.text("server").is_none().then_some(Datastore::Sqlite)
        }
    }

    pub fn snapshot_dir(&self) -> NodePath {
        let named = self.config.path_in("etcd-snapshot-dir").ok().flatten();
        named.unwrap_or_else(|| self.layout.data_dir.join("server/db/snapshots"))
    }

    /// The releases that an upgrade has left, and whose backup is still there.
    pub fn versions_with_a_backup(&self, root: &Root) -> Vec<Version> {
        let names = root.list(&self.layout.backups_dir()).unwrap_or_default();
        let version =
            |name: &String| name.strip_prefix("pre-upgrade-")?.strip_suffix(".tar")?.parse().ok();
        names.iter().filter_map(version).collect()
    }

    /// The whole ones whose names start so, oldest first. etcd writes to `.part` until it is done.
    pub fn snapshots(&self, root: &Root, name: &str) -> Vec<Snapshot> {
        let dir = self.snapshot_dir();
        let mut names = root.list(&dir).unwrap_or_default();
        names.retain(|found| found.starts_with(name) && !found.ends_with(".part"));
        let snapshot = |found: &String| {
            let path = dir.join(found);
            let file = root.locate(&path).ok()?.metadata().ok().filter(|file| file.len() > 0)?;
            Some(Snapshot { path, saved: file.modified().ok()? })
        };
        let mut snapshots: Vec<Snapshot> = names.iter().filter_map(snapshot).collect();
        snapshots.sort_by_key(|snapshot| snapshot.saved);
        snapshots
    }
}
