//! What an existing node keeps: its type, prefix and method, and its data in an uninstall.

use super::Check;
use crate::host::{NodePath, Role};
use crate::node::{Footprint, Method, NODE_PASSWORD_DIR, Node, Scope};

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
            "Change its version with the package manager, or uninstall RKE2 first.",
        )
        .firm()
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
    if node.installed.as_ref().is_some_and(|installed| installed.method == Method::Rpm) {
        checks.push(
            Check::fail(
                "node.method",
                "RKE2 was installed here from RPMs",
                "Use its rke2-uninstall.sh, which removes the packages.",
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
            "{sign} shows another Kubernetes here, so the kubelet's files, the \
         mounts and the network are left alone"
        );
        Check::warn("node.neighbour", message, "Remove what is left together with that one.")
    }));
    checks
}
