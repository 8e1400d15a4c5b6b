//! What an existing node keeps: its type, prefix and method, and its data in an uninstall.

use super::Check;
use crate::host::{NodePath, Role, packages};
use crate::node::{Footprint, Method, NODE_PASSWORD_DIR, Node, Scope};
use crate::release::Version;

pub fn keeps_its_identity(
    node: &Node,
    role: Option<Role>,
    prefix: Option<&NodePath>,
) -> Vec<Check> {
    let refuse = |id, message: String, flag: &str| {
        Check::fail(
            id,
            message,
            format!("Leave out {flag} and its variable, or uninstall RKE2 first."),
        )
        .firm()
    };
    let mut checks = Vec::new();
    if let Some(role) = role.filter(|&role| role != node.role) {
        checks.push(refuse(
            "node.type",
            format!("this node is of type {}, not {role}", node.role),
            "--type",
        ));
    }
    if let Some(prefix) = prefix.filter(|&prefix| *prefix != node.layout.prefix) {
        checks.push(refuse(
            "node.prefix",
            format!("RKE2 is installed in {}, not {prefix}", node.layout.prefix),
            "--prefix",
        ));
    }
    checks
}

pub fn accepts_a_tarball(node: &Node) -> Option<Check> {
    node.installed.as_ref().filter(|installed| installed.method == Method::Rpm).map(|_| {
        let message = "RKE2 was installed here from RPMs, which a tarball must not be mixed with";
        Check::fail(
            "node.method",
            message,
            "Use --method rpm, which takes only image archives from a folder, or uninstall RKE2 \
             first.",
        )
        .firm()
    })
}

pub fn accepts_packages(node: &Node) -> Option<Check> {
    let message = format!(
        "RKE2 was installed in {} from a tarball, which RPMs must not be mixed with",
        node.layout.prefix
    );
    (node.installed.is_some() && !node.layout.is_packaged).then(|| {
        Check::fail("node.method", message, "Leave out the method, or uninstall RKE2 first.").firm()
    })
}

/// As after an upgrade by the system-upgrade-controller, which replaces the binary alone.
pub fn package_agrees(node: &Node) -> Option<Check> {
    let binary = node.version().filter(|_| node.layout.is_packaged)?;
    let package: Version = packages::installed_version("rke2-common")?.parse().ok()?;
    let fix = "A system update would put the package's release back. Lock it, or upgrade with \
               `rke2-install upgrade`.";
    (package != *binary).then(|| {
        Check::warn(
            "node.rpm",
            format!("the package is {package}, but its binary is {binary}"),
            fix,
        )
    })
}

pub fn may_be_removed(
    node: &Node,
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
        checks.push(
            Check::fail(
                "node.method",
                message,
                "Remove RKE2's packages on the node itself, or delete that file.",
            )
            .firm(),
        );
    }
    if found.has_datastore && !keep_data && !delete_datastore {
        let message = format!(
            "{} holds the cluster's data and its snapshots",
            scope.layout.data_dir.join("server/db")
        );
        checks.push(
            Check::fail(
                "node.datastore",
                message,
                "Add --delete-datastore to delete them, or --keep-data.",
            )
            .firm(),
        );
    }
    if !keep_data && found.data.contains(&NodePath::fixed(NODE_PASSWORD_DIR)) {
        let message = "the node's password is deleted, so the cluster will reject a new node of \
                       the same name";
        checks.push(Check::warn(
            "node.password",
            message,
            "Run `kubectl delete node NAME` before it joins again, or use --keep-data.",
        ));
    }
    checks.extend(found.neighbour.as_ref().map(|sign| {
        let message = format!(
            "{sign} shows another Kubernetes here, so the kubelet's files, the mounts and the \
             network are left alone"
        );
        Check::warn("node.neighbour", message, "Remove what is left together with that one.")
    }));
    checks
}
