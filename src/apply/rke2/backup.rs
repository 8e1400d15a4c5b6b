//! Makes a backup file of a server.

use super::snapshot;
use crate::backup::{
    Backup, Database, Encryption, Header, MOST_BYTES_OF_FILES, MOST_FILES, Part, Snapshot,
};
use crate::checks::addresses::{node_name, own_address};
use crate::checks::causes;
use crate::config::{Config, Token};
use crate::console::Console;
use crate::error::{Code, Error, FileContext, Fix, Remedy, Result};
use crate::etcd::Etcd;
use crate::host::files::{self, DirAccess, SpaceCheck};
use crate::host::threads::side_by_side;
use crate::host::{NodePath, Root};
use crate::node::{ETCD_DATABASE, Rke2State, SQLITE_DATABASE, cluster_name};
use crate::release::Version;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// The snapshot that is saved for a backup, and deleted afterwards.
const PASSING_SNAPSHOT: &str = "rke2-install-backup";

pub struct Saver<'a> {
    pub root: &'a Root,
    pub node: &'a Rke2State,
    /// The release that has written the data.
    pub version: &'a Version,
    /// The config as it will be, which may bring a token that was rotated on another server.
    pub config: &'a Config,
    pub console: &'a Console,
    pub space: SpaceCheck,
    pub timeout: Duration,
    pub encryption: Option<Encryption<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Quorum {
    Held,
    Lost,
}

impl Saver<'_> {
    pub fn of_the_running_etcd(&self, output: &Path) -> Result<Header> {
        let Self { root, node, timeout, .. } = *self;
        let taken = self.take_snapshot(PASSING_SNAPSHOT).map_err(|cause| {
            let fix =
                causes::fix_for(&cause, "Check that etcd has its quorum and its disk has room.")
                    .and(
                        Remedy::OneNodeFlag.worded("Or name an earlier snapshot with --snapshot."),
                    );
            Error::new(Code::CheckFailed, format!("the backup failed: {cause}"), fix)
        })?;
        let saved = self
            .open(&root.locate(&taken)?)
            .and_then(|snapshot| self.of_a_snapshot(snapshot, output));
        if let Err(cause) = snapshot::delete_all(root, node, PASSING_SNAPSHOT, timeout) {
            self.console.warn(format!("{taken} is no longer needed, but was not deleted: {cause}"));
        }
        saved
    }

    /// Without a quorum RKE2 exits, and then waits for etcd before it serves anything. So it saves no
    /// snapshot, and the member's own database is copied.
    pub fn of_the_own_member(&self, output: &Path) -> Result<Header> {
        let data_dir = self.root.locate(&self.node.layout.data_dir)?;
        let database = self.root.locate(&self.node.layout.data_dir.join(ETCD_DATABASE))?;
        self.console.info("Copying the database of this server's etcd");
        let snapshot = snapshot::of_a_member(&database, &data_dir, self.space)?;
        self.pack(snapshot, Quorum::Lost, output)
    }

    pub(super) fn take_snapshot(&self, name: &str) -> Result<NodePath, String> {
        self.console.info("Saving an etcd snapshot");
        snapshot::of_etcd(self.root, self.node, name, self.timeout)
    }

    pub fn open(&self, file: &Path) -> Result<Snapshot> {
        let scratch = self.root.locate(&self.node.layout.data_dir)?;
        Snapshot::open(file, &scratch, self.space)?.ok_or_else(|| {
            let fix = format!("RKE2 keeps its snapshots in {}.", self.node.snapshot_dir());
            Error::new(Code::CheckFailed, format!("{} is no etcd snapshot", file.display()), fix)
        })
    }

    pub fn of_a_snapshot(&self, snapshot: Snapshot, output: &Path) -> Result<Header> {
        self.pack(snapshot, Quorum::Held, output)
    }

    /// The snapshot and the token are checked while the file is written, since each takes a pass.
    fn pack(&self, snapshot: Snapshot, quorum: Quorum, output: &Path) -> Result<Header> {
        for token in self.tokens()? {
            let database = Database::Etcd(snapshot.clone());
            let mut backup = self.assemble(database, token.clone(), snapshot.saved())?;
            backup.header.without_a_quorum = quorum == Quorum::Lost;
            let is_usable = || {
                snapshot.verify()?;
                Ok(snapshot.decrypt(&token)?.is_some())
            };
            if self.write_if(&backup, output, is_usable)? {
                return Ok(backup.header);
            }
        }
        Err(Error::new(
            Code::TokenRejected,
            "this server's token does not open the snapshot, so the backup could not be restored",
            Fix::from("If the token was rotated,").and(
                Remedy::run("configure --token TOKEN --restart").worded(
                    "give this server the new one, and use a snapshot from after that: \
                     `rke2-install configure --token TOKEN --restart`.",
                ),
            ),
        ))
    }

    /// RKE2 may be writing to the database, so it is first copied to a folder beside it.
    pub fn of_sqlite(&self, output: &Path) -> Result<Header> {
        let data_dir = &self.node.layout.data_dir;
        let database = self.root.locate(&data_dir.join(SQLITE_DATABASE))?;
        let copy = self.root.locate(&data_dir.join("server/copying"))?;
        let save = || {
            files::remove_tree(&copy)?;
            self.space.require(&copy, "a copy of the database", Part::open(&database)?.size)?;
            files::make_dirs(&copy, DirAccess::Private)?;
            snapshot::of_sqlite(&database, &copy)?;
            let log = copy.join("state.db-wal");
            let has_a_log = log.try_exists().on("inspect", &log)?;
            let log = if has_a_log { Some(Part::open(&log)?) } else { None };
            let database = Database::Sqlite { main: Part::open(&copy.join("state.db"))?, log };
            let backup = self.assemble(database, self.tokens()?.remove(0), SystemTime::now())?;
            self.write_if(&backup, output, || Ok(true)).map(|_| backup.header)
        };
        let saved = save();
        let removed = files::remove_tree(&copy);
        saved.and_then(|header| removed.map(|()| header))
    }

    /// At least one, with the likeliest first.
    fn tokens(&self) -> Result<Vec<Token>> {
        let mut tokens = Vec::from_iter(self.node.cluster.server_token.clone());
        tokens.extend(self.config.token(self.root).ok().flatten());
        tokens.dedup_by(|one, other| one.has_the_secret_of(other));
        if tokens.is_empty() {
            let path = self.node.layout.data_dir.join("server/token");
            let fix = "Restart the server, which writes it anew.";
            return Err(Error::new(Code::CheckFailed, format!("{path} has no token"), fix));
        }
        Ok(tokens)
    }

    fn assemble(&self, database: Database, token: Token, saved: SystemTime) -> Result<Backup> {
        let Self { root, node, .. } = *self;
        let mut found = node.files_for_a_backup(root)?;
        let mut files = std::mem::take(&mut found.environment);
        let mut room = MOST_BYTES_OF_FILES;
        for path in std::mem::take(&mut found.paths) {
            let file = Part::open(&root.locate(&path)?)?;
            if file.size > room || files.len() >= MOST_FILES {
                found.leave_out(&path, &format!("a backup holds {MOST_FILES} files and 16 MiB"));
                continue;
            }
            room -= file.size;
            files.push((path, file.bytes_at(0, file.size).on("read", &file.path)?));
        }
        let etcd = Etcd::of_this_server(root, &node.layout);
        let header = Header {
            version: self.version.clone(),
            node: node_name(root, node).unwrap_or_default(),
            cluster: cluster_name(root)?,
            saved: saved.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs(),
            config: node.config.path.clone(),
            peers: etcd.iter().flat_map(Etcd::others).map(|member| member.address).collect(),
            address: own_address(&node.config).filter(|_| root.is_live()),
            left_out: found.left_out,
            without_a_quorum: false,
        };
        Ok(Backup { header, token, files, database })
    }

    /// The file gets its name only once it has been read back, and `is_usable` has agreed.
    fn write_if(
        &self,
        backup: &Backup,
        output: &Path,
        is_usable: impl Fn() -> Result<bool> + Sync,
    ) -> Result<bool> {
        let part = files::with_suffix(output, "rke2-install-part");
        files::remove(&part)?;
        self.space.require(&part, "the backup", backup.database.size())?;
        let encryption = self.encryption;
        let write = || backup.write(&part, encryption).map(|()| true);
        let both: [&(dyn Fn() -> Result<bool> + Sync); 2] = [&write, &is_usable];
        let answers: Result<Vec<bool>> = side_by_side(&both, |work| work()).into_iter().collect();
        let result = answers.and_then(|answers| {
            if answers.contains(&false) {
                return Ok(false);
            }
            files::rename(&part, output)?;
            files::sync_parent(output).map(|()| true)
        });
        let _ = files::remove(&part);
        result
    }
}
