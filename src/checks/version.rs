//! Guards on the step from one release to another.

use super::addresses::node_name;
use super::{Check, CheckInput, way_back};
use crate::checks::CheckId;
use crate::error::{Fix, Remedy};
use crate::etcd::Etcd;
use crate::host::{Role, Root};
use crate::kube::Kubeconfig;
use crate::kube::nodes::{CONTROL_PLANE_ROLE, ETCD_ROLE, Node};
use crate::node::{Datastore, Rke2State};
use crate::release::{Patch, Version, etcd};
use std::time::Duration;

/// RKE2 saves a snapshot by itself every 12 hours.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);
const MOST_MINORS_LISTED: usize = 20;

/// `will_run` says that the target is to be started now.
pub fn step_to(root: &Root, node: &Rke2State, target: &Version, will_run: bool) -> Vec<Check> {
    let Some(from) =
        node.last_run_version().filter(|&from| from != target && node.cluster.exists())
    else {
        return Vec::new();
    };
    let mut checks = Vec::new();
    if target < from {
        let message = format!("this node has run {from}, so {target} would be a downgrade");
        let fix = Remedy::release(format!("{from} or a later release"))
            .worded("Name that release or a later one. `rke2-install rollback` undoes an upgrade.");
        checks.push(Check::fail(CheckId::VersionDowngrade, message, fix));
        if node.is_one_way(target) {
            // With the service stopped, this is a step of the restore procedure.
            let check = no_way_back(from, target, node);
            checks.insert(0, if node.is_started() { check.firm() } else { check });
        }
        return checks;
    }
    // A release that was put in place but never started is no step on the way.
    let from = node.cluster.version.as_ref().map_or(from, |unpacked| unpacked.min(from));
    checks.extend(path_to(node, from, target));
    if node.role == Role::Agent {
        checks.extend(skew(root, node, target));
    } else if target.minor() > from.minor() {
        checks.extend(skew_between_servers(root, node, target));
    }
    checks.extend(backup(root, node, target, will_run));
    checks
}

/// A release on the way to another.
pub enum Stop {
    Release(Version),
    /// Any patch of the minor will do. This is its channel.
    Minor(String),
}

fn etcd_stop(datastore: Option<Datastore>, from: &Version, target: &Version) -> Option<Version> {
    if datastore == Some(Datastore::Etcd) { etcd::stop_before(from, target) } else { None }
}

/// The upgrades that lead from `from` to `target`, which is the last of them.
pub fn stops_between(datastore: Option<Datastore>, from: &Version, target: &Version) -> Vec<Stop> {
    let (major, minor) = from.minor();
    let minors = minor..target.minor().1;
    let etcd_stop = etcd_stop(datastore, from, target);
    let mut stops = Vec::new();
    for step in minors.clone().take(MOST_MINORS_LISTED) {
        match &etcd_stop {
            Some(stop) if stop.minor().1 == step => stops.push(Stop::Release(stop.clone())),
            _ if step > minor => stops.push(Stop::Minor(format!("v{major}.{step}"))),
            _ => {}
        }
    }
    stops.extend(etcd_stop.filter(|stop| !minors.contains(&stop.minor().1)).map(Stop::Release));
    stops.push(Stop::Release(target.clone()));
    stops
}

/// Fails if `target` cannot be reached in one step. Both findings print the whole way there.
fn path_to(node: &Rke2State, from: &Version, target: &Version) -> Vec<Check> {
    let (major, minor) = from.minor();
    let (target_major, target_minor) = target.minor();
    let mut fix = Fix::from(
        "Upgrade in these steps. Finish each on every node, servers first, before the next:",
    );
    for (number, stop) in (1..).zip(stops_between(node.datastore(), from, target)) {
        let step = match stop {
            Stop::Release(version) => Remedy::release(&version)
                .worded(format!("`rke2-install upgrade --version {version}`")),
            Stop::Minor(channel) => Remedy::release(format!("the newest release of {channel}"))
                .worded(format!("`rke2-install upgrade --channel {channel}`")),
        };
        fix = fix.and(format!("\n    {number}.")).and(step);
    }

    let mut checks = Vec::new();
    if major != target_major || target_minor - minor > 1 {
        let message = format!("going from {from} to {target} skips a minor version");
        checks.push(Check::fail(CheckId::VersionSkip, message, &fix));
    }
    if etcd_stop(node.datastore(), from, target).is_some() {
        let message = format!(
            "{target} has etcd 3.6. Every server needs etcd 3.5.26 or later first, or removed \
             members can return and break quorum"
        );
        checks.push(Check::fail(CheckId::EtcdVersion, message, &fix));
    }
    checks
}

/// Where the upgrade cannot make a backup by itself, a step that cannot be undone needs one that is there.
fn backup(root: &Root, node: &Rke2State, target: &Version, will_run: bool) -> Option<Check> {
    let is_one_way = node.is_one_way(target);
    match node.datastore()? {
        Datastore::Etcd if !node.is_running() => {
            let newest = node.snapshots(root, "").pop();
            let recent =
                newest.filter(|newest| newest.saved.elapsed().unwrap_or_default() < RECENT);
            let state = match &recent {
                Some(recent) => format!("the newest is {}", recent.path),
                None => format!("{} has none from the last day", node.snapshot_dir()),
            };
            let check = Check::fail(
                CheckId::EtcdSnapshot,
                format!(
                    "no etcd snapshot can be saved while the server is not running, and {state}"
                ),
                Remedy::run("start").worded("Start it first, with `rke2-install --start`."),
            );
            Some(check.fatal_if(is_one_way && (will_run || recent.is_none())))
        }
        Datastore::External if is_one_way => Some(Check::fail(
            CheckId::EtcdSnapshot,
            format!(
                "the step to {target} can only be undone from a backup, and rke2-install cannot \
                 back up an external datastore"
            ),
            "Back the database up with its own tools first.",
        )),
        _ => None,
    }
}

fn skew(root: &Root, node: &Rke2State, target: &Version) -> Option<Check> {
    let path = node.layout.kubelet_kubeconfig();
    if !root.exists(&path) {
        return None;
    }
    Some(match Kubeconfig::load(root, &path).and_then(|config| config.api.kubernetes_version()) {
        Ok(servers) if servers >= target.kubernetes => {
            Check::pass(CheckId::VersionSkew, format!("the servers run {servers}"))
        }
        Ok(servers) => {
            let message =
                format!("the servers run {servers}, and an agent with {target} would be newer");
            Check::fail(CheckId::VersionSkew, message, "Upgrade the servers first.")
        }
        Err(cause) => Check::warn(
            CheckId::VersionSkew,
            format!("the servers' version is unknown: {cause}"),
            "Make sure that they were upgraded first.",
        ),
    })
}

/// For an agent that has joined. Kubernetes supports no kubelet of a later minor than its API's.
pub fn is_not_ahead_of_its_servers(input: &CheckInput<'_>) -> Option<Check> {
    let CheckInput { root, node, .. } = *input;
    let own = input.version.filter(|_| node.role == Role::Agent && node.cluster.exists())?;
    // The check of the node's health tells of an API that does not answer.
    let api = Kubeconfig::load(root, &node.layout.kubelet_kubeconfig()).ok()?.api;
    let servers = api.kubernetes_version().ok()?;
    if own.kubernetes <= servers {
        return Some(Check::pass(CheckId::VersionSkew, format!("the servers run {servers}")));
    }
    let check = Check::fail(
        CheckId::VersionSkew,
        format!(
            "this agent's kubelet is ahead of its servers: it has {own}, and they run {servers}"
        ),
        format!("Upgrade the servers to {own}."),
    );
    Some(check.fatal_if(own.minor() > servers.revision(1).minor()))
}

/// The Nodes tell the release of a server that is down, too.
fn skew_between_servers(root: &Root, node: &Rke2State, target: &Version) -> Option<Check> {
    if !root.is_live() {
        return None;
    }
    let servers = || -> Result<Vec<Node>, String> {
        let api = Kubeconfig::load(root, &node.layout.admin_kubeconfig())?.api;
        let mut servers = api.nodes_with(CONTROL_PLANE_ROLE)?;
        servers.extend(api.nodes_with(ETCD_ROLE)?);
        Ok(servers)
    };
    let servers = match servers() {
        Ok(servers) => servers,
        Err(cause) => {
            Etcd::of_this_server(root, &node.layout)?.others().next()?;
            let message = format!("the other servers' releases are unknown: {cause}");
            let fix = "Make sure that each has finished the last upgrade.";
            return Some(Check::warn(CheckId::VersionSkew, message, fix));
        }
    };
    let own = node_name(root, node);
    let others = servers.iter().filter(|server| Some(server.name()) != own.as_deref());
    let (oldest, name) =
        others.filter_map(|server| Some((server.version()?, server.name()))).min()?;
    if target.minor().1 <= oldest.revision(1).minor().1.saturating_add(1) {
        return Some(Check::pass(
            CheckId::VersionSkew,
            format!("the oldest other server runs {oldest}"),
        ));
    }
    Some(Check::fail(
        CheckId::VersionSkew,
        format!("the server {name} runs {oldest}, and {target} is more than a minor ahead of that"),
        "Finish each minor on every server before the next.",
    ))
}

pub fn no_way_back(newer: &Version, older: &Version, node: &Rke2State) -> Check {
    let message = format!(
        "{newer} may have started on this server, and {older} has an older Kubernetes or etcd \
         minor that may not read its data"
    );
    Check::fail(CheckId::EtcdDowngrade, message, way_back::procedure(node, older))
}

/// For a node that is about to join. `cluster` is the servers' version, or why that is unknown.
pub fn fits_the_cluster(
    target: &Version,
    cluster: &Result<Patch, String>,
    is_a_guess: bool,
) -> Option<Check> {
    match cluster {
        Ok(servers) if target.kubernetes > *servers => Some(Check::fail(
            CheckId::VersionSkew,
            format!("the cluster runs {servers}, and this node would be newer with {target}"),
            Remedy::release(format!("a release of {servers}"))
                .worded(format!("Add `--version {servers}` to this command,"))
                .and("or upgrade the servers first."),
        )),
        Err(cause) if is_a_guess => Some(Check::warn(
            CheckId::VersionSkew,
            format!(
                "the cluster's version is unknown, so this node gets the stable {target}: {cause}"
            ),
            Fix::from("If the cluster is older,")
                .and(Remedy::release("its release").worded("name its release with --version.")),
        )),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::node::rke2::samples;

    fn findings(node: &Rke2State, target: &str) -> Vec<Check> {
        step_to(&samples::empty_root().0, node, &target.parse().unwrap(), true)
    }

    fn ids(node: &Rke2State, target: &str) -> Vec<&'static str> {
        findings(node, target).iter().map(|check| check.id.name()).collect()
    }

    #[test]
    fn only_a_step_to_the_next_patch_or_minor_passes() {
        let node = samples::running_server("v1.34.2+rke2r1");
        assert_eq!(ids(&node, "v1.34.3+rke2r1"), [""; 0]);
        assert_eq!(ids(&node, "v1.35.0+rke2r1"), [""; 0]);
        assert_eq!(ids(&node, "v1.36.0+rke2r1"), ["version.skip"]);
        assert_eq!(ids(&node, "v1.34.1+rke2r1"), ["version.downgrade"]);
        assert_eq!(ids(&node, "v1.33.12+rke2r1"), ["etcd.downgrade", "version.downgrade"]);
    }

    #[test]
    fn a_minor_upgrade_of_a_stopped_server_needs_a_snapshot() {
        let node = Rke2State { service: None, ..samples::running_server("v1.34.2+rke2r1") };
        assert_eq!(findings(&node, "v1.35.0+rke2r1")[0].verdict, crate::checks::Verdict::Fail);
        assert_eq!(findings(&node, "v1.34.3+rke2r1")[0].verdict, crate::checks::Verdict::Warn);
    }

    #[test]
    fn the_path_is_one_numbered_list_with_the_stop_for_etcd() {
        let node = samples::running_server("v1.31.4+rke2r1");
        let found = findings(&node, "v1.34.1+rke2r1");
        assert_eq!(found[0].fix, found[1].fix);
        let fix = found[0].fix.as_ref().unwrap().to_string();
        let steps: Vec<&str> = fix.lines().skip(1).map(str::trim).collect();
        let wanted = [
            "1. `rke2-install upgrade --version v1.32.11+rke2r2`",
            "2. `rke2-install upgrade --channel v1.33`",
            "3. `rke2-install upgrade --version v1.34.1+rke2r1`",
        ];
        assert_eq!(steps, wanted);
    }
}
