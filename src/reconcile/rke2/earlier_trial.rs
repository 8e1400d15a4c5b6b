//! A trial that an interrupted run has left open.

use super::readiness;
use crate::apply;
use crate::checks::CheckInput;
use crate::error::Result;
use crate::health::{Comeback, Health, STEADY_AFTER_UPGRADE, Steadiness};
use crate::node::{Receipt, Rke2State};
use crate::plan::{ServiceIntent, ServiceRequest, Wait};
use crate::run::Context;
use crate::waiting::{self, Limit, NodeWatch};
use std::time::Duration;

/// A node that takes longer is still starting, and this run then waits for it as its own trial.
const LONGEST_LOOK: Duration = Duration::from_secs(30);

/// Ends the trial if the node has become healthy since. Otherwise a failure of this run's own
/// change would undo that good change too.
pub fn end_if_passed(
    node: &mut Rke2State,
    service: ServiceRequest,
    context: &Context,
) -> Result<()> {
    let Some(receipt) = &node.receipt else { return Ok(()) };
    let is_judged = service.intent != ServiceIntent::Leave && service.wait != Wait::No;
    if receipt.trial.is_none()
        || !is_judged
        || !runs_with_the_new_files(node)
        || !is_healthy(node, context)?
    {
        return Ok(());
    }
    let mut ended = Receipt { trial: None, ..receipt.clone() };
    if !context.dry_run {
        ended = apply::rke2::end_trial(&context.root, receipt)?;
        apply::rke2::clean_up(&context.root, &node.layout, &ended, context.console);
    }
    node.receipt = Some(ended);
    node.trial = None;
    Ok(())
}

fn runs_with_the_new_files(node: &Rke2State) -> bool {
    let outdated = node.receipt.as_ref().and_then(|receipt| receipt.outdated_process.as_ref());
    node.is_running() && node.process() != outdated.map(|outdated| outdated.process)
}

fn is_healthy(node: &Rke2State, context: &Context) -> Result<bool> {
    let root = &context.root;
    let was_ready = readiness::stored(node).filter(|_| readiness::is_wanted(context));
    let health = Health {
        ready: was_ready.is_some(),
        version: node.version(),
        ..Health::of(root, node.role, &node.layout, &node.config)
    };
    if context.dry_run {
        return Ok(health.look_once().is_ok());
    }
    context.console.info("An earlier run was interrupted before it saw the node healthy");
    let logs = CheckInput::of(root, node).logs();
    let mut watch = NodeWatch::new(&health, &logs, Steadiness::after_a_start(STEADY_AFTER_UPGRADE));
    watch.give_up_on_a_crashing_service();
    if let Some(was_ready) = was_ready {
        watch.also_await(Comeback::of(was_ready.daemon_sets.clone()));
    }
    let limit = Limit::Given(context.timeout.min(LONGEST_LOOK));
    Ok(waiting::wait(limit, context.console, &mut watch)?.is_ok())
}
