//! The backup of a server's datastore before an upgrade.

use crate::config::masked_line;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess, Fingerprint};
use crate::host::{NodePath, Root, command};
use crate::node::{Rke2State, SQLITE_DATABASE};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

/// RKE2 allows a save two minutes, and five more for S3.
const LEAST_LIMIT: Duration = Duration::from_secs(7 * 60);
const COPY_ATTEMPTS: u32 = 20;
const WAL_HEADER: u64 = 32;

fn failed(cause: &str) -> Error {
    Error::new(
        Code::CheckFailed,
        format!("the backup before the upgrade failed: {cause}"),
        "Fix that, or make a backup yourself and pass --skip-check etcd.snapshot.",
    )
}

/// Has the installed `rke2` ask the running server for it, with the service's own settings.
pub fn of_etcd(root: &Root, node: &Rke2State, name: &str, limit: Duration) -> Result<NodePath> {
    let mut rke2 = Command::new(root.locate(&node.layout.binary())?);
    rke2.args(["etcd-snapshot", "save", "--name", name]);
    rke2.args(["--data-dir", &node.layout.data_dir.to_string()]);
    for argument in node.launch.arguments_for("etcd-snapshot-dir") {
        rke2.args(["--etcd-snapshot-dir", &argument.value]);
    }
    rke2.envs(node.launch.variables.iter().map(|variable| (&variable.name, &variable.value)));
    rke2.env("RKE2_CONFIG_FILE", node.config.path.to_string());
    let saved = || node.snapshots(root, name).pop().map(|newest| (newest.path, newest.saved));
    let before = saved();
    command::output(&mut rke2, limit.max(LEAST_LIMIT))
        .map_err(|cause| failed(&masked_line(&cause.to_string(), &node.config.secrets())))?;
    // RKE2 ends with 0 also when it could not write the file.
    let after = saved();
    let Some((path, _)) = after.filter(|newest| Some(newest) != before.as_ref()) else {
        let dir = node.snapshot_dir();
        return Err(failed(&format!("RKE2 wrote no etcd snapshot to {dir}, as on a full disk")));
    };
    files::sync_parent(&root.locate(&path)?)?;
    Ok(path)
}

/// Copies the database and its write-ahead log into a new folder, while RKE2 may be writing.
pub fn of_sqlite(root: &Root, node: &Rke2State, name: &str) -> Result<NodePath> {
    let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let path = node.snapshot_dir().join(format!("{name}-{time}"));
    let folder = root.locate(&path)?;
    let part = files::with_suffix(&folder, "part");
    let database = root.locate(&node.layout.data_dir.join(SQLITE_DATABASE))?;
    let save = || {
        files::make_dirs(&part, DirAccess::Private)?;
        copy_consistently(&database, &part)?;
        files::sync_dir(&part)?;
        files::remove_tree(&folder)?;
        files::rename(&part, &folder)?;
        files::sync_parent(&folder)
    };
    save().map_err(|error: Error| {
        let _ = files::remove_tree(&part);
        failed(&error.message)
    })?;
    Ok(path)
}

/// SQLite changes its database only with pages from the log, and replays the log when it opens the
/// copy. So a copy of the database, then of the log, is sound unless the log began anew in between,
/// which changes its header.
fn copy_consistently(database: &Path, into: &Path) -> Result<()> {
    let log = database.with_extension("db-wal");
    let header = || {
        let mut bytes = Vec::new();
        let _ = File::open(&log).map(|file| file.take(WAL_HEADER).read_to_end(&mut bytes));
        bytes
    };
    for _ in 0..COPY_ATTEMPTS {
        let header_before = header();
        let database_before = Fingerprint::of(database)?;
        files::copy(database, &into.join("state.db"), FileAccess::Secret)?;
        let is_sound = if header_before.is_empty() {
            files::remove(&into.join("state.db-wal"))?;
            Fingerprint::of(database)? == database_before
        } else {
            files::copy(&log, &into.join("state.db-wal"), FileAccess::Secret)?;
            true
        };
        if is_sound && header() == header_before {
            return Ok(());
        }
    }
    Err(std::io::Error::other("it changes too fast; stop the service first")).on("copy", database)
}
