//! Compares a wanted file with the disk, which a planner may not read.

use crate::error::Result;
use crate::host::files::FileAccess;
use crate::host::{NodePath, Root};
use crate::plan::FileChange;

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
