//! What a run that was cut short may have left, and what the cluster file does not cover.

use crate::checks::{Check, CheckId};
use crate::cluster::hosts::Hosts;
use crate::cluster::view::View;
use crate::cluster::{probe, rotation, rules};

pub fn loose_ends(hosts: &Hosts<'_>, view: &View<'_>) -> Vec<Check> {
    let mut checks = Vec::new();
    let holder =
        view.cluster().and_then(|_| probe::ask_a_server(hosts, view, |server| server.holder()));
    match holder {
        Ok(holder) => checks.extend(holder.map(|holder| {
            Check::warn(
                CheckId::ClusterLock,
                format!("{holder} has the cluster's lock"),
                "Let that run finish. If it was killed, the next run takes the lock over.",
            )
        })),
        Err(error) => checks.extend(view.has_a_cluster().then(|| {
            Check::warn(
                CheckId::ClusterApi,
                format!("the Nodes and the cluster's lock are unknown: {error}"),
                format!("{} tells why the API does not answer.", view.file.command("doctor")),
            )
        })),
    }
    checks.extend(rules::open_gate(view));
    checks.extend(rules::cordoned(view));
    checks.extend(rules::unlisted(view));
    checks.extend(faults_of_the_tokens(hosts, view));
    checks
}

fn faults_of_the_tokens(hosts: &Hosts<'_>, view: &View<'_>) -> Vec<Check> {
    let mut view = view.clone();
    match rotation::token_in_force(hosts, &view) {
        Ok(token) => view.server_token = token,
        Err(error) => {
            let message =
                format!("the servers' tokens differ, and which is right is unknown: {error}");
            return vec![Check::warn(CheckId::ClusterStaleToken, message, error.fix)];
        }
    }
    let stale = rules::stale_tokens(&view, |_| false);
    rules::unfinished_rotation(&view).into_iter().chain(stale).map(Check::into_a_remark).collect()
}
