//! A planned change to RKE2, up to the commit of its transaction.

use crate::apply::Journal;
use crate::apply::rke2::{Executor, database};
use crate::checks::{CheckId, Skip};
use crate::error::Result;
use crate::node::{Receipt, layout};
use crate::plan::rke2::{Plan, ReleaseChange};
use crate::plan::{self, Direction};
use crate::reconcile::cluster_lock::ClusterLock;
use crate::reconcile::flow::Change;
use crate::reconcile::rke2::applied::AppliedRke2;
use crate::release::{Fetcher, Version};
use crate::resolve::rke2::guards::ReleaseGuards;
use crate::resolve::rke2::node::ResolvedNode;
use crate::resolve::rke2::target::Target;
use crate::resolve::rke2::{guards, previous_release};
use crate::run::Context;

pub struct Rke2Change<'a> {
    pub context: &'a Context<'a>,
    pub resolved: ResolvedNode,
    pub plan: Plan,
    /// It is held until the service has been judged, or has gone back.
    pub cluster_lock: ClusterLock,
    deferred_guards: Option<ReleaseGuards<'a>>,
}

impl<'a> Rke2Change<'a> {
    pub fn plan(target: Target<'a>, context: &'a Context) -> Result<Self> {
        let Target { resolved, release, deferred_guards } = target;
        let plan = plan::rke2::plan(&resolved.node, &resolved.goal, release)?;
        if let Some(change) = &plan.activate.database {
            database::require_movable(&context.root, &plan.layout, change)?;
        }
        Ok(Self { context, resolved, plan, cluster_lock: ClusterLock::default(), deferred_guards })
    }

    fn executor<'b>(&'b self, fetcher: &'b Fetcher<'b>) -> Executor<'b> {
        let Self { context, resolved, plan, .. } = self;
        let timeout = context.timeout;
        Executor { root: &context.root, fetcher, node: &resolved.node, plan, timeout }
    }

    /// Whether the version is known only once the staged binary has told it.
    fn is_unnamed(&self) -> bool {
        matches!(&self.plan.swap.release, Some(ReleaseChange::Fetch(new)) if new.release.version().is_none())
    }

    fn ask_the_registries(&self, staged: Option<&Version>) -> Result<()> {
        let Self { context, resolved, plan, .. } = self;
        match plan.direction {
            Direction::Forward => guards::ask_the_registries(resolved, plan, staged, context),
            Direction::Back => {
                context.enforce(previous_release::runtime_image(resolved, plan, &context.root))
            }
        }
    }

    fn vet(&self, staged: &Version) -> Result<()> {
        if let Some(guards) = &self.deferred_guards {
            guards.enforce(&self.resolved, staged, self.context)?;
        }
        if self.is_unnamed() {
            self.ask_the_registries(Some(staged))?;
        }
        Ok(())
    }

    /// The run has failed before it touched the database, so the server may start with that again.
    fn keep_the_database(&self, was_held: bool, earlier: &Option<Receipt>) {
        let root = &self.context.root;
        if self.plan.activate.database.is_none() {
            return;
        }
        let _ = database::discard_the_staged(root, &self.plan.layout);
        let is_as_it_was = !was_held && !root.exists(&Journal::path());
        let has_its_release = Receipt::read(root).is_ok_and(|receipt| receipt == *earlier);
        if is_as_it_was
            && has_its_release
            && root.exists(&layout::hold())
            && database::release(root).is_ok()
        {
            self.context
                .console
                .info("The database is as it was, so the server can be started again.");
        }
    }

    /// A failed transaction is undone, unless it was past the point of no return.
    fn report_what_stands(&self, earlier: &Option<Receipt>) {
        let node = &self.resolved.node;
        let report = &self.context.report;
        report.set_version(node.version());
        if let Ok(Some(receipt)) = Receipt::read(&self.context.root)
            && Some(&receipt) != earlier.as_ref()
            && node.installed.is_some()
            && let Some(release) = receipt.release
        {
            report.set_version(Some(&release.version));
            report.mark_changed();
            report.mark_for_the_log();
        }
    }
}

impl<'a> Change for Rke2Change<'a> {
    type Applied = AppliedRke2<'a>;

    fn preview(mut self) -> Result<()> {
        let context = self.context;
        let mut of_the_bundle = None;
        if !Skip::covers(&context.skips, CheckId::VersionBundle) {
            of_the_bundle = self.executor(&context.fetcher()).version_of_the_bundle()?;
        }
        match &of_the_bundle {
            Some(version) => {
                self.vet(version)
                    .inspect_err(|_| context.report.set_version(self.resolved.node.version()))?;
                context.report.set_version(Some(version));
                self.plan.activate.reasons.coming = Some(version.clone());
            }
            None => self.ask_the_registries(None)?,
        }
        if let Some(coming) = self.coming_release(of_the_bundle.as_ref()) {
            context.enforce(coming.foresee())?;
        }
        let Self { resolved, plan, .. } = &self;
        for step in plan.steps() {
            context.report.add_step(&step);
        }
        let node = &resolved.node;
        let is_outdated =
            node.is_started() && (node.restart_is_due || plan.swap.outdates_the_service());
        context.report.set_restart_required(is_outdated && plan.activate.service.is_none());
        Ok(())
    }

    fn apply(mut self) -> Result<AppliedRke2<'a>> {
        let Self { context, plan, .. } = &self;
        if !self.is_unnamed() {
            self.ask_the_registries(None)?;
        }
        let fetcher = context.fetcher();
        let executor = self.executor(&fetcher);
        let was_held = context.root.exists(&layout::hold());
        let earlier = Receipt::read(&context.root)?;
        let prepare = |staged: Option<&Version>| {
            staged.map_or(Ok(()), |version| self.vet(version))?;
            self.prepare(staged)?;
            self.note_what_is_ready()
        };
        let applied = executor.apply(prepare).inspect_err(|_| {
            self.report_what_stands(&earlier);
            self.keep_the_database(was_held, &earlier);
        })?;

        for step in plan.swap.steps() {
            context.done(&step);
        }
        context.report.set_version(applied.version());
        context.report.set_restart_required(applied.is_outdated && plan.activate.service.is_none());
        if plan.swap.takes_a_reboot() {
            context.report.mark_reboot_required();
        }
        self.plan.activate.reasons.coming = applied.version().cloned();
        Ok(AppliedRke2::new(self, applied))
    }
}
