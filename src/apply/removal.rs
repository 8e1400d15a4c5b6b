//! Carries out an uninstall's steps. Each is safe to repeat, and says what it had to leave.

use super::containers;
use crate::error::Result;
use crate::host::files::{self, FileAccess};
use crate::host::{Role, Root, deletion, processes, search_path, system};
use crate::node::{Receipt, Scope, layout, stored};
use crate::plan::uninstall::Removal;
use std::time::Duration;

pub struct Remover<'a> {
    pub root: &'a Root,
    pub scope: &'a Scope,
    pub timeout: Duration,
}

impl Remover<'_> {
    /// Stores the scope in place of the receipt.
    pub fn begin(&self) -> Result<()> {
        files::replace(
            &self.root.locate(&Scope::path())?,
            &stored::to_json(self.scope)?,
            FileAccess::Public,
        )?;
        files::remove(&self.root.locate(&Receipt::path())?)
    }

    /// Empties the state dir but for the lock, the scope last.
    pub fn end(&self, keep_data: bool) -> Result<()> {
        let dir = layout::state_dir();
        for name in ["configs", "log", "log.1"].iter().filter(|_| !keep_data) {
            deletion::delete(&self.root.entry(&dir.join(name))?);
        }
        files::remove(&self.root.locate(&Scope::path())?)
    }

    /// What is left, each with the reason.
    pub fn carry_out(&self, step: &Removal) -> Vec<String> {
        let done = match step {
            Removal::Delete(path) => match self.root.entry(path) {
                Ok(located) => return deletion::delete(&located),
                Err(error) => Err(error.message),
            },
            Removal::Containers { keep_images } => {
                containers::delete(self.root, self.scope, *keep_images, self.timeout)
                    .map_err(|error| error.message)
            }
            Removal::StopService(role) => {
                system::stop_service(role.service(), self.timeout).map_err(|error| error.message)
            }
            Removal::DeleteService(role) => {
                system::register_service(role.service(), None, &[]).map_err(|error| error.message)
            }
            Removal::Kill { .. } => self.kill().map_err(|error| error.message),
            Removal::Unmount(point) => {
                system::unmount(point).map_err(|cause| format!("cannot {step}: {cause}"))
            }
            Removal::PathEntries(dirs) => {
                system::edit_machine_path(|path| search_path::without(path, dirs))
                    .map_err(|error| error.message)
            }
            Removal::ReloadUnits => {
                Role::POSSIBLE.iter().for_each(|role| system::forget_failure(role.service()));
                system::reload_services().map_err(|error| error.message)
            }
            Removal::ReloadFapolicyd => system::reload_fapolicyd().map_err(|error| error.message),
            Removal::Network(item) => {
                item.remove().map_err(|cause| format!("cannot {step}: {cause}"))
            }
            Removal::Unknown(_) => Err(format!("cannot {step}")),
        };
        done.err().into_iter().collect()
    }

    pub fn kill(&self) -> Result<()> {
        processes::end_all(|| self.scope.processes(self.root))
    }
}
