//! `rollback`: the previous release, as the node's history has it, from the files that were kept.

use super::restore::Restored;
use crate::checks::way_back::restore_command;
use crate::checks::{Check, CheckId};
use crate::error::{Code, Error, Result};
use crate::host::Root;
use crate::node::{Change, ChangeKind, History, ReleaseRecord, Rke2State, SavedData, layout};
use crate::plan::rke2::{NodeGoal, Undo};
use crate::plan::{ServiceIntent, ServiceRequest};
use crate::release::Selector;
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
    let kind = ChangeKind::Rollback;
    let target = previous_release::target(kind, node, goal, previous, Undo::default(), root)?;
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
    let history = node.history();
    let has_gone_back = history.last_kind() == Some(ChangeKind::RollbackWithData);
    if has_gone_back && !root.exists(&layout::hold()) {
        let mut message = String::from("This server has gone back already, so its data stays.");
        if let Some(older) = newest_backup(&history, root) {
            let command = restore_command(older);
            message.push_str(&format!(" `{command}` goes further back, to {}.", older.version));
        }
        context.console.info(message);
        let service =
            ServiceRequest { intent: ServiceIntent::Start, ..request.install.settings.service };
        let target = Target::keeping_the_release(&NodeSpec::keeping(service), node, context)?;
        return Ok(Answer::saying(reconcile::rke2::run(target, context)?.text));
    }
    let backup = backup_to_restore(&history, root)?;
    let SavedData { version, path } = backup;
    let release = Selector::Exact(version.clone());
    recovery::name_the_release(&mut request.install, release, "the backup");
    let file = crate::backup::Part::open(&root.locate(path)?)?;
    let answer = super::restore::from(&file, request, node, context);
    let answer = answer.map_err(|error| {
        if error.code != Code::DownloadFailed {
            return error;
        }
        let fix = format!(
            "{version} is no longer kept. Fix the network, or add --artifact-path with a bundle \
             of it to `{}`.",
            restore_command(backup)
        );
        Error { fix: fix.into(), ..error }
    })?;
    if !context.dry_run {
        context.report.mark_rolled_back();
    }
    Ok(answer)
}

/// That of the last upgrade which still stands. No other is ever taken unasked, as it loses more.
fn backup_to_restore<'a>(history: &'a History, root: &Root) -> Result<&'a SavedData> {
    let undone = history.undone_without_its_data();
    let backup = match history.last() {
        // A run that was interrupted has put the release back already.
        Some(last) if last.kind == ChangeKind::RollbackWithData => last.backup.as_ref(),
        Some(last) if last.kind == ChangeKind::Restore => {
            return Err(after_a_restore(last, "name a backup: `rke2-install restore FILE`"));
        }
        // The data may still be the newer minor's, so an upgrade before that is not what is meant.
        _ if undone.is_some_and(Change::crosses_a_minor) => None,
        _ => history.upgrades().next().and_then(|upgrade| upgrade.backup.as_ref()),
    };
    let message = match (backup, undone) {
        (Some(backup), _) if root.exists(&backup.path) => return Ok(backup),
        (Some(backup), _) => format!("{}, the backup of the last upgrade, is gone", backup.path),
        (None, Some(undone)) => {
            format!("the upgrade to {} has been rolled back already, without its data", undone.to)
        }
        (None, None) => "this server has no backup from before its last upgrade".into(),
    };
    let of_the_undone = undone.and_then(|undone| undone.backup.as_ref());
    let other = of_the_undone.filter(|backup| root.exists(&backup.path));
    let fix = match other.or_else(|| newest_backup(history, root)) {
        Some(other) => {
            format!("`{}` returns to the data of {}.", restore_command(other), other.version)
        }
        None => "Run this on the server that was upgraded first, or name a backup: \
                 `rke2-install restore FILE`."
            .into(),
    };
    Err(Error::new(Code::CheckFailed, message, fix))
}

fn newest_backup<'a>(history: &'a History, root: &Root) -> Option<&'a SavedData> {
    let mut backups = history.upgrades().filter_map(|upgrade| upgrade.backup.as_ref());
    backups.find(|backup| root.exists(&backup.path))
}

fn after_a_restore(restore: &Change, way_out: &str) -> Error {
    let Change { from, to, .. } = restore;
    Error::new(
        Code::CheckFailed,
        format!(
            "this node went from {from} to {to} by a restore, and only an upgrade can be rolled back"
        ),
        format!("To leave {to}, {way_out}."),
    )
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
    let history = node.history();
    let previous = node.previous();
    // A rollback that was interrupted is finished, and goes no further.
    let is_going_back = node.trial_mark().is_some_and(|trial| trial.from.is_none());
    if let Some(last) = history.last() {
        match last.kind {
            ChangeKind::Rollback | ChangeKind::RollbackWithData => return Ok(None),
            ChangeKind::AutomaticRollback if is_going_back || previous.is_none() => {
                return Ok(None);
            }
            ChangeKind::Restore => {
                return Err(after_a_restore(last, "use `rke2-install upgrade`"));
            }
            ChangeKind::Upgrade if previous.is_none() && last.from > last.to => {
                return Err(Error::new(
                    Code::CheckFailed,
                    format!(
                        "this node came from {}, and a rollback never moves to a newer release",
                        last.from
                    ),
                    format!("Use `rke2-install upgrade --version {}`.", last.from),
                ));
            }
            ChangeKind::Upgrade | ChangeKind::AutomaticRollback => {}
        }
    }
    let Some(previous) = previous else {
        return Err(Error::new(
            Code::CheckFailed,
            "this node has no previous release to go back to",
            "An upgrade by rke2-install keeps the release that it replaces.",
        ));
    };
    context.enforce(previous_release::refusal(node, &previous))?;
    context.report.set_version(Some(&previous.version));
    Ok(Some(previous))
}
