//! Carries out an uninstall's steps. Each is safe to repeat, and says what it had to leave.

use super::{agent, containers};
use crate::error::Result;
use crate::host::files::{self, FileAccess};
use crate::host::{NodePath, Root, deletion, processes, search_path, system};
use crate::node::agent::AgentRecord;
use crate::node::{Receipt, Scope, layout, stored};
use crate::plan::uninstall::Removal;
use std::time::Duration;

pub struct Remover<'a> {
    pub root: &'a Root,
    pub subject: Subject<'a>,
    pub timeout: Duration,
}

/// It is stored first, because the removal deletes the files from which it was learnt.
pub enum Subject<'a> {
    Rke2(&'a Scope),
    Agent(&'a AgentRecord),
}

impl Remover<'_> {
    fn note(&self) -> NodePath {
        match self.subject {
            Subject::Rke2(_) => Scope::path(),
            Subject::Agent(_) => AgentRecord::path(),
        }
    }

    pub fn begin(&self) -> Result<()> {
        let store = |json: Vec<u8>| {
            files::replace(&self.root.locate(&self.note())?, &json, FileAccess::Public)
        };
        match self.subject {
            Subject::Rke2(scope) => store(stored::to_json(scope)?)
                .and_then(|()| files::remove(&self.root.locate(&Receipt::path())?)),
            Subject::Agent(record) => store(stored::to_json(record)?),
        }
    }

    /// The log stays for as long as the other of the two is there.
    pub fn end(&self, keep_data: bool) -> Result<()> {
        let (own, other): (&[&str], _) = match self.subject {
            Subject::Rke2(_) => (&["configs"], AgentRecord::path()),
            Subject::Agent(_) => (&[], Receipt::path()),
        };
        let logs = ["log", "log.1", "job.json", "job.lock", "pending"]
            .iter()
            .filter(|_| !self.root.exists(&other));
        for name in own.iter().chain(logs).filter(|_| !keep_data) {
            deletion::delete(&self.root.entry(&layout::state_dir().join(name))?);
        }
        files::remove(&self.root.locate(&self.note())?)
    }

    /// What is left, each with the reason.
    pub fn carry_out(&self, step: &Removal) -> Vec<String> {
        let cannot = |cause: std::io::Error| vec![format!("cannot {step}: {cause}")];
        let done = match step {
            Removal::Delete(path) => match self.root.entry(path) {
                Ok(located) => return deletion::delete(&located),
                Err(error) => Err(error),
            },
            Removal::Containers { keep_images } => self.scope().map_or(Ok(()), |scope| {
                containers::delete(self.root, scope, *keep_images, self.timeout)
            }),
            Removal::StopService(name) => system::stop_service(name, self.timeout),
            Removal::DeleteService(name) => system::register_service(name, None, &[]),
            Removal::Dependency => agent::set_dependency(false),
            Removal::Root(root) => system::set_root(&root.0, false),
            Removal::Kill { .. } => self.kill(),
            Removal::Packages(manager, names) => {
                return manager.remove(names, self.timeout).err().map(cannot).unwrap_or_default();
            }
            Removal::Unmount(point) => {
                return system::unmount(point).err().map(cannot).unwrap_or_default();
            }
            Removal::PathEntries(dirs) => {
                system::edit_machine_path(|path| search_path::without(path, dirs))
            }
            Removal::ReloadUnits(names) => {
                names.iter().for_each(|name| system::forget_failure(name));
                system::reload_services()
            }
            Removal::ReloadFapolicyd => system::reload_fapolicyd(),
            Removal::Network(item) => return item.remove().err().map(cannot).unwrap_or_default(),
            Removal::Unknown(_) => return vec![format!("cannot {step}")],
        };
        done.err().map(|error| error.message).into_iter().collect()
    }

    fn scope(&self) -> Option<&Scope> {
        if let Subject::Rke2(scope) = self.subject { Some(scope) } else { None }
    }

    pub fn kill(&self) -> Result<()> {
        processes::end_all(|| {
            self.scope().map(|scope| scope.processes(self.root)).unwrap_or_default()
        })
    }
}
