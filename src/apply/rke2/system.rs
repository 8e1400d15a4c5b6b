//! Carries out the steps that change the service manager and the machine.

use crate::apply::Transaction;
use crate::apply::journal::Entry;
use crate::error::Result;
use crate::host::files::DirAccess;
use crate::host::{NodePath, search_path, system};
use crate::node::{Layout, Rke2State};
use crate::plan::rke2::SystemStep;
use crate::plan::{Content, NewFile};

/// Notes in the journal how to undo the step. Returns the file that it writes, if it has one.
pub fn declare(
    step: &SystemStep,
    transaction: &mut Transaction<'_>,
    node: &Rke2State,
    layout: &Layout,
) -> Option<NewFile> {
    match step {
        SystemStep::EnableUnit { link, unit } => {
            return Some(NewFile::public(link.clone(), Content::Link(unit.clone())));
        }
        SystemStep::AddToMachinePath(dirs) => {
            // Whoever creates a directory on the Path could plant binaries there, so we create it.
            transaction.declare_dir(&layout.binary().parent(), DirAccess::Public);
            transaction.declare_dir(&layout.data_dir, DirAccess::Guarded);
            transaction.declare(Entry::MachinePath { added: dirs.clone() });
        }
        SystemStep::RegisterService { .. } => {
            let service = node.service.clone().unwrap_or_default();
            let path =
                service.environment.into_iter().find(|entry| search_path::is_path_entry(entry));
            let name = node.role.service().into();
            transaction.declare(Entry::Service { name, registration: service.registration, path });
        }
        SystemStep::Relabel => transaction.declare(Entry::Relabelled),
        SystemStep::ReloadUnits => transaction.declare(Entry::UnitsReloaded),
        SystemStep::ReloadFapolicyd => {}
    }
    None
}

/// Runs once the files, whose paths are in `written`, are in place.
pub fn carry_out(step: &SystemStep, node: &Rke2State, written: &[NodePath]) -> Result<()> {
    match step {
        SystemStep::EnableUnit { .. } => Ok(()),
        SystemStep::AddToMachinePath(dirs) => {
            system::edit_machine_path(|path| search_path::appended(path, dirs))
        }
        SystemStep::RegisterService { registration, environment } => {
            system::register_service(node.role.service(), Some(registration), environment)
        }
        SystemStep::Relabel => system::relabel(written),
        SystemStep::ReloadUnits => system::reload_services(),
        SystemStep::ReloadFapolicyd => system::reload_fapolicyd(),
    }
}
