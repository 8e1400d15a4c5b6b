//! Which images an upgrade pulls before it stops anything.

use super::image_lists;
use super::node::ResolvedNode;
use crate::apply::rke2::sandbox;
use crate::checks::{Check, CheckId, Skip, programs, registry};
use crate::error::Result;
use crate::host::Root;
use crate::node::Rke2State;
use crate::plan::rke2::{ImagePull, ReleaseChange};
use crate::release::Version;
use crate::release::images::{self, ImageList};
use crate::request::ReleaseRequest;
use crate::run::Context;

pub fn resolve(
    request: &ReleaseRequest,
    resolved: &ResolvedNode,
    change: &ReleaseChange,
    context: &Context,
) -> Result<Option<ImagePull>> {
    match change.version() {
        Some(version) if change.images().is_empty() => {
            of_a_release(request, resolved, version, context)
        }
        Some(_) | None => Ok(None),
    }
}

/// The images of the static pods that run now, with the new release's tags. So the registry and
/// the choice of pods are the node's own.
pub fn of_a_release(
    request: &ReleaseRequest,
    resolved: &ResolvedNode,
    version: &Version,
    context: &Context,
) -> Result<Option<ImagePull>> {
    let ResolvedNode { node, goal, cluster, .. } = resolved;
    let root = &context.root;
    let crictl = node.layout.data_dir.join("bin/crictl");
    if Some(version) == node.version()
        || has_archives(root, node)?
        || !node.is_running()
        || !root.exists(&crictl)
        || Skip::covers(&context.skips, CheckId::ImagesPull)
    {
        return Ok(None);
    }
    let input = resolved.input(root);
    let has_questions = !Skip::covers(&context.skips, CheckId::ConfigPrograms)
        && !programs::questions(&input).is_empty();
    let keeps_its_registry = !changes_the_registry(resolved);
    if !keeps_its_registry && !has_questions {
        return Ok(None);
    }
    let Some(listed) = image_lists::read(ImageList::Core, request, version, context)? else {
        let (cause, fix) = image_lists::lack_of(ImageList::Core, request);
        let message = format!("{cause}, so no image is pulled before the restart");
        context.enforce([Check::warn(CheckId::ImagesPull, message, fix)])?;
        return Ok(None);
    };
    let with_the_new_tag = |image: &str| image_lists::successors(image, &listed).into_iter().next();
    let mut images: Vec<String> = registry::images_of_the_static_pods(&input)
        .iter()
        .filter(|_| keeps_its_registry)
        .filter_map(|image| with_the_new_tag(image))
        .collect();
    images.sort();
    images.dedup();
    let has_the_programs = images.iter().any(|image| image.contains("/hardened-kubernetes:"));
    let only_for_its_programs = registry::kubernetes_repository(&input, cluster.as_ref())
        .filter(|_| has_questions && !has_the_programs)
        .and_then(|repository| with_the_new_tag(&format!("{repository}:any")));
    if images.is_empty() && only_for_its_programs.is_none() {
        return Ok(None);
    }
    let endpoint = format!("unix://{}", sandbox::socket_of(&goal.config));
    Ok(Some(ImagePull { images, only_for_its_programs, crictl, endpoint }))
}

pub(super) fn has_archives(root: &Root, node: &Rke2State) -> Result<bool> {
    Ok(root.list(&node.layout.images_dir())?.iter().any(|name| images::is_imported(name)))
}

/// The running containerd knows only the registries that it was started with, so a pull that fails
/// there proves nothing.
fn changes_the_registry(resolved: &ResolvedNode) -> bool {
    let ResolvedNode { node, goal, .. } = resolved;
    let differs = |key: &str| goal.config.list(key) != node.config.list(key);
    let registries = crate::config::registries::Registries::path(&goal.config);
    node.restart_is_due
        || goal.files.iter().any(|file| file.path == registries)
        || !goal.variables.is_empty()
        || ["system-default-registry", "private-registry", "prime"].into_iter().any(differs)
}
