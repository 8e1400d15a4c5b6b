//! What RKE2 needs of Linux.

use super::Check;
use super::survey::Subject;
use crate::config::Config;
use crate::host::{NodePath, Os, Role, Root, command, files, packages, system};
use crate::node::Firewall;
use crate::text::list;
use std::process::Command;
use std::time::Duration;

pub const CIS_PARAMETERS: [(&str, &str); 4] = [
    ("vm.overcommit_memory", "1"),
    ("vm.panic_on_oom", "0"),
    ("kernel.panic", "10"),
    ("kernel.panic_on_oops", "1"),
];
const PREPARE: &str = "Add --prepare-host to `rke2-install` or `rke2-install configure`.";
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
        ("host.firewalld", firewalld(subject)),
        ("host.modules", modules(subject)),
        ("host.selinux", selinux(subject)),
        ("host.umask", umask(subject)),
    ];
    faults
        .into_iter()
        .map(|(id, fault)| fault.unwrap_or_else(|| Check::pass(id, "no fault")))
        .collect()
}

fn read(root: &Root, path: &str) -> Option<String> {
    root.peek(&NodePath::fixed(path))
}

pub fn is_active(name: &str) -> bool {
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
    let wrong = list(
        wrong_parameters(subject.root).into_iter().map(|(name, wanted)| format!("{name}={wanted}")),
    );
    if (profile.starts_with("cis") || config.is_on("protect-kernel-defaults")) && !wrong.is_empty()
    {
        return Some(Check::fail(
            "host.cis",
            format!("RKE2 with this config needs {wrong}"),
            PREPARE,
        ));
    }
    (!profile.is_empty() && subject.node.role == Role::Server && !has_etcd_account(subject.root))
        .then(|| {
            Check::fail(
                "host.cis",
                format!("the profile {profile} needs the user and the group etcd"),
                PREPARE,
            )
        })
}

pub fn wrong_parameters(root: &Root) -> Vec<(&'static str, &'static str)> {
    let differs = |(name, wanted): &(&str, &str)| {
        read(root, &format!("/proc/sys/{}", name.replace('.', "/")))
            .is_some_and(|value| value.trim() != *wanted)
    };
    CIS_PARAMETERS.into_iter().filter(differs).collect()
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
    let has_v4 = rows("/proc/net/route").iter().any(|row| match row.as_slice() {
        [_, to, _, _, _, _, _, mask, ..] => is_zero(to) && is_zero(mask),
        _ => false,
    });
    // The kernel lists one that rejects everything, on lo.
    let has_v6 = rows("/proc/net/ipv6_route").iter().any(|row| match row.as_slice() {
        [to, bits, .., device] => is_zero(to) && is_zero(bits) && device != "lo",
        _ => false,
    });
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
    let fix = "Enable them on the kernel's command line, as with cgroup_enable=memory, or \
               delegate them to this container.";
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
    (!is_there).then(|| {
        Check::warn(
            "host.iptables",
            "iptables is not installed, so pods with a hostPort, such as the ingress, will not \
             start",
            "Install the package iptables.",
        )
    })
}

/// The links that enable it.
pub fn cloud_setup_links(root: &Root) -> Vec<NodePath> {
    let units = NodePath::fixed("/etc/systemd/system");
    let wants =
        root.list(&units).unwrap_or_default().into_iter().filter(|name| name.ends_with(".wants"));
    wants
        .flat_map(|dir| {
            ["service", "timer"].map(|kind| units.join(format!("{dir}/nm-cloud-setup.{kind}")))
        })
        .filter(|link| root.has_entry(link))
        .collect()
}

fn nm_cloud_setup(root: &Root) -> Option<Check> {
    let message =
        "nm-cloud-setup is enabled; it breaks pods' routes, and older units refuse to start";
    (!cloud_setup_links(root).is_empty())
        .then(|| Check::suspect("host.nm-cloud-setup", message, PREPARE))
}

pub fn network_manager_spares_the_cni(root: &Root) -> bool {
    let dir = NodePath::fixed("/etc/NetworkManager/conf.d");
    let files = root
        .list(&dir)
        .unwrap_or_default()
        .into_iter()
        .map(|name| dir.join(name))
        .chain([dir.parent().join("NetworkManager.conf")]);
    let spares = |line: &str| {
        line.trim_start().starts_with("unmanaged-devices")
            && ["cali", "flannel", "cilium"].iter().any(|name| line.contains(name))
    };
    files.filter_map(|file| root.peek(&file)).any(|text| text.lines().any(spares))
}

fn network_manager(root: &Root) -> Option<Check> {
    let message =
        "NetworkManager is running, and the CNI's interfaces are not among its unmanaged-devices";
    (!network_manager_spares_the_cni(root) && is_active("NetworkManager"))
        .then(|| Check::warn("host.network-manager", message, PREPARE))
}

/// A server's own; an agent's config does not tell.
pub fn cni_of(role: Role, config: &Config) -> Option<String> {
    (role == Role::Server).then(|| config.split_list("cni").pop().unwrap_or("canal".into()))
}

/// What a running firewalld's stored rules do not admit of `wanted`.
pub fn closed(wanted: Firewall) -> Option<Firewall> {
    let listed = |what: &[&str]| {
        command::output(
            Command::new("firewall-cmd").arg("--permanent").args(what),
            Duration::from_secs(4),
        )
        .unwrap_or_default()
    };
    let without = |mut wanted: Vec<String>, listed: String| {
        wanted.retain(|item| !listed.split_whitespace().any(|open| open == item));
        wanted
    };
    let closed = || Firewall {
        ports: without(wanted.ports, listed(&["--list-ports"])),
        trusted: without(wanted.trusted, listed(&["--zone=trusted", "--list-sources"])),
    };
    is_active("firewalld").then(closed).filter(|closed| !closed.is_empty())
}

fn firewalld(subject: &Subject<'_>) -> Option<Check> {
    let cni = cni_of(subject.node.role, subject.config).unwrap_or_default();
    let closed = closed(Firewall::for_node(subject.node.role, Some(&cni), subject.config))?;
    let message = format!(
        "firewalld is running, and does not admit {}",
        list(closed.ports.iter().chain(&closed.trusted))
    );
    Some(Check::warn(
        "host.firewalld",
        message,
        format!("{PREPARE} Or turn firewalld off, as RKE2's manual advises."),
    ))
}

/// Those that kube-proxy needs in its IPVS mode, and nothing loads by itself.
pub fn ipvs_modules(config: &Config) -> Vec<&'static str> {
    let is_ipvs =
        config.argument("kube-proxy-arg", "proxy-mode").is_some_and(|mode| mode == "ipvs");
    ["ip_vs", "ip_vs_rr", "ip_vs_wrr", "ip_vs_sh", "nf_conntrack"]
        .into_iter()
        .filter(|_| is_ipvs)
        .collect()
}

pub fn is_loaded(root: &Root, module: &str) -> bool {
    root.exists(&NodePath::fixed("/sys/module").join(module))
}

fn modules(subject: &Subject<'_>) -> Option<Check> {
    let missing = list(
        ipvs_modules(subject.config).into_iter().filter(|name| !is_loaded(subject.root, name)),
    );
    (!missing.is_empty()).then(|| {
        Check::warn(
            "host.modules",
            format!("kube-proxy's IPVS mode needs the kernel modules {missing}"),
            PREPARE,
        )
    })
}

/// A staged file has the label of the folder that it was unpacked in.
pub fn needs_labels(root: &Root) -> bool {
    root.is_live()
        && Os::HOST == Os::Linux
        && (read(root, "/sys/fs/selinux/enforce").is_some()
            || packages::installed_version("rke2-selinux").is_some())
}

fn selinux(subject: &Subject<'_>) -> Option<Check> {
    let is_enforcing =
        read(subject.root, "/sys/fs/selinux/enforce").is_some_and(|mode| mode.trim() == "1");
    if !is_enforcing
        || subject.layout.is_packaged
        || packages::installed_version("rke2-selinux").is_some()
    {
        return None;
    }
    let fix = "Install the package rke2-selinux from Rancher's common repository, and set \
               selinux: true; or use --method rpm.";
    Some(
        Check::fail(
            "host.selinux",
            "SELinux is enforcing, and RKE2's policy is not installed",
            fix,
        )
        .fatal_if(subject.config.is_on("selinux")),
    )
}

fn umask(subject: &Subject<'_>) -> Option<Check> {
    let name = subject.node.role.service();
    let mask = subject
        .node
        .installed
        .as_ref()
        .and_then(|_| system::service_umask(name))
        .filter(|mask| mask & 0o055 != 0)?;
    Some(Check::warn(
        "host.umask",
        format!(
            "{name} runs with the umask {mask:04o}, so etcd and other pods may be unable to read \
             their files"
        ),
        "Set UMask=0022 in a drop-in for it.",
    ))
}
