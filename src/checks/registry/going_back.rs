//! Whether a kept release can start again. From v1.33.11, RKE2 deletes the runtimes of other
//! releases at each start (pkg/bootstrap/bootstrap.go, cleanDataDirs).

use crate::checks::{Check, CheckId, CheckInput, Verdict};
use crate::error::Remedy;
use crate::host::{Os, Role};

/// `input` has the kept release's version. Only the finding on its runtime image is returned, so
/// that no lesser fault stands in the way.
pub fn of_a_kept_release(input: &CheckInput<'_>) -> Option<Check> {
    let version = input.version?;
    let findings = match input.node.role {
        Role::Server => super::of_the_image(input, None),
        Role::Agent => super::of_the_image_in(Some(registry_of_the_runtime(input)?), input, None),
    };
    let mut check = findings.checks.into_iter().find(|check| check.id == CheckId::RegistryImage)?;
    if check.verdict == Verdict::Pass {
        return Some(check);
    }
    let build = if Os::HOST == Os::Windows { " --windows-build BUILD" } else { "" };
    check.fix = Some(Remedy::RunElsewhere.worded(format!(
        "Bring the registry back, or copy that release's image archives to {}. A machine with a \
         network gets them with `rke2-install download --version {version} --images{build} \
         --output DIR`.",
        input.layout.images_dir()
    )));
    Some(check)
}

/// An agent takes its default registry from servers that may be down now. Each release that deletes
/// runtimes also writes its image's name beside its own.
pub(super) fn registry_of_the_runtime(input: &CheckInput<'_>) -> Option<String> {
    let runtimes = input.layout.data_dir.join("data");
    let tag = format!("{}-", input.node.last_run_version()?.with_hyphen());
    let mut names = input.root.list(&runtimes).ok()?.into_iter();
    let runtime = names.find(|name| name.starts_with(&tag))?;
    let image = input.root.peek(&runtimes.join(runtime).join(".extracted"))?;
    Some(image.split_once("/rancher/rke2-runtime")?.0.to_owned())
}
