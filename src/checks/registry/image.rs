//! The image from which RKE2 unpacks containerd and the kubelet, before it does anything else.

use crate::checks::CheckInput;
use crate::config::registries::DOCKER_HUB;
use crate::host::{Os, system};
use crate::release::images;
use std::fmt;

const REPOSITORY: &str = "rancher/rke2-runtime";

pub struct Image {
    pub registry: String,
    pub repository: String,
    /// A tag or a digest; `None` if no release is known.
    pub reference: Option<String>,
}

impl Image {
    pub fn of(input: &CheckInput<'_>, default_registry: Option<&str>) -> Self {
        let mut image = match input.config.text("runtime-image") {
            Some(name) => Self::named(&name),
            None => {
                let default = default_registry.unwrap_or(DOCKER_HUB).trim_end_matches('/');
                let name = format!("{default}/{REPOSITORY}");
                let (registry, rest) = name.split_once('/').unwrap_or_default();
                Self::in_the_registry(registry, rest)
            }
        };
        let suffix = if Os::HOST == Os::Windows { "-windows-amd64" } else { "" };
        let of_the_release = input.version.map(|version| version.with_hyphen() + suffix);
        image.reference = image.reference.or(of_the_release);
        image
    }

    /// A name without a registry is Docker Hub's.
    pub fn named(name: &str) -> Self {
        let is_a_host = |first: &str| first.contains(['.', ':']) || first == "localhost";
        let parts = name.split_once('/').filter(|(first, _)| is_a_host(first));
        let (registry, rest) = parts.unwrap_or((DOCKER_HUB, name));
        Self::in_the_registry(registry, rest)
    }

    fn in_the_registry(registry: &str, rest: &str) -> Self {
        let (repository, reference) = rest
            .split_once('@')
            .or(rest.split_once(':'))
            .map_or((rest, None), |(name, reference)| (name, Some(reference.to_owned())));
        Self {
            // A login does not belong there, and must not reach a message.
            registry: registry.rsplit('@').next().unwrap_or_default().into(),
            repository: repository.split(':').next().unwrap_or_default().into(),
            reference,
        }
    }

    /// Completes "the runtime image ...". An archive is never opened, so one of unknown origin counts.
    pub fn local_source(&self, input: &CheckInput<'_>) -> Option<String> {
        let CheckInput { root, node, layout, .. } = input;
        let stem = self.reference.as_ref()?.trim_start_matches("sha256:");
        let is_it = |name: &String| {
            name == stem || name.rsplit_once('-').is_some_and(|(tag, _)| tag == stem)
        };
        if root.list(&layout.data_dir.join("data")).unwrap_or_default().iter().any(is_it) {
            return Some("is unpacked".into());
        }
        let of_another_release = node
            .record()
            .filter(|record| Some(&record.version) != input.version)
            .map_or(&[][..], |record| &record.images);
        let archives = root
            .list(&layout.images_dir())
            .unwrap_or_default()
            .into_iter()
            .filter(|name| images::is_imported(name))
            // An early copy is of a later release, or is removed before this one starts.
            .filter(|name| images::release_of_an_early_copy(name).is_none());
        // One that the scripts placed is on no record, but it was there when the old release last started.
        let started = node.service.as_ref().and_then(|service| service.started);
        let has_served_the_old = |name: &str| {
            let file = root.locate(&layout.images_dir().join(name)).ok();
            let placed = file.and_then(|file| system::changed_at(&file));
            input.is_an_upgrade()
                && name.starts_with("rke2-")
                && placed.zip(started).is_some_and(|(placed, started)| placed < started)
        };
        let archive = archives.into_iter().find(|name| {
            of_another_release.iter().all(|old| old.path.name() != name)
                && !has_served_the_old(name)
        });
        archive
            .map(|name| format!("may be in {name}"))
            .or(input.brings_images.then(|| "comes with the release".into()))
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reference = self.reference.as_deref().unwrap_or_default();
        write!(
            f,
            "{}/{}{}{reference}",
            self.registry,
            self.repository,
            if reference.contains(':') { '@' } else { ':' }
        )
    }
}
