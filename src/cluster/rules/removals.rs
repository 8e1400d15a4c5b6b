//! A removal, an uninstall or a restore must leave no server without its cluster.

use super::names;
use crate::checks::{Check, CheckId};
use crate::cluster::joining;
use crate::cluster::view::{Seen, View};
use crate::error::Result;
use crate::etcd::Member;
use crate::text::list;
use std::collections::BTreeSet;
use std::net::IpAddr;

pub fn removals_leave_a_cluster(view: &View<'_>) -> Option<Check> {
    let holds_data = |server: &Seen<'_>| server.membership().is_some_and(|own| own.holds_data);
    let leaving = || view.member_servers().filter(|server| server.is_leaving());
    let staying = || {
        view.servers().filter(|server| {
            server.is_a_newcomer() || (server.is_a_member() && !server.is_leaving())
        })
    };
    let holders = || leaving().filter(|server| holds_data(server));
    let can_start =
        |server: &Seen<'_>| server.is_stopped() && server.version().is_some() && !server.is_held();
    // A new server can take the data over only from servers that work, or that this run brings up.
    let may_come_up = view.lacks_a_quorum() && holders().any(can_start);
    let can_hand_over = |server: &Seen<'_>| {
        server.runs_etcd() && (server.is_healthy() || can_start(server) || may_come_up)
    };
    let has_an_heir = staying().any(Seen::runs_etcd) && holders().all(can_hand_over);
    let (what, gone) = if holders().next().is_some() && !staying().any(holds_data) && !has_an_heir {
        ("the cluster's data", names(holders()))
    } else if leaving().any(Seen::serves_the_api) && !staying().any(Seen::serves_the_api) {
        ("an API server", names(leaving().filter(|server| server.serves_the_api())))
    } else {
        return None;
    };
    Some(Check::fail(
        CheckId::ClusterQuorum,
        format!("without {gone}, no server in the file would have {what}"),
        format!(
            "Keep that server until it is healthy and another has joined. If it cannot be repaired, \
         use {}.",
            view.file.command("restore FILE")
        ),
    ))
}

pub fn limit_strands_nobody(view: &View<'_>) -> Option<Check> {
    let is_stranded = |host: &&Seen<'_>| {
        let mut leaving = view.servers().filter(|server| server.is_leaving());
        host.spec.stays()
            && !host.is_selected
            && leaving.any(|server| joining::starts_through(view, host, server))
    };
    let stranded = names(view.member_servers().filter(is_stranded));
    (!stranded.is_empty()).then(|| {
        Check::fail(
            CheckId::ClusterQuorum,
            format!(
                "--limit leaves out servers that start through one that is to leave: {stranded}"
            ),
            "Use `--limit servers`, so that they are given another.",
        )
    })
}

/// The members that this run can neither stop nor has been told are gone.
fn members_out_of_hand<'v>(view: &'v View<'_>) -> Vec<&'v Member> {
    let is_listed = |member: &Member| {
        view.servers().any(|server| match &server.facts {
            Some(_) => server.has_the_member(member) || server.address() == Some(member.address),
            None => !member.answers && server.is_listed_as(member),
        })
    };
    let mut members: Vec<&Member> = view.member_lists().flat_map(|(_, members)| members).collect();
    members.sort_by_key(|member| (member.address, !member.answers));
    members.dedup_by_key(|member| member.address);
    members.retain(|member| !is_listed(member));
    members
}

fn strands(members: &str) -> Check {
    Check::fail(
        CheckId::ClusterQuorum,
        format!(
            "etcd has members that this run does not reach, and they would lose their cluster: {members}"
        ),
        "List every server in the cluster file. Give one that has gone `state: absent`.",
    )
}

/// `stored` has what each stopped etcd last knew, and is used only where no etcd runs.
pub fn uninstall_strands_nobody(view: &View<'_>, stored: &[Result<Vec<IpAddr>>]) -> Option<Check> {
    let members = members_out_of_hand(view);
    if !members.is_empty() {
        let check = strands(&list(members.iter().map(|member| member.label())));
        return Some(if members.iter().any(|member| member.answers) {
            check
        } else {
            check.skippable()
        });
    }
    if let Some(Err(error)) = stored.first().filter(|_| stored.iter().all(Result::is_err)) {
        let check = Check::fail(
            CheckId::ClusterQuorum,
            format!(
                "no etcd runs, and nothing tells whether the file lists all of its members: {error}"
            ),
            "Check that the file lists every server.",
        );
        return Some(check.skippable());
    }
    let mut addresses: BTreeSet<&IpAddr> = stored.iter().flatten().flatten().collect();
    addresses
        .retain(|address| !view.servers().any(|server| server.listed_address() == Some(**address)));
    (!addresses.is_empty()).then(|| strands(&list(addresses)).skippable())
}

pub fn restore_stops_every_server(view: &View<'_>) -> Vec<Check> {
    let mut checks = Vec::new();
    let running = members_out_of_hand(view).into_iter().filter(|member| member.answers);
    let running = list(running.map(Member::label));
    checks.extend((!running.is_empty()).then(|| strands(&running)));

    let target = view.restore_target().map(|target| target.index);
    let cannot_rejoin =
        |server: &&Seen<'_>| Some(server.index) != target && server.version().is_none();
    let without = names(view.member_servers().filter(cannot_rejoin));
    checks.extend((!without.is_empty()).then(|| {
        Check::fail(
            CheckId::ClusterRestore,
            format!("these servers have data but no release, so they cannot rejoin: {without}"),
            format!(
                "Run {} first, or `rke2-install uninstall --delete-datastore` on each of them.",
                view.file.command("apply")
            ),
        )
    }));
    checks
}
