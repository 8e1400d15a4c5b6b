//! Backs a server up before an upgrade to the next minor.

use super::backup::Saver;
use crate::error::{Code, Error, Result};
use crate::host::files::{self, DirAccess};
use crate::plan::rke2::Backup as BeforeAnUpgrade;

/// Of the backups that upgrades have made.
const KEPT: usize = 2;

impl Saver<'_> {
    /// The snapshot stays, for RKE2's own tools. It is enough for a restore on this server.
    pub fn before_an_upgrade(&self, planned: &BeforeAnUpgrade) -> Result<()> {
        let path = self.node.layout.backup_before_leaving(self.version);
        let output = self.root.locate(&path)?;
        let failed = |cause: String| {
            Error::new(
                Code::CheckFailed,
                format!("the backup before the upgrade failed: {cause}"),
                "Fix that, or make a backup yourself and pass --skip-check etcd.snapshot.",
            )
        };
        let folder = || files::make_dirs(&self.root.locate(&path.parent())?, DirAccess::Private);
        let saved = match planned {
            BeforeAnUpgrade::EtcdSnapshot(version) => {
                let taken = self.take_snapshot(&version.snapshot_name()).map_err(failed)?;
                let packed = folder()
                    .and_then(|_| self.open(&self.root.locate(&taken)?))
                    .and_then(|snapshot| self.of_a_snapshot(snapshot, &output));
                match packed {
                    Err(error) if error.code != Code::Interrupted => {
                        // One from an earlier attempt would be taken for this one.
                        files::remove(&output)?;
                        self.console.warn(format!("the only backup is {taken}: {}", error.message));
                        return Ok(());
                    }
                    packed => packed,
                }
            }
            BeforeAnUpgrade::SqliteCopy(_) => folder().and_then(|_| self.of_sqlite(&output)),
        };
        saved.map_err(|error| {
            if error.code == Code::Interrupted { error } else { failed(error.message) }
        })?;
        self.console.info(format!("The backup is {path}"));
        self.prune()
    }

    fn prune(&self) -> Result<()> {
        let mut older = self.node.versions_with_a_backup(self.root);
        older.retain(|version| version < self.version);
        older.sort();
        for version in older.iter().rev().skip(KEPT - 1) {
            files::remove(&self.root.locate(&self.node.layout.backup_before_leaving(version))?)?;
        }
        Ok(())
    }
}
