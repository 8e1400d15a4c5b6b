//! The part of a trial that Kubernetes judges: what was Ready before the restart must be so again.

use super::Rke2Change;
use crate::checks::{Check, CheckId, Skip, Verdict};
use crate::cluster_health::Source;
use crate::cluster_health::pod_fault::PodFault;
use crate::diagnosis::{Cause, Diagnosis};
use crate::error::{Fix, Remedy, Result};
use crate::health::{Health, Missing};
use crate::host::interrupt;
use crate::node::{ChangeKind, Rke2State, WasReady};
use crate::plan::{Activation, Wait};
use crate::run::Context;
use std::time::Duration;

const BEFORE_A_SECOND_TRY: Duration = Duration::from_millis(500);

pub fn is_wanted(context: &Context) -> bool {
    !Skip::covers(&context.skips, CheckId::NodeReady)
}

/// What the trial that is still open has noted.
pub fn stored(node: &Rke2State) -> Option<&WasReady> {
    node.trial.as_ref()?.details.was_ready.as_ref()
}

/// Whether this run has waited in vain for the Node or a pod.
pub fn has_failed(context: &Context) -> bool {
    let is_the_failure =
        |check: &Check| check.id == CheckId::NodeReady && check.verdict == Verdict::Fail;
    context.report.outcome().checks.iter().any(is_the_failure)
}

impl Rke2Change<'_> {
    /// It comes after the drain, so that a pod that the drain has broken is not laid to the change.
    /// A trial that is still open keeps its note, because that is what last worked.
    pub(super) fn note_what_is_ready(&self) -> Result<Option<WasReady>> {
        let Self { context, resolved, plan, .. } = self;
        let node = &resolved.node;
        if let Some(stored) = stored(node) {
            return Ok(Some(stored.clone()));
        }
        let is_due = plan.swap.opens_a_trial
            && matches!(plan.activate.service, Some(Activation::Restart(_)))
            && plan.kind != ChangeKind::AutomaticRollback
            && resolved.goal.service.wait != Wait::No
            && context.root.exists(&node.layout.kubelet_kubeconfig());
        if !is_due || !is_wanted(context) {
            return Ok(None);
        }
        let health = Health::as_it_runs(&context.root, node);
        let mut noted = health.note_what_is_ready();
        if noted.is_err() {
            interrupt::sleep(BEFORE_A_SECOND_TRY)?;
            noted = health.note_what_is_ready();
        }
        match noted {
            Ok(None) => {
                context.console.info("The Node is not Ready now, so that is not waited for")
            }
            Ok(Some(was_ready)) => return Ok(Some(was_ready)),
            Err(cause) => context.enforce([Check::warn(
                CheckId::NodeReady,
                format!(
                    "the API does not tell if the Node is Ready, so that is not waited for: {cause}"
                ),
                "See afterwards that `kubectl get nodes` shows it as Ready.",
            )])?,
        }
        Ok(None)
    }
}

/// Adds what has not come back to the causes of a failed wait.
pub fn blame(missing: &Missing, diagnosis: &mut Diagnosis, context: &Context) {
    let mut message = missing.reason().to_owned();
    let mut fix = Fix::from("The Node was Ready before the restart, so find what that has broken.");
    if let Missing::Daemon(_, pod) = missing {
        fix = "The DaemonSet worked here before the restart, so find what that has broken.".into();
        if let Ok(node) = Rke2State::observe(&context.root, None, None)
            && let Ok(source) = Source::of_the_own_node(&context.root, &node)
            && let Some(fault) = PodFault::of(&source, pod)
        {
            message.push_str(&format!(": {}", fault.text()));
            fix = fault.fix;
        }
    }
    let fix = fix.and(Remedy::OneNodeFlag.worded("If that is meant, add --skip-check node.ready."));
    let check = Check::suspect(CheckId::NodeReady, message, fix);
    diagnosis.causes.push(Cause { summary: missing.reason().into(), check, is_final: false });
}
