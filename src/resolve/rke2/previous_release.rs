//! The goal of going back: to the previous release, to the files of before a trial, or to both.

use crate::checks;
use crate::checks::{Check, CheckInput};
use crate::error::Result;
use crate::host::{Os, Platform, Root};
use crate::node::{ChangeKind, ReleaseRecord, Rke2State};
use crate::plan::Direction;
use crate::plan::rke2::{NewRelease, NodeGoal, Plan, ReleaseChange, ReleaseGoal, Security, Undo};
use crate::release::Release;
use crate::resolve::rke2::node::ResolvedNode;
use crate::resolve::rke2::target::Target;

/// Why a server may not go back to `previous`.
pub fn refusal(node: &Rke2State, previous: &ReleaseRecord) -> Option<Check> {
    let newer = node.last_run_version()?;
    if !node.is_one_way(&previous.version) || *newer <= previous.version {
        return None;
    }
    Some(checks::version::no_way_back(newer, &previous.version, node).firm())
}

/// For a plan that goes back to a kept release. The rollback of a failed upgrade is only warned,
/// because the release that it leaves does not work either.
pub fn runtime_image(resolved: &ResolvedNode, plan: &Plan, root: &Root) -> Option<Check> {
    let change = plan.swap.release.as_ref()?;
    if !resolved.node.cluster.exists() {
        return None;
    }
    let brings_images = match change {
        ReleaseChange::Restore(kept) => kept.images.iter().any(|image| {
            let copy = plan.layout.store().replaced_file(&kept.store, &image.path);
            root.exists(&copy) || image.is_intact(root)
        }),
        ReleaseChange::Fetch(_) | ReleaseChange::Packages(_) => !change.images().is_empty(),
    };
    let input = CheckInput { version: change.version(), brings_images, ..resolved.input(root) };
    let check = checks::registry::of_a_kept_release(&input)?;
    Some(check.fatal_if(plan.kind != ChangeKind::AutomaticRollback))
}

/// Without `previous`, the release stays.
pub fn target(
    kind: ChangeKind,
    node: Rke2State,
    goal: NodeGoal,
    previous: Option<ReleaseRecord>,
    undo: Undo,
    root: &Root,
) -> Result<Target<'static>> {
    let change = previous.map(|previous| source_of(previous, &node, root)).transpose()?;
    let relabel = change.is_some() && checks::host::linux::needs_labels(root);
    let release = ReleaseGoal {
        change,
        direction: Direction::Back,
        kind,
        security: Security { relabel, fapolicyd_rules: None },
        undo,
        ..ReleaseGoal::default()
    };
    Ok(Target { resolved: ResolvedNode::offline(node, goal), release, deferred_guards: None })
}

/// The kept files. If something else replaced the binary, none were kept, but the tarball was.
pub fn source_of(previous: ReleaseRecord, node: &Rke2State, root: &Root) -> Result<ReleaseChange> {
    let layout = &node.layout;
    let store = layout.store();
    if root.exists(&store.replaced_file(&previous.store, &layout.binary()))
        || previous.tarball_sha256.is_none()
    {
        return Ok(ReleaseChange::Restore(previous));
    }
    let folder = root.locate(&store.folder(&previous.store))?;
    let mut release =
        Release::in_folder(&folder, Platform { os: Os::HOST, arch: previous.arch }, &[])?;
    release.name = Some(previous.store);
    Ok(ReleaseChange::Fetch(NewRelease {
        release,
        prefix: layout.prefix.clone(),
        images_dir: layout.images_dir(),
        presumed_version: Some(previous.version),
    }))
}
