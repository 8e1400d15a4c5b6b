//! What RKE2 needs of Linux.

use super::features::Features;
use crate::checks::{Check, CheckId, CheckInput};
use crate::config::Config;
use crate::error::{Fix, Remedy};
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
const CONTROLLERS: [&str; 3] = ["cpu", "memory", "pids"];

fn fix_by_preparing() -> Fix {
    Remedy::PrepareHost.worded("Add --prepare-host to `rke2-install` or `rke2-install configure`.")
}

pub fn checks(input: &CheckInput<'_>) -> Vec<Check> {
    let root = input.root;
    let faults = [
        (CheckId::HostMounts, mounts(input)),
        (CheckId::HostCis, cis(input)),
        (CheckId::HostDefaultRoute, default_route(input)),
        (CheckId::HostCgroups, cgroups(root)),
        (CheckId::HostIptables, iptables(root)),
        (CheckId::HostNmCloudSetup, nm_cloud_setup(root)),
        (CheckId::HostNetworkManager, network_manager(root)),
        (CheckId::HostFirewalld, firewalld(input)),
        (CheckId::HostModules, modules(input)),
        (CheckId::HostSelinux, selinux(input)),
        (CheckId::HostUmask, umask(input)),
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

fn mounts(input: &CheckInput<'_>) -> Option<Check> {
    let cni = NodePath::fixed("/opt/cni/bin");
    [
        input.layout.data_dir.clone(),
        input.kubelet_dir(),
        NodePath::fixed("/etc/rancher"),
        cni.clone(),
    ]
    .into_iter()
    .find_map(|dir| {
        let located = input.root.locate(&dir).ok()?;
        let there = files::existing_ancestor(&located);
        let noexec = if dir == cni { system::noexec_mount(there) } else { None };
        match noexec {
            _ if system::is_read_only(there) => Some(Check::suspect(
                CheckId::HostMounts,
                format!("RKE2 writes to {dir}, which is on a read-only mount"),
                "Mount something writable there.",
            )),
            mount => mount.map(|mount| {
                Check::suspect(
                    CheckId::HostMounts,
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

fn cis(input: &CheckInput<'_>) -> Option<Check> {
    let config = input.config;
    let profile = input.config.text("profile").unwrap_or_default();
    let wrong = list(
        wrong_parameters(input.root).into_iter().map(|(name, wanted)| format!("{name}={wanted}")),
    );
    if (profile.starts_with("cis") || config.is_on("protect-kernel-defaults")) && !wrong.is_empty()
    {
        return Some(Check::fail(
            CheckId::HostCis,
            format!("RKE2 with this config needs {wrong}"),
            fix_by_preparing(),
        ));
    }
    (!profile.is_empty() && input.node.role == Role::Server && !has_etcd_account(input.root)).then(
        || {
            Check::fail(
                CheckId::HostCis,
                format!("the profile {profile} needs the user and the group etcd"),
                fix_by_preparing(),
            )
        },
    )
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

fn default_route(input: &CheckInput<'_>) -> Option<Check> {
    let rows = |path| {
        read(input.root, path)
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
        CheckId::HostDefaultRoute,
        "there is no default route, which RKE2 and kube-proxy need",
        "Add one, even through a dummy interface.",
    );
    (!has_v4 && !has_v6).then(|| check.fatal_if(input.config.list("node-ip").is_empty()))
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
            CheckId::HostCgroups,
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
            CheckId::HostIptables,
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
        .then(|| Check::suspect(CheckId::HostNmCloudSetup, message, fix_by_preparing()))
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
        .then(|| Check::warn(CheckId::HostNetworkManager, message, fix_by_preparing()))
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

fn firewalld(input: &CheckInput<'_>) -> Option<Check> {
    if !is_active("firewalld") {
        return None;
    }
    let cni = cni_of(input.node.role, input.config).unwrap_or_default();
    let mut wanted = Firewall::for_node(input.node.role, Some(&cni), input.config);
    wanted.add_ports(Features::of(input, &[]).ports());
    let closed = closed(wanted)?;
    let message = format!(
        "firewalld is running, and does not admit {}",
        list(closed.ports.iter().chain(&closed.trusted))
    );
    Some(Check::warn(
        CheckId::HostFirewalld,
        message,
        fix_by_preparing().and("Or turn firewalld off, as RKE2's manual advises."),
    ))
}

/// Those that kube-proxy needs in its IPVS mode, and nothing loads by itself.
pub fn ipvs_modules(config: &Config) -> Vec<&'static str> {
    let is_ipvs =
        config.argument("kube-proxy-arg", "proxy-mode").is_some_and(|mode| mode == "ipvs");
    if is_ipvs {
        vec!["ip_vs", "ip_vs_rr", "ip_vs_wrr", "ip_vs_sh", "nf_conntrack"]
    } else {
        Vec::new()
    }
}

pub fn is_loaded(root: &Root, module: &str) -> bool {
    root.exists(&NodePath::fixed("/sys/module").join(module))
}

fn modules(input: &CheckInput<'_>) -> Option<Check> {
    let missing =
        list(ipvs_modules(input.config).into_iter().filter(|name| !is_loaded(input.root, name)));
    (!missing.is_empty()).then(|| {
        Check::warn(
            CheckId::HostModules,
            format!("kube-proxy's IPVS mode needs the kernel modules {missing}"),
            fix_by_preparing(),
        )
    })
}

/// A staged file has the label of the folder that it was unpacked in.
pub fn needs_labels(root: &Root) -> bool {
    if !root.is_live() || Os::HOST != Os::Linux || !packages::is_on_path("restorecon") {
        return false;
    }
    // A kernel may have SELinux switched on with no policy, and then there are no labels to give.
    let has_a_policy = read(root, "/sys/fs/selinux/enforce").is_some()
        && root.exists(&NodePath::fixed("/etc/selinux/config"));
    has_a_policy || packages::installed_version("rke2-selinux").is_some()
}

fn selinux(input: &CheckInput<'_>) -> Option<Check> {
    let is_enforcing =
        read(input.root, "/sys/fs/selinux/enforce").is_some_and(|mode| mode.trim() == "1");
    if !is_enforcing
        || input.layout.is_packaged
        || packages::installed_version("rke2-selinux").is_some()
    {
        return None;
    }
    let fix = Fix::from(
        "Install the package rke2-selinux from Rancher's common repository, and set selinux: \
         true; or",
    )
    .and(Remedy::method("rpm").worded("use --method rpm."));
    Some(
        Check::fail(
            CheckId::HostSelinux,
            "SELinux is enforcing, and RKE2's policy is not installed",
            fix,
        )
        .fatal_if(input.config.is_on("selinux")),
    )
}

fn umask(input: &CheckInput<'_>) -> Option<Check> {
    let name = input.node.role.service();
    let mask = input
        .node
        .installed
        .as_ref()
        .and_then(|_| system::service_umask(name))
        .filter(|mask| mask & 0o055 != 0)?;
    Some(Check::warn(
        CheckId::HostUmask,
        format!(
            "{name} runs with the umask {mask:04o}, so etcd and other pods may be unable to read \
             their files"
        ),
        "Set UMask=0022 in a drop-in for it.",
    ))
}
