//! Runs a plan: stage, then swap within one transaction, then what cannot be undone.

use super::journal::{self, Entry};
use super::packages::StagedPackages;
use super::staging::{Staged, Stager};
use super::{Transaction, history, snapshot};
use crate::error::Result;
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::processes::{self, Running};
use crate::host::service::Process;
use crate::host::{NodePath, Root, interrupt, search_path, system};
use crate::node::{FileRecord, Node, OutdatedProcess, Receipt, stored};
use crate::plan::{Content, NewFile, Packages, Plan, Setting, Step};
use crate::release::{Fetcher, Version, binary};
use std::time::Duration;

pub struct Executor<'a> {
    pub root: &'a Root,
    pub fetcher: &'a Fetcher<'a>,
    pub node: &'a Node,
    pub plan: &'a Plan,
    pub timeout: Duration,
}

/// The node after the transaction.
#[derive(Default)]
pub struct Applied {
    pub receipt: Option<Receipt>,
    /// The started service is older than the files that it should be using.
    pub is_outdated: bool,
    /// Its process at that moment.
    pub process: Option<Process>,
    /// By a package.
    pub was_restarted: bool,
    saved_a_snapshot: bool,
    /// What the package manager has installed, which is on no receipt.
    packaged: Option<Version>,
}
impl Applied {
    pub fn version(&self) -> Option<&Version> {
        self.packaged.as_ref().or_else(|| Some(&self.receipt.as_ref()?.release.as_ref()?.version))
    }

    /// Staging may show that a planned step has no cause.
    pub fn includes(&self, step: &Step) -> bool {
        match step {
            Step::Snapshot(_) => self.saved_a_snapshot,
            Step::Restart(_) => self.is_outdated,
            _ => true,
        }
    }
}

impl Executor<'_> {
    /// Does all that can be undone. `vet` may refuse a staged release by its version.
    pub fn apply(&self, vet: impl FnOnce(&Version) -> Result<()>) -> Result<Applied> {
        let mut applied = Applied {
            receipt: self.node.receipt.clone(),
            is_outdated: self.node.restart_is_due,
            process: self.node.service.as_ref().and_then(|service| service.process),
            saved_a_snapshot: false,
            was_restarted: false,
            packaged: self.node.version().cloned().filter(|_| self.plan.layout.is_packaged),
        };
        let planned = self.plan.steps.iter().find_map(|step| match step {
            Step::WriteReceipt(receipt) => Some(receipt.as_ref()),
            _ => None,
        });
        if let Some(receipt) = planned {
            Transaction::run(self.root, |transaction| {
                let staged = self.stage(transaction)?;
                let version = staged.as_ref().map(|staged| &staged.record.version);
                version.map_or(Ok(()), vet)?;
                let packages = self.plan.steps.iter().find_map(|step| {
                    if let Step::InstallPackages(packages) = step { Some(packages) } else { None }
                });
                let of_packages = packages
                    .map(|packages| self.stager().stage_packages(transaction, packages))
                    .transpose()?
                    .unwrap_or_default();
                applied.saved_a_snapshot =
                    self.snapshot(packages.map_or(version.or(self.node.version()), |packages| {
                        packages.version.as_ref()
                    }))?;
                interrupt::check()?;
                self.swap(transaction, staged, &of_packages, receipt.clone(), &mut applied)?;
                packages.map_or(Ok(()), |packages| self.after_packages(packages, &mut applied))
            })?;
        }
        Ok(applied)
    }

    /// A package's own script may have restarted the service.
    fn after_packages(&self, packages: &Packages, applied: &mut Applied) -> Result<()> {
        let told = || binary::version_of(&self.root.locate(&self.plan.layout.binary()).ok()?).ok();
        applied.packaged = packages.version.clone().or_else(told);
        if self.node.is_started() {
            applied.was_restarted = applied.process.is_some()
                && system::service_status(self.plan.role.service())?.process != applied.process;
            applied.is_outdated = !applied.was_restarted;
        }
        Ok(())
    }

    /// What comes after the commit, if `step` has any of that.
    pub fn activate(&self, step: &Step) -> Result<()> {
        match step {
            Step::Start(role) => {
                self.outlast_old_process().and_then(|()| system::start_service(role.service()))
            }
            Step::Restart(role) => system::restart_service(role.service(), self.timeout),
            Step::Prepare(action) => super::preparation::carry_out(action, self.timeout),
            _ => Ok(()),
        }
    }

    /// A run may have died between stopping the service and seeing its processes end. The process
    /// id may have been reused since, so only RKE2's own programs count.
    fn outlast_old_process(&self) -> Result<()> {
        let outdated =
            self.node.receipt.as_ref().and_then(|receipt| receipt.outdated_process.as_ref());
        let Some(outdated) = outdated.filter(|_| self.node.trial().is_some()) else {
            return Ok(());
        };
        let data_dir = self.root.follow(&self.node.layout.data_dir)?;
        let is_its = |running: &Running| {
            running.program.as_ref().is_some_and(|program| program.is_inside(&data_dir))
        };
        processes::outlast(outdated.process, is_its, self.timeout)
    }

    /// Removes what is no longer needed. What it cannot, a later run does.
    pub fn clean_up(&self, applied: &Applied) {
        let pruned = applied
            .receipt
            .as_ref()
            .map(|receipt| history::prune(self.root, &self.plan.layout.store(), receipt));
        if let Some(Err(error)) = pruned {
            self.fetcher.console.warn(error.message);
        }
        if let Ok(bin) = self.root.locate(&self.plan.layout.binary().parent()) {
            journal::sweep_backups(&bin);
        }
    }

    fn stager(&self) -> Stager<'_> {
        Stager {
            root: self.root,
            fetcher: self.fetcher,
            node: self.node,
            layout: &self.plan.layout,
        }
    }

    fn stage(&self, transaction: &mut Transaction<'_>) -> Result<Option<Staged>> {
        let stager = self.stager();
        let staged = self.plan.steps.iter().find_map(|step| match step {
            Step::InstallRelease(new) => Some(stager.stage(transaction, new)),
            Step::RestoreRelease(previous) => Some(stager.restore(previous)),
            _ => None,
        });
        let Some(mut staged) = staged.transpose()? else { return Ok(None) };
        stager.retire(&mut staged, self.plan.is_rollback)?;
        Ok(Some(staged))
    }

    fn snapshot(&self, target: Option<&Version>) -> Result<bool> {
        for step in self.plan.steps.iter().filter(|_| target != self.node.last_run_version()) {
            if let Step::Snapshot(name) = step {
                self.fetcher.console.info("Saving an etcd snapshot");
                return snapshot::save(self.root, self.node, name, self.timeout).map(|()| true);
            }
        }
        Ok(false)
    }

    fn swap(
        &self,
        transaction: &mut Transaction<'_>,
        mut staged: Option<Staged>,
        packages: &StagedPackages,
        mut receipt: Receipt,
        applied: &mut Applied,
    ) -> Result<()> {
        let mut settings = Vec::new();
        for step in &self.plan.steps {
            settings.extend(self.files_of(step)?);
            self.declare(transaction, step);
        }
        let of_release = staged
            .iter()
            .flat_map(|staged| staged.for_store.iter().chain(&staged.images).chain(&staged.files));
        for file in of_release.chain(&settings).chain(&packages.images.new) {
            transaction.declare_file(&file.path, file.dir_access, file.content.digest())?;
        }
        for path in staged.iter().flat_map(|staged| &staged.removed) {
            transaction.declare_removal(path);
        }
        transaction.declare_file(&Receipt::path(), DirAccess::Public, None)?;
        transaction.begin()?;

        for file in settings.iter().chain(&packages.images.new) {
            transaction.prepare(file)?;
        }
        let changes_settings = self
            .plan
            .steps
            .iter()
            .any(|step| step.outdates_the_service() && !step.changes_the_release());
        let changes_files = staged
            .as_ref()
            .is_some_and(|staged| !staged.files.is_empty() || !staged.images.is_empty());
        let is_one_way = staged.as_ref().is_some_and(|staged| {
            !self.plan.is_rollback && self.node.is_one_way(&staged.record.version)
        });
        if let Some(staged) = &mut staged {
            self.prepare_release(transaction, staged, &mut receipt)?;
        }
        if (changes_settings || changes_files) && self.node.is_started() {
            // Asked again, because the service may have restarted during the download.
            applied.process = system::service_status(self.plan.role.service())?.process;
            applied.is_outdated = true;
            let version =
                self.node.running_version.clone().or_else(|| self.node.version().cloned());
            receipt.outdated_process =
                applied.process.map(|process| OutdatedProcess { process, version });
        }
        transaction.prepare(&NewFile::public(
            Receipt::path(),
            Content::Bytes(stored::to_json(&receipt)?),
        ))?;
        transaction.swap(is_one_way)?;

        let written = transaction.written();
        self.plan.steps.iter().try_for_each(|step| self.change_system(step, &written, packages))?;
        applied.receipt = Some(receipt);
        Ok(())
    }

    fn prepare_release(
        &self,
        transaction: &Transaction<'_>,
        staged: &mut Staged,
        receipt: &mut Receipt,
    ) -> Result<()> {
        let record = &mut staged.record;
        prepare_all(transaction, &staged.for_store)?;
        record.files.extend(prepare_all(transaction, &staged.files)?);
        record.images.extend(prepare_all(transaction, &staged.images)?);
        record.files.sort_by_key(|file| file.path.to_string());
        if receipt.release.as_ref().is_none_or(|old| old.store != record.store) {
            let previous = staged.replaced.take().or(receipt.previous.take());
            receipt.previous = previous
                .filter(|previous| !self.plan.is_rollback && previous.store != record.store);
            receipt.rolled_back = self.plan.is_rollback;
        }
        receipt.release = Some(record.clone());
        Ok(())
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
            Step::WriteFile(setting) => setting.file().into_iter().collect(),
            Step::EnableUnit { link, unit } => {
                vec![NewFile::public(link.clone(), Content::Link(unit.clone()))]
            }
            _ => Vec::new(),
        })
    }

    /// Notes how to undo or finish what a step does beyond writing files.
    fn declare(&self, transaction: &mut Transaction<'_>, step: &Step) {
        match step {
            Step::AddToMachinePath(dirs) => {
                // Whoever creates a directory on the Path could plant programs there, so we do.
                transaction.declare_dir(&self.plan.layout.binary().parent(), DirAccess::Public);
                transaction.declare_dir(&self.plan.layout.data_dir, DirAccess::Guarded);
                transaction.declare(Entry::MachinePath { added: dirs.clone() });
            }
            Step::RegisterService { .. } => {
                let service = self.node.service.clone().unwrap_or_default();
                let path =
                    service.environment.into_iter().find(|entry| search_path::is_path_entry(entry));
                transaction.declare(Entry::Service {
                    name: self.plan.role.service().into(),
                    registration: service.registration,
                    path,
                });
            }
            Step::WriteFile(Setting { path, text: None, .. }) => transaction.declare_removal(path),
            Step::Relabel => transaction.declare(Entry::Relabelled),
            Step::ReloadUnits => transaction.declare(Entry::UnitsReloaded),
            _ => {}
        }
    }

    fn change_system(
        &self,
        step: &Step,
        written: &[NodePath],
        staged: &StagedPackages,
    ) -> Result<()> {
        match step {
            Step::InstallPackages(packages) => {
                self.fetcher.console.info(format!("Running {}", packages.manager.name()));
                super::packages::install(packages, staged, self.timeout)
            }
            Step::AddToMachinePath(dirs) => {
                system::edit_machine_path(|path| search_path::appended(path, dirs))
            }
            Step::RegisterService { registration, environment } => {
                system::register_service(self.plan.role.service(), Some(registration), environment)
            }
            Step::Relabel => system::relabel(written),
            Step::ReloadUnits => system::reload_services(),
            Step::ReloadFapolicyd => system::reload_fapolicyd(),
            _ => Ok(()),
        }
    }
}

fn prepare_all(transaction: &Transaction<'_>, files: &[NewFile]) -> Result<Vec<FileRecord>> {
    let mut records = Vec::new();
    for file in files {
        let facts = transaction.prepare(file)?.zip(file.content.digest());
        let (path, access) = (file.path.clone(), file.access);
        records.extend(facts.map(|(fingerprint, digest)| FileRecord {
            path,
            access,
            digest,
            fingerprint,
        }));
    }
    Ok(records)
}

/// Notes in the receipt that a restart has been seen through, whatever came of it.
pub fn end_trial(root: &Root, receipt: &Receipt) -> Result<()> {
    let ended = Receipt { trial: None, ..receipt.clone() };
    files::replace(&root.locate(&Receipt::path())?, &stored::to_json(&ended)?, FileAccess::Public)
}
