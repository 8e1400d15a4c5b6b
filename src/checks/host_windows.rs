//! What RKE2 needs of Windows.

use super::Check;
use super::survey::Subject;
use crate::error::Code;
use crate::host::{search_path, system};
use crate::text::list;

/// Windows Server 2019, 2022 and 2025.
const BUILDS: [u32; 3] = [17763, 20348, 26100];

pub fn build() -> Option<Check> {
    let build = system::windows_facts().build?;
    let (message, fix) = (
        format!("this is Windows build {build}"),
        "RKE2 has images for Windows Server 2019, 2022 and 2025 only.",
    );
    Some(match build {
        _ if BUILDS.contains(&build) => Check::pass("host.windows-build", message),
        ..17763 => Check::fail("host.windows-build", message, fix),
        _ => Check::warn("host.windows-build", message, fix),
    })
}

pub fn containers_feature() -> Check {
    match system::windows_facts() {
        facts if facts.has_containers_feature => {
            Check::pass("host.containers", "the Containers feature is there")
        }
        facts if facts.awaits_reboot => {
            let message =
                "the Containers feature is not there yet, and Windows is waiting for a reboot";
            Check::fail("host.containers", message, "Reboot, then run the command again.")
                .with_code(Code::RebootRequired)
        }
        _ => Check::fail(
            "host.containers",
            "the Containers feature is not installed",
            "Add --prepare-host, or run `Install-WindowsFeature Containers`; then reboot.",
        ),
    }
}

/// Only for a diagnosis, since an install mends it.
pub fn search_paths(subject: &Subject<'_>) -> Option<Check> {
    let (node, dirs) = (subject.node, subject.layout.bin_dirs());
    let (machine, service) = node
        .machine_path
        .as_ref()
        .zip(node.service.as_ref())
        .filter(|_| node.installed.is_some())?;
    let own = service
        .environment
        .iter()
        .find(|entry| search_path::is_path_entry(entry))
        .and_then(|entry| entry.split_once('='));
    let (of_machine, fix) = (
        search_path::missing(&machine.expanded, &dirs),
        "Run `rke2-install --restart`, which adds them.",
    );
    Some(match own.map(|(_, path)| search_path::missing(path, &dirs)) {
        Some(missing) if !missing.is_empty() => Check::suspect(
            "host.path",
            format!("the service's own PATH lacks {}", list(missing)),
            fix,
        ),
        _ if of_machine.is_empty() => {
            Check::pass("host.path", "RKE2's directories are on the Path")
        }
        Some(_) => {
            Check::warn("host.path", format!("the machine's Path lacks {}", list(of_machine)), fix)
        }
        None => Check::suspect(
            "host.path",
            format!(
                "the machine's Path lacks {}, so the service may not find containerd",
                list(of_machine)
            ),
            fix,
        ),
    })
}
