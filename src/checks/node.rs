//! What an existing node keeps: its type, prefix and method, and its data in an uninstall.

use super::Check;
use crate::checks::CheckId;
use crate::error::{Fix, Remedy};
use crate::host::{NodePath, Os, Role, Root, packages, processes, system};
use crate::node::pending::{Pending, ResumeFailure};
use crate::node::rke2::ownership::is_a_runtime_dir;
use crate::node::{Footprint, Method, NODE_PASSWORD_DIR, Rke2State, Scope, is_masked};
use crate::release::Version;
use crate::text::list;

const MOST_LISTED: usize = 10;

pub fn keeps_its_identity(
    node: &Rke2State,
    role: Option<Role>,
    prefix: Option<&NodePath>,
) -> Vec<Check> {
    let refuse = |id, message: String, flag: &str| {
        let fix = Remedy::OneNodeFlag
            .worded(format!("Leave out --{flag} and its variable, or uninstall RKE2 first."));
        Check::fail(id, message, fix)
    };
    let mut checks = Vec::new();
    if let Some(role) = role.filter(|&role| role != node.role) {
        checks.push(refuse(
            CheckId::NodeType,
            format!("this node is of type {}, not {role}", node.role),
            "type",
        ));
    }
    if let Some(prefix) = prefix.filter(|&prefix| *prefix != node.layout.prefix) {
        checks.push(refuse(
            CheckId::NodePrefix,
            format!("RKE2 is installed in {}, not {prefix}", node.layout.prefix),
            "prefix",
        ));
    }
    checks
}

/// The running service may have been started with another data dir than its files now give it.
pub fn keeps_its_data_dir(root: &Root, node: &Rke2State, data_dir: &NodePath) -> Option<Check> {
    if !node.restart_is_due {
        return None;
    }
    let service = node.service.as_ref()?.process?;
    let children = system::processes().into_iter().filter(|running| running.is_child_of(service));
    // RKE2 runs the kubelet and containerd from `<data dir>/data/<runtime>/bin`.
    let mut runtimes = children.filter_map(|running| Some(running.program?.parent().parent()));
    let in_use = runtimes.find(|dir| is_a_runtime_dir(dir.name()))?.parent();
    if root.follow(&data_dir.join("data")).ok()? == in_use {
        return None;
    }
    let in_use = in_use.parent();
    Some(Check::fail(
        CheckId::ConfigDataDir,
        format!("the service runs on the data dir {in_use}, but its settings now say {data_dir}"),
        format!("Put the setting back, so that the data dir is {in_use} again."),
    ))
}

/// At each start RKE2 deletes `bin` in its data dir, whatever that holds, and makes a link there.
pub fn spares_other_files(root: &Root, data_dir: &NodePath) -> Option<Check> {
    let bin = data_dir.join("bin");
    let is_a_folder = root.entry(&bin).ok()?.symlink_metadata().ok()?.is_dir();
    if Os::HOST == Os::Windows || !is_a_folder || root.list(&bin).ok()?.is_empty() {
        return None;
    }
    let own = data_dir.join("rke2");
    Some(Check::fail(
        CheckId::ConfigDataDir,
        format!("RKE2 would delete {bin} and all that it holds when it starts"),
        Remedy::set_key("data-dir", &own)
            .worded(format!("Give RKE2 a folder of its own, such as `--data-dir {own}`.")),
    ))
}

pub fn can_be_started(root: &Root, node: &Rke2State) -> Option<Check> {
    let name = node.role.service();
    let unit = node.unit.main.as_ref().filter(|unit| is_masked(root, unit))?;
    let until_reboot = if unit.is_inside(&NodePath::fixed("/run")) { " --runtime" } else { "" };
    Some(Check::fail(
        CheckId::NodeMasked,
        format!("{name} is masked, so systemd will not start it"),
        format!("Run `systemctl unmask{until_reboot} {name}`."),
    ))
}

/// With half a database, or with none, RKE2 would found a new cluster.
pub fn is_not_held(root: &Root) -> Option<Check> {
    let hold = crate::node::layout::hold();
    root.exists(&hold).then(|| {
        Check::fail(
            CheckId::NodeHeld,
            "a restore, a rejoin or a departure from the cluster has not finished, so this \
             server must not start",
            format!(
                "Run that command again. If you are sure that the database is whole, and that no \
                 other server has been restored, delete {hold}."
            ),
        )
        .firm()
    })
}

pub fn orphans(node: &Rke2State) -> Option<Check> {
    if node.orphans.is_empty() {
        return None;
    }
    let names = list(processes::names(&node.orphans));
    let message =
        format!("these have outlived the RKE2 that started them, and hold its ports: {names}");
    let ids = list(node.orphans.iter().map(|orphan| orphan.process.pid));
    let fix = Remedy::Install.worded("Run `rke2-install --start`,").and(format!(
        "which ends them. If Rancher manages the node, end the processes {ids} and restart the \
         service rke2."
    ));
    Some(Check::fail(CheckId::NodeOrphans, message, fix))
}

/// Nobody has watched a run that follows a reboot.
pub fn resumed_run(root: &Root) -> Option<Check> {
    if let Some(ResumeFailure { error }) = ResumeFailure::read(root) {
        let message = format!("the run after the reboot has failed: {}", error.message);
        let fix = Remedy::Install
            .worded(format!("{} Then run that command again, without --reboot.", error.fix));
        return Some(Check::fail(CheckId::NodeResume, message, fix));
    }
    let pending = Pending::read(root).ok()??;
    pending.job.is_none().then(|| {
        Check::warn(
            CheckId::NodeResume,
            "a run that continues after a reboot has not finished",
            "Reboot if you have not yet, and then wait for it.",
        )
    })
}

pub fn accepts_a_tarball(node: &Rke2State) -> Option<Check> {
    node.installed.as_ref().filter(|installed| installed.method == Method::Rpm).map(|_| {
        let message = "RKE2 was installed here from RPMs, which a tarball must not be mixed with";
        Check::fail(
            CheckId::NodeMethod,
            message,
            Remedy::method("rpm")
                .worded("Use --method rpm,")
                .and("which takes only image archives from a folder, or uninstall RKE2 first."),
        )
    })
}

pub fn accepts_packages(node: &Rke2State) -> Option<Check> {
    let message = format!(
        "RKE2 was installed in {} from a tarball, which RPMs must not be mixed with",
        node.layout.prefix
    );
    (node.installed.is_some() && !node.layout.is_packaged).then(|| {
        Check::fail(
            CheckId::NodeMethod,
            message,
            Remedy::method("tar").worded("Leave out the method, or uninstall RKE2 first."),
        )
    })
}

/// As after an upgrade by the system-upgrade-controller, which replaces the binary alone.
pub fn package_agrees(node: &Rke2State) -> Option<Check> {
    if !node.layout.is_packaged {
        return None;
    }
    let binary = node.version()?;
    let package: Version = packages::installed_version("rke2-common")?.parse().ok()?;
    let fix = Fix::from("A system update would put the package's release back. Lock it,")
        .and(Remedy::OneNodeFlag.worded("or upgrade with `rke2-install upgrade`."));
    (package != *binary).then(|| {
        Check::warn(
            CheckId::NodeRpm,
            format!("the package is {package}, but its binary is {binary}"),
            fix,
        )
    })
}

pub fn may_be_removed(
    node: &Rke2State,
    scope: &Scope,
    found: &Footprint,
    keep_data: bool,
    delete_datastore: bool,
) -> Vec<Check> {
    let mut checks = Vec::new();
    if node.layout.is_packaged && node.installed.is_some() && found.packages.is_none() {
        let message = format!(
            "{} looks like an RPM's, and no package manager here has it",
            node.layout.binary()
        );
        checks.push(Check::fail(
            CheckId::NodeMethod,
            message,
            "Remove RKE2's packages on the node itself, or delete that file.",
        ));
    }
    if scope.is_misnamed && (node.installed.is_some() || !found.data.is_empty()) {
        let named = &scope.layout.data_dir;
        let message = match node.config_error {
            None => format!("this node's data dir is {}, not {named}", node.layout.data_dir),
            Some(_) => format!("nothing in {named} shows that it is RKE2's data dir"),
        };
        checks.push(Check::fail(
            CheckId::NodeDataDir,
            message,
            Remedy::OneNodeFlag.worded("Correct --data-dir, or leave it out."),
        ));
    }
    if !keep_data && !found.spared.is_empty() {
        let more = if found.spared.len() > MOST_LISTED { ", and more" } else { "" };
        let some = list(found.spared.iter().take(MOST_LISTED));
        let message = format!("nothing shows that RKE2 made these, so they stay: {some}{more}");
        checks.push(Check::warn(
            CheckId::NodeSpared,
            message,
            "Delete them yourself if nothing needs them.",
        ));
    }
    if found.has_datastore && !keep_data && !delete_datastore {
        let message = format!(
            "{} holds the cluster's data and its snapshots",
            scope.layout.data_dir.join("server/db")
        );
        checks.push(Check::fail(
            CheckId::NodeDatastore,
            message,
            "Add --delete-datastore to delete them, or --keep-data.",
        ));
    }
    if !keep_data && found.data.contains(&NodePath::fixed(NODE_PASSWORD_DIR)) {
        let message = "the node's password is deleted, so the cluster will reject a new node of \
                       the same name";
        checks.push(Check::warn(
            CheckId::NodePassword,
            message,
            Fix::from("Run `kubectl delete node NAME` before it joins again,")
                .and(Remedy::OneNodeFlag.worded("or use --keep-data.")),
        ));
    }
    checks.extend(found.neighbour.as_ref().map(|sign| {
        let message = format!(
            "{sign} shows another Kubernetes here, so the kubelet's files, the mounts and the \
             network are left alone"
        );
        Check::warn(CheckId::NodeNeighbour, message, "Remove what is left together with that one.")
    }));
    checks
}
