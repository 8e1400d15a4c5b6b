//! Checks of the machine itself. They only warn when nothing is to be started.

use super::Check;
use crate::host::{Platform, Root, files, system};
use crate::node::{Layout, Node};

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
