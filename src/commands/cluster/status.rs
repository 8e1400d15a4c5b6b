//! `cluster status`: one table for all hosts. It changes nothing.

use super::ClusterAnswer;
use crate::checks::{Check, CheckId};
use crate::cluster::host::Host;
use crate::cluster::hosts::Hosts;
use crate::cluster::view::View;
use crate::cluster::workstation::Workstation;
use crate::cluster::{board, probe, rules};
use crate::error::Result;
use crate::request::cluster::Cluster;
use crate::run::Context;

pub fn run(request: &Cluster, context: &Context) -> Result<ClusterAnswer> {
    let file = super::read(request, context)?;
    let workstation = Workstation::new(&file, request.mirror.as_ref(), context);
    let hosts = Hosts::connect(&file, &request.limit, &workstation, context)?;
    let mut view = probe::all_as_they_are(&hosts);
    view.set_cluster(probe::cluster(&hosts, &view));
    let remarks = rules::identity(&view).into_iter().map(Check::into_a_remark);
    // Every host of a split cluster may be healthy by itself, so the table alone would mislead.
    let failure = rules::unfinished_restore(&view).or_else(|| rules::split(&view));
    let result = hosts.enforce(remarks.chain(loose_ends(&hosts, &view)).chain(failure));
    Ok(super::answer(&hosts, super::table(&hosts, "STATE", |host| state_of(host, &view)), result))
}

/// What a run that was cut short may have left, and what the file does not cover.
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
    checks.extend(rules::cordoned(view));
    checks.extend(rules::unlisted(view));
    checks
}

pub fn state_of(host: &Host<'_>, view: &View<'_>) -> String {
    let error = host.board.row().error.clone();
    match (view.hosts.get(host.index).and_then(|seen| seen.facts.as_ref()), error) {
        (Some(facts), _) => board::state_of(facts),
        (None, Some(error)) => board::first_line(&error.message).into(),
        (None, None) => "not reached".into(),
    }
}
