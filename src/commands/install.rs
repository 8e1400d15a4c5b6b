//! `install`: a release, its config and its service.

use super::converge::Change;
use super::request::Install;
use super::target::{Target, Unnamed};
use super::{Context, Outcome, settings};
use crate::checks;
use crate::error::Result;
use crate::host::{NodePath, Root, system};
use crate::node::Node;
use crate::node::layout::FAPOLICYD_RULES;
use crate::plan::{ReleaseChange, Security};
use crate::release::Version;
use crate::text::list;

pub fn run(request: &Install, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let _lock = context.take_node(outcome)?;
    let node = settings::observe(&request.settings, context)?;
    on(node, request, Unnamed::Installed, context, outcome)
}

pub fn on(
    node: Node,
    request: &Install,
    unnamed: Unnamed,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<()> {
    let (root, platform) = (&context.root, Some(request.release.platform));
    let convergence = settings::prepare(&request.settings, node, platform, context, outcome)?;
    let (node, layout, fetcher) = (&convergence.node, &convergence.layout, context.fetcher());
    let target = Target { request, node, layout, root, fetcher: &fetcher };
    let release = match &request.release.sources.artifact_path {
        Some(folder) => target.of_bundle(folder)?,
        None => target.of_source(unnamed)?,
    };
    if release.is_some() {
        context.enforce(outcome, checks::node::accepts_a_tarball(node))?;
    }

    let will_run = convergence.service.start || convergence.service.restart;
    let vet = |version: &Version, outcome: &mut Outcome| {
        target.vet_bundle(version)?;
        // What is in place already was let through when it was put there.
        if node.version() == Some(version) {
            return Ok(());
        }
        context.enforce(outcome, checks::version::step_to(root, node, version, will_run))
    };
    // A bundle's version is vetted only once its binary has told it.
    let known = release.as_ref().map_or(node.version(), |new| {
        new.release.version().or(new.presumed_version.as_ref().filter(|_| context.dry_run))
    });
    known.map_or(Ok(()), |version| vet(version, outcome))?;
    outcome.version = known.cloned();
    let is_vetted = known.is_some();

    let damaged = list(node.installed.iter().flat_map(|installed| &installed.damaged));
    if !damaged.is_empty() {
        context.console.warn(format!("missing or changed, and to be replaced: {damaged}"));
    }
    let security = security(request, root, release.is_some());
    let change =
        Change { release: release.map(ReleaseChange::Fetch), security, is_rollback: false };
    let vet_staged = |version: &Version, outcome: &mut Outcome| {
        if is_vetted { Ok(()) } else { vet(version, outcome) }
    };
    convergence.finish(change, &fetcher, vet_staged, outcome)
}

fn security(request: &Install, root: &Root, installs: bool) -> Security {
    if !root.is_live() {
        return Security::default();
    }
    let has_fapolicyd = !request.skip_fapolicy && system::fapolicyd_is_active();
    let rules = || root.peek(&NodePath::fixed(FAPOLICYD_RULES)).unwrap_or_default();
    Security {
        relabel: installs && !request.skip_restorecon && system::has_rpm("rke2-selinux"),
        fapolicyd_rules: has_fapolicyd.then(rules),
    }
}
