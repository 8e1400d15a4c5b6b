//! Whether the node can get its images: registries.yaml, each endpoint, and the runtime image.

mod coming;
mod endpoint;
mod going_back;
mod image;

use super::server::cluster::Cluster;
use super::{Check, Verdict};
use crate::checks::{CheckId, CheckInput};
use crate::config::registries::{Endpoint, Login, Registries};
use crate::error::{Code, Fix, Remedy};
use crate::host::Role;
use crate::host::threads::side_by_side;
use crate::release::prime;
use endpoint::{Answer, Visit};
use image::Image;
use secrecy::ExposeSecret;

pub use coming::{
    images_of_the_static_pods, is_the_users_own, kubernetes_repository, of_a_coming_runtime,
    of_coming_images,
};
pub use going_back::of_a_kept_release;

pub struct Findings {
    pub checks: Vec<Check>,
    /// RKE2 cannot start: it has not got its runtime image, and every source has said no.
    pub is_hopeless: bool,
}

impl Findings {
    /// Before a start, a registry's fault stops nothing if another source will do.
    pub fn before_a_start(self) -> impl Iterator<Item = Check> {
        self.checks.into_iter().map(move |check| {
            let matters = self.is_hopeless || check.id == CheckId::RegistryFile;
            check.fatal_if(matters)
        })
    }
}

/// The file, and every endpoint in it.
pub fn of_the_file(input: &CheckInput<'_>) -> Vec<Check> {
    let registries = match input.registries() {
        Ok(registries) => registries,
        Err(error) => {
            return vec![
                Check::fail(CheckId::RegistryFile, error.message, error.fix)
                    .with_code(error.code)
                    .fatal_if(error.code != Code::NoPrivilege),
            ];
        }
    };
    let flaws = registries.flaws().into_iter().map(|flaw| {
        let message = format!("{}: {}", registries.place_of(&flaw.keys), flaw.problem);
        if flaw.is_fatal {
            Check::fail(CheckId::RegistryFile, message, flaw.fix).with_code(Code::ConfigInvalid)
        } else {
            Check::suspect(CheckId::RegistryFile, message, flaw.fix)
        }
    });
    let mut endpoints: Vec<Endpoint> = Vec::new();
    for endpoint in registries.all_mirrors() {
        endpoints.extend(
            Some(endpoint).filter(|new| endpoints.iter().all(|known| known.url != new.url)),
        );
    }
    let answers = side_by_side(&endpoints, |endpoint| {
        Visit { input, registries: &registries, endpoint }.look(None)
    });
    flaws.chain(answers.into_iter().map(|answer| answer.check)).collect()
}

/// The passwords that the run brings, and that their registries reject. Unlike other faults of a
/// registry, that is certain and this run's own, so no other source of images makes up for it.
pub fn of_new_logins(input: &CheckInput<'_>) -> Vec<Check> {
    let Some(Ok(registries)) = input.registries.map(|_| input.registries()) else {
        return Vec::new();
    };
    let password = |registries: &Registries, host: &str| match registries.login(host) {
        Login::Password(user, password) => Some((user, password.expose_secret().to_owned())),
        Login::None | Login::Other => None,
    };
    let present = Registries::read(input.root, &input.node.config).ok();
    let mut endpoints = registries.all_endpoints();
    endpoints.retain(|Endpoint { host, .. }| {
        let new = password(&registries, host);
        new.is_some() && new != present.as_ref().and_then(|present| password(present, host))
    });
    let checks = side_by_side(&endpoints, |endpoint| {
        Visit { input, registries: &registries, endpoint }.look(None).check
    });
    checks.into_iter().filter(|check| check.id == CheckId::RegistryLogin).collect()
}

/// An agent takes its default registry from the cluster, so without `cluster` nothing can be told.
pub fn of_the_image(input: &CheckInput<'_>, cluster: Option<&Cluster>) -> Findings {
    let mut findings = Findings { checks: Vec::new(), is_hopeless: false };
    let own = input.config.text("system-default-registry");
    let default =
        match (input.node.role, cluster) {
            (Role::Server, _) => own.or_else(|| registry_of_prime(input)),
            (Role::Agent, None) => return findings,
            (Role::Agent, Some(cluster)) => {
                let theirs = cluster.default_registry();
                let message = format!(
                    "an agent ignores system-default-registry, and the servers' is {}",
                    theirs.as_deref().unwrap_or("not set")
                );
                findings.checks.extend((own.is_some() && own != theirs).then(|| {
                    Check::warn(CheckId::RegistryDefault, message, "Set it on the servers.")
                }));
                theirs
            }
        };
    let of_the_registry = of_the_image_in(default, input, cluster);
    findings.checks.extend(of_the_registry.checks);
    Findings { is_hopeless: of_the_registry.is_hopeless, ..findings }
}

/// `default` is the cluster's `system-default-registry`.
fn of_the_image_in(
    default: Option<String>,
    input: &CheckInput<'_>,
    cluster: Option<&Cluster>,
) -> Findings {
    let mut findings = Findings { checks: Vec::new(), is_hopeless: false };
    let Ok(registries) = input.registries() else { return findings };
    if default.as_ref().is_some_and(|default| default.contains("://") || default.contains('@')) {
        let fix = "Write HOST[:PORT]. A login, or an http:// endpoint, belongs in registries.yaml.";
        findings.checks.push(Check::fail(
            CheckId::RegistryDefault,
            "system-default-registry must not have a scheme or a login",
            fix,
        ));
        return Findings { is_hopeless: true, ..findings };
    }
    let image = Image::of(input, default.as_deref());
    let local = image.local_source(input);
    let mut endpoints = endpoints_of(&image.registry, &registries, input);
    let wanted = image.reference.is_some() && local.is_none();
    // That this machine reaches the internet says nothing about an image that will boot elsewhere.
    endpoints.retain(|endpoint| !is_rke2s_own(endpoint) || wanted && input.root.is_live());
    let answers = side_by_side(&endpoints, |endpoint| {
        Visit { input, registries: &registries, endpoint }.look(wanted.then_some(&image))
    });
    // A registry's own address is the last resort, and matters only if no mirror will do.
    let has_a_mirror = endpoints.iter().zip(&answers).any(|(endpoint, answer)| {
        endpoint.mirror_of.is_some()
            && answer.check.verdict == Verdict::Pass
            && answer.has_image != Some(false)
    });
    let faults = answers.iter().zip(&endpoints).filter(|(_, endpoint)| {
        !is_rke2s_own(endpoint) && (endpoint.mirror_of.is_some() || !has_a_mirror)
    });
    findings.checks.extend(faults.map(|(answer, _)| answer.check.clone()));
    if wanted && !answers.is_empty() {
        let verdict = judge(&image, &answers, input, cluster);
        findings.is_hopeless = verdict.verdict == Verdict::Fail;
        findings.checks.push(verdict);
    }
    findings.checks.extend(
        local.map(|source| {
            Check::pass(CheckId::RegistryImage, format!("the runtime image {source}"))
        }),
    );
    findings
}

/// Where containerd looks for an image of that registry, in its order.
fn endpoints_of(registry: &str, registries: &Registries, input: &CheckInput<'_>) -> Vec<Endpoint> {
    let mut endpoints = registries.mirrors_of(registry);
    if endpoints.is_empty() || !input.config.is_on("disable-default-registry-endpoint") {
        endpoints.extend(
            Endpoint::of_registry(registry)
                .filter(|own| endpoints.iter().all(|mirror| mirror.url != own.url)),
        );
    }
    endpoints
}

fn registry_of_prime(input: &CheckInput<'_>) -> Option<String> {
    let is_prime = input.config.is_on("prime") && input.version.is_none_or(prime::is_known_to);
    is_prime.then(|| prime::REGISTRY.into())
}

/// One of the public registries that RKE2 uses without being given their names.
fn is_rke2s_own(endpoint: &Endpoint) -> bool {
    endpoint.is_docker_hub() || endpoint.host == prime::REGISTRY
}

fn judge(
    image: &Image,
    answers: &[Answer],
    input: &CheckInput<'_>,
    cluster: Option<&Cluster>,
) -> Check {
    if let Some(source) = answers.iter().find(|answer| answer.has_image == Some(true)) {
        return Check::pass(
            CheckId::RegistryImage,
            format!("{image} can be had: {}", source.check.message),
        );
    }
    let reasons: String = answers
        .iter()
        .map(|answer| format!("\n  {}", answer.lack.as_ref().unwrap_or(&answer.check.message)))
        .collect();
    let message = format!(
        "RKE2 needs {image}, and {} has no archive of this release:{reasons}",
        input.layout.images_dir()
    );
    let fix = Fix::from("Push this release's images to a registry that the node can use, or").and(
        Remedy::Bundle.worded("install with --artifact-path from a folder that has their archive."),
    );
    // A new node may wait for a registry to come up, but a working one is not stopped on that hope.
    let has_peers = input.config.is_on("embedded-registry")
        || cluster.is_some_and(Cluster::has_embedded_registry);
    let needs_an_answer = input.root.is_live() && input.is_an_upgrade() && !has_peers;
    let is_no_source = |answer: &Answer| {
        let is_silent =
            answer.check.id == CheckId::RegistryReachable && answer.check.verdict != Verdict::Pass;
        answer.has_image == Some(false) || needs_an_answer && is_silent
    };
    if answers.iter().all(is_no_source) {
        Check::fail(CheckId::RegistryImage, message, fix)
    } else {
        Check::suspect(CheckId::RegistryImage, message, fix)
    }
}

/// Both looks may have been at one endpoint.
pub fn merged(of_the_file: Vec<Check>, mut findings: Findings) -> Findings {
    findings.checks.retain(|check| of_the_file.iter().all(|known| known.message != check.message));
    findings.checks.splice(..0, of_the_file);
    findings
}
