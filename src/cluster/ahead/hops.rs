//! The upgrades that take the whole cluster to a release.

use crate::checks::version::{Stop, stops_between};
use crate::checks::{CheckId, Skip};
use crate::cluster::view::{Seen, View, no_cluster};
use crate::error::{Code, Error, Result};
use crate::node::Datastore;
use crate::release::{Patch, Version};

pub struct Destination<'a> {
    pub version: Version,
    /// Asks for the newest release of a channel. `None` if no channel server tells it.
    pub newest_in: &'a dyn Fn(&str) -> Option<Version>,
}

pub struct Leg {
    pub from: Version,
    pub to: Version,
    /// No channel has named a release of this minor, so its first stands for any.
    pub is_a_guess: bool,
}

/// They start from the oldest node, since each minor must reach every node before the next.
pub fn legs(view: &View<'_>, destination: &Destination<'_>) -> Result<Vec<Leg>> {
    let target = &destination.version;
    let members = view.hosts.iter().filter(|host| host.is_a_member());
    let releases: Vec<(&Version, &Seen<'_>)> =
        members.filter_map(|host| Some((host.last_version()?, host))).collect();
    if let Some((newer, host)) = releases.iter().find(|(own, _)| *own > target) {
        return Err(Error::new(
            Code::CheckFailed,
            format!("{} has run {newer}, so {target} would be a downgrade", host.spec.name),
            "Name that release or a later one with --to.",
        ));
    }
    let of_the_hosts = releases.iter().map(|(own, _)| *own).min().ok_or_else(no_cluster)?;
    // A Node does not tell its revision, so it counts only if its Kubernetes is older.
    let nodes = view.known_cluster().into_iter().flat_map(|cluster| cluster.nodes.values());
    let older = nodes.filter_map(|node| node.version.as_ref());
    let older = older.filter(|own| own.kubernetes < of_the_hosts.kubernetes);
    let mut from = older.min().unwrap_or(of_the_hosts).clone();
    if from >= *target {
        return Ok(Vec::new());
    }
    let stops_for_etcd = view.member_servers().any(Seen::runs_etcd)
        && !Skip::covers(&view.skips, CheckId::EtcdVersion);
    let datastore = stops_for_etcd.then_some(Datastore::Etcd);
    let mut legs = Vec::new();
    for stop in stops_between(datastore, &from, target) {
        let (to, is_a_guess) = match stop {
            Stop::Release(version) => (version, false),
            Stop::Minor(channel) => match (destination.newest_in)(&channel) {
                Some(newest) => (newest, false),
                None => {
                    let Patch { major, minor, .. } = from.kubernetes;
                    (Patch { major, minor: minor.saturating_add(1), patch: 0 }.revision(1), true)
                }
            },
        };
        legs.push(Leg { from: std::mem::replace(&mut from, to.clone()), to, is_a_guess });
    }
    Ok(legs)
}
