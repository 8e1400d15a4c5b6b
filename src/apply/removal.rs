//! Carries out an uninstall's steps. Each is safe to repeat, and says what it had to leave.

use super::{containers, reserve, trial};
use crate::config::proxy_login;
use crate::error::Result;
use crate::host::files::{self, FileAccess};
use crate::host::{NodePath, Root, deletion, processes, search_path, system};
use crate::node::rancher::AgentRecord;
use crate::node::rke2::GivenPaths;
use crate::node::{Receipt, Rke2Details, Scope, StartedWith, layout, stored};
use crate::plan::Step;
use crate::plan::uninstall::Removal;
use std::time::Duration;

pub struct Remover<'a> {
    pub root: &'a Root,
    pub target: RemovalTarget<'a>,
    pub timeout: Duration,
}

/// It is stored first, because the removal deletes the files from which it was learnt.
pub enum RemovalTarget<'a> {
    Rke2(&'a Scope),
    RancherAgent(&'a AgentRecord),
}

impl Remover<'_> {
    fn note(&self) -> NodePath {
        match self.target {
            RemovalTarget::Rke2(_) => Scope::path(),
            RemovalTarget::RancherAgent(_) => AgentRecord::path(),
        }
    }

    pub fn begin(&self) -> Result<()> {
        let store = |json: Vec<u8>| {
            files::replace(&self.root.locate(&self.note())?, &json, FileAccess::Public)
        };
        match self.target {
            RemovalTarget::Rke2(scope) => store(stored::to_json(scope)?)
                .and_then(|()| files::remove(&self.root.locate(&Receipt::path())?)),
            RemovalTarget::RancherAgent(record) => store(stored::to_json(record)?),
        }
    }

    /// The log stays for as long as the other of the two is there.
    pub fn end(&self, keep_data: bool) -> Result<()> {
        if let RemovalTarget::Rke2(_) = self.target {
            for path in [
                Receipt::path(),
                StartedWith::path(),
                GivenPaths::path(),
                reserve::path(),
                super::drain::note(),
            ] {
                files::remove(&self.root.locate(&path)?)?;
            }
            trial::end::<Rke2Details>(self.root)?;
        }
        let (own, other): (&[&str], _) = match self.target {
            RemovalTarget::Rke2(_) => {
                (&["configs", layout::FAILED_START, layout::CLUSTER], AgentRecord::path())
            }
            RemovalTarget::RancherAgent(_) => (&[], Receipt::path()),
        };
        let logs: &[&str] = if self.root.exists(&other) {
            &[]
        } else {
            &["log", "log.1", "job.json", "job.lock", "pending", "resume.json"]
        };
        if !keep_data {
            for name in own.iter().chain(logs) {
                deletion::delete(&self.root.entry(&layout::state_dir().join(name))?);
            }
        }
        let note = self.root.locate(&self.note())?;
        if note.exists() {
            files::remove(&note)?;
            // Only a note that came back after a power cut would be the worse for a failure here.
            let _ = files::sync_parent(&note);
        }
        Ok(())
    }

    /// What is left, each with the reason.
    pub fn carry_out(&self, step: &Removal) -> Vec<String> {
        let description = step.describe().text;
        let cannot = |cause: std::io::Error| vec![format!("cannot {description}: {cause}")];
        let done = match step {
            Removal::Delete(path) => match self.root.entry(path) {
                Ok(located) => {
                    let left = deletion::delete(&located);
                    // What is reported as deleted must not come back after a power cut.
                    let _ = files::sync_parent(&located);
                    return left;
                }
                Err(error) => Err(error),
            },
            Removal::Containers { keep_images } => self.scope().map_or(Ok(()), |scope| {
                containers::delete(self.root, scope, *keep_images, self.timeout)
            }),
            Removal::Layers(layers) => {
                return layers.iter().filter_map(|layer| self.destroy(layer).err()).collect();
            }
            Removal::StopService(name) => system::stop_service(name, self.timeout),
            Removal::DeleteService(name) => system::register_service(name, None, &[]),
            Removal::Dependency => super::rancher::set_dependency(false),
            Removal::Root(root) => system::set_root(&root.0, false),
            Removal::Kill { .. } => self.kill(),
            Removal::Packages(manager, names) => {
                return manager.remove(names, self.timeout).err().map(cannot).unwrap_or_default();
            }
            Removal::Unmount(point) => {
                return system::unmount(point).err().map(cannot).unwrap_or_default();
            }
            Removal::ProxyLogin(path) => self.remove_the_proxy_login(path),
            Removal::PathEntries(dirs) => {
                system::edit_machine_path(|path| search_path::without(path, dirs))
            }
            Removal::ReloadUnits(names) => {
                names.iter().for_each(|name| system::forget_failure(name));
                system::reload_services()
            }
            Removal::ReloadFapolicyd => system::reload_fapolicyd(),
            Removal::Network(item) => return item.remove().err().map(cannot).unwrap_or_default(),
            Removal::Unknown(_) => return vec![format!("cannot {description}")],
        };
        done.err().map(|error| error.message).into_iter().collect()
    }

    fn remove_the_proxy_login(&self, path: &NodePath) -> Result<()> {
        let file = self.root.locate(path)?;
        let bytes = files::read_small(&file)?.unwrap_or_default();
        match proxy_login::removed_from(&bytes) {
            Some(rest) => files::replace(&file, &rest, FileAccess::Secret),
            None => files::remove(&file).and_then(|()| files::sync_parent(&file)),
        }
    }

    fn destroy(&self, layer: &NodePath) -> Result<(), String> {
        let located = self.root.entry(layer).map_err(|error| error.message)?;
        // The service would delete what a link leads to. The link itself goes with the data dir.
        if system::is_reparse_point(&located) {
            return Ok(());
        }
        system::destroy_layer(&located)
            .map_err(|cause| format!("cannot destroy the layer {layer}: {cause}"))
    }

    fn scope(&self) -> Option<&Scope> {
        if let RemovalTarget::Rke2(scope) = self.target { Some(scope) } else { None }
    }

    pub fn kill(&self) -> Result<()> {
        processes::end_all(|| {
            self.scope().map(|scope| scope.processes(self.root)).unwrap_or_default()
        })
    }
}
