//! `install`: a release, its config and its service.

use super::converge::Change;
use super::request::Install;
use super::target::{Target, Unnamed};
use super::{Context, Outcome, extras, packages, preparation, settings};
use crate::checks;
use crate::checks::cluster::Cluster;
use crate::error::Result;
use crate::host::{NodePath, Root, system};
use crate::node::Node;
use crate::node::layout::{FAPOLICYD_RULES, RPM_PREFIX};
use crate::plan::{ReleaseChange, Security};
use crate::release::Version;
use crate::text::list;

pub fn run(request: &Install, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let _lock = context.take_node(outcome)?;
    if !preparation::of_windows(request.settings.host, context, outcome)? {
        return Ok(());
    }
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
    let manager = packages::manager(request, &node, root)?;
    let mut node = node;
    if manager.is_some() {
        context.enforce(outcome, checks::node::accepts_packages(&node))?;
        (node.layout.prefix, node.layout.is_packaged) = (NodePath::fixed(RPM_PREFIX), true);
    }
    let convergence = settings::prepare(&request.settings, node, platform, context, outcome)?;
    let (node, layout, fetcher) = (&convergence.node, &convergence.layout, context.fetcher());
    let (target, mut settings) =
        (Target { request, node, layout, root, fetcher: &fetcher }, Vec::new());
    let change = match (manager, &request.release.sources.artifact_path) {
        (Some(manager), _) => {
            packages::wanted(manager, &target, unnamed, &convergence, &mut settings, outcome)?
                .map(ReleaseChange::Packages)
        }
        (None, Some(folder)) => target.of_bundle(folder)?.map(ReleaseChange::Fetch),
        (None, None) => target.of_source(unnamed)?.map(ReleaseChange::Fetch),
    };
    let (release, packages) = match &change {
        Some(ReleaseChange::Fetch(new)) => (Some(new), None),
        Some(ReleaseChange::Packages(packages)) => (None, Some(packages)),
        _ => (None, None),
    };
    if release.is_some() {
        context.enforce(outcome, checks::node::accepts_a_tarball(node))?;
    }
    let is_offline = request.release.sources.artifact_path.is_some();
    context.enforce(
        outcome,
        (change.is_some() && !is_offline)
            .then(|| extras::proxy_left_behind(node, context))
            .flatten(),
    )?;
    let images =
        release.map(|new| &new.release.images).or(packages.map(|packages| &packages.images));
    let images: Vec<String> =
        images.into_iter().flatten().map(|image| image.name.clone()).collect();
    let will_run = convergence.service.start || convergence.service.restart;
    let vet = |version: &Version, outcome: &mut Outcome| {
        target.vet_bundle(version)?;
        // What is in place already was let through when it was put there.
        if node.version() == Some(version) {
            return Ok(());
        }
        let (names, cni) = (
            images.iter().map(String::as_str).collect::<Vec<_>>(),
            convergence.cluster.as_ref().and_then(Cluster::cni),
        );
        let coverage = checks::images::coverage(
            &convergence.subject(),
            version,
            &names,
            &target.images_dir(),
            request.release.platform,
            cni,
        );
        context.enforce(
            outcome,
            checks::version::step_to(root, node, version, will_run)
                .into_iter()
                .chain(coverage.map(|check| check.fatal_if(is_offline))),
        )
    };
    // A bundle's version is vetted only once its binary has told it.
    let known = release
        .map_or(packages.map_or(node.version(), |packages| packages.version.as_ref()), |new| {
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
    let change = Change { release: change, security, is_rollback: false, settings };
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
        relabel: installs && !request.skip_restorecon && checks::host_linux::needs_labels(root),
        fapolicyd_rules: has_fapolicyd.then(rules),
    }
}
