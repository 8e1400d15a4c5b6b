//! Compares a wanted file with the disk, which a planner may not read.

use crate::config::charts::Rewriting;
use crate::config::{FileDiff, manifests};
use crate::error::Result;
use crate::host::files::FileAccess;
use crate::host::{NodePath, Root};
use crate::plan::{Content, FileChange};

/// `None` if `path` has that content already. A file that is a link stays one.
pub fn change_unless_in_place(
    root: &Root,
    path: &NodePath,
    bytes: impl Into<Vec<u8>>,
    access: FileAccess,
    purpose: &'static str,
) -> Result<Option<FileChange>> {
    let bytes = bytes.into();
    let file = root.locate(path)?;
    let has_the_size = file.metadata().is_ok_and(|found| found.len() == bytes.len() as u64);
    if has_the_size && std::fs::read(&file).is_ok_and(|found| found == bytes) {
        return Ok(None);
    }
    Ok(Some(FileChange { access, ..FileChange::public(root.follow(path)?, bytes, purpose) }))
}

/// For a file of the user's. `rewriting` is for a manifest that RKE2 may have rewritten.
pub fn with_a_diff(
    change: FileChange,
    rewriting: Option<Rewriting>,
    root: &Root,
) -> Result<FileChange> {
    let path = &change.path;
    let new = match &change.content {
        Some(Content::Bytes(bytes)) => Some(bytes.as_slice()),
        Some(_) => return Ok(change),
        None => None,
    };
    let file = root.locate(path)?;
    // Opening a pipe would block.
    let diff = match file.is_file().then(|| manifests::read(&file)).transpose() {
        Ok(old) => FileDiff { path, old: old.as_deref(), new, rewriting }.masked(),
        Err(cause) => format!("(no diff, because the present file cannot be read: {cause})\n"),
    };
    Ok(FileChange { diff: Some(diff), ..change })
}
