//! Replaces a server's database, or moves it aside. The old one is never deleted.

use crate::apply::pods;
use crate::backup::Database;
use crate::config::{keys, masked_line};
use crate::console::Console;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess, SpaceCheck, Writer};
use crate::host::{NodePath, Root, command, interrupt, system};
use crate::node::{Layout, Rke2State, layout};
use crate::plan::rke2::DatabaseChange;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// RKE2 ends with 0 also after some errors, so only this line proves a reset.
const HAS_BEEN_RESET: &str = "membership has been reset";
/// The reset may have to pull RKE2's images first.
const LEAST_LIMIT: Duration = Duration::from_secs(15 * 60);
/// The staged snapshot, the database that etcd makes of it, and that one defragmented.
const COPIES_OF_A_SNAPSHOT: u64 = 3;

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
    let path = layout::hold();
    let text = format!(
        "# rke2-install is replacing this server's database. Run its last command again.\n\
         [Unit]\nAssertPathExists=!{path}\n"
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
    match change {
        DatabaseChange::SetAside => {
            // RKE2 refuses to start with credentials that are newer than those in the cluster's data.
            set_aside("cred", '-')?;
            set_aside("db/etcd", '-')?;
        }
        DatabaseChange::Restore { database: Database::Sqlite { .. }, .. } => {
            set_aside("db", '.')?;
            let database = root.locate(&server.join("db"))?;
            files::rename(&root.locate(&staging(&node.layout))?, &database)?;
            files::sync_parent(&database)?;
        }
        DatabaseChange::Restore { database: Database::Etcd(_), .. } => {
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

/// To `NAME-old-TIME`, as RKE2 names it. `None` if there is no such folder.
fn move_aside(root: &Root, path: &NodePath, separator: char) -> Result<Option<PathBuf>> {
    let folder = root.entry(path)?;
    let kind = match folder.symlink_metadata() {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        found => found.on("inspect", &folder)?.file_type(),
    };
    if kind.is_symlink() {
        return Err(cannot_move(path));
    }
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let places =
        (now..).map(|time| folder.with_file_name(format!("{}{separator}old-{time}", path.name())));
    let place = places.into_iter().find(|place| !place.exists()).unwrap_or_default();
    files::rename(&folder, &place)?;
    files::sync_parent(&place)?;
    Ok(Some(place))
}

/// A folder that is a link or a mount point would leave its disk behind, or cannot be renamed at all.
pub fn require_movable(root: &Root, layout: &Layout, change: &DatabaseChange) -> Result<()> {
    let path = layout.data_dir.join(match change {
        DatabaseChange::Restore { database: Database::Sqlite { .. }, .. } => "server/db",
        DatabaseChange::Restore { .. } | DatabaseChange::SetAside => "server/db/etcd",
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
        // The config and server/token have the token, and a command line is no place for it.
        if !keys::is_secret(&argument.key) && argument.key != "config" {
            rke2.arg(format!("--{}={}", argument.key, argument.value));
        }
    }
    let snapshot = staging(&node.layout).join("snapshot");
    rke2.args(["--cluster-reset", &format!("--cluster-reset-restore-path={snapshot}")]);
    // RKE2 refuses a reset with a server to join, and with S3 it takes the path for an object's name.
    rke2.args(["--server=", "--etcd-s3=false"]);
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
        format!(
            "Fix that, and run the same command again. Until then the server stays stopped. Its \
             earlier database is in {}, as etcd or etcd-old-TIME.",
            node.layout.data_dir.join("server/db")
        ),
    ))
}
