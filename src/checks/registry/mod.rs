//! Whether the node can get its images: registries.yaml, each endpoint, and the runtime image.

mod endpoint;
mod image;

use super::cluster::Cluster;
use super::survey::Subject;
use super::{Check, Verdict};
use crate::config::registries::Endpoint;
use crate::error::Code;
use crate::host::Role;
use crate::host::threads::side_by_side;
use endpoint::{Answer, Visit};
use image::Image;

pub struct Findings {
    pub checks: Vec<Check>,
    /// RKE2 cannot start: it has not got its runtime image, and every source has said no.
    pub is_hopeless: bool,
}

impl Findings {
    /// Before a start, a registry's fault stops nothing if another source will do.
    pub fn before_a_start(self) -> impl Iterator<Item = Check> {
        self.checks.into_iter().map(move |check| {
            let matters = self.is_hopeless || check.id == "registry.file";
            check.fatal_if(matters)
        })
    }
}

/// The file, and every endpoint in it.
pub fn of_the_file(subject: &Subject<'_>) -> Vec<Check> {
    let registries = match subject.registries() {
        Ok(registries) => registries,
        Err(error) => {
            return vec![
                Check::fail("registry.file", error.message, error.fix)
                    .with_code(error.code)
                    .fatal_if(error.code != Code::NoPrivilege),
            ];
        }
    };
    let flaws = registries.flaws().into_iter().map(|flaw| {
        let message = format!("{}: {}", registries.place_of(&flaw.keys), flaw.problem);
        if flaw.is_fatal {
            Check::fail("registry.file", message, flaw.fix).with_code(Code::ConfigInvalid)
        } else {
            Check::suspect("registry.file", message, flaw.fix)
        }
    });
    let mut endpoints: Vec<Endpoint> = Vec::new();
    for endpoint in registries.all_mirrors() {
        endpoints.extend(
            Some(endpoint).filter(|new| endpoints.iter().all(|known| known.url != new.url)),
        );
    }
    let answers = side_by_side(&endpoints, |endpoint| {
        Visit { subject, registries: &registries, endpoint }.look(None)
    });
    flaws.chain(answers.into_iter().map(|answer| answer.check)).collect()
}

/// An agent takes its default registry from the cluster, so without `cluster` nothing can be told.
pub fn of_the_image(subject: &Subject<'_>, cluster: Option<&Cluster>) -> Findings {
    let mut findings = Findings { checks: Vec::new(), is_hopeless: false };
    let own = subject.config.text("system-default-registry");
    let default = match (subject.node.role, cluster) {
        (Role::Server, _) => own,
        (Role::Agent, None) => return findings,
        (Role::Agent, Some(cluster)) => {
            let theirs = cluster.default_registry();
            let message = format!(
                "an agent ignores system-default-registry, and the servers' is {}",
                theirs.as_deref().unwrap_or("not set")
            );
            findings.checks.extend(
                (own.is_some() && own != theirs)
                    .then(|| Check::warn("registry.default", message, "Set it on the servers.")),
            );
            theirs
        }
    };
    let Ok(registries) = subject.registries() else { return findings };
    if default.as_ref().is_some_and(|default| default.contains("://")) {
        let fix =
            "Write HOST[:PORT]. For plain HTTP, add an http:// endpoint for it in registries.yaml.";
        findings.checks.push(Check::fail(
            "registry.default",
            "system-default-registry must not have a scheme",
            fix,
        ));
        return Findings { is_hopeless: true, ..findings };
    }
    let image = Image::of(subject, default.as_deref());
    let local = image.local_source(subject);
    let mut endpoints = registries.mirrors_of(&image.registry);
    if endpoints.is_empty() || !subject.config.is_on("disable-default-registry-endpoint") {
        endpoints.extend(
            Endpoint::of_registry(&image.registry)
                .filter(|own| endpoints.iter().all(|mirror| mirror.url != own.url)),
        );
    }
    let wanted = image.reference.is_some() && local.is_none();
    // That this machine reaches Docker Hub says nothing about an image that will boot elsewhere.
    endpoints.retain(|endpoint| !endpoint.is_docker_hub() || wanted && subject.root.is_live());
    let answers = side_by_side(&endpoints, |endpoint| {
        Visit { subject, registries: &registries, endpoint }.look(Some(&image).filter(|_| wanted))
    });
    // A registry's own address is the last resort, and matters only if no mirror will do.
    let has_a_mirror = endpoints.iter().zip(&answers).any(|(endpoint, answer)| {
        endpoint.mirror_of.is_some()
            && answer.check.verdict == Verdict::Pass
            && answer.has_image != Some(false)
    });
    let faults = answers.iter().zip(&endpoints).filter(|(_, endpoint)| {
        !endpoint.is_docker_hub() && (endpoint.mirror_of.is_some() || !has_a_mirror)
    });
    findings.checks.extend(faults.map(|(answer, _)| answer.check.clone()));
    if wanted && !answers.is_empty() {
        let verdict = judge(&image, &answers, subject);
        findings.is_hopeless = verdict.verdict == Verdict::Fail;
        findings.checks.push(verdict);
    }
    findings.checks.extend(
        local.map(|source| Check::pass("registry.image", format!("the runtime image {source}"))),
    );
    findings
}

fn judge(image: &Image, answers: &[Answer], subject: &Subject<'_>) -> Check {
    if let Some(source) = answers.iter().find(|answer| answer.has_image == Some(true)) {
        return Check::pass(
            "registry.image",
            format!("{image} can be had: {}", source.check.message),
        );
    }
    let reasons: String = answers
        .iter()
        .map(|answer| format!("\n  {}", answer.lack.as_ref().unwrap_or(&answer.check.message)))
        .collect();
    let message = format!(
        "RKE2 needs {image}, and {} has no archive of this release:{reasons}",
        subject.layout.images_dir()
    );
    let fix = "Push this release's images to a registry that the node can use, or install with \
               --artifact-path from a folder that has their archive.";
    if answers.iter().all(|answer| answer.has_image == Some(false)) {
        Check::fail("registry.image", message, fix)
    } else {
        Check::suspect("registry.image", message, fix)
    }
}

/// Both looks may have been at one endpoint.
pub fn merged(of_the_file: Vec<Check>, mut findings: Findings) -> Findings {
    findings.checks.retain(|check| of_the_file.iter().all(|known| known.message != check.message));
    findings.checks.splice(..0, of_the_file);
    findings
}
