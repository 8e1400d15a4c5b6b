//! `rollback`, and the same by itself after a restart that failed. It needs no network.

use super::converge::{Change, Convergence};
use super::extras::Extras;
use super::{Context, Outcome, unhealthy};
use crate::checks::{self, Check};
use crate::config::{Config, ConfigFile};
use crate::error::{Code, Error, Result};
use crate::host::{Os, Platform};
use crate::node::{Node, ReleaseRecord};
use crate::plan::{NewRelease, ReleaseChange, Security, ServiceWish};
use crate::release::{Release, Version};

pub fn run(service: ServiceWish, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let _lock = context.take_node(outcome)?;
    let node = Node::observe(&context.root, None, None)?;
    outcome.version = node.version().cloned();
    context.enforce(outcome, checks::rancher::may_change_rke2(&context.root, &node)?)?;
    node.readable_config()?;
    if node.layout.is_packaged {
        let fix = "Name the earlier release: `rke2-install upgrade --version VERSION --skip-check \
                   version.downgrade`.";
        context.enforce(
            outcome,
            [Check::fail(
                "node.method",
                "RKE2 was installed here from RPMs, so no earlier release is kept",
                fix,
            )
            .firm()],
        )?;
    }
    let previous = node.previous().cloned();
    // After a rollback there is nothing to go back to, and running it again is no error.
    if previous.is_none() && !node.receipt.as_ref().is_some_and(|receipt| receipt.rolled_back) {
        let fix = "An upgrade by rke2-install keeps the release that it replaces.";
        return Err(Error::new(
            Code::CheckFailed,
            "this node has no previous release to go back to",
            fix,
        ));
    }
    if let Some(previous) = &previous {
        context.enforce(outcome, refusal(&node, previous))?;
        outcome.version = Some(previous.version.clone());
    }
    let config = node.config_file.clone();
    go_back(node, previous, config, service, context, outcome)
}

fn refusal(node: &Node, previous: &ReleaseRecord) -> Option<Check> {
    let newer = node
        .last_run_version()
        .filter(|&newer| node.is_one_way(&previous.version) && *newer > previous.version)?;
    Some(checks::version::no_way_back(newer, &previous.version, node).firm())
}

fn go_back(
    node: Node,
    previous: Option<ReleaseRecord>,
    config: Option<ConfigFile>,
    service: ServiceWish,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<()> {
    let config =
        Config::load(&context.root, &node.config.path, config.as_ref(), &node.environment)?;
    let release = previous.map(|previous| source_of(previous, &node, context)).transpose()?;
    let relabel = release.is_some() && checks::host_linux::needs_labels(&context.root);
    let change = Change {
        release,
        security: Security { relabel, fapolicyd_rules: None },
        is_rollback: true,
        settings: Vec::new(),
    };
    let (layout, steps_before) = (node.layout.clone(), outcome.steps.len());
    let convergence = Convergence {
        context,
        node,
        layout,
        config,
        cluster: None,
        extras: Extras::default(),
        service,
        role_chosen: false,
        skip_reload: false,
    };
    let result = convergence.finish(change, &context.fetcher(), |_, _| Ok(()), outcome);
    outcome.rolled_back = outcome.steps.len() > steps_before && !context.dry_run;
    result
}

/// The kept files. If something else replaced the binary, none were kept, but we have the tarball.
fn source_of(previous: ReleaseRecord, node: &Node, context: &Context) -> Result<ReleaseChange> {
    let (store, layout) = (node.layout.store(), &node.layout);
    if context.root.exists(&store.replaced_file(&previous.store, &layout.binary()))
        || previous.tarball_sha256.is_none()
    {
        return Ok(ReleaseChange::Restore(previous));
    }
    let folder = context.root.locate(&store.folder(&previous.store))?;
    let mut release =
        Release::in_folder(&folder, Platform { os: Os::HOST, arch: previous.arch }, &[])?;
    release.name = Some(previous.store);
    let (prefix, images_dir) = (layout.prefix.clone(), layout.images_dir());
    Ok(ReleaseChange::Fetch(NewRelease {
        release,
        prefix,
        images_dir,
        presumed_version: Some(previous.version),
    }))
}

/// What a failed restart can be undone to.
pub struct WayBack<'a> {
    pub before: &'a Convergence<'a>,
    /// The release that last worked.
    pub to: Option<&'a Version>,
    pub wrote_config: bool,
}

impl WayBack<'_> {
    /// Goes back where that is safe, and returns `failure` with what came of it.
    pub fn take(&self, failure: Error, outcome: &mut Outcome) -> Result<Error> {
        let Convergence { context, service, .. } = *self.before;
        let node = Node::observe(&context.root, None, None)?;
        let previous =
            node.previous().filter(|previous| Some(&previous.version) == self.to).cloned();
        if let Some(check) = previous.as_ref().and_then(|previous| refusal(&node, previous)) {
            let message =
                format!("{}\nIt was not rolled back: {}.", failure.message, check.message);
            let fix = format!("{} {}", failure.fix, check.fix.as_deref().unwrap_or_default());
            outcome.checks.push(check);
            return Ok(Error { message, fix, ..failure });
        }
        let config_is_to_blame = self.wrote_config
            && self.before.node.cluster.exists()
            && self.before.node.config_error.is_none()
            && self.before.layout.data_dir == self.before.node.layout.data_dir;
        let what = match &previous {
            Some(previous) => previous.version.to_string(),
            None if config_is_to_blame && node.version() == self.to => "the earlier config".into(),
            None => return Ok(unhealthy::left_trying(failure)),
        };
        context.console.warn(format!(
            "{}\nRolling back to {what}",
            failure.message.lines().next().unwrap_or_default()
        ));
        let config =
            if config_is_to_blame { &self.before.node.config_file } else { &node.config_file }
                .clone();
        let service = ServiceWish { start: false, enable: false, ..service };
        let sequel = match go_back(node, previous, config, service, context, outcome) {
            Ok(()) => format!("It was rolled back to {what}, and is healthy again."),
            Err(second) if second.code == Code::Interrupted => return Err(second),
            Err(second) if outcome.rolled_back => {
                format!("It was rolled back to {what}, but {second}")
            }
            Err(second) => format!("Rolling back to {what} failed: {second}"),
        };
        Ok(Error { message: format!("{}\n{sequel}", failure.message), ..failure })
    }
}
