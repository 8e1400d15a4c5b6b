//! Checks of the machine itself. They only warn when nothing is to be started.

mod bgp;
pub mod features;
pub mod linux;
pub mod sudo_path;
pub mod windows;

use super::Check;
use crate::checks::{CheckId, CheckInput};
use crate::config::{API_PORT, SUPERVISOR_PORT};
use crate::error::{Fix, Remedy};
use crate::host::processes::Running;
use crate::host::{NodePath, Os, Platform, Role, Root, files, system};
use crate::node::{Layout, Rke2State};
use indicatif::HumanBytes;

pub use windows::search_paths;

const GIB: u64 = 1 << 30;

/// Those that are quick enough for every run.
pub fn check(
    root: &Root,
    node: &Rke2State,
    layout: &Layout,
    platform: Option<Platform>,
    starts: bool,
) -> Vec<Check> {
    if !root.is_live() {
        return Vec::new();
    }
    let mut checks = vec![match node.service {
        Some(_) => Check::pass(CheckId::HostServiceManager, "the service manager is running"),
        None => Check::fail(
            CheckId::HostServiceManager,
            "systemd is not running here, so the service cannot be started",
            Remedy::OneNodeFlag.worded("In a chroot or an image build, pass --no-start --enable."),
        ),
    }];
    if let Some(platform) = platform.filter(|platform| !platform.runs_here()) {
        let message = format!("a release for {platform} cannot run on this machine");
        checks.push(Check::fail(
            CheckId::HostArch,
            message,
            Remedy::OneNodeFlag.worded("Unset ARCH, or install into an image with --root."),
        ));
    }
    for (dir, flag) in [(&layout.prefix, "prefix"), (&layout.data_dir, "data-dir")] {
        let mount = root
            .locate(dir)
            .ok()
            .and_then(|dir| system::noexec_mount(files::existing_ancestor(&dir)));
        checks.extend(mount.map(|mount| {
            let message =
                format!("RKE2 runs programs from {dir}, but {} is mounted noexec", mount.display());
            Check::fail(
                CheckId::HostNoexec,
                message,
                Fix::from("Mount it with exec,").and(
                    Remedy::OneNodeFlag.worded(format!("or choose another place with --{flag}.")),
                ),
            )
        }));
    }
    if node.other_role_is_started {
        checks.push(Check::fail(
            CheckId::HostOtherRole,
            format!("this node is of type {}, but the other type's service is running", node.role),
            format!("Stop and disable that service; only {} belongs here.", node.role.service()),
        ));
    }
    checks.into_iter().map(|check| check.fatal_if(starts)).collect()
}

/// What RKE2 needs of the machine in order to start.
pub fn fitness(input: &CheckInput<'_>) -> Vec<Check> {
    if !input.root.is_live() {
        return Vec::new();
    }
    let mut checks = space(input);
    checks.extend(memory(input.node.role).into_iter().chain(ports(input)));
    checks.extend(super::addresses::checks(input));
    checks.extend(match Os::HOST {
        Os::Linux => linux::checks(input),
        Os::Windows => windows::checks(input),
    });
    checks
}

pub fn space(input: &CheckInput<'_>) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut disks = Vec::new();
    // Images take gigabytes when they are first unpacked.
    let for_images = if input.node.cluster.exists() { GIB } else { 5 * GIB };
    for (dir, wanted) in [(input.layout.data_dir.clone(), for_images), (input.kubelet_dir(), GIB)] {
        let Ok(located) = input.root.locate(&dir) else { continue };
        let there = files::existing_ancestor(&located);
        let Some((free, size)) = system::free_space(there).zip(system::disk_size(there)) else {
            continue;
        };
        let disk = system::disk_id(there);
        if disks.contains(&disk) {
            continue;
        }
        disks.push(disk);
        let message =
            format!("the disk of {dir} has {} of {} free", HumanBytes(free), HumanBytes(size));
        checks.push(match free {
            _ if free < GIB || free < size / 20 => Check::suspect(
                CheckId::HostSpace,
                message,
                "Free some: below 5% the kubelet evicts pods, and images need room to unpack.",
            ),
            _ if free < wanted => {
                Check::warn(CheckId::HostSpace, message, "RKE2's images take about 5 GiB.")
            }
            _ => Check::pass(CheckId::HostSpace, message),
        });
    }
    checks
}

fn memory(role: Role) -> Option<Check> {
    let total = system::memory()?;
    let message = format!("the machine has {} of memory", HumanBytes(total));
    let fix = "RKE2 asks for 4 GB.";
    Some(match total {
        _ if total < if role == Role::Server { 3 * GIB / 2 } else { GIB / 2 } => {
            Check::suspect(CheckId::HostMemory, message, fix)
        }
        // The kernel keeps part of 4 GB for itself.
        _ if total < 13 * GIB / 4 => Check::warn(CheckId::HostMemory, message, fix),
        _ => Check::pass(CheckId::HostMemory, message),
    })
}

fn ports(input: &CheckInput<'_>) -> Vec<Check> {
    let CheckInput { node, config, layout, root, .. } = input;
    let balancer =
        config.text("lb-server-port").and_then(|port| port.parse().ok()).unwrap_or(6444_u16);
    let mut ports = if node.role == Role::Server {
        vec![SUPERVISOR_PORT, API_PORT]
    } else {
        vec![balancer, balancer.saturating_sub(1)]
    };
    ports.extend((!config.is_on("disable-agent")).then_some(10250));
    if node.role == Role::Server && config.runs_etcd() {
        ports.extend([2379, 2380]);
    }
    let followed = |path: &NodePath| root.follow(path).unwrap_or(path.clone());
    let is_ours = |program: &NodePath| {
        *program == followed(&layout.binary()) || program.is_inside(&followed(&layout.data_dir))
    };
    let taken = |(port, holder): (u16, Option<Running>)| {
        let who = match holder.and_then(|running| Some((running.program?, running.process.pid))) {
            Some((program, pid)) => {
                if is_ours(&program) {
                    return None;
                }
                format!("{program} (process {pid})")
            }
            // Static pods outlive the service, and their programs cannot be seen from here.
            None if node.cluster.exists() || node.is_started() => return None,
            None => "another program".into(),
        };
        Some(Check::fail(
            CheckId::HostPorts,
            format!("RKE2 needs port {port}, and {who} listens on it"),
            "Stop that program, or remove the other Kubernetes.",
        ))
    };
    if node.is_running() {
        return Vec::new();
    }
    system::listeners(&ports).into_iter().filter_map(taken).collect()
}
