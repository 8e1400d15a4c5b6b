//! Backs a server up before an upgrade to the next minor.

use super::backup::Saver;
use crate::checks::causes;
use crate::error::{Code, Error, FileContext, Fix, Result};
use crate::host::files::{self, DirAccess};
use crate::plan::rke2::Backup as BeforeAnUpgrade;

/// Of the backups that upgrades have made, besides those that the history needs.
const KEPT: usize = 2;

impl Saver<'_> {
    /// The snapshot stays, for RKE2's own tools.
    pub fn before_an_upgrade(&self, planned: &BeforeAnUpgrade) -> Result<()> {
        let path = self.node.layout.backup_before_leaving(self.version);
        let output = self.root.locate(&path)?;
        let failed = |cause: String, fix: Fix| {
            Error::new(
                Code::CheckFailed,
                format!("the backup before the upgrade failed: {cause}"),
                fix.and("Or make a backup yourself, and pass --skip-check etcd.snapshot."),
            )
        };
        let folder = || files::make_dirs(&self.root.locate(&path.parent())?, DirAccess::Private);
        let saved = match planned {
            BeforeAnUpgrade::EtcdSnapshot(version) => {
                let taken = self.take_snapshot(&version.snapshot_name());
                let taken = taken.map_err(|cause| {
                    let otherwise = "Check that etcd has its quorum and its disk has room.";
                    let fix = causes::fix_for(&cause, otherwise);
                    failed(cause, fix)
                })?;
                folder()
                    .and_then(|_| self.open(&self.root.locate(&taken)?))
                    .and_then(|snapshot| self.of_a_snapshot(snapshot, &output))
            }
            BeforeAnUpgrade::SqliteCopy(_) => folder().and_then(|_| self.of_sqlite(&output)),
        };
        saved.map_err(|error| match error.code {
            Code::Interrupted => error,
            // That error's own fix is for a file that was copied here.
            Code::ArchiveDamaged => {
                failed(error.message, "Check the disk, and run this again.".into())
            }
            _ => failed(error.message, error.fix),
        })?;
        self.console.info(format!("The backup is {path}"));
        self.prune()
    }

    fn prune(&self) -> Result<()> {
        let mut others = Vec::new();
        for version in self.node.versions_with_a_backup(self.root) {
            let path = self.node.layout.backup_before_leaving(&version);
            let file = self.root.locate(&path)?;
            let saved = file.metadata().and_then(|found| found.modified()).on("inspect", &file)?;
            if version != *self.version {
                others.push((saved, version, path));
            }
        }
        others.sort_by_key(|(saved, version, _)| (*saved, version.clone()));
        let history = self.node.history();
        for (_, _, path) in others.iter().rev().skip(KEPT - 1) {
            if !history.needs_the_backup(path) {
                files::remove(&self.root.locate(path)?)?;
            }
        }
        Ok(())
    }
}
