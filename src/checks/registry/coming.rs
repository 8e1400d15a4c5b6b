//! Where a running node takes its images from, and whether those of a coming release are there.

use super::endpoint::{Answer, Visit};
use super::image::Image;
use super::{endpoints_of, going_back, is_rke2s_own, registry_of_prime};
use crate::checks::server::cluster::Cluster;
use crate::checks::{Check, CheckId, CheckInput, Verdict};
use crate::config::registries::DOCKER_HUB;
use crate::error::{Fix, Remedy};
use crate::health::Manifest;
use crate::host::Role;
use crate::host::threads::side_by_side;
use crate::node::StaticPod;
use crate::release::Version;
use crate::text::list;

const KUBERNETES: &str = "/rancher/hardened-kubernetes";

/// The images of the static pods that run now, but for those that the config pins.
pub fn images_of_the_static_pods(input: &CheckInput<'_>) -> Vec<String> {
    let CheckInput { root, node, config, .. } = input;
    let follows_the_release =
        |pod: &StaticPod| config.text(&format!("{}-image", pod.name())).is_none();
    let pods = StaticPod::ALL.into_iter().filter(follows_the_release);
    pods.filter_map(|pod| Some(Manifest::read(root, &node.layout, pod).ok()??.image)).collect()
}

/// The default registry, as containerd spells it. An agent has it from its servers.
fn registry_in_use(input: &CheckInput<'_>, cluster: Option<&Cluster>) -> Option<String> {
    let images = images_of_the_static_pods(input);
    let of_a_pod = images.iter().find_map(|image| Some(image.split_once(KUBERNETES)?.0.to_owned()));
    let named = || match (input.node.role, cluster) {
        (Role::Server, _) => {
            let own = input.config.text("system-default-registry");
            Some(own.or_else(|| registry_of_prime(input)).unwrap_or(DOCKER_HUB.into()))
        }
        (Role::Agent, Some(cluster)) => {
            Some(cluster.default_registry().unwrap_or(DOCKER_HUB.into()))
        }
        (Role::Agent, None) => going_back::registry_of_the_runtime(input),
    };
    let registry = of_a_pod.or_else(named)?;
    Some(registry.trim_end_matches('/').replace("index.docker.io", DOCKER_HUB))
}

/// Of the image that has all of Kubernetes' programs.
pub fn kubernetes_repository(input: &CheckInput<'_>, cluster: Option<&Cluster>) -> Option<String> {
    Some(format!("{}{KUBERNETES}", registry_in_use(input, cluster)?))
}

/// `input` has the coming release's version.
pub fn of_a_coming_runtime(input: &CheckInput<'_>) -> Vec<Check> {
    let findings = match (input.node.role, registry_in_use(input, None)) {
        (Role::Server, _) => super::of_the_image(input, None),
        (Role::Agent, Some(registry)) => super::of_the_image_in(Some(registry), input, None),
        (Role::Agent, None) => return Vec::new(),
    };
    findings.before_a_start().collect()
}

/// RKE2's own registries have every image of a release. Only a copy of them can lack one.
pub fn is_the_users_own(input: &CheckInput<'_>) -> bool {
    let (Ok(registries), Some(registry)) = (input.registries(), registry_in_use(input, None))
    else {
        return false;
    };
    let host = registry.split('/').next().unwrap_or_default();
    !endpoints_of(host, &registries, input).iter().all(is_rke2s_own)
}

/// Each of `images` is one image's full name with each tag that the coming release has for it.
/// Nothing tells which of those the cluster will use, so any one will do.
pub fn of_coming_images(
    input: &CheckInput<'_>,
    version: &Version,
    images: &[Vec<String>],
) -> Vec<Check> {
    // The check of the runtime image tells of a registries.yaml that cannot be read.
    let Ok(registries) = input.registries() else { return Vec::new() };
    let has_it = |name: &String| {
        let image = Image::named(&name.replace("index.docker.io", DOCKER_HUB));
        let look = |endpoint| Visit { input, registries: &registries, endpoint }.look(Some(&image));
        is_had_from(&Vec::from_iter(
            endpoints_of(&image.registry, &registries, input).iter().map(look),
        ))
    };
    let answers = side_by_side(images, |names| any_of(&Vec::from_iter(names.iter().map(has_it))));
    let those = |wanted: Option<bool>| {
        let found = images.iter().zip(&answers).filter(|(_, has)| **has == wanted);
        list(found.map(|(names, _)| names.join(" or ")))
    };
    let (lacking, unknown) = (those(Some(false)), those(None));
    let fix = Fix::from("Push them to a registry that the nodes use, or")
        .and(Remedy::Bundle.worded("upgrade with --artifact-path from a folder that has them."));
    let mut checks = Vec::new();
    if !lacking.is_empty() {
        let message =
            format!("the cluster will need images of {version} that no registry has: {lacking}");
        // With the embedded registry, one node's archive serves all others.
        let check = Check::fail(CheckId::RegistryRelease, message, &fix);
        checks.push(check.fatal_if(!input.config.is_on("embedded-registry")));
    }
    if !unknown.is_empty() {
        let message =
            format!("no registry tells whether it has these images of {version}: {unknown}");
        checks.push(Check::warn(CheckId::RegistryRelease, message, "Make sure that one has them."));
    }
    if checks.is_empty() {
        let message = format!("the registries have the images of {version} that the cluster needs");
        checks.push(Check::pass(CheckId::RegistryRelease, message));
    }
    checks
}

/// A registry that does not answer is no source, as with Docker Hub behind a mirror in an air gap.
fn is_had_from(answers: &[Answer]) -> Option<bool> {
    let is_silent = |answer: &&Answer| {
        answer.check.id == CheckId::RegistryReachable && answer.check.verdict != Verdict::Pass
    };
    let said: Vec<Option<bool>> =
        answers.iter().filter(|answer| !is_silent(answer)).map(|answer| answer.has_image).collect();
    any_of(&said)
}

/// `None` stands for an unknown answer.
fn any_of(said: &[Option<bool>]) -> Option<bool> {
    if said.contains(&Some(true)) {
        Some(true)
    } else if said.is_empty() || said.contains(&None) {
        None
    } else {
        Some(false)
    }
}
