//! A sound copy of a running server's database.

use crate::backup::{Part, Snapshot};
use crate::config::masked_line;
use crate::digest::Hashing;
use crate::error::{FileContext, Result};
use crate::host::files::{self, FileAccess, Fingerprint, SpaceCheck};
use crate::host::{NodePath, Root, command};
use crate::node::Rke2State;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

/// RKE2 allows a request two minutes.
const LEAST_LIMIT: Duration = Duration::from_secs(3 * 60);
const COPY_ATTEMPTS: u32 = 20;
const WAL_HEADER: u64 = 32;

/// Has the installed `rke2` ask the running server. The error is the cause alone.
fn ask(
    root: &Root,
    node: &Rke2State,
    verb: &str,
    last: &[&str],
    limit: Duration,
) -> Result<(), String> {
    let mut rke2 = node.command(root).map_err(|error| error.message)?;
    rke2.args(["etcd-snapshot", verb, "--data-dir", &node.layout.data_dir.to_string()]);
    // With S3 on, RKE2 refuses to save or delete anything while the bucket is out of reach. It goes
    // by the request alone, and not by the server's own config (k3s, pkg/etcd/snapshot_handler.go).
    rke2.arg("--etcd-s3=false");
    // With `log` in the config, RKE2 would say nothing here.
    rke2.arg("--log=");
    for argument in node.launch.arguments_for("etcd-snapshot-dir") {
        rke2.args(["--etcd-snapshot-dir", &argument.value]);
    }
    let output = command::output(rke2.args(last), limit.max(LEAST_LIMIT));
    output.map(drop).map_err(|cause| masked_line(&cause.to_string(), &node.config.secrets()))
}

pub fn of_etcd(
    root: &Root,
    node: &Rke2State,
    name: &str,
    limit: Duration,
) -> Result<NodePath, String> {
    let saved = || node.snapshots(root, name).pop().map(|newest| (newest.path, newest.saved));
    let before = saved();
    ask(root, node, "save", &["--name", name], limit)?;
    // RKE2 ends with 0 also when it could not write the file.
    let after = saved();
    let Some((path, _)) = after.filter(|newest| Some(newest) != before.as_ref()) else {
        return Err(format!(
            "RKE2 wrote no etcd snapshot to {}, as on a full disk",
            node.snapshot_dir()
        ));
    };
    root.locate(&path).and_then(|file| files::sync_parent(&file)).map_err(|error| error.message)?;
    Ok(path)
}

/// Those whose names start so. RKE2 also deletes its record of each.
pub fn delete_all(
    root: &Root,
    node: &Rke2State,
    name: &str,
    limit: Duration,
) -> Result<(), String> {
    let snapshots = node.snapshots(root, name);
    let names: Vec<&str> = snapshots.iter().map(|snapshot| snapshot.path.name()).collect();
    if names.is_empty() { Ok(()) } else { ask(root, node, "delete", &names, limit) }
}

/// A snapshot is a member's database and its SHA-256 (etcd, `Snapshot` in
/// server/etcdserver/api/v3rpc/maintenance.go). bbolt writes over no page of its last transaction,
/// and ends each one by writing one of its first two pages. So the copy is sound if those are still
/// the same. It is a nameless file in `scratch`.
pub fn of_a_member(database: &Path, scratch: &Path, space: SpaceCheck) -> Result<Snapshot> {
    const TWO_OF_THE_LARGEST_PAGES: u64 = 2 * (64 << 10);
    for _ in 0..COPY_ATTEMPTS {
        let first_pages =
            || Part::open(database)?.bytes_at(0, TWO_OF_THE_LARGEST_PAGES).on("read", database);
        let before = first_pages()?;
        let original = Part::open(database)?;
        space.require(scratch, "a copy of the database", original.size)?;
        let mut copy = tempfile::tempfile_in(scratch).on("write to", scratch)?;
        let mut hashing = Hashing::sha256(original.reader());
        files::pump(&mut hashing, &copy).on("copy", database)?;
        if first_pages()? == before {
            copy.write_all(hashing.finish().as_bytes()).on("write to", scratch)?;
            copy.set_modified(original.modified).on("write to", scratch)?;
            return Part::of(copy, database).map(Snapshot);
        }
    }
    Err(std::io::Error::other("it changes, so etcd may have its quorum again")).on("copy", database)
}

/// SQLite changes its database only with pages from the log, and replays the log when it opens the
/// copy. So a copy of the database, then of the log, is sound unless the log began anew in between,
/// which changes its header.
pub fn of_sqlite(database: &Path, into: &Path) -> Result<()> {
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
