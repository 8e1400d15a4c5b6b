//! Guards on the step from one release to another.

use super::Check;
use super::kubeconfig::Kubeconfig;
use crate::host::{Role, Root};
use crate::node::Node;
use crate::release::{Version, etcd};
use crate::text::list;

const MOST_MINORS_LISTED: usize = 20;

/// `will_run` says that the target is to be started now.
pub fn step_to(root: &Root, node: &Node, target: &Version, will_run: bool) -> Vec<Check> {
    let Some(from) =
        node.last_run_version().filter(|&from| from != target && node.cluster.exists())
    else {
        return Vec::new();
    };
    let mut checks = Vec::new();
    if target < from {
        let message = format!("this node has run {from}, so {target} would be a downgrade");
        let fix = "Name that release or a later one. `rke2-install rollback` undoes an upgrade.";
        checks.push(Check::fail("version.downgrade", message, fix));
        if node.is_one_way(target) {
            // With the service stopped, this is a step of the restore procedure.
            let check = no_way_back(from, target, node);
            checks.insert(0, if node.is_started() { check.firm() } else { check });
        }
        return checks;
    }
    // A release that was put in place but never started is no step on the way.
    let from = node.cluster.version.as_ref().map_or(from, |unpacked| unpacked.min(from));
    let ((major, minor), (target_major, target_minor)) = (from.minor(), target.minor());
    if major != target_major || target_minor - minor > 1 {
        let between = (minor.saturating_add(1)..target_minor)
            .take(MOST_MINORS_LISTED)
            .map(|minor| format!("--channel v{major}.{minor}"));
        let path = list(between.chain([format!("--version {target}")]));
        let fix = format!("Upgrade the whole cluster one minor at a time: {path}.");
        checks.push(Check::fail(
            "version.skip",
            format!("going from {from} to {target} skips a minor version"),
            fix,
        ));
    }
    if node.role == Role::Agent {
        checks.extend(skew(root, node, target));
    }
    if node.has_etcd() {
        checks.extend(etcd::stop_before(from, target).map(|stop| {
            let message = format!(
                "{target} has etcd 3.6, and after {from} removed members could \
             return and break quorum"
            );
            Check::fail(
                "etcd.version",
                message,
                format!("First bring every server to etcd 3.5.26: --version {stop}."),
            )
        }));
        if !node.is_running() {
            let check = Check::fail(
                "etcd.snapshot",
                "no etcd snapshot can be saved while the server is not running",
                "Start it first.",
            );
            checks.push(check.fatal_if(will_run && node.is_one_way(target)));
        }
    }
    checks
}

fn skew(root: &Root, node: &Node, target: &Version) -> Option<Check> {
    let path = node.layout.kubelet_kubeconfig();
    if !root.exists(&path) {
        return None;
    }
    Some(match Kubeconfig::load(root, &path).and_then(|api| api.kubernetes_version()) {
        Ok(servers) if servers >= target.kubernetes => {
            Check::pass("version.skew", format!("the servers run {servers}"))
        }
        Ok(servers) => {
            let message =
                format!("the servers run {servers}, and an agent with {target} would be newer");
            Check::fail("version.skew", message, "Upgrade the servers first.")
        }
        Err(cause) => Check::warn(
            "version.skew",
            format!("the servers' version is unknown: {cause}"),
            "Make sure that they were upgraded first.",
        ),
    })
}

pub fn no_way_back(newer: &Version, older: &Version, node: &Node) -> Check {
    let message = format!(
        "{newer} may have started on this server, and {older} has an older Kubernetes or etcd \
         minor that may not read its data"
    );
    Check::fail("etcd.downgrade", message, restore_procedure(older, node))
}

pub fn restore_procedure(older: &Version, node: &Node) -> String {
    let (db, snapshot) = (node.layout.data_dir.join("server/db"), older.snapshot_name());
    format!(
        "Go forward, or restore the whole cluster from a snapshot taken on {older}:\n    \
         1. Drain the nodes, and run rke2-killall.sh on each.\n    \
         2. On each: rke2-install --version {older} --skip-check version,etcd\n    \
         3. On the first server: rke2 server --cluster-reset --cluster-reset-restore-path=FILE, then start it.\n       \
         An upgrade saves FILE as {db}/snapshots/{snapshot}-*, unless etcd-snapshot-dir is set.\n    \
         4. On each other server: delete {db}, then start it.\n    \
         5. Start the agents."
    )
}
