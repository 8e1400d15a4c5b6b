//! What RKE2 needs of Windows.

use crate::checks::{Check, CheckId, CheckInput};
use crate::error::Code;
use crate::host::{search_path, system};
use crate::text::list;

/// Windows Server 2019, 2022 and 2025.
const BUILDS: [u32; 3] = [17763, 20348, 26100];

pub fn build() -> Option<Check> {
    let build = system::windows_facts().build?;
    let message = format!("this is Windows build {build}");
    let fix = "RKE2 has images for Windows Server 2019, 2022 and 2025 only.";
    Some(match build {
        _ if BUILDS.contains(&build) => Check::pass(CheckId::HostWindowsBuild, message),
        ..17763 => Check::fail(CheckId::HostWindowsBuild, message, fix),
        _ => Check::warn(CheckId::HostWindowsBuild, message, fix),
    })
}

pub fn containers_feature() -> Check {
    match system::windows_facts() {
        facts if facts.has_containers_feature => {
            Check::pass(CheckId::HostContainers, "the Containers feature is there")
        }
        facts if facts.awaits_reboot => {
            let message =
                "the Containers feature is not there yet, and Windows is waiting for a reboot";
            Check::fail(CheckId::HostContainers, message, "Reboot, then run the command again.")
                .with_code(Code::RebootRequired)
        }
        _ => Check::fail(
            CheckId::HostContainers,
            "the Containers feature is not installed",
            "Add --prepare-host, or run `Install-WindowsFeature Containers`; then reboot.",
        ),
    }
}

/// Only for a diagnosis, since an install fixes it.
pub fn search_paths(input: &CheckInput<'_>) -> Option<Check> {
    let node = input.node;
    let dirs = input.layout.bin_dirs();
    node.installed.as_ref()?;
    let (machine, service) = node.machine_path.as_ref().zip(node.service.as_ref())?;
    let own = service
        .environment
        .iter()
        .find(|entry| search_path::is_path_entry(entry))
        .and_then(|entry| entry.split_once('='));
    let of_machine = search_path::missing(&machine.expanded, &dirs);
    let fix = "Run `rke2-install --restart`, which adds them.";
    Some(match own.map(|(_, path)| search_path::missing(path, &dirs)) {
        Some(missing) if !missing.is_empty() => Check::suspect(
            CheckId::HostPath,
            format!("the service's own PATH lacks {}", list(missing)),
            fix,
        ),
        _ if of_machine.is_empty() => {
            Check::pass(CheckId::HostPath, "RKE2's directories are on the Path")
        }
        Some(_) => Check::warn(
            CheckId::HostPath,
            format!("the machine's Path lacks {}", list(of_machine)),
            fix,
        ),
        None => Check::suspect(
            CheckId::HostPath,
            format!(
                "the machine's Path lacks {}, so the service may not find containerd",
                list(of_machine)
            ),
            fix,
        ),
    })
}
