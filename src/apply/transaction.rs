//! Changes to the node that take effect together or not at all.

use super::journal::{self, Entry, FileEntry, Journal, Phase};
use crate::digest::Digest;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess, Fingerprint};
use crate::host::{NodePath, Root, deletion, system};
use crate::plan::{Content, NewFile};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A change is first declared, which notes it in the journal; `begin` then saves the journal and
/// makes the declared directories. Files are prepared beside their places, and swapped in at once.
pub struct Transaction<'a> {
    root: &'a Root,
    journal: Journal,
    /// Outermost first.
    dirs_to_make: Vec<NodePath>,
    dir_access: HashMap<NodePath, DirAccess>,
    declared_files: HashSet<NodePath>,
    /// It is unknown which journal is on disk, so only the next run, which reads it, may act.
    is_in_doubt: bool,
}

impl<'a> Transaction<'a> {
    /// Commits if `work` succeeds, and undoes it otherwise. Needs the lock.
    pub fn run<T>(root: &'a Root, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut transaction = Self {
            root,
            journal: Journal::default(),
            dirs_to_make: Vec::new(),
            dir_access: HashMap::new(),
            declared_files: HashSet::new(),
            is_in_doubt: false,
        };
        let worked = work(&mut transaction);
        let result = worked.and_then(|value| transaction.mark(Phase::Committed).map(|()| value));
        let settled = (!transaction.is_in_doubt).then(|| transaction.journal.settle(root));
        // Tidying that failed after the commit is left to the next run.
        result.map_err(|error| {
            let sequel = match settled {
                Some(Ok(())) if transaction.journal.phase == Phase::Open => return error,
                Some(Ok(())) => {
                    "the new release is in place all the same, since it may have started".into()
                }
                Some(Err(second)) => format!("the next run must put things in order: {second}"),
                None => "the next run must put things in order".into(),
            };
            Error { code: Code::Io, message: format!("{error}; {sequel}"), ..error }
        })
    }

    fn mark(&mut self, phase: Phase) -> Result<()> {
        let earlier = std::mem::replace(&mut self.journal.phase, phase);
        self.journal.save(self.root).inspect_err(|_| {
            // The mark may have reached the disk all the same, so it is taken back there too.
            self.journal.phase = earlier;
            self.is_in_doubt = self.journal.save(self.root).is_err();
        })
    }

    pub fn declare_dir(&mut self, dir: &NodePath, access: DirAccess) {
        if let Some(declared) = self.dir_access.get_mut(dir) {
            if access != DirAccess::Shared {
                *declared = access;
            }
        } else if !self.root.exists(dir) && !dir.names().is_empty() {
            self.declare_dir(&dir.parent(), DirAccess::Shared);
            self.journal.entries.push(Entry::Directory { path: dir.clone() });
            self.dirs_to_make.push(dir.clone());
            self.dir_access.insert(dir.clone(), access);
        }
    }

    /// An empty private folder in `dir`, so on its filesystem.
    pub fn declare_scratch(&mut self, dir: &NodePath) -> Result<PathBuf> {
        let path = dir.join(".rke2-install-staging");
        let located = self.root.entry(&path)?;
        if !self
            .journal
            .entries
            .iter()
            .any(|entry| matches!(entry, Entry::Scratch { path: known } if *known == path))
        {
            deletion::remove_staging(&located)?;
            self.declare_dir(dir, DirAccess::Shared);
            self.journal.entries.push(Entry::Scratch { path: path.clone() });
            self.dirs_to_make.push(path.clone());
            self.dir_access.insert(path, DirAccess::Private);
        }
        Ok(located)
    }

    pub fn declare_file(
        &mut self,
        path: &NodePath,
        dir_access: DirAccess,
        digest: Option<Digest>,
    ) -> Result<()> {
        if self.root.entry(path)?.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            return Err(Error::new(
                Code::CheckFailed,
                format!("{path} is a directory, where a file belongs"),
                "Move it away.",
            ));
        }
        self.declare_dir(&path.parent(), dir_access);
        self.journal.entries.push(Entry::File(FileEntry::new(self.root, path, digest)));
        self.declared_files.insert(path.clone());
        Ok(())
    }

    pub fn declare_removal(&mut self, path: &NodePath) {
        self.journal.entries.push(Entry::File(FileEntry {
            removed: true,
            ..FileEntry::new(self.root, path, None)
        }));
    }

    pub(super) fn declare(&mut self, entry: Entry) {
        self.journal.entries.push(entry);
    }

    pub fn begin(&mut self) -> Result<()> {
        self.journal.save(self.root)?;
        for dir in self.dirs_to_make.drain(..) {
            let access = self.dir_access.remove(&dir).unwrap_or(DirAccess::Shared);
            let located = self.root.locate(&dir)?;
            system::create_dir(&located, access).on("create the directory", &located)?;
        }
        Ok(())
    }

    pub fn written(&self) -> Vec<NodePath> {
        self.journal.written()
    }

    /// Puts a declared file's content beside its place. A rename keeps the fingerprint.
    pub fn prepare(&self, file: &NewFile) -> Result<Option<Fingerprint>> {
        if !self.declared_files.contains(&file.path) {
            let message = format!("{} is not in the journal", file.path);
            return Err(Error::new(Code::Io, message, "Report this as a bug."));
        }
        let waiting = self.root.entry(&journal::waiting_place(&file.path))?;
        match &file.content {
            Content::Bytes(bytes) => files::write(&waiting, bytes, file.access)?,
            Content::Staged { file: staged, .. } => files::transfer(staged, &waiting, file.access)?,
            Content::Copy { file: original, .. } => {
                files::duplicate(original, &waiting, file.access)?
            }
            Content::Foreign { file: original, .. } => {
                files::copy(original, &waiting, file.access)?
            }
            Content::Link(target) => {
                files::remove(&waiting)?;
                return system::create_link(&waiting, &target.to_string())
                    .on("create", &waiting)
                    .map(|()| None);
            }
        }
        if let Some(model) = self.model_of_permissions(file)? {
            system::Permissions::of(&model)
                .and_then(|permissions| permissions.give_to(&waiting))
                .on("keep the owner and mode of", &model)?;
        }
        Fingerprint::of(&waiting).map(Some)
    }

    /// The file whose owner and mode `file` takes, if it takes any.
    fn model_of_permissions(&self, file: &NewFile) -> Result<Option<PathBuf>> {
        if file.access != FileAccess::AsBefore {
            return Ok(None);
        }
        if self.root.exists(&file.path) {
            return self.root.locate(&file.path).map(Some);
        }
        // This is how a removed file keeps them on its way into a trial and back.
        match &file.content {
            Content::Copy { file: original, .. } => Ok(Some(original.clone())),
            _ => Ok(None),
        }
    }

    /// Backs up every declared file, then renames the prepared ones over them. A one-way swap is
    /// from then on finished, never undone.
    pub fn swap(&mut self, is_one_way: bool) -> Result<()> {
        let mut has_backups = false;
        for file in self.journal.files() {
            let target = self.root.entry(&file.path)?;
            if let Some(backup) = file.backup.as_ref()
                && !system::must_move_aside(&target)
            {
                keep_copy(&target, &self.root.entry(backup)?)?;
                has_backups = true;
            }
        }
        if has_backups || is_one_way {
            self.journal.sync_dirs(self.root)?;
        }
        if is_one_way {
            self.mark(Phase::Forward)?;
        }
        self.journal.files().try_for_each(|file| file.swap_in(self.root))?;
        self.journal.sync_dirs(self.root)
    }
}

/// A second name costs no space and keeps the owner and labels. Without hard links the file is
/// moved, which leaves its place empty until the swap or the recovery.
fn keep_copy(file: &Path, backup: &Path) -> Result<()> {
    use std::io::ErrorKind::{PermissionDenied, Unsupported};
    match fs::hard_link(file, backup) {
        Err(cause) if matches!(cause.kind(), Unsupported | PermissionDenied) => {
            files::rename(file, backup)
        }
        linked => linked.on("back up", file),
    }
}
