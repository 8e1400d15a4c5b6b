//! Which images an upgrade pulls before it stops anything.

use super::node::ResolvedNode;
use crate::checks::{Check, CheckId, Skip};
use crate::error::{Code, Result};
use crate::health::Manifest;
use crate::host::Root;
use crate::node::StaticPod;
use crate::plan::rke2::{ImagePull, ReleaseChange};
use crate::release::{Version, images};
use crate::request::ReleaseRequest;
use crate::resolve::choose;
use crate::run::Context;
use crate::text;

const CONTAINERD: &str = "/run/k3s/containerd/containerd.sock";

/// The images of the static pods that run now, with the new release's tags. So the registry and
/// the choice of pods are the node's own.
pub fn resolve(
    request: &ReleaseRequest,
    resolved: &ResolvedNode,
    change: &ReleaseChange,
    context: &Context,
) -> Result<Option<ImagePull>> {
    let ResolvedNode { node, goal, .. } = resolved;
    let root = &context.root;
    let crictl = node.layout.data_dir.join("bin/crictl");
    let Some(version) = change.version().filter(|&new| Some(new) != node.version()) else {
        return Ok(None);
    };
    let has_archives = !change.images().is_empty()
        || root.list(&node.layout.images_dir())?.iter().any(|name| images::is_imported(name));
    if has_archives
        || !node.is_running()
        || !root.exists(&crictl)
        || changes_the_registry(resolved)
        || Skip::covers(&context.skips, CheckId::ImagesPull)
    {
        return Ok(None);
    }
    let listed = match published_list(request, version, context) {
        Ok(Some(listed)) => listed,
        Err(error) if error.code == Code::Interrupted => return Err(error),
        Ok(None) | Err(_) => {
            let name = list_name(request);
            let message =
                format!("{name} could not be fetched, so no image is pulled before the restart");
            context.enforce([Check::warn(
                CheckId::ImagesPull,
                message,
                "Add that file to the mirror.",
            )])?;
            return Ok(None);
        }
    };
    let mut images: Vec<String> = running_images(root, resolved)
        .iter()
        .filter_map(|image| with_the_new_tag(image, &listed))
        .collect();
    images.sort();
    images.dedup();
    let socket = goal.config.text("container-runtime-endpoint").unwrap_or(CONTAINERD.into());
    let endpoint = format!("unix://{}", socket.trim_start_matches("unix://"));
    Ok((!images.is_empty()).then_some(ImagePull { images, crictl, endpoint }))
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

fn list_name(request: &ReleaseRequest) -> String {
    format!("rke2-images-core.{}.txt", request.platform)
}

fn published_list(
    request: &ReleaseRequest,
    version: &Version,
    context: &Context,
) -> Result<Option<String>> {
    let fetcher = context.fetcher();
    for folder in choose::source(request, &fetcher).folders(version)? {
        if let Some(bytes) = fetcher.downloader.small_file(&folder.join(&list_name(request)))? {
            return Ok(text::decode(&bytes));
        }
    }
    Ok(None)
}

/// Without those that the config pins, which an upgrade does not change.
fn running_images(root: &Root, resolved: &ResolvedNode) -> Vec<String> {
    let ResolvedNode { node, goal, .. } = resolved;
    let follows_the_release =
        |pod: &StaticPod| goal.config.text(&format!("{}-image", pod.name())).is_none();
    let pods = StaticPod::ALL.into_iter().filter(follows_the_release);
    pods.filter_map(|pod| Some(Manifest::read(root, &node.layout, pod).ok()??.image)).collect()
}

fn with_the_new_tag(running: &str, listed: &str) -> Option<String> {
    let (repository, _) = running.rsplit_once(':')?;
    let (_, name) = repository.rsplit_once('/')?;
    let tag =
        listed.lines().find_map(|line| Some(line.trim().split_once(&format!("/{name}:"))?.1))?;
    text::is_name(tag, "._-", 128).then(|| format!("{repository}:{tag}"))
}
