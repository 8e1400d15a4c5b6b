//! What an existing node keeps: its type, prefix and method.

use super::Check;
use crate::host::{NodePath, Role};
use crate::node::{Method, Node};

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
