//! Ends RKE2 together with its pods, and keeps all data.

use super::containers::KUBELET_LOCK;
use super::{RemovalTarget, Remover};
use crate::error::Result;
use crate::host::{Root, files, interrupt};
use crate::node::{Layout, Rke2State, Scope};
use crate::plan::uninstall::{self, Removal};
use std::time::Duration;

/// Whether `stop` would find anything to do.
pub fn are_left(root: &Root, node: &Rke2State) -> Result<bool> {
    let found = Scope::observe(root, node, None)?.footprint(root)?;
    Ok(!found.processes.is_empty() || !uninstall::after_the_pods(found).is_empty())
}

/// Fails unless every process has ended. Returns what else is left, each with the reason.
pub fn stop(root: &Root, node: &Rke2State, timeout: Duration) -> Result<Vec<String>> {
    let scope = Scope::observe(root, node, None)?;
    let remover = Remover { root, target: RemovalTarget::Rke2(&scope), timeout };
    let mut left = Vec::new();
    for step in uninstall::stopping(&scope.footprint(root)?, true) {
        interrupt::check()?;
        if matches!(step, Removal::Containers { .. } | Removal::StopService(_)) {
            left.extend(remover.carry_out(&step));
        }
    }
    if root.is_live() {
        remover.kill()?;
    }
    unlock_the_kubelet(root, &node.layout)?;
    // Pods may have mounted more until then.
    for step in uninstall::after_the_pods(scope.footprint(root)?) {
        left.extend(remover.carry_out(&step));
    }
    Ok(left)
}

/// A stop that was cut off may have left the lock, so a start removes it too.
pub fn unlock_the_kubelet(root: &Root, layout: &Layout) -> Result<()> {
    let lock = layout.data_dir.join("bin").join(KUBELET_LOCK);
    if root.exists(&lock) { files::remove(&root.locate(&lock)?) } else { Ok(()) }
}
