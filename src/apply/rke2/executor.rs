//! Stages a plan's release and swaps its files, in one transaction.

use super::packages::{self, StagedPackages};
use super::staging::{Staged, Stager};
use super::{files, history, system};
use crate::apply::Transaction;
use crate::error::Result;
use crate::host::files::DirAccess;
use crate::host::service::Process;
use crate::host::system::service_status;
use crate::host::{Root, interrupt};
use crate::node::{FileRecord, OutdatedProcess, Receipt, Rke2State, WasReady};
use crate::plan::rke2::{Plan, ReleaseChange};
use crate::plan::{Content, Direction, NewFile};
use crate::release::{Fetcher, Origin, Version, binary};
use std::time::Duration;

pub struct Executor<'a> {
    pub root: &'a Root,
    pub fetcher: &'a Fetcher<'a>,
    pub node: &'a Rke2State,
    pub plan: &'a Plan,
    pub timeout: Duration,
}

/// The node after the transaction.
pub struct Applied {
    pub receipt: Option<Receipt>,
    /// The started service is older than the files that it should be using.
    pub is_outdated: bool,
    /// Its process at the time of the swap.
    pub process: Option<Process>,
    /// A package's own script has restarted the service.
    pub was_restarted: bool,
    /// What must be Ready again after the restart.
    pub was_ready: Option<WasReady>,
    /// What the package manager has installed, which is on no receipt.
    packaged: Option<Version>,
}

impl Applied {
    pub fn version(&self) -> Option<&Version> {
        self.packaged.as_ref().or_else(|| Some(&self.receipt.as_ref()?.release.as_ref()?.version))
    }
}

/// What the prepare phase has made ready.
#[derive(Default)]
struct Prepared {
    release: Option<Staged>,
    packages: StagedPackages,
}

impl Executor<'_> {
    /// `prepare` runs between staging and the swap, and gets the version of a staged release.
    /// What it returns is stored with the trial.
    pub fn apply(
        &self,
        prepare: impl FnOnce(Option<&Version>) -> Result<Option<WasReady>>,
    ) -> Result<Applied> {
        let Self { node, plan, .. } = self;
        let mut applied = Applied {
            receipt: node.receipt.clone(),
            is_outdated: node.needs_a_restart(),
            process: node.process(),
            was_restarted: false,
            was_ready: None,
            packaged: if plan.layout.is_packaged { node.version().cloned() } else { None },
        };
        let Some(receipt) = &plan.swap.receipt else {
            return Ok(Applied { was_ready: prepare(None)?, ..applied });
        };
        Transaction::run(self.root, |transaction| {
            let prepared = self.stage(transaction)?;
            applied.was_ready =
                prepare(prepared.release.as_ref().map(|staged| &staged.record.version))?;
            interrupt::check()?;
            self.swap(transaction, prepared, receipt.clone(), &mut applied)
        })?;
        Ok(applied)
    }

    /// For a dry run. `None` unless the plan has a bundle whose release is not known yet.
    pub fn version_of_the_bundle(&self) -> Result<Option<Version>> {
        let Some(ReleaseChange::Fetch(new)) = &self.plan.swap.release else { return Ok(None) };
        let (None, Origin::Local(tarball)) = (new.release.version(), &new.release.tarball.origin)
        else {
            return Ok(None);
        };
        let stager = Stager::new(self.root, self.fetcher, self.node, &self.plan.layout);
        stager.version_of_a_bundle(new, tarball).map(Some)
    }

    fn stage(&self, transaction: &mut Transaction<'_>) -> Result<Prepared> {
        let stager = Stager::new(self.root, self.fetcher, self.node, &self.plan.layout);
        let mut staged = match &self.plan.swap.release {
            None => return Ok(Prepared::default()),
            Some(ReleaseChange::Packages(packages)) => {
                let packages = stager.stage_packages(transaction, packages)?;
                return Ok(Prepared { release: None, packages });
            }
            Some(ReleaseChange::Fetch(new)) => stager.stage(transaction, new)?,
            Some(ReleaseChange::Restore(previous)) => stager.restore(previous)?,
        };
        stager.retire(&mut staged, self.plan.direction)?;
        Ok(Prepared { release: Some(staged), packages: StagedPackages::default() })
    }

    fn swap(
        &self,
        transaction: &mut Transaction<'_>,
        mut prepared: Prepared,
        mut receipt: Receipt,
        applied: &mut Applied,
    ) -> Result<()> {
        let Self { root, node, plan, .. } = self;
        let others = self.declare(transaction, &prepared, applied.was_ready.clone())?;
        transaction.begin()?;

        for file in others.iter().chain(&prepared.packages.images.new) {
            transaction.prepare(file)?;
        }
        let mut is_outdated = plan.swap.changes_settings();
        let mut is_one_way = false;
        if let Some(staged) = &mut prepared.release {
            is_outdated |= !staged.files.is_empty() || !staged.images.is_empty();
            is_one_way =
                plan.direction == Direction::Forward && node.is_one_way(&staged.record.version);
            self.prepare_release(transaction, staged, &mut receipt)?;
        }
        if is_outdated && node.is_started() {
            // It is asked again, because the service may have restarted during the download.
            applied.process = service_status(node.role.service())?.process;
            applied.is_outdated = true;
            let version = node.running_version.as_ref().or(node.version()).cloned();
            receipt.outdated_process =
                applied.process.map(|process| OutdatedProcess { process, version });
        }
        history::record(node, plan, prepared.release.as_ref(), &mut receipt);
        let json = receipt.to_json()?;
        transaction.prepare(&NewFile::public(Receipt::path(), Content::Bytes(json)))?;
        transaction.swap(is_one_way)?;
        applied.receipt = Some(receipt);

        let packages = plan.swap.release.as_ref().and_then(ReleaseChange::packages);
        if let Some(packages) = packages {
            self.fetcher.console.info(format!("Running {}", packages.manager.name()));
            packages::install(packages, &prepared.packages, self.timeout)?;
        }
        let written = transaction.written();
        for step in &plan.swap.system {
            system::carry_out(step, node, &written)?;
        }
        if let Some(packages) = packages {
            let ask = || binary::version_of(&root.locate(&plan.layout.binary()).ok()?).ok();
            applied.packaged = packages.version.clone().or_else(ask);
            self.notice_a_restart(applied)?;
        }
        Ok(())
    }

    /// Puts every change into the journal. Returns the files that are not the release's.
    fn declare(
        &self,
        transaction: &mut Transaction<'_>,
        prepared: &Prepared,
        was_ready: Option<WasReady>,
    ) -> Result<Vec<NewFile>> {
        let Self { root, node, plan, .. } = self;
        let files::Files { mut to_write, to_remove } = files::of(root, node, plan, was_ready)?;
        for step in &plan.swap.system {
            to_write.extend(system::declare(step, transaction, node, &plan.layout));
        }
        let staged = prepared.release.iter();
        let of_release = staged
            .clone()
            .flat_map(|staged| staged.for_store.iter().chain(&staged.images).chain(&staged.files));
        for file in of_release.chain(&to_write).chain(&prepared.packages.images.new) {
            transaction.declare_file(&file.path, file.dir_access, file.content.digest())?;
        }
        for path in staged.flat_map(|staged| &staged.removed).chain(&to_remove) {
            transaction.declare_removal(path);
        }
        transaction.declare_file(&Receipt::path(), DirAccess::Public, None)?;
        Ok(to_write)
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
        receipt.release = Some(record.clone());
        Ok(())
    }

    /// A package's own script may have restarted the service.
    fn notice_a_restart(&self, applied: &mut Applied) -> Result<()> {
        if self.node.is_started() {
            let now = service_status(self.node.role.service())?.process;
            applied.was_restarted = applied.process.is_some() && now != applied.process;
            applied.is_outdated = !applied.was_restarted;
        }
        Ok(())
    }
}

fn prepare_all(transaction: &Transaction<'_>, files: &[NewFile]) -> Result<Vec<FileRecord>> {
    let mut records = Vec::new();
    for file in files {
        let facts = transaction.prepare(file)?.zip(file.content.digest());
        let path = file.path.clone();
        let access = file.access;
        records.extend(facts.map(|(fingerprint, digest)| FileRecord {
            path,
            access,
            digest,
            fingerprint,
        }));
    }
    Ok(records)
}
