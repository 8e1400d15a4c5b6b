//! Space that is held back in the state dir, so that a rollback works on a full disk.

use crate::host::files::{self, FileAccess};
use crate::host::{NodePath, Root, system};
use crate::node::layout;

/// Enough for a journal, a receipt and a release's small files. Its binary is only renamed.
const SIZE: u64 = 512 << 10;

pub fn path() -> NodePath {
    layout::state_dir().join("reserve")
}

fn free_space(root: &Root) -> Option<u64> {
    system::free_space(files::existing_ancestor(&root.locate(&layout::state_dir()).ok()?))
}

/// Best effort, and never with the last of the disk's space.
pub fn hold(root: &Root) {
    let Ok(file) = root.locate(&path()) else { return };
    let is_held = file.metadata().is_ok_and(|found| found.len() == SIZE);
    if is_held || free_space(root).is_some_and(|free| free < 4 * SIZE) {
        return;
    }
    // Zeros would take no space on a filesystem that compresses.
    let mut noise = vec![0; SIZE as usize];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    let _ = files::write(&file, &noise, FileAccess::Public);
}

pub fn release(root: &Root) {
    if let Ok(file) = root.locate(&path()) {
        let _ = files::remove(&file);
    }
}

/// The sync makes a journalling filesystem hand the space out at once.
pub fn release_if_needed(root: &Root) {
    if free_space(root).is_some_and(|free| free < SIZE) {
        release(root);
        let _ = root.locate(&layout::state_dir()).and_then(|dir| files::sync_dir(&dir));
    }
}
