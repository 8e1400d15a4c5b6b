//! What RKE2 needs of Linux.

use super::Check;
use super::survey::Subject;
use crate::host::{NodePath, Role, Root, command, files, system};
use crate::text::list;
use std::process::Command;
use std::time::Duration;

pub const CIS_PARAMETERS: [(&str, &str); 4] = [
    ("vm.overcommit_memory", "1"),
    ("vm.panic_on_oom", "0"),
    ("kernel.panic", "10"),
    ("kernel.panic_on_oops", "1"),
];
const CONTROLLERS: [&str; 3] = ["cpu", "memory", "pids"];

pub fn checks(subject: &Subject<'_>) -> Vec<Check> {
    let root = subject.root;
    let faults = [
        ("host.mounts", mounts(subject)),
        ("host.cis", cis(subject)),
        ("host.default-route", default_route(subject)),
        ("host.cgroups", cgroups(root)),
        ("host.iptables", iptables(root)),
        ("host.nm-cloud-setup", nm_cloud_setup(root)),
        ("host.network-manager", network_manager(root)),
        ("host.firewalld", firewalld()),
    ];
    faults
        .into_iter()
        .map(|(id, fault)| fault.unwrap_or_else(|| Check::pass(id, "no fault")))
        .collect()
}

fn read(root: &Root, path: &str) -> Option<String> {
    root.peek(&NodePath::fixed(path))
}

fn is_active(name: &str) -> bool {
    system::has_service_manager()
        && system::service_status(name).is_ok_and(|status| status.state.is_started())
}

fn mounts(subject: &Subject<'_>) -> Option<Check> {
    let cni = NodePath::fixed("/opt/cni/bin");
    [
        subject.layout.data_dir.clone(),
        subject.kubelet_dir(),
        NodePath::fixed("/etc/rancher"),
        cni.clone(),
    ]
    .into_iter()
    .find_map(|dir| {
        let located = subject.root.locate(&dir).ok()?;
        let there = files::existing_ancestor(&located);
        match system::noexec_mount(there).filter(|_| dir == cni) {
            _ if system::is_read_only(there) => Some(Check::suspect(
                "host.mounts",
                format!("RKE2 writes to {dir}, which is on a read-only mount"),
                "Mount something writable there.",
            )),
            mount => mount.map(|mount| {
                Check::suspect(
                    "host.mounts",
                    format!(
                        "the CNI runs programs from {dir}, but {} is mounted noexec",
                        mount.display()
                    ),
                    "Mount it with exec.",
                )
            }),
        }
    })
}

fn cis(subject: &Subject<'_>) -> Option<Check> {
    let (config, profile) = (subject.config, subject.config.text("profile").unwrap_or_default());
    let differs = |(name, wanted): &(&str, &str)| {
        read(subject.root, &format!("/proc/sys/{}", name.replace('.', "/")))
            .is_some_and(|value| value.trim() != *wanted)
    };
    let wrong = list(
        CIS_PARAMETERS.into_iter().filter(differs).map(|(name, wanted)| format!("{name}={wanted}")),
    );
    if (profile.starts_with("cis") || config.is_on("protect-kernel-defaults")) && !wrong.is_empty()
    {
        let fix = format!(
            "Copy {} into /etc/sysctl.d, and run `sysctl --system`.",
            subject.layout.prefix.join("share/rke2/rke2-cis-sysctl.conf")
        );
        return Some(Check::fail("host.cis", format!("RKE2 with this config needs {wrong}"), fix));
    }
    (!profile.is_empty() && subject.node.role == Role::Server && !has_etcd_account(subject.root))
        .then(|| {
            Check::fail(
                "host.cis",
                format!("the profile {profile} needs the user and the group etcd"),
                "Run `useradd -r -U -M -s /sbin/nologin etcd`.",
            )
        })
}

pub fn has_etcd_account(root: &Root) -> bool {
    ["passwd", "group"].into_iter().all(|table| {
        let is_local = read(root, &format!("/etc/{table}"))
            .is_some_and(|text| text.lines().any(|line| line.starts_with("etcd:")));
        is_local
            || root.is_live()
                && command::output(
                    Command::new("getent").args([table, "etcd"]),
                    Duration::from_secs(3),
                )
                .is_ok()
    })
}

fn default_route(subject: &Subject<'_>) -> Option<Check> {
    let rows = |path| {
        read(subject.root, path)
            .unwrap_or_default()
            .lines()
            .map(|row| row.split_whitespace().map(str::to_owned).collect())
            .collect::<Vec<Vec<String>>>()
    };
    let is_zero = |text: &String| text.chars().all(|digit| digit == '0');
    let has_v4 = rows("/proc/net/route").iter().any(|row| matches!(row.as_slice(), [_, to, _, _, _, _, _, mask, ..] if is_zero(to) && is_zero(mask)));
    // The kernel lists one that rejects everything, on lo.
    let has_v6 = rows("/proc/net/ipv6_route").iter().any(|row| matches!(row.as_slice(), [to, bits, .., device] if is_zero(to) && is_zero(bits) && device != "lo"));
    let check = Check::fail(
        "host.default-route",
        "there is no default route, which RKE2 and kube-proxy need",
        "Add one, even through a dummy interface.",
    );
    (!has_v4 && !has_v6).then(|| check.fatal_if(subject.config.list("node-ip").is_empty()))
}

fn cgroups(root: &Root) -> Option<Check> {
    let of_v1 = || {
        let enabled = read(root, "/proc/cgroups")?
            .lines()
            .filter(|row| row.ends_with('1'))
            .collect::<Vec<_>>()
            .join(" ");
        Some(enabled)
    };
    let enabled = read(root, "/sys/fs/cgroup/cgroup.controllers").or_else(of_v1)?;
    let missing = list(
        CONTROLLERS
            .into_iter()
            .filter(|name| !enabled.split_whitespace().any(|word| word == *name)),
    );
    let fix = "Enable them on the kernel's command line, as with cgroup_enable=memory, or delegate them to this container.";
    (!missing.is_empty()).then(|| {
        Check::suspect(
            "host.cgroups",
            format!("the kubelet needs these cgroup controllers: {missing}"),
            fix,
        )
    })
}

fn iptables(root: &Root) -> Option<Check> {
    let dirs = ["/usr/sbin", "/sbin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/local/bin"];
    let is_there = dirs.into_iter().any(|dir| root.exists(&NodePath::fixed(dir).join("iptables")));
    (!is_there).then(|| Check::warn("host.iptables", "iptables is not installed, so pods with a hostPort, such as the ingress, will not start", "Install the package iptables."))
}

fn nm_cloud_setup(root: &Root) -> Option<Check> {
    let units = NodePath::fixed("/etc/systemd/system");
    let mut wants = root.list(&units).ok()?.into_iter().filter(|name| name.ends_with(".wants"));
    let is_enabled = wants.any(|dir| {
        ["service", "timer"]
            .iter()
            .any(|kind| root.has_entry(&units.join(format!("{dir}/nm-cloud-setup.{kind}"))))
    });
    let fix = "Run `systemctl disable nm-cloud-setup.service nm-cloud-setup.timer`, and reboot.";
    is_enabled.then(|| {
        Check::suspect(
            "host.nm-cloud-setup",
            "nm-cloud-setup is enabled; it breaks pods' routes, and older units refuse to start",
            fix,
        )
    })
}

fn network_manager(root: &Root) -> Option<Check> {
    let dir = NodePath::fixed("/etc/NetworkManager/conf.d");
    let files = root
        .list(&dir)
        .unwrap_or_default()
        .into_iter()
        .map(|name| dir.join(name))
        .chain([dir.parent().join("NetworkManager.conf")]);
    let spares_the_cni = |line: &str| {
        line.trim_start().starts_with("unmanaged-devices")
            && ["cali", "flannel", "cilium"].iter().any(|name| line.contains(name))
    };
    let is_told =
        files.filter_map(|file| root.peek(&file)).any(|text| text.lines().any(spares_the_cni));
    let fix = "In /etc/NetworkManager/conf.d, set unmanaged-devices=interface-name:cali*;interface-name:flannel* under [keyfile].";
    (!is_told && is_active("NetworkManager")).then(|| {
        Check::warn(
            "host.network-manager",
            "NetworkManager is running, and is not told to leave the CNI's interfaces alone",
            fix,
        )
    })
}

fn firewalld() -> Option<Check> {
    let fix = "Run `systemctl disable --now firewalld`, or open RKE2's ports and trust the pods' and services' ranges.";
    is_active("firewalld").then(|| {
        Check::warn(
            "host.firewalld",
            "firewalld is running, and may block the cluster's traffic",
            fix,
        )
    })
}
