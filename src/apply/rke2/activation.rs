//! What comes after the commit: starting the service, ending its trial, and tidying up.

use crate::apply::{history, journal, reserve, trial};
use crate::console::Console;
use crate::error::Result;
use crate::host::files::{self, FileAccess};
use crate::host::processes::{self, Running};
use crate::host::{Os, Root, system};
use crate::node::rke2::supervised;
use crate::node::{Layout, Receipt, Rke2Details, Rke2State, StartedWith, stored};
use crate::plan::Activation;
use std::time::Duration;

pub fn activate(
    root: &Root,
    node: &Rke2State,
    activation: Activation,
    timeout: Duration,
) -> Result<()> {
    match (activation, Os::HOST) {
        (Activation::Start(name), Os::Linux) => {
            outlast_old_process(root, node, timeout)?;
            system::start_service(name)?;
        }
        (Activation::Restart(name), Os::Linux) => system::restart_service(name, timeout)?,
        (Activation::Start(name) | Activation::Restart(name), Os::Windows) => {
            // Even a service that was down may be stopping still, or have been restarted by Windows.
            system::stop_service(name, timeout)?;
            outlast_old_process(root, node, timeout)?;
            processes::end_all(|| supervised::orphans(root, &node.layout.data_dir))?;
            crate::apply::pods::unlock_the_kubelet(root, &node.layout)?;
            system::start_service(name)?;
        }
    }
    trial::note_restart::<Rke2Details>(root);
    Ok(())
}

/// A run may have died between stopping the service and seeing its process end.
fn outlast_old_process(root: &Root, node: &Rke2State, timeout: Duration) -> Result<()> {
    let outdated = node.receipt.as_ref().and_then(|receipt| receipt.outdated_process.as_ref());
    let (Some(outdated), Some(_)) = (outdated, node.trial_mark()) else {
        return Ok(());
    };
    // The process id may have been reused since, so only RKE2's own programs count as its children.
    let data_dir = root.follow(&node.layout.data_dir)?;
    let is_its = |running: &Running| {
        running.program.as_ref().is_some_and(|program| program.is_inside(&data_dir))
    };
    processes::outlast(outdated.process, is_its, timeout)
}

/// Notes that the service has been judged, whatever the verdict was. Returns the new receipt.
pub fn end_trial(root: &Root, receipt: &Receipt) -> Result<Receipt> {
    let ended = receipt.without_its_trial();
    files::replace(&root.locate(&Receipt::path())?, &ended.to_json()?, FileAccess::Public)?;
    Ok(ended)
}

/// Removes what the receipt no longer needs. What it cannot remove, a later run does.
pub fn clean_up(root: &Root, layout: &Layout, receipt: &Receipt, console: &Console) {
    let mut removed = history::prune(root, &layout.store(), receipt);
    if receipt.trial.is_none() {
        removed = removed.and(trial::end::<Rke2Details>(root));
    }
    if let Err(error) = removed {
        console.warn(error.message);
    }
    if receipt.history.kept_releases().next().is_some() {
        reserve::hold(root);
    } else {
        reserve::release(root);
    }
    if let Ok(bin) = root.locate(&layout.binary().parent()) {
        journal::sweep_backups(&bin);
    }
}

/// Best effort: without this note, the files' times tell whether a restart is due.
pub fn note_start(root: &Root, started: &StartedWith) {
    let write = || {
        let path = root.locate(&StartedWith::path())?;
        files::replace(&path, &stored::to_json(started)?, FileAccess::Secret)
    };
    let _ = write();
}
