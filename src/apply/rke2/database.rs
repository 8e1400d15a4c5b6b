//! Replaces a server's database, or moves it aside. The old one is never deleted.

use crate::apply::pods;
use crate::backup::Database;
use crate::checks::causes;
use crate::config::{keys, masked_line};
use crate::console::Console;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess, SpaceCheck, Writer};
use crate::host::{NodePath, Root, command, interrupt, system};
use crate::node::{Layout, Rke2State, layout};
use crate::plan::rke2::DatabaseChange;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// RKE2 ends with 0 also after some errors, so only this line proves a reset.
const HAS_BEEN_RESET: &str = "membership has been reset";
/// The reset may have to pull RKE2's images first.
const LEAST_LIMIT: Duration = Duration::from_secs(15 * 60);
/// The staged snapshot, the database that etcd makes of it, and that one defragmented.
const COPIES_OF_A_SNAPSHOT: u64 = 3;
/// The line in the hold that tells a rerun that the CAs on disk are those which a reset throws away.
const NEW_MACHINE: &str = "# This machine had no cluster before.\n";
/// The bootstrap data that may have changed since a backup, while the CAs stayed the same.
const MAY_BE_NEWER: [&str; 5] = [
    "cred/passwd",
    "cred/encryption-config.json",
    "cred/encryption-state.json",
    "cred/ipsec.psk",
    "tls/service.key",
];

fn staging(layout: &Layout) -> NodePath {
    layout.data_dir.join("server/restoring")
}

pub fn require_space(
    root: &Root,
    layout: &Layout,
    database: &Database,
    space: SpaceCheck,
) -> Result<()> {
    let copies = if matches!(database, Database::Etcd(_)) { COPIES_OF_A_SNAPSHOT } else { 1 };
    space.require(
        &root.locate(&staging(layout))?,
        "the restore",
        database.size().saturating_mul(copies),
    )
}

/// Copies the new database to the server's own disk, while the old one still serves.
pub fn stage(root: &Root, layout: &Layout, database: &Database, space: SpaceCheck) -> Result<()> {
    discard_the_staged(root, layout)?;
    require_space(root, layout, database, space)?;
    let folder = root.locate(&staging(layout))?;
    files::make_dirs(&root.locate(&layout.data_dir)?, DirAccess::Guarded)?;
    files::make_dirs(&folder, DirAccess::Private)?;
    for (name, part) in database.parts() {
        let file = folder.join(name.trim_start_matches("database/"));
        let mut writer = Writer::create(&file, FileAccess::Secret)?;
        files::pump(part.reader(), &mut writer).on("read", &part.path)?;
        writer.sync()?;
    }
    files::sync_dir(&folder)
}

pub fn discard_the_staged(root: &Root, layout: &Layout) -> Result<()> {
    files::remove_tree(&root.locate(&staging(layout))?)
}

/// Keeps the server from starting, also after a reboot, until `release`. Without its database it
/// would found a new cluster.
pub fn hold(root: &Root) -> Result<()> {
    write_the_hold(root, if is_held_as_a_new_machine(root) { NEW_MACHINE } else { "" })
}

pub fn is_held_as_a_new_machine(root: &Root) -> bool {
    root.peek(&layout::hold()).is_some_and(|text| text.contains(NEW_MACHINE))
}

fn write_the_hold(root: &Root, remark: &str) -> Result<()> {
    let path = layout::hold();
    let text = format!(
        "# rke2-install is replacing this server's database. Run its last command again.\n\
         {remark}[Unit]\nAssertPathExists=!{path}\n"
    );
    files::make_dirs(&root.locate(&path.parent())?, DirAccess::Shared)?;
    files::replace(&root.locate(&path)?, text.as_bytes(), FileAccess::Public)?;
    reload(root)
}

pub fn release(root: &Root) -> Result<()> {
    let file = root.locate(&layout::hold())?;
    files::remove(&file)?;
    files::sync_parent(&file)?;
    // It stays if it has other drop-ins.
    let _ = file.parent().map(std::fs::remove_dir);
    reload(root)
}

fn reload(root: &Root) -> Result<()> {
    if root.is_live() && system::has_service_manager() { system::reload_services() } else { Ok(()) }
}

/// The service and its pods have ended, and the release and the config are in place.
pub fn replace(
    root: &Root,
    change: &DatabaseChange,
    timeout: Duration,
    console: &Console,
) -> Result<()> {
    let node = Rke2State::observe(root, None, None)?;
    let server = node.layout.data_dir.join("server");
    let set_aside = |name: &str, separator: char| -> Result<()> {
        if let Some(place) = move_aside(root, &server.join(name), separator)? {
            console.info(format!("The earlier {name} is now {}", place.display()));
        }
        Ok(())
    };
    match change.restored() {
        None => {
            // RKE2's procedure deletes all of `db`. The snapshots in it can stay, since only
            // `db/etcd` makes a member (k3s, `IsInitialized` in pkg/etcd/etcd.go).
            set_aside_what_may_be_newer(root, &server)?;
            set_aside("db/etcd", '-')?;
        }
        Some(Database::Sqlite { .. }) => {
            set_aside_what_may_be_newer(root, &server)?;
            set_aside("db", '.')?;
            let database = root.locate(&server.join("db"))?;
            files::rename(&root.locate(&staging(&node.layout))?, &database)?;
            files::sync_parent(&database)?;
        }
        Some(Database::Etcd(_)) => {
            if !node.cluster.exists() {
                write_the_hold(root, NEW_MACHINE)?;
            }
            console.info("Restoring the snapshot with `rke2 server --cluster-reset`");
            let result = reset_etcd(root, &node, timeout);
            // The reset leaves containerd's shims behind, and etcd too if it fails.
            let stopped = pods::stop(root, &node, timeout);
            result?;
            stopped?;
            console.info(format!(
                "Any earlier database is now in {}, as etcd-old-TIME",
                server.join("db")
            ));
            discard_the_staged(root, &node.layout)?;
        }
    }
    release(root)
}

/// RKE2 exits on one of these files that is newer than the datastore's, as after a token was rotated,
/// and takes a missing one from there (k3s, `isNewerFile` in pkg/cluster/bootstrap.go). The rest of
/// `cred` must stay: its kubeconfigs are written only with a new certificate (`genClientCerts` in
/// pkg/daemons/control/deps/deps.go).
fn set_aside_what_may_be_newer(root: &Root, server: &NodePath) -> Result<()> {
    let folder = free_name(&root.locate(&server.join("cred"))?, '-');
    for path in MAY_BE_NEWER.map(|name| server.join(name)) {
        if root.exists(&path) {
            files::make_dirs(&folder, DirAccess::Private)?;
            let file = root.locate(&path)?;
            // A copy works also where `tls` or `cred` is on a disk of its own.
            files::copy(&file, &folder.join(path.name()), FileAccess::Secret)?;
            files::sync_dir(&folder)?;
            files::remove(&file)?;
            files::sync_parent(&file)?;
        }
    }
    Ok(())
}

/// `NAME-old-TIME`, as RKE2 names it.
fn free_name(folder: &Path, separator: char) -> PathBuf {
    let mut time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    loop {
        let mut name = folder.as_os_str().to_owned();
        name.push(format!("{separator}old-{time}"));
        if !Path::new(&name).exists() {
            return name.into();
        }
        time += 1;
    }
}

/// Returns its new place, or `None` if there is no such folder.
fn move_aside(root: &Root, path: &NodePath, separator: char) -> Result<Option<PathBuf>> {
    let folder = root.entry(path)?;
    let kind = match folder.symlink_metadata() {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        found => found.on("inspect", &folder)?.file_type(),
    };
    if kind.is_symlink() {
        return Err(cannot_move(path));
    }
    let place = free_name(&folder, separator);
    files::rename(&folder, &place)?;
    files::sync_parent(&place)?;
    Ok(Some(place))
}

/// A folder that is a link or a mount point would leave its disk behind, or cannot be renamed at all.
pub fn require_movable(root: &Root, layout: &Layout, change: &DatabaseChange) -> Result<()> {
    let path = layout.data_dir.join(match change.restored() {
        Some(Database::Sqlite { .. }) => "server/db",
        Some(Database::Etcd(_)) | None => "server/db/etcd",
    });
    let folder = root.entry(&path)?;
    let is_mounted = system::mount_points().unwrap_or_default().contains(&folder);
    if is_mounted || folder.is_symlink() { Err(cannot_move(&path)) } else { Ok(()) }
}

fn cannot_move(path: &NodePath) -> Error {
    Error::new(
        Code::CheckFailed,
        format!("{path} is a link or a mount point, so it cannot be moved aside"),
        format!(
            "Put that disk at {} instead, with {} as a folder on it.",
            path.parent(),
            path.name()
        ),
    )
}

fn reset_etcd(root: &Root, node: &Rke2State, timeout: Duration) -> Result<()> {
    let mut rke2 = node.command(root)?;
    rke2.arg("server").env_remove("RKE2_URL");
    for argument in &node.launch.arguments {
        match argument.key.as_str() {
            "config" => {}
            // A command line is no place for a secret, and the reset needs only these two.
            "token" => _ = rke2.env("RKE2_TOKEN", &argument.value),
            "agent-token" => _ = rke2.env("RKE2_AGENT_TOKEN", &argument.value),
            key if keys::is_secret(key) => {}
            key => _ = rke2.arg(format!("--{key}={}", argument.value)),
        }
    }
    let snapshot = staging(&node.layout).join("snapshot");
    rke2.args(["--cluster-reset", &format!("--cluster-reset-restore-path={snapshot}")]);
    // RKE2 refuses a reset with a server to join, and with S3 it takes the path for an object's name.
    rke2.args(["--server=", "--etcd-s3=false"]);
    // With `log` in the config, the line that proves the reset would go only to that file.
    rke2.arg("--log=");
    let cause = match command::run_long(&mut rke2, timeout.max(LEAST_LIMIT)) {
        Ok(ended) if ended.has_said(HAS_BEEN_RESET) => return Ok(()),
        Ok(ended) => ended.complaint(),
        Err(cause) => cause.to_string(),
    };
    interrupt::check()?;
    let secrets = node.config.secrets();
    let cause: Vec<String> = cause.lines().map(|line| masked_line(line, &secrets)).collect();
    Err(Error::new(
        Code::Unhealthy,
        format!("RKE2 did not restore the snapshot: {}", cause.join("\n")),
        causes::fix_for(&cause.join(" "), "Correct what that error names.").and(format!(
            "Then run the same command again. Until then the server stays stopped. Its earlier \
             database is in {}, as etcd or etcd-old-TIME.",
            node.layout.data_dir.join("server/db")
        )),
    ))
}
