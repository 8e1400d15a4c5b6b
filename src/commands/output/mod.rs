//! The one rule for `--output` and `--report`.
//!
//! A file that holds anything is replaced only by one of its own kind, from its own cluster, and it
//! keeps its owner and mode. A kubeconfig is merged into one that exists. A link stays a link.

mod backups;
mod kind;
mod merge;
mod origin;

pub use backups::{Destination, Owner};
pub use kind::Kind;
pub use origin::Origin;

use crate::error::{Error, FileContext, Result};
use crate::host::files::{self, FileAccess};
use crate::host::system::{self, Permissions};
use crate::run::Context;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

const ANOTHER_NAME: &str = "Give another name, or move that file away.";

/// A place that may take a file of one kind.
pub struct Output<'a> {
    /// Behind any links.
    path: PathBuf,
    kind: Kind<'a>,
    found: Found,
}

#[derive(Clone, Copy, PartialEq)]
enum Found {
    Nothing,
    /// As mktemp or a shell leaves it.
    EmptyFile,
    OfTheKind,
    /// A pipe, a terminal or /dev/stdout. It is written to, and never replaced.
    Stream,
}

impl<'a> Output<'a> {
    /// It changes nothing, so it comes before a command's work, and in a dry run too.
    pub fn find(path: &Path, kind: Kind<'a>) -> Result<Self> {
        let path = std::path::absolute(path).on("find", path)?;
        let shown = path.display();
        if system::is_a_stream(&path) {
            if matches!(kind, Kind::Backup) {
                let message = format!("{shown} is a pipe or a device, and a backup is read back");
                return Err(Error::usage(message, "Give the name of a file."));
            }
            return Ok(Self { path, kind, found: Found::Stream });
        }
        let file = match fs::metadata(&path) {
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                require_a_free_place(&path)?;
                return Ok(Self { path, kind, found: Found::Nothing });
            }
            inspected => inspected.on("inspect", &path)?,
        };
        if file.is_dir() {
            let fix = "Give the whole path of the file, with its name.";
            return Err(Error::usage(format!("{shown} is a folder"), fix));
        }
        if !file.is_file() || file.len() > 0 && !kind.is_that_of(&path)? {
            return Err(of_another_kind(&path, kind.name()));
        }
        let target = if path.is_symlink() { path.canonicalize().on("find", &path)? } else { path };
        if kind.access() == FileAccess::Secret && system::may_be_planted(&target) {
            let message = format!(
                "{} belongs to another user, who would get its secrets, and anyone may write to its folder",
                target.display()
            );
            return Err(Error::usage(message, ANOTHER_NAME));
        }
        let found = if file.len() == 0 { Found::EmptyFile } else { Found::OfTheKind };
        Ok(Self { path: target, kind, found })
    }

    /// For a folder that the command makes if it is missing.
    pub fn in_a_folder(folder: &Path, name: &str, kind: Kind<'a>) -> Result<Self> {
        let path = folder.join(name);
        if folder.is_dir() {
            return Self::find(&path, kind);
        }
        Ok(Self { path, kind, found: Found::Nothing })
    }

    /// `ours` is asked only if there is a file to lose.
    pub fn require_the_cluster(&self, ours: impl FnOnce() -> Result<Origin>) -> Result<()> {
        if self.found != Found::OfTheKind || ours()?.has_made(&self.path, self.kind)? {
            return Ok(());
        }
        let message = format!(
            "{} is a {} of another cluster, or does not show that it is this one's",
            self.path.display(),
            self.kind.name()
        );
        Err(Error::usage(message, ANOTHER_NAME))
    }

    /// True if the file has changed, or in a dry run would.
    pub fn write(&self, bytes: &[u8], context: &Context) -> Result<bool> {
        let path = &self.path;
        if self.found == Found::Stream {
            if !context.dry_run {
                let mut stream = File::options().append(true).open(path).on("open", path)?;
                stream.write_all(bytes).on("write", path)?;
            }
            return Ok(true);
        }
        let merged = match (self.found, self.kind) {
            (Found::OfTheKind, Kind::Kubeconfig { name }) => {
                Some(merge::into(path, bytes, name, context.console)?)
            }
            _ => None,
        };
        let bytes = merged.as_deref().unwrap_or(bytes);
        if files::read_small(path).ok().flatten().as_deref() == Some(bytes) {
            return Ok(false);
        }
        if !context.dry_run {
            let permissions = self.permissions_to_keep(context)?;
            let part = files::with_suffix(path, "rke2-install-part");
            let replace = || {
                files::write(&part, bytes, self.kind.access())?;
                give(permissions.as_ref(), &part)?;
                files::rename(&part, path)?;
                files::sync_parent(path)
            };
            replace().inspect_err(|_| drop(files::remove(&part)))?;
        }
        Ok(true)
    }

    /// For a file that is too large for memory. `save` puts a whole, private file at its path.
    pub fn write_with<T>(
        &self,
        context: &Context,
        save: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let permissions = self.permissions_to_keep(context)?;
        let saved = save(&self.path)?;
        give(permissions.as_ref(), &self.path).map(|()| saved)
    }

    fn permissions_to_keep(&self, context: &Context) -> Result<Option<Permissions>> {
        if self.found == Found::Nothing {
            return Ok(None);
        }
        let permissions = Permissions::of(&self.path).on("inspect", &self.path)?;
        if self.kind.access() != FileAccess::Secret || !system::is_world_readable(&self.path) {
            return Ok(Some(permissions));
        }
        context.console.info(format!(
            "Every user could read {}. It gets secrets, so now only its owner can.",
            self.path.display()
        ));
        Ok(permissions.for_the_owner_alone())
    }
}

fn give(permissions: Option<&Permissions>, path: &Path) -> Result<()> {
    let Some(permissions) = permissions else { return Ok(()) };
    permissions.give_to(path).on("keep the owner and mode of", path)
}

fn require_a_free_place(path: &Path) -> Result<()> {
    let shown = path.display();
    if path.is_symlink() {
        let fix = "Remove the link, or check that the disk that it leads to is mounted.";
        return Err(Error::usage(format!("{shown} is a link to nothing"), fix));
    }
    if !path.parent().is_some_and(Path::is_dir) {
        let message = format!("the folder of {shown} does not exist");
        return Err(Error::usage(message, "Make it, or check that its disk is mounted."));
    }
    Ok(())
}

/// For a command that fills a folder, and makes it if need be.
pub fn require_a_folder(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() && !path.is_dir() {
        return Err(Error::usage(format!("{} is not a folder", path.display()), ANOTHER_NAME));
    }
    Ok(())
}

/// Whether a file that replaced `path` would cost the user anything.
pub fn holds_something(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !found.is_file() || found.len() > 0)
}

pub fn of_another_kind(path: &Path, kind: &str) -> Error {
    Error::usage(format!("{} exists, and is no {kind}", path.display()), ANOTHER_NAME)
}
