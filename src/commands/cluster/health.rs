//! The view of the cluster's health, for `cluster status` and `cluster doctor`.

use crate::checks::{Check, CheckId, Verdict};
use crate::cluster::board::Row;
use crate::cluster::hosts::Hosts;
use crate::cluster::view::View;
use crate::cluster_health::{ClusterHealth, Topic};

/// The view's findings in `cluster`'s words, with the causes first. It comes after the hosts' own
/// jobs, since it leaves out what they have found of their Nodes.
/// It also completes each host's row.
pub fn examine(hosts: &Hosts<'_>, view: &View<'_>) -> (ClusterHealth, Vec<Check>) {
    complete_the_rows(hosts, view);
    // etcd's members answer while the API does not.
    let topics: &[Topic] =
        if view.known_cluster().is_some() { &Topic::ALL } else { &[Topic::Etcd] };
    let mut answered = None;
    let mut failure = None;
    for server in hosts.those(view.servers_to_ask()) {
        match server.health(topics) {
            Ok(health) => {
                let tells_something = health.conditions.iter().any(|each| each.subjects.is_ok());
                answered = Some((server, health));
                if tells_something {
                    break;
                }
            }
            Err(error) => failure = Some(server.named_in(error)),
        }
    }
    let (health, mut checks) = match answered {
        Some((server, health)) => {
            let rows: Vec<Row> = hosts.all.iter().map(|host| host.board.row().clone()).collect();
            let checks = health.checks_beside(&failures_in(&rows));
            (health, checks.into_iter().map(|check| server.reworded(check.into())).collect())
        }
        None => {
            let unknown = failure.map(|error| {
                let message = format!("the cluster's health is unknown: {}", error.message);
                Check::warn(CheckId::ClusterApi, message, error.fix)
            });
            (ClusterHealth::default(), Vec::from_iter(unknown))
        }
    };
    // An API that does not answer at all is among the loose ends.
    checks.retain(|check| check.id != CheckId::ClusterApi || view.known_cluster().is_some());
    (health, checks)
}

/// Each with the name of its host's Node.
fn failures_in(rows: &[Row]) -> Vec<(&str, &Check)> {
    let mut failures = Vec::new();
    for row in rows {
        let failed = row.checks.iter().filter(|check| check.verdict == Verdict::Fail);
        failures.extend(failed.filter_map(|check| Some((row.node.as_deref()?, check))));
    }
    failures
}

fn complete_the_rows(hosts: &Hosts<'_>, view: &View<'_>) {
    for (host, seen) in hosts.all.iter().zip(&view.hosts) {
        let node = view.known_node_of(seen);
        let mut row = host.board.row();
        row.ready = node.map(|node| node.is_ready);
        row.cordoned = node.map(|node| node.is_cordoned);
        let has_failed = row.checks.iter().any(|check| check.verdict == Verdict::Fail);
        let is_expected = seen.spec.stays() && !seen.spec.is_in_maintenance();
        if has_failed || is_expected && row.ready == Some(false) {
            row.ok = false;
        }
    }
}
