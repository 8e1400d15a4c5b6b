//! `rollback`: the previous release, from the files that were kept. It needs no network.

use crate::checks::{Check, CheckId};
use crate::error::{Code, Error, Result};
use crate::node::{ReleaseRecord, Rke2State};
use crate::plan::ServiceRequest;
use crate::plan::rke2::{NodeGoal, Undo};
use crate::resolve::rke2::previous_release;
use crate::run::{Answer, Context};
use crate::{checks, reconcile};

pub fn run(service: ServiceRequest, context: &Context) -> Result<Answer> {
    let root = &context.root;
    let _lock = context.take_node_to_leave()?;
    let node = Rke2State::observe(root, None, None)?;
    context.report.set_version(node.version());
    context.enforce(checks::rancher::may_change_rke2(root, &node)?)?;
    let config = node.readable_config()?.clone();
    let previous = destination(&node, context)?;
    if node.is_started() {
        context.enforce(checks::node::can_be_started(root, &node))?;
    }

    let goal = NodeGoal::keeping(&node, config, service);
    let target = previous_release::target(node, goal, previous, Undo::default(), root)?;
    let steps_before = context.report.outcome().steps.len();
    let answer = reconcile::rke2::run(target, context);
    if context.report.outcome().steps.len() > steps_before && !context.dry_run {
        context.report.mark_rolled_back();
    }
    answer
}

/// `None` if the node has gone back already, so that running the command again is no error.
fn destination(node: &Rke2State, context: &Context) -> Result<Option<ReleaseRecord>> {
    if node.layout.is_packaged {
        context.enforce([Check::fail(
            CheckId::NodeMethod,
            "RKE2 was installed here from RPMs, so no earlier release is kept",
            "Name the earlier release: `rke2-install upgrade --version VERSION --skip-check \
             version.downgrade`.",
        )])?;
    }
    // A rollback that was interrupted is finished, and goes no further.
    let is_going_back = node.trial_mark().is_some_and(|trial| trial.from.is_none());
    let previous = if is_going_back { None } else { node.previous() };
    let Some(previous) = previous else {
        if node.receipt.as_ref().is_some_and(|receipt| receipt.rolled_back) {
            return Ok(None);
        }
        let fix = "An upgrade by rke2-install keeps the release that it replaces.";
        return Err(Error::new(
            Code::CheckFailed,
            "this node has no previous release to go back to",
            fix,
        ));
    };
    context.enforce(previous_release::refusal(&context.root, node, previous))?;
    context.report.set_version(Some(&previous.version));
    Ok(Some(previous.clone()))
}
