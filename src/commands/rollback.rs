//! `rollback`: the previous release, from the files that were kept. It needs no network.

use super::restore::Restored;
use crate::checks::{Check, CheckId};
use crate::error::{Code, Error, Result};
use crate::host::{NodePath, Root};
use crate::node::{ReleaseRecord, Rke2State, layout};
use crate::plan::rke2::{NodeGoal, Undo};
use crate::plan::{ServiceIntent, ServiceRequest};
use crate::release::{Selector, Version};
use crate::request::{NodeSpec, Recovery};
use crate::resolve::rke2::previous_release;
use crate::resolve::rke2::recovery;
use crate::resolve::rke2::target::Target;
use crate::run::{Answer, Context};
use crate::{checks, reconcile};

pub fn run(service: ServiceRequest, context: &Context) -> Result<Answer> {
    let root = &context.root;
    let _lock = context.take_node_to_leave()?;
    let node = Rke2State::observe(root, None, None)?;
    context.report.set_version(node.version());
    context.enforce(checks::rancher::may_change_rke2(root, &node)?)?;
    context.enforce(checks::node::is_not_held(root))?;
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

/// The previous release with the data that it had, from the backup that the upgrade made.
pub fn with_the_data(mut request: Recovery, context: &Context) -> Result<Answer<Restored>> {
    let root = &context.root;
    let _lock = context.take_node_to_leave()?;
    let node = Rke2State::observe(root, None, None)?;
    context.report.set_version(node.version());
    recovery::require_a_server(&node)?;
    let is_unfinished = root.exists(&layout::hold());
    let has_gone_back = node.receipt.as_ref().is_some_and(|receipt| receipt.rolled_back);
    if has_gone_back && !is_unfinished {
        context.console.info("This server has gone back already, so its data stays");
        let service =
            ServiceRequest { intent: ServiceIntent::Start, ..request.install.settings.service };
        let target = Target::keeping_the_release(&NodeSpec::keeping(service), node, context)?;
        return Ok(Answer::saying(reconcile::rke2::run(target, context)?.text));
    }
    let (version, file) = saved_by_the_upgrade(&node, is_unfinished, root)?;
    recovery::name_the_release(&mut request.install, Selector::Exact(version), "the backup");
    let answer = super::restore::from(&root.locate(&file)?, request, node, context)?;
    if !context.dry_run {
        context.report.mark_rolled_back();
    }
    Ok(answer)
}

/// The newest from an earlier release. A run that was interrupted may have put that release back already.
fn saved_by_the_upgrade(
    node: &Rke2State,
    is_unfinished: bool,
    root: &Root,
) -> Result<(Version, NodePath)> {
    let is_earlier = |version: &Version| {
        Some(version) < node.version() || is_unfinished && Some(version) == node.version()
    };
    let mut versions = node.versions_with_a_backup(root);
    versions.extend(node.previous().map(|previous| previous.version.clone()));
    let version = versions.into_iter().filter(is_earlier).max();
    let file = version.as_ref().and_then(|version| {
        let backup =
            Some(node.layout.backup_before_leaving(version)).filter(|path| root.exists(path));
        backup.or_else(|| Some(node.snapshots(root, &version.snapshot_name()).pop()?.path))
    });
    version.zip(file).ok_or_else(|| {
        Error::new(
            Code::CheckFailed,
            "this server has no backup from before its last upgrade",
            "Run this on the server that was upgraded first, or name a backup: `rke2-install restore FILE`.",
        )
    })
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
    context.enforce(previous_release::refusal(node, previous))?;
    context.report.set_version(Some(&previous.version));
    Ok(Some(previous.clone()))
}
