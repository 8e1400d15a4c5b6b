//! `cluster status`: one table for all hosts. It changes nothing.

use super::ClusterAnswer;
use crate::checks::{Check, CheckId};
use crate::cluster::board;
use crate::cluster::hosts::{Host, Hosts};
use crate::cluster::protocol::Request;
use crate::cluster::rules;
use crate::cluster::view::View;
use crate::error::Result;
use crate::request::cluster::Cluster;
use crate::run::Context;

pub fn run(request: &Cluster, context: &Context) -> Result<ClusterAnswer> {
    let file = super::read(request, context)?;
    let hosts = super::connect(&file, request, context)?;
    let looked = hosts.each(&hosts.reached(), Host::look).map(drop);
    let view = hosts.view();
    let faults = rules::of_any_change(&view).into_iter().map(Check::into_a_remark);
    hosts.enforce(faults.chain(loose_ends(&hosts, &view)))?;
    Ok(super::answer(&hosts, super::table(&hosts, "STATE", state_of), looked))
}

/// What a run that was cut short may have left, and what the file does not cover.
pub fn loose_ends(hosts: &Hosts<'_>, view: &View<'_>) -> Vec<Check> {
    let holder: Option<String> = hosts.ask_a_server(view, &Request::Holder).unwrap_or_default();
    let lock = holder.map(|holder| {
        Check::warn(
            CheckId::ClusterLock,
            format!("{holder} has the cluster's lock"),
            "Let that run finish. If it was killed, the next run takes the lock over.",
        )
    });
    [lock, rules::cordoned(view), rules::unlisted(view)].into_iter().flatten().collect()
}

pub fn state_of(host: &Host<'_>) -> String {
    let error = host.board.row().error.clone();
    match (host.facts(), error) {
        (Some(facts), _) => board::state_of(&facts),
        (None, Some(error)) => board::first_line(&error.message).into(),
        (None, None) => "not reached".into(),
    }
}
