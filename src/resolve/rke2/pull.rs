//! Which images an upgrade pulls before it stops anything.

use super::node::ResolvedNode;
use crate::apply::rke2::sandbox;
use crate::checks::{Check, CheckId, Skip, programs, registry};
use crate::error::{Code, Result};
use crate::host::Root;
use crate::node::Rke2State;
use crate::plan::rke2::{ImagePull, ReleaseChange};
use crate::release::{Version, images};
use crate::request::ReleaseRequest;
use crate::resolve::choose;
use crate::run::Context;
use crate::text;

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
        || changes_the_registry(resolved)
        || Skip::covers(&context.skips, CheckId::ImagesPull)
    {
        return Ok(None);
    }
    let name = format!("rke2-images-core.{}.txt", request.platform);
    let Some(listed) = published_list(&name, request, version, context)? else {
        let message =
            format!("{name} could not be fetched, so no image is pulled before the restart");
        context.enforce([Check::warn(
            CheckId::ImagesPull,
            message,
            "Add that file to the mirror.",
        )])?;
        return Ok(None);
    };
    let input = resolved.input(root);
    let mut images: Vec<String> = registry::images_of_the_static_pods(&input)
        .iter()
        .filter_map(|image| with_the_new_tag(image, &listed))
        .collect();
    images.sort();
    images.dedup();
    let needs_a_kubelet = !images.iter().any(|image| image.contains("/hardened-kubernetes:"))
        && !Skip::covers(&context.skips, CheckId::ConfigPrograms)
        && !programs::questions(&input).is_empty();
    let only_for_its_kubelet = registry::kubernetes_repository(&input, cluster.as_ref())
        .filter(|_| needs_a_kubelet)
        .and_then(|repository| with_the_new_tag(&format!("{repository}:any"), &listed));
    if images.is_empty() && only_for_its_kubelet.is_none() {
        return Ok(None);
    }
    let endpoint = format!("unix://{}", sandbox::socket_of(&goal.config));
    Ok(Some(ImagePull { images, only_for_its_kubelet, crictl, endpoint }))
}

pub(super) fn has_archives(root: &Root, node: &Rke2State) -> Result<bool> {
    Ok(root.list(&node.layout.images_dir())?.iter().any(|name| images::is_imported(name)))
}

/// The running containerd knows only the registries that it was started with.
fn changes_the_registry(resolved: &ResolvedNode) -> bool {
    let ResolvedNode { node, goal, .. } = resolved;
    let differs = |key: &str| goal.config.list(key) != node.config.list(key);
    let registries = crate::config::registries::Registries::path(&goal.config);
    node.restart_is_due
        || goal.files.iter().any(|file| file.path == registries)
        || !goal.variables.is_empty()
        || ["system-default-registry", "private-registry", "prime"].into_iter().any(differs)
}

/// One of the release's lists of images. `None` if it cannot be had.
pub(super) fn published_list(
    name: &str,
    request: &ReleaseRequest,
    version: &Version,
    context: &Context,
) -> Result<Option<String>> {
    let fetcher = context.fetcher();
    for folder in choose::source(request, &fetcher).folders(version)? {
        match fetcher.downloader.small_file(&folder.join(name)) {
            Ok(Some(bytes)) => return Ok(text::decode(&bytes)),
            Ok(None) => {}
            Err(error) if error.code == Code::Interrupted => return Err(error),
            Err(_) => break,
        }
    }
    Ok(None)
}

pub(super) fn with_the_new_tag(running: &str, listed: &str) -> Option<String> {
    let (repository, _) = running.rsplit_once(':')?;
    let (_, name) = repository.rsplit_once('/')?;
    let tag =
        listed.lines().find_map(|line| Some(line.trim().split_once(&format!("/{name}:"))?.1))?;
    text::is_name(tag, "._-", 128).then(|| format!("{repository}:{tag}"))
}
