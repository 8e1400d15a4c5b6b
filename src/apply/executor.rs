//! Runs a plan: stage, then swap within one transaction, then what cannot be undone.

use super::journal::{self, Entry};
use super::staging::{Staged, Stager};
use super::{Content, NewFile, Transaction, history};
use crate::error::Result;
use crate::host::files::DirAccess;
use crate::host::service::Process;
use crate::host::{NodePath, Root, search_path, system};
use crate::node::{FileRecord, Node, OutdatedProcess, Receipt, stored};
use crate::plan::{Plan, Step};
use crate::release::{Fetcher, Version};
use std::time::Duration;

pub struct Executor<'a> {
    pub root: &'a Root,
    pub fetcher: &'a Fetcher<'a>,
    pub node: &'a Node,
    pub timeout: Duration,
}

#[derive(Default)]
pub struct Applied {
    pub version: Option<Version>,
    /// The service's process, if it is older than the files that it should be using.
    pub outdated: Option<Process>,
    pub restarted: bool,
}

impl Executor<'_> {
    /// `vet` may refuse a staged release by its version; `done` hears of each step that stands.
    pub fn run(
        &self,
        plan: &Plan,
        vet: impl FnOnce(&Version) -> Result<()>,
        mut done: impl FnMut(&Step),
    ) -> Result<Applied> {
        let planned = plan.steps.iter().find_map(|step| match step {
            Step::WriteReceipt(receipt) => Some(receipt.as_ref()),
            _ => None,
        });
        let written = planned.map(|receipt| {
            Transaction::run(self.root, |transaction| {
                let staged = self.stage(transaction, plan)?;
                staged.as_ref().map_or(Ok(()), |staged| vet(&staged.record.version))?;
                self.swap(transaction, plan, staged, receipt.clone())
            })
        });
        let (receipt, outdated) = written.transpose()?.unzip();
        let receipt = receipt.as_ref().or(self.node.receipt.as_ref());
        let was_outdated = self
            .node
            .service
            .as_ref()
            .and_then(|service| service.process)
            .filter(|_| self.node.restart_is_due);
        let mut applied = Applied {
            version: receipt.and_then(|receipt| Some(receipt.release.as_ref()?.version.clone())),
            outdated: outdated.flatten().or(was_outdated),
            restarted: false,
        };
        for step in &plan.steps {
            match step {
                Step::Start(role) => system::start_service(role.service())?,
                // Staging may have shown that every file was in place already.
                Step::Restart(_) if applied.outdated.is_none() => continue,
                Step::Restart(role) => {
                    system::restart_service(role.service(), self.timeout)?;
                    applied.restarted = true;
                }
                _ => {}
            }
            done(step);
        }
        if let Some(Err(error)) =
            receipt.map(|receipt| history::prune(self.root, &plan.layout.store(), receipt))
        {
            self.fetcher.console.warn(error.message);
        }
        journal::sweep_backups(&self.root.locate(&plan.layout.binary().parent())?);
        Ok(applied)
    }

    fn stage(&self, transaction: &mut Transaction<'_>, plan: &Plan) -> Result<Option<Staged>> {
        let stager = Stager {
            root: self.root,
            fetcher: self.fetcher,
            node: self.node,
            layout: &plan.layout,
        };
        let staged = plan.steps.iter().find_map(|step| match step {
            Step::InstallRelease(new) => Some(stager.stage(transaction, new)),
            _ => None,
        });
        staged.transpose()
    }

    /// Returns the receipt as written, and the process that the change has outdated.
    fn swap(
        &self,
        transaction: &mut Transaction<'_>,
        plan: &Plan,
        staged: Option<Staged>,
        mut receipt: Receipt,
    ) -> Result<(Receipt, Option<Process>)> {
        let (mut record, files, images, mut settings, _received) = match staged {
            Some(Staged { record, files, images, for_store, received }) => {
                (Some(record), files, images, for_store, received)
            }
            None => Default::default(),
        };
        for step in &plan.steps {
            settings.extend(self.files_of(step)?);
            self.declare(transaction, step, plan);
        }
        let all = || files.iter().chain(&images).chain(&settings);
        for file in all() {
            transaction.declare_file(&file.path, file.dir_access, file.content.digest())?;
        }
        transaction.declare_file(&Receipt::path(), DirAccess::Public, None)?;
        transaction.begin()?;

        for file in &settings {
            transaction.prepare(file)?;
        }
        if let Some(record) = &mut record {
            record.files.extend(prepare_all(transaction, &files)?);
            record.images.extend(prepare_all(transaction, &images)?);
            record.files.sort_by_key(|file| file.path.to_string());
        }
        if let Some(replaced) = record.and_then(|record| receipt.release.replace(record)) {
            let is_another =
                receipt.release.as_ref().is_some_and(|new| new.store != replaced.store);
            receipt.previous = is_another.then_some(replaced).or(receipt.previous);
        }
        let changes_settings =
            |step: &Step| step.outdates_the_service() && !matches!(step, Step::InstallRelease(_));
        let outdates =
            !files.is_empty() || !images.is_empty() || plan.steps.iter().any(changes_settings);
        let outdated = if outdates { self.current_process(plan)? } else { None };
        if outdates {
            let version =
                self.node.running_version.clone().or_else(|| self.node.version().cloned());
            receipt.outdated_process = outdated.map(|process| OutdatedProcess { process, version });
        }
        let content = Content::Bytes(stored::to_json(&receipt)?);
        transaction.prepare(&NewFile::public(Receipt::path(), content))?;
        transaction.swap()?;

        let written: Vec<NodePath> =
            transaction.new_dirs().chain(all().map(|file| &file.path)).cloned().collect();
        plan.steps.iter().try_for_each(|step| change_system(step, plan, &written))?;
        Ok((receipt, outdated))
    }

    /// Asked again, because the service may have restarted during the download.
    fn current_process(&self, plan: &Plan) -> Result<Option<Process>> {
        match self.node.is_started() {
            true => Ok(system::service_status(plan.role.service())?.process),
            false => Ok(None),
        }
    }

    fn files_of(&self, step: &Step) -> Result<Vec<NewFile>> {
        Ok(match step {
            Step::WriteConfig(change) => {
                // A config that is a link stays one; its target gets the new text.
                let mut files = vec![NewFile::secret(
                    self.root.follow(&change.path)?,
                    change.text.clone().into(),
                )];
                if let Some(earlier) = &change.earlier {
                    files.push(NewFile::secret(
                        history::next_earlier_config(self.root)?,
                        earlier.clone(),
                    ));
                }
                files
            }
            Step::WriteFile { path, text, .. } => {
                vec![NewFile::public(path.clone(), Content::Bytes(text.clone().into()))]
            }
            Step::EnableUnit { link, unit } => {
                vec![NewFile::public(link.clone(), Content::Link(unit.clone()))]
            }
            _ => Vec::new(),
        })
    }

    /// Notes how to undo what a step does beyond writing files.
    fn declare(&self, transaction: &mut Transaction<'_>, step: &Step, plan: &Plan) {
        match step {
            Step::AddToMachinePath(dirs) => {
                // Whoever creates a directory on the Path could plant programs there, so we do.
                transaction.declare_dir(&plan.layout.binary().parent(), DirAccess::Public);
                transaction.declare_dir(&plan.layout.data_dir, DirAccess::Guarded);
                transaction.declare(Entry::MachinePath { added: dirs.clone() });
            }
            Step::RegisterService { .. } => {
                let service = self.node.service.clone().unwrap_or_default();
                let path =
                    service.environment.into_iter().find(|entry| search_path::is_path_entry(entry));
                transaction.declare(Entry::Service {
                    name: plan.role.service().into(),
                    registration: service.registration,
                    path,
                });
            }
            Step::ReloadUnits => transaction.declare(Entry::UnitsReloaded),
            _ => {}
        }
    }
}

fn prepare_all(transaction: &Transaction<'_>, files: &[NewFile]) -> Result<Vec<FileRecord>> {
    let mut records = Vec::new();
    for file in files {
        let facts = transaction.prepare(file)?.zip(file.content.digest());
        let (path, access) = (file.path.clone(), file.access);
        records.extend(facts.map(|(fingerprint, sha256)| FileRecord {
            path,
            access,
            sha256,
            fingerprint,
        }));
    }
    Ok(records)
}

fn change_system(step: &Step, plan: &Plan, written: &[NodePath]) -> Result<()> {
    match step {
        Step::AddToMachinePath(dirs) => {
            system::edit_machine_path(|path| search_path::appended(path, dirs))
        }
        Step::RegisterService { registration, environment } => {
            system::register_service(plan.role.service(), Some(registration), environment)
        }
        Step::Relabel => system::relabel(written),
        Step::ReloadUnits => system::reload_services(),
        Step::ReloadFapolicyd => system::reload_fapolicyd(),
        _ => Ok(()),
    }
}
