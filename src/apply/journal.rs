//! The list of what a run is changing, and how to take it back.
//!
//! Each entry is on disk before its change is made, and undoing is safe whether the change was
//! made, half made or undone already. So a failed run and the run after a kill do the same thing.

use crate::console::Console;
use crate::digest::Sha256;
use crate::error::Result;
use crate::host::files::{self, FileAccess};
use crate::host::service::Registration;
use crate::host::{NodePath, Root, search_path, system};
use crate::node::{layout, stored};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;

/// Marks the files that exist only during a run.
const MARK: &str = ".rke2-install";

#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    pub(super) entries: Vec<Entry>,
    /// The commit mark: the change stands, and only tidying is left.
    pub(super) committed: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
pub(super) enum Entry {
    /// A directory that the run creates.
    Directory {
        path: NodePath,
    },
    /// A private folder that goes when the run ends.
    Scratch {
        path: NodePath,
    },
    File(FileEntry),
    MachinePath {
        added: Vec<String>,
    },
    /// The service's earlier state. Of its environment only PATH, since the rest may be secret.
    Service {
        name: String,
        registration: Option<Registration>,
        path: Option<String>,
    },
    /// systemd is told of new units, and must be told again once the old ones are back.
    UnitsReloaded,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FileEntry {
    pub path: NodePath,
    /// `None` if there was no such file.
    pub backup: Option<NodePath>,
    /// Of the new content. A file that someone has changed since is theirs, and stays.
    pub sha256: Option<Sha256>,
}

impl FileEntry {
    pub fn new(root: &Root, path: &NodePath, sha256: Option<Sha256>) -> Self {
        // On Windows an older backup may still be a running program, and cannot be removed.
        let mut names = (0..u32::MAX).map(|number| beside(path, &format!("old{number}")));
        let backup =
            root.has_entry(path).then(|| names.find(|name| !root.has_entry(name))).flatten();
        Self { path: path.clone(), backup, sha256 }
    }

    /// Where the new content waits, beside the file so that a rename can replace it.
    pub fn waiting(&self) -> NodePath {
        beside(&self.path, "new")
    }

    fn undo(&self, root: &Root) -> Result<()> {
        let target = root.entry(&self.path)?;
        let backup = self.backup.as_ref().map(|backup| root.entry(backup)).transpose()?;
        let is_ours = match self.sha256 {
            Some(ours) if target.exists() => files::hash(&target)? == ours,
            _ => true,
        };
        match &backup {
            Some(backup) if is_ours && backup.symlink_metadata().is_ok() => {
                files::rename(backup, &target)?
            }
            None if is_ours => files::remove(&target)?,
            _ => {}
        }
        self.tidy(root)
    }

    fn tidy(&self, root: &Root) -> Result<()> {
        files::remove(&root.entry(&self.waiting())?)?;
        match self.backup.as_ref().map(|backup| root.entry(backup)).transpose()? {
            // A later run removes a program that is still running.
            Some(backup) if !system::must_move_aside(&backup) => files::remove(&backup),
            _ => Ok(()),
        }
    }
}

fn beside(path: &NodePath, kind: &str) -> NodePath {
    path.parent().join(format!(".{}{MARK}-{kind}", path.name()))
}

impl Journal {
    pub fn path() -> NodePath {
        layout::state_dir().join("journal.json")
    }

    pub(super) fn save(&self, root: &Root) -> Result<()> {
        files::replace(&root.locate(&Self::path())?, &stored::to_json(self)?, FileAccess::Secret)
    }

    /// Tidies up after a commit, or undoes everything without one; then removes the journal.
    pub(super) fn settle(&self, root: &Root) -> Result<()> {
        let mut changed_dirs = Vec::new();
        for entry in self.entries.iter().rev() {
            match entry {
                Entry::Scratch { path } => files::remove_tree(&root.entry(path)?)?,
                Entry::File(file) if self.committed => file.tidy(root)?,
                Entry::File(file) => {
                    file.undo(root)?;
                    changed_dirs.push(root.locate(&file.path.parent())?);
                }
                _ if self.committed => {}
                // It stays if it holds anything, such as a download to resume.
                Entry::Directory { path } => drop(fs::remove_dir(root.entry(path)?)),
                _ if !root.is_live() => {}
                Entry::MachinePath { added } => {
                    system::edit_machine_path(|path| search_path::without(path, added))?
                }
                Entry::Service { name, registration, path } => {
                    let mut environment = system::service_status(name)?.environment;
                    environment.retain(|entry| !search_path::is_path_entry(entry));
                    environment.extend(path.clone());
                    system::register_service(name, registration.as_ref(), &environment)?;
                }
                Entry::UnitsReloaded => {}
            }
        }
        changed_dirs.dedup();
        changed_dirs.iter().filter(|dir| dir.is_dir()).try_for_each(|dir| files::sync_dir(dir))?;
        let reloaded = self.entries.iter().any(|entry| matches!(entry, Entry::UnitsReloaded));
        if reloaded && !self.committed && root.is_live() && system::has_service_manager() {
            // The reload may be the very thing that failed; the next run that installs repeats it.
            let _ = system::reload_services();
        }
        files::remove(&root.locate(&Self::path())?)
    }
}

/// Deals with what an interrupted run left; true if there was one. Needs the lock.
pub fn recover(root: &Root, console: &Console) -> Result<bool> {
    let if_damaged = "Delete it and run the install again, which checks each file. Earlier files are \
        beside their places, as .NAME.rke2-install-old0.";
    let journal = stored::read::<Journal>(root, &Journal::path(), if_damaged)?;
    let unfinished = files::with_suffix(&root.locate(&Journal::path())?, "new");
    if unfinished.exists() {
        files::remove(&unfinished)?;
    }
    let Some(journal) = journal else { return Ok(false) };
    console.info(match journal.committed {
        true => "Tidying up after a run that was interrupted at its end",
        false => "Undoing a run that was interrupted",
    });
    journal.settle(root).map(|()| true)
}

/// Removes programs that were moved aside while they ran, if they have ended.
pub(super) fn sweep_backups(dir: &Path) {
    for name in files::list(dir).unwrap_or_default() {
        if name.contains(&format!("{MARK}-old")) {
            let _ = fs::remove_file(dir.join(name));
        }
    }
}
