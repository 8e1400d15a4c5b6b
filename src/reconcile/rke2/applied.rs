//! A change to RKE2 after its commit: the start, the wait, and the end of the trial.

use super::{readiness, way_back};
use crate::apply::rke2::Applied;
use crate::apply::{self, preparation};
use crate::checks::server::cluster::Cluster;
use crate::checks::{Check, CheckId};
use crate::error::{Code, Error, Result};
use crate::health::{
    Comeback, Health, NodeObject, STEADY, STEADY_AFTER_UPGRADE, Steadiness, SteadyTime,
};
use crate::host::system;
use crate::logs::Logs;
use crate::node::rke2::Digests;
use crate::node::{ChangeKind, Receipt, Rke2Details, Rke2State, StartedWith, TrialMark, WasReady};
use crate::plan::rke2::FileStep;
use crate::plan::{Activation, Direction, ServiceAction, Wait};
use crate::reconcile::flow::{AppliedChange, Start, WayBack};
use crate::reconcile::rke2::Rke2Change;
use crate::reconcile::{cordon, unhealthy};
use crate::resolve::rke2::node::ResolvedNode;
use crate::waiting::{self, NodeWatch, Watch};
use std::cell::{Cell, OnceCell};
use std::time::{Duration, SystemTime};

/// A DaemonSet may need a pod that only this Node has room for, as Cilium's needs its new operator
/// in a cluster of two. So the drain's cordon is lifted when a daemon is this late.
const CORDON_PATIENCE: Duration = Duration::from_secs(60);

pub struct AppliedRke2<'a> {
    change: Rke2Change<'a>,
    applied: Applied,
    /// The files that the service reads, as they were when this run started it.
    inputs: OnceCell<Digests>,
}

impl<'a> AppliedRke2<'a> {
    pub fn new(change: Rke2Change<'a>, applied: Applied) -> Self {
        Self { change, applied, inputs: OnceCell::new() }
    }

    /// The trial that this run is seeing through.
    fn trial(&self) -> Option<&TrialMark> {
        if !self.change.resolved.goal.service.intent.restarts() {
            return None;
        }
        self.applied.receipt.as_ref()?.trial.as_ref()
    }

    /// Staging may have shown that a planned restart is not needed.
    fn activation(&self) -> Option<Activation> {
        let is_asked_for = self.change.resolved.goal.action == ServiceAction::Restart;
        match self.change.plan.activate.service? {
            Activation::Restart(_) if !self.applied.is_outdated && !is_asked_for => None,
            activation => Some(activation),
        }
    }

    fn take_the_last_steps(&self) -> Result<Option<Start>> {
        let Rke2Change { context, resolved, plan, .. } = &self.change;
        let root = &context.root;
        // The copies go before the start, which would import them again.
        if let Some(version) = self.applied.version()
            && let Err(error) =
                apply::rke2::images::remove_early_copies(root, &plan.layout, version)
        {
            context.console.warn(error.message);
        }
        for action in &plan.activate.host {
            preparation::carry_out(action, context.timeout)?;
            context.done(action);
        }
        if let Some(change) = &plan.activate.database {
            apply::rke2::database::replace(root, change, context.timeout, context.console)?;
            context.done(change);
        }
        let start = Start { time: SystemTime::now(), leaving: self.applied.process };
        let Some(activation) = self.activation() else {
            if plan.swap.opens_a_trial {
                apply::trial::note_restart::<Rke2Details>(root);
            }
            self.keep_the_service_current();
            return Ok(self.applied.was_restarted.then_some(start));
        };
        if let Some(inputs) = self.inputs_now() {
            self.inputs.get_or_init(|| inputs);
        }
        apply::rke2::activate(root, &resolved.node, activation, context.timeout)?;
        plan.activate.service_step().iter().for_each(|step| context.done(step));
        Ok(Some(start))
    }

    fn inputs_now(&self) -> Option<Digests> {
        let Rke2Change { context, resolved, .. } = &self.change;
        let now = Rke2State::observe(&context.root, Some(resolved.node.role), None).ok()?;
        Some(now.digests_of_inputs(&context.root))
    }

    /// Neither the new time of a closed config nor a change that may wait must make a restart due.
    fn keep_the_service_current(&self) {
        let Rke2Change { context, plan, .. } = &self.change;
        let writes_a_config = |step: &FileStep| {
            matches!(step, FileStep::CloseConfig { .. } | FileStep::WriteConfig(_))
        };
        if plan.swap.files.iter().any(writes_a_config)
            && !self.applied.is_outdated
            && !self.applied.was_restarted
            && let Some(process) = self.applied.process
            && let Some(files) = self.inputs_now()
        {
            apply::rke2::note_start(&context.root, &StartedWith { process, files });
        }
    }

    fn steadiness(&self, start: Option<Start>) -> Steadiness {
        let root = &self.change.context.root;
        let full = match self.trial() {
            Some(trial) if trial.from.as_ref() != self.applied.version() => STEADY_AFTER_UPGRADE,
            None if start.is_none() => return Steadiness::of_a_running_node(root),
            Some(_) | None => STEADY,
        };
        Steadiness::after_a_start(SteadyTime::of_this_run().instead_of(full))
    }

    /// `None` if nothing in the API is waited for.
    fn was_ready(&self) -> Option<&WasReady> {
        let is_judged = self.is_on_trial()
            && readiness::is_wanted(self.change.context)
            && !self.change.resolved.goal.config.is_on("disable-agent");
        self.applied.was_ready.as_ref().filter(|_| is_judged)
    }

    /// While no Node takes pods, a DaemonSet may fail for want of DNS or of its operator.
    fn await_health_of_a_lone_server(
        &self,
        start: Option<Start>,
        was_ready: &WasReady,
    ) -> Result<()> {
        let context = self.change.context;
        self.wait(start, self.steadiness(start), Some(Comeback::of(Default::default())))?;
        // A cordon that cannot be lifted now is no fault of the change, and is tried again later.
        let _ = cordon::lift(context);
        if NodeObject::read(&self.health(start)).is_ok_and(|node| node.is_cordoned()) {
            context.console.info("No Node takes pods, so those of DaemonSets are not waited for");
            return Ok(());
        }
        let daemons = Comeback::of(was_ready.daemon_sets.clone());
        self.wait(start, Steadiness::of_a_running_node(&context.root), Some(daemons))
    }

    fn wait(
        &self,
        start: Option<Start>,
        steadiness: Steadiness,
        comeback: Option<Comeback>,
    ) -> Result<()> {
        let Rke2Change { context, resolved, plan, .. } = &self.change;
        let health = self.health(start);
        let has_uncordoned = Cell::new(false);
        let uncordon = || has_uncordoned.set(cordon::lift(context).is_ok());
        let logs = resolved.input(&context.root).logs();
        let logs = Logs { not_before: start.map(|start| start.time), ..logs };
        let mut watch = NodeWatch::new(&health, &logs, steadiness);
        if self.is_on_trial() {
            watch.give_up_on_a_crashing_service();
        }
        if let Some(comeback) = comeback {
            watch.also_await(comeback);
        }
        if plan.prepare.drain.is_some() {
            let patience = CORDON_PATIENCE.min(context.health_limit.duration() / 2);
            watch.if_a_daemon_is_late(patience, &uncordon);
        }
        let Err(reason) = waiting::wait(context.health_limit, context.console, &mut watch)? else {
            for set in watch.comeback().into_iter().flat_map(Comeback::absent) {
                context.console.info(format!("The {set} no longer has a pod on this node"));
            }
            return Ok(());
        };
        if let Some(drain) = plan.prepare.drain.as_ref().filter(|_| has_uncordoned.get())
            && let Err(error) = apply::drain::cordon(&context.root, drain)
        {
            context.console.warn(format!("the Node takes pods again: {error}"));
        }
        let mut diagnosis = watch.diagnose();
        if let Some(missing) = watch.missing().filter(|_| self.was_ready().is_some()) {
            readiness::blame(missing, &mut diagnosis, context);
        }
        let needs_restart = self.applied.is_outdated && start.is_none();
        let error = unhealthy::explain(&logs, &reason, diagnosis, needs_restart, context);
        Err(if self.is_on_trial() { unhealthy::with_saved_evidence(error, context) } else { error })
    }

    fn health(&self, start: Option<Start>) -> Health<'_> {
        let Rke2Change { context, resolved, .. } = &self.change;
        let ResolvedNode { node, goal, cluster, .. } = resolved;
        let version = match start {
            Some(_) => self.applied.version(),
            None => node.running_version.as_ref().or(self.applied.version()),
        };
        Health {
            version,
            leaving: start.and_then(|start| start.leaving),
            cluster_has_kube_proxy: cluster.as_ref().and_then(Cluster::has_kube_proxy),
            // After a start, a `Comeback` judges that.
            ready: goal.service.wait == Wait::UntilReady && start.is_none(),
            ..Health::of(&context.root, node.role, &goal.layout, &goal.config)
        }
    }

    fn clean_up(&self, receipt: &Receipt) {
        let Rke2Change { context, plan, .. } = &self.change;
        apply::rke2::clean_up(&context.root, &plan.layout, receipt, context.console);
    }
}

impl<'a> AppliedChange for AppliedRke2<'a> {
    type Undoing = Rke2Change<'a>;

    fn activate(&self) -> Result<Option<Start>> {
        let started = self.take_the_last_steps();
        if let Some(receipt) = &self.applied.receipt {
            self.clean_up(receipt);
        }
        match started {
            Err(error) if self.is_on_trial() && error.code != Code::Interrupted => {
                Err(Error { code: Code::Unhealthy, ..error })
            }
            started => started,
        }
    }

    fn is_awaited(&self, start: Option<Start>) -> bool {
        let ResolvedNode { node, goal, .. } = &self.change.resolved;
        if goal.service.wait == Wait::No || self.change.plan.swap.takes_a_reboot() {
            return false;
        }
        start.is_some() || node.is_started() && goal.action.must_run()
    }

    fn await_health(&self, start: Option<Start>) -> Result<()> {
        let Rke2Change { context, resolved, plan, .. } = &self.change;
        let ResolvedNode { node, goal, .. } = resolved;
        let root = &context.root;
        match self.was_ready() {
            Some(was_ready) if was_ready.is_alone_and_cordoned => {
                self.await_health_of_a_lone_server(start, was_ready)?;
            }
            Some(WasReady { daemon_sets, .. }) => {
                self.wait(start, self.steadiness(start), Some(Comeback::of(daemon_sets.clone())))?;
            }
            None => {
                let is_asked_for = goal.service.wait == Wait::UntilReady
                    && start.is_some()
                    && !goal.config.is_on("disable-agent");
                let node_only = is_asked_for.then(|| Comeback::of(Default::default()));
                self.wait(start, self.steadiness(start), node_only)?;
            }
        }
        if plan.kind == ChangeKind::AutomaticRollback {
            // If this fails, the run's error says that the cordon stays.
            let _ = cordon::lift(context);
        } else if self.was_ready().is_some() {
            context.enforce([Check::pass(CheckId::NodeReady, "the Node is Ready again")])?;
        }
        if let Some(files) = self.inputs.get().cloned()
            && let Some(process) = system::service_status(node.role.service())?.process
        {
            apply::rke2::note_start(root, &StartedWith { process, files });
        }
        Ok(())
    }

    fn is_on_trial(&self) -> bool {
        self.trial().is_some()
    }

    fn end_trial(&self) -> Result<()> {
        if let Some(receipt) = &self.applied.receipt
            && self.is_on_trial()
        {
            self.clean_up(&apply::rke2::end_trial(&self.change.context.root, receipt)?);
        }
        Ok(())
    }

    fn way_back(&self) -> Result<WayBack<Rke2Change<'a>>> {
        let Rke2Change { context, resolved, plan, .. } = &self.change;
        match self.trial() {
            Some(trial) if plan.direction == Direction::Forward => {
                way_back::find(trial, resolved.goal.service.wait, context)
            }
            Some(_) | None => Ok(WayBack { undoing: None, refusal: None }),
        }
    }
}
