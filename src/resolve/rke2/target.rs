//! The whole goal of a run: the node's settings, and its release.

use super::{node, packages, previous_release, support_files};
use crate::checks;
use crate::checks::{CheckId, Skip};
use crate::error::Result;
use crate::host::packages::PackageManager;
use crate::host::{NodePath, Root, system};
use crate::node::layout::{FAPOLICYD_RULES, RPM_PREFIX};
use crate::node::{ChangeKind, Rke2State};
use crate::plan::Direction;
use crate::plan::rke2::{ReleaseChange, ReleaseGoal, Security};
use crate::release::{Fetcher, Version};
use crate::request::{Install, NodeSpec};
use crate::resolve::rke2::Unnamed;
use crate::resolve::rke2::guards::ReleaseGuards;
use crate::resolve::rke2::node::ResolvedNode;
use crate::resolve::rke2::release::ReleaseResolver;
use crate::run::Context;
use crate::text::list;

pub struct Target<'a> {
    pub resolved: ResolvedNode,
    pub release: ReleaseGoal,
    /// They are enforced once the release has been staged, and has told its version.
    pub deferred_guards: Option<ReleaseGuards<'a>>,
}

impl<'a> Target<'a> {
    /// For `configure`.
    pub fn keeping_the_release(
        request: &NodeSpec,
        node: Rke2State,
        context: &Context,
    ) -> Result<Self> {
        let draft = node::draft(request, node, context)?;
        let resolved = if draft.changes_nothing()? {
            draft.check_as_idle(None, context)?
        } else {
            draft.check(None, context)?
        };
        let release =
            ReleaseGoal { skip_backup: skips_the_backup(context), ..ReleaseGoal::default() };
        Ok(Self { resolved, release, deferred_guards: None })
    }

    /// For `install` and `upgrade`.
    pub fn with_a_release(
        request: &'a Install,
        mut node: Rke2State,
        unnamed: Unnamed,
        context: &Context,
    ) -> Result<Self> {
        let manager = packages::manager(request, &node, &context.root)?;
        if let Some(manager) = &manager {
            context.enforce(packages::unused_mirror(manager, request, &node, &context.root)?)?;
            context.enforce(checks::node::accepts_packages(&node))?;
            node.layout.prefix = NodePath::fixed(RPM_PREFIX);
            node.layout.is_packaged = true;
        }
        let draft = node::draft(&request.settings, node, context)?;
        let platform = Some(request.release.platform);
        let fetcher = context.fetcher();
        let release_for = |resolved: &ResolvedNode| {
            release_goal(&resolver(request, resolved, &fetcher, context), manager, unnamed, context)
        };
        // A new node may take its release from its cluster, so otherwise the checks come first.
        let (resolved, mut release) = if draft.changes_nothing()? {
            let release = release_for(&draft.resolved)?;
            match release.change {
                Some(_) => (draft.check(platform, context)?, release),
                None => (draft.check_as_idle(platform, context)?, release),
            }
        } else {
            let resolved = draft.check(platform, context)?;
            let release = release_for(&resolved)?;
            (resolved, release)
        };

        let images = release.change.iter().flat_map(ReleaseChange::images);
        let guards = ReleaseGuards {
            request,
            images: images.map(|image| image.name.clone()).collect(),
            images_dir: resolver(request, &resolved, &fetcher, context).images_dir(),
            direction: release.direction,
        };
        let deferred_guards = match known_version(&release, &resolved.node, context) {
            Some(version) => {
                guards.enforce(&resolved, version, context)?;
                context.report.set_version(Some(version));
                None
            }
            None => {
                context.report.set_version(None);
                Some(guards)
            }
        };
        if let Some(change) = &release.change
            && resolved.goal.database.is_none()
        {
            release.pull = super::pull::resolve(&request.release, &resolved, change, context)?;
        }
        let damaged = list(resolved.node.installed.iter().flat_map(|installed| &installed.damaged));
        if !damaged.is_empty() {
            context.console.warn(format!("missing or changed, and to be replaced: {damaged}"));
        }
        Ok(Self { resolved, release, deferred_guards })
    }
}

fn resolver<'a>(
    request: &'a Install,
    resolved: &'a ResolvedNode,
    fetcher: &'a Fetcher<'a>,
    context: &'a Context,
) -> ReleaseResolver<'a> {
    ReleaseResolver {
        request,
        node: &resolved.node,
        layout: &resolved.goal.layout,
        root: &context.root,
        fetcher,
        of_the_cluster: resolved.cluster_version.clone().and_then(Result::ok),
    }
}

fn skips_the_backup(context: &Context) -> bool {
    Skip::covers(&context.skips, CheckId::EtcdSnapshot)
}

fn release_goal(
    resolver: &ReleaseResolver<'_>,
    manager: Option<PackageManager>,
    unnamed: Unnamed,
    context: &Context,
) -> Result<ReleaseGoal> {
    let ReleaseResolver { request, node, root, .. } = *resolver;
    let bundle = request.release.sources.artifact_path.as_ref();
    let mut goal = ReleaseGoal { skip_backup: skips_the_backup(context), ..ReleaseGoal::default() };
    if let Some(manager) = manager {
        let intent = request.settings.service.intent;
        let packages =
            packages::wanted(manager, resolver, unnamed, intent, &mut goal.files, context)?;
        goal.change = packages.map(ReleaseChange::Packages);
    } else if let Some(folder) = bundle {
        context.enforce(super::given_files::left_out_of(folder, request))?;
        goal.change = resolver.of_bundle(folder)?.map(ReleaseChange::Fetch);
    } else if let Some(kept) = resolver.kept_release() {
        goal.change = Some(previous_release::source_of(kept, node, root)?);
        goal.direction = Direction::Back;
    } else {
        goal.change = resolver.of_source(unnamed)?.map(ReleaseChange::Fetch);
    }
    goal.kind = if request.is_a_rollback {
        ChangeKind::RollbackWithData
    } else if request.settings.maintenance.database.is_some() {
        ChangeKind::Restore
    } else if goal.direction == Direction::Back {
        ChangeKind::Rollback
    } else {
        ChangeKind::Upgrade
    };

    if let Some(ReleaseChange::Fetch(_)) = goal.change {
        context.enforce(checks::node::accepts_a_tarball(node))?;
        goal.files.extend(support_files::settings_of_the_unit(root, node));
    }
    if goal.change.is_some() && bundle.is_none() {
        context.enforce(support_files::proxy_left_behind(node, context))?;
    }
    if root.is_live() {
        goal.security = security(request, goal.change.as_ref(), root);
    }
    Ok(goal)
}

/// `None` for a bundle or a commit, unless a dry run is told to go by the bundle's name.
fn known_version<'a>(
    release: &'a ReleaseGoal,
    node: &'a Rke2State,
    context: &Context,
) -> Option<&'a Version> {
    match &release.change {
        None => node.version(),
        Some(ReleaseChange::Fetch(new))
            if context.dry_run && Skip::covers(&context.skips, CheckId::VersionBundle) =>
        {
            new.release.version().or(new.presumed_version.as_ref())
        }
        Some(change) => change.version(),
    }
}

fn security(request: &Install, change: Option<&ReleaseChange>, root: &Root) -> Security {
    let places_files = change.is_some_and(|change| change.packages().is_none());
    let mut fapolicyd_rules = None;
    if !request.skip_fapolicy && system::fapolicyd_is_active() {
        fapolicyd_rules = Some(root.peek(&NodePath::fixed(FAPOLICYD_RULES)).unwrap_or_default());
    }
    Security {
        relabel: places_files
            && !request.skip_restorecon
            && checks::host::linux::needs_labels(root),
        fapolicyd_rules,
    }
}
