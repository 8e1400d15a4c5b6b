//! Plans and applies a change of release or settings, and sees the service through it.

use super::extras::Extras;
use super::outcome::StepReport;
use super::{Context, Outcome, rollback, unhealthy};
use crate::apply::{self, Applied, Executor};
use crate::checks::cluster::Cluster;
use crate::checks::health::{Health, STEADY, STEADY_AFTER_UPGRADE};
use crate::checks::logs::Logs;
use crate::checks::survey::Subject;
use crate::checks::{Skip, registry, waiting};
use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::host::Role;
use crate::node::{Layout, Node, Receipt, Trial};
use crate::plan::{self, Goal, Plan, ReleaseChange, Security, ServiceWish, Setting, Step};
use crate::release::{Fetcher, Version};
use std::time::SystemTime;

pub struct Convergence<'a> {
    pub context: &'a Context<'a>,
    pub node: Node,
    /// As the node will be.
    pub layout: Layout,
    pub config: Config,
    /// What its server has told, if it was asked.
    pub cluster: Option<Cluster>,
    pub extras: Extras,
    pub service: ServiceWish,
    pub role_chosen: bool,
    pub skip_reload: bool,
}

#[derive(Default)]
pub struct Change {
    pub release: Option<ReleaseChange>,
    pub security: Security,
    pub is_rollback: bool,
    pub settings: Vec<Setting>,
}

impl Convergence<'_> {
    /// Plans, then shows the plan or carries it out. `vet` may still refuse the staged release.
    pub fn finish(
        &self,
        change: Change,
        fetcher: &Fetcher<'_>,
        vet: impl FnOnce(&Version, &mut Outcome) -> Result<()>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let Self { context, node, .. } = self;
        let plan = self.plan(change)?;
        self.ask_the_registries(&plan, outcome)?;
        let restarts = plan.steps.iter().any(|step| matches!(step, Step::Restart(_)));
        if context.dry_run {
            plan.steps.iter().for_each(|step| report(step, outcome));
            let outdates = node.restart_is_due || plan.steps.iter().any(Step::outdates_the_service);
            outcome.restart_required = node.is_started() && outdates && !restarts;
            return Ok(());
        }

        outcome.is_logged |= !plan.steps.is_empty();
        let executor =
            Executor { root: &context.root, fetcher, node, plan: &plan, timeout: context.timeout };
        let applied = executor
            .apply(|version| vet(version, outcome))
            .inspect_err(|_| self.report_what_stands(outcome))?;
        outcome.version = applied.version().cloned();
        outcome.restart_required = applied.is_outdated && !restarts;
        let (mut started, began) = (Ok(()), SystemTime::now());
        for step in plan.steps.iter().filter(|step| applied.includes(step)) {
            started = executor.activate(step);
            if started.is_err() {
                break;
            }
            context.console.info(format!("Done: {step}"));
            report(step, outcome);
        }
        executor.clean_up(&applied);

        outcome.reboot_required |= plan.steps.iter().any(Step::takes_a_reboot);
        let activated = applied.was_restarted
            || plan.steps.iter().any(|step| step.activates() && applied.includes(step));
        let waits = self.service.wait
            && !outcome.reboot_required
            && (activated || node.is_started() && (self.service.start || self.service.restart));
        let result = started.and_then(|()| {
            if waits {
                self.await_health(&applied, activated.then_some(began), outcome)
            } else {
                Ok(())
            }
        });
        self.conclude(result, &plan, &applied, outcome)?;
        outcome.summary = self.summary(waits, activated, outcome);
        Ok(())
    }

    pub fn subject(&self) -> Subject<'_> {
        let Self { context, node, layout, config, extras, .. } = self;
        Subject {
            layout,
            config,
            registries: extras.registries.as_ref(),
            ..Subject::of(&context.root, node)
        }
    }

    /// Before a start, but never in the way of going back.
    fn ask_the_registries<'a>(&'a self, plan: &'a Plan, outcome: &mut Outcome) -> Result<()> {
        let Self { context, node, .. } = self;
        let starts =
            plan.steps.iter().any(Step::activates) || node.service.is_none() && self.service.start;
        if !starts || plan.is_rollback || Skip::covers(&context.skips, "registry") {
            return Ok(());
        }
        let of_step = |step: &'a Step| match step {
            Step::InstallRelease(new) => {
                Some((new.release.version(), !new.release.images.is_empty()))
            }
            Step::InstallPackages(packages) => {
                Some((packages.version.as_ref(), !packages.images.is_empty()))
            }
            _ => None,
        };
        let (version, brings_images) =
            plan.steps.iter().find_map(of_step).unwrap_or((node.version(), false));
        let subject = Subject { version, brings_images, ..self.subject() };
        let findings = registry::merged(
            registry::of_the_file(&subject),
            registry::of_the_image(&subject, self.cluster.as_ref()),
        );
        context.enforce(outcome, findings.before_a_start())
    }

    fn plan(&self, Change { release, security, is_rollback, settings }: Change) -> Result<Plan> {
        let goal = Goal {
            layout: self.layout.clone(),
            role_chosen: self.role_chosen,
            release,
            is_rollback,
            wants_snapshot: !is_rollback && !Skip::covers(&self.context.skips, "etcd.snapshot"),
            config: &self.config,
            service: self.service,
            security,
            skip_reload: self.skip_reload,
            settings: [settings, self.extras.settings.clone()].concat(),
            variables: &self.extras.variables,
            preparation: self.extras.actions.clone(),
        };
        plan::converge(&self.node, goal)
    }

    /// A failed transaction is undone, unless it was past the point of no return.
    fn report_what_stands(&self, outcome: &mut Outcome) {
        let found = Receipt::read(&self.context.root)
            .ok()
            .flatten()
            .filter(|found| Some(found) != self.node.receipt.as_ref());
        let new = found
            .and_then(|receipt| receipt.release)
            .map(|release| release.version)
            .filter(|_| self.node.installed.is_some());
        outcome.changed |= new.is_some();
        outcome.version = new.or_else(|| self.node.version().cloned());
    }

    /// The restart that this run is seeing through.
    fn trial<'a>(&self, applied: &'a Applied) -> Option<&'a Trial> {
        applied.receipt.as_ref()?.trial.as_ref().filter(|_| self.service.restart)
    }

    fn await_health(
        &self,
        applied: &Applied,
        started: Option<SystemTime>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let activated = started.is_some();
        let Self { context, node, layout, config, .. } = self;
        let trial = self.trial(applied);
        let is_upgrade = trial.is_some_and(|trial| trial.from.as_ref() != applied.version());
        let health = Health {
            version: node.running_version.as_ref().filter(|_| !activated).or(applied.version()),
            leaving: applied.process.filter(|_| activated),
            steady: if is_upgrade { STEADY_AFTER_UPGRADE } else { STEADY },
            ready: self.service.wait_ready,
            ..Health::of(&context.root, node.role, layout, config)
        };
        // Where there is something to go back to, a crash loop is not worth the whole wait.
        let mut crashes = waiting::CrashCount::default();
        let gives_up = || trial.is_some() && crashes.is_a_loop(node.role);
        let logs = Logs { not_before: started, ..self.subject().logs() };
        let waited = waiting::wait(
            context.timeout,
            context.console,
            || health.look(),
            gives_up,
            || logs.causes(),
        )?;
        waited.map_err(|reason| {
            unhealthy::explain(&logs, &reason, applied.is_outdated && !activated, outcome)
        })
    }

    /// Ends the trial of a restart: accepts it, or goes back to what worked.
    fn conclude(
        &self,
        result: Result<()>,
        plan: &Plan,
        applied: &Applied,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let (Some(trial), Some(receipt)) = (self.trial(applied), &applied.receipt) else {
            return result.map_err(unhealthy::left_trying);
        };
        let end_trial = || apply::end_trial(&self.context.root, receipt);
        match result {
            Ok(()) => end_trial(),
            Err(error) if error.code == Code::Interrupted => Err(error),
            Err(error) => {
                let error = Error { code: Code::Unhealthy, ..error };
                let wrote_config =
                    plan.steps.iter().any(|step| matches!(step, Step::WriteConfig(_)));
                let way_back =
                    rollback::WayBack { before: self, to: trial.from.as_ref(), wrote_config };
                let error = if plan.is_rollback { error } else { way_back.take(error, outcome)? };
                if !outcome.rolled_back {
                    end_trial()?;
                }
                Err(error)
            }
        }
    }

    fn summary(&self, is_healthy: bool, activated: bool, outcome: &Outcome) -> String {
        let (role, service) = (self.node.role, self.node.role.service());
        let mut summary = match (&outcome.version, self.node.version()) {
            (Some(version), _) if !outcome.changed => {
                format!("RKE2 {version} ({role}) is installed; nothing to change.")
            }
            (Some(version), Some(old)) if version != old => {
                format!("RKE2 {version} ({role}) has replaced {old}.")
            }
            (Some(version), _) => format!("RKE2 {version} ({role}) is installed and configured."),
            (None, _) if outcome.changed => "The configuration is written.".into(),
            (None, _) => "Nothing to change.".into(),
        };
        let is_stopped = self.node.service.is_some() && !self.node.is_started();
        if outcome.reboot_required {
            summary.push_str(" It takes effect with the next boot.");
        } else if is_healthy {
            summary.push_str(" The node is healthy.");
        } else if activated {
            summary.push_str(&format!(" {service} is starting."));
        } else if is_stopped && outcome.changed && outcome.version.is_some() {
            let is_unconfigured = role == Role::Agent && self.config.text("server").is_none();
            let how = if is_unconfigured { "--server URL --token TOKEN" } else { "--start" };
            summary.push_str(&format!("\nIt is not running; `rke2-install {how}` starts it."));
        }
        if outcome.restart_required {
            summary.push_str(&format!(
                "\n{service} still runs as it was started; `rke2-install \
             --restart` applies the change."
            ));
        }
        summary
    }
}

fn report(step: &Step, outcome: &mut Outcome) {
    let diff = if let Step::WriteConfig(change) = step { Some(change.diff.clone()) } else { None };
    outcome.changed = true;
    outcome.steps.push(StepReport { action: step.action(), description: step.to_string(), diff });
}
