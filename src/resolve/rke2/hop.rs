//! What stands in the way of one upgrade on this node. Nothing here changes anything.

use super::drain::admin_api;
use super::node::ResolvedNode;
use super::{image_lists, pull};
use crate::checks::next_minor::{self, Hop};
use crate::checks::{self, Check, CheckId, CheckInput, Skip, registry};
use crate::error::{Code, Error, Fix, Result};
use crate::host::Role;
use crate::kube::pods::Pod;
use crate::release::images::ImageList;
use crate::release::{StoreName, Version};
use crate::request::ReleaseRequest;
use crate::resolve::choose;
use crate::run::Context;
use std::collections::BTreeSet;

/// The hop may be a later one, so the node need not have the release that it starts from.
pub fn obstacles(
    resolved: &ResolvedNode,
    hop: &Hop,
    request: &ReleaseRequest,
    context: &Context,
) -> Result<Vec<Check>> {
    let version = &hop.to;
    let input = CheckInput { version: Some(version), ..resolved.input(&context.root) };
    let of_the_config = checks::release::accepts_the_config(&input, version);
    let mut found: Vec<Check> = of_the_config.into_iter().map(|(_, check)| check).collect();
    found.extend(checks::release::runs_on_these_cgroups(&input, version));
    found.extend(next_minor::checks(&input, hop, &context.skips));
    // A package manager has sources of its own.
    if !input.layout.is_packaged && !Skip::covers(&context.skips, CheckId::VersionFiles) {
        found.extend(is_published(version, request, context)?);
    }
    if !Skip::covers_the_group_of(&context.skips, CheckId::RegistryImage) {
        found.extend(registry::of_a_coming_runtime(&input));
    }
    found.extend(images_of_the_cluster(&input, version, request, context)?);
    Ok(found)
}

fn is_published(
    version: &Version,
    request: &ReleaseRequest,
    context: &Context,
) -> Result<Option<Check>> {
    let fetcher = context.fetcher();
    match choose::source(request, &fetcher).release(&StoreName::Version(version.clone()), None) {
        Ok(_) => Ok(None),
        Err(error) if error.code == Code::Interrupted => Err(error),
        Err(Error { message, fix, .. }) => {
            Ok(Some(Check::fail(CheckId::VersionFiles, message, fix)))
        }
    }
}

/// Whether the user's registry has the release's tag of each image that the cluster runs now.
/// The first server on a release applies its charts, and their pods then pull on every node.
pub fn images_of_the_cluster(
    input: &CheckInput<'_>,
    version: &Version,
    request: &ReleaseRequest,
    context: &Context,
) -> Result<Vec<Check>> {
    let CheckInput { root, node, .. } = input;
    if node.role != Role::Server
        || !node.is_running()
        || Skip::covers(&context.skips, CheckId::RegistryRelease)
        || pull::has_archives(root, node)?
        || !registry::is_the_users_own(input)
    {
        return Ok(Vec::new());
    }
    let unknown = |cause: String, fix: Fix| {
        let message = format!("it is unknown which images of {version} the cluster needs: {cause}");
        Check::warn(CheckId::RegistryRelease, message, fix)
    };
    let Some(listed) = image_lists::read(ImageList::All, request, version, context)? else {
        let (cause, fix) = image_lists::lack_of(ImageList::All, request);
        return Ok(vec![unknown(cause, fix)]);
    };
    let mut running = registry::images_of_the_static_pods(input);
    let mut found = Vec::new();
    match images_of_the_system_pods(input) {
        Ok(images) => running.extend(images),
        Err(cause) => {
            found.push(unknown(cause, "Run it again once the API server answers.".into()))
        }
    }
    let successors = running.iter().map(|image| image_lists::successors(image, &listed));
    let coming: BTreeSet<Vec<String>> = successors.filter(|names| !names.is_empty()).collect();
    found.extend(registry::of_coming_images(input, version, &Vec::from_iter(coming)));
    Ok(found)
}

/// RKE2's charts have their pods in these namespaces. A static pod's image may be pinned.
fn images_of_the_system_pods(input: &CheckInput<'_>) -> Result<Vec<String>, String> {
    let api = admin_api(input.root, input.node).map_err(|error| error.message)?;
    let mut images = BTreeSet::new();
    for namespace in ["kube-system", "calico-system", "tigera-operator"] {
        let path = format!("/api/v1/namespaces/{namespace}/pods");
        for pod in api.list::<Pod>(&path, "tier!=control-plane") {
            images.extend(pod?.images().map(str::to_owned));
        }
    }
    Ok(Vec::from_iter(images))
}
