//! Checks of the machine itself. They only warn when nothing is to be started.

use super::survey::Subject;
use super::{Check, host_linux, host_windows};
use crate::host::{NodePath, Os, Role};
use crate::host::{Platform, Root, files, system};
use crate::node::{Layout, Node};
use indicatif::HumanBytes;

pub use host_windows::{containers_feature, search_paths};

const GIB: u64 = 1 << 30;

/// Those that are quick enough for every run.
pub fn check(
    root: &Root,
    node: &Node,
    layout: &Layout,
    platform: Option<Platform>,
    starts: bool,
) -> Vec<Check> {
    if !root.is_live() {
        return Vec::new();
    }
    let mut checks = vec![match node.service {
        Some(_) => Check::pass("host.service-manager", "the service manager is running"),
        None => Check::fail(
            "host.service-manager",
            "systemd is not running here, so the service cannot be started",
            "In a chroot or an image build, pass --no-start --enable.",
        ),
    }];
    if let Some(platform) = platform.filter(|platform| !platform.runs_here()) {
        let message = format!("a release for {platform} cannot run on this machine");
        checks.push(Check::fail(
            "host.arch",
            message,
            "Unset ARCH, or install into an image with --root.",
        ));
    }
    for (dir, flag) in [(&layout.prefix, "--prefix"), (&layout.data_dir, "--data-dir")] {
        let mount = root
            .locate(dir)
            .ok()
            .and_then(|dir| system::noexec_mount(files::existing_ancestor(&dir)));
        checks.extend(mount.map(|mount| {
            let message =
                format!("RKE2 runs programs from {dir}, but {} is mounted noexec", mount.display());
            Check::fail(
                "host.noexec",
                message,
                format!("Mount it with exec, or choose another place with {flag}."),
            )
        }));
    }
    if node.other_role_is_started {
        checks.push(Check::fail(
            "host.other-role",
            format!("this node is of type {}, but the other type's service is running", node.role),
            format!("Stop and disable that service; only {} belongs here.", node.role.service()),
        ));
    }
    checks.into_iter().map(|check| check.fatal_if(starts)).collect()
}

/// What RKE2 needs of the machine in order to start.
pub fn fitness(subject: &Subject<'_>) -> Vec<Check> {
    if !subject.root.is_live() {
        return Vec::new();
    }
    let mut checks = space(subject);
    checks.extend(memory(subject.node.role).into_iter().chain(ports(subject)));
    checks.extend(match Os::HOST {
        Os::Linux => host_linux::checks(subject),
        Os::Windows => host_windows::build().into_iter().chain([containers_feature()]).collect(),
    });
    checks
}

pub fn space(subject: &Subject<'_>) -> Vec<Check> {
    let (mut checks, mut disks) = (Vec::new(), Vec::new());
    // Images take gigabytes when they are first unpacked.
    let for_images = if subject.node.cluster.exists() { GIB } else { 5 * GIB };
    for (dir, wanted) in
        [(subject.layout.data_dir.clone(), for_images), (subject.kubelet_dir(), GIB)]
    {
        let Ok(located) = subject.root.locate(&dir) else { continue };
        let there = files::existing_ancestor(&located);
        let Some((free, size)) = system::free_space(there)
            .zip(system::disk_size(there))
            .filter(|(_, size)| !disks.contains(size))
        else {
            continue;
        };
        disks.push(size);
        let message =
            format!("the disk of {dir} has {} of {} free", HumanBytes(free), HumanBytes(size));
        checks.push(match free {
            _ if free < GIB || free < size / 20 => Check::suspect(
                "host.space",
                message,
                "Free some: below 5% the kubelet evicts pods, and images need room to unpack.",
            ),
            _ if free < wanted => {
                Check::warn("host.space", message, "RKE2's images take about 5 GiB.")
            }
            _ => Check::pass("host.space", message),
        });
    }
    checks
}

fn memory(role: Role) -> Option<Check> {
    let total = system::memory()?;
    let (message, fix) =
        (format!("the machine has {} of memory", HumanBytes(total)), "RKE2 asks for 4 GB.");
    Some(match total {
        _ if total < if role == Role::Server { 3 * GIB / 2 } else { GIB / 2 } => {
            Check::suspect("host.memory", message, fix)
        }
        // The kernel keeps part of 4 GB for itself.
        _ if total < 13 * GIB / 4 => Check::warn("host.memory", message, fix),
        _ => Check::pass("host.memory", message),
    })
}

fn ports(subject: &Subject<'_>) -> Vec<Check> {
    let Subject { node, config, layout, root, .. } = subject;
    let balancer =
        config.text("lb-server-port").and_then(|port| port.parse().ok()).unwrap_or(6444_u16);
    let mut ports = if node.role == Role::Server {
        vec![9345, 6443]
    } else {
        vec![balancer, balancer.saturating_sub(1)]
    };
    ports.extend((!config.is_on("disable-agent")).then_some(10250));
    if node.role == Role::Server
        && !config.is_on("disable-etcd")
        && config.text("datastore-endpoint").is_none()
    {
        ports.extend([2379, 2380]);
    }
    let followed = |path: &NodePath| root.follow(path).unwrap_or(path.clone());
    let is_ours = |program: &NodePath| {
        *program == followed(&layout.binary()) || program.is_inside(&followed(&layout.data_dir))
    };
    let taken = |port: u16| {
        let holder = system::listener(port)?;
        let who = match holder.and_then(|running| Some((running.program?, running.process.pid))) {
            Some((program, pid)) => {
                Some(format!("{program} (process {pid})")).filter(|_| !is_ours(&program))?
            }
            // Static pods outlive the service, and their programs cannot be seen from here.
            None => Some("another program".into())
                .filter(|_| !node.cluster.exists() && !node.is_started())?,
        };
        Some(Check::fail(
            "host.ports",
            format!("RKE2 needs port {port}, and {who} listens on it"),
            "Stop that program, or remove the other Kubernetes.",
        ))
    };
    ports.into_iter().filter(|_| !node.is_running()).filter_map(taken).collect()
}
