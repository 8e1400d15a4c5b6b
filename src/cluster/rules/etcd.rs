//! The rules that keep etcd one cluster, with its quorum.

use super::names;
use crate::checks::members::Member;
use crate::checks::{Check, CheckId};
use crate::cluster::protocol::facts::Condition;
use crate::cluster::step::{Action, Step};
use crate::cluster::view::{Seen, View, has_a_quorum};
use crate::error::Result;
use crate::text::list;
use std::collections::BTreeSet;
use std::net::IpAddr;

/// A member has no name until it has started, and one that a failed join has left has another.
fn is_the_member_of(server: &Seen<'_>, member: &Member) -> bool {
    match server.etcd().and_then(|etcd| etcd.name.as_ref()) {
        Some(name) if !member.name.is_empty() => *name == member.name,
        Some(_) | None => server.address() == Some(member.address),
    }
}

/// The list of a member that has a quorum, which no later change of members can have passed by.
fn current_members<'v>(view: &'v View<'_>) -> Option<&'v [Member]> {
    let mut lists = view.member_lists().map(|(_, members)| members);
    lists.find(|members| has_a_quorum(members, |_| true))
}

/// Finds the servers that have etcd's data, and that a working etcd does not count. Such a server
/// runs a second cluster with the same CA, or would if it were started with its like.
pub fn split(view: &View<'_>) -> Option<Check> {
    let mut lists = view.member_lists().filter(|(_, members)| has_a_quorum(members, |_| true));
    let (witness, outsiders) = lists.find_map(|(witness, members)| {
        let is_an_outsider = |server: &&Seen<'_>| {
            let Some(etcd) = server.etcd() else { return false };
            let is_harmless = !server.spec.stays() && etcd.members.is_none();
            !is_harmless && !members.iter().any(|member| is_the_member_of(server, member))
        };
        let outsiders = names(view.servers().filter(is_an_outsider));
        (!outsiders.is_empty()).then_some((witness, outsiders))
    })?;
    Some(Check::fail(
        CheckId::ClusterSplit,
        format!(
            "the servers are not one etcd cluster: the etcd of {} does not count {outsiders}",
            witness.spec.name
        ),
        "Decide which side has the right data. On each server of the other side, run `rke2-install \
         rejoin --server SERVER`, with a server of the right side.",
    ))
}

/// Why the step on a server must not begin yet.
pub fn reason_to_wait(view: &View<'_>, step: Step) -> Option<String> {
    let own = view.host(step.host).ok()?;
    if step.action == Action::Remove && !own.is_a_member() {
        return None;
    }
    if matches!(step.action, Action::Start | Action::Repair) && own.is_stopped() {
        // Without a healthy peer's members, `split` cannot tell whether this server is one of them.
        return view.member_servers().find_map(silent_though_healthy);
    }
    if !step.action.disturbs() && step.action != Action::Repair {
        return None;
    }
    if own.is_a_member() && !own.is_healthy() {
        return vote_is_needed(view, own, step.action);
    }
    // The first API server has to join before a dead member can be removed.
    if step.action == Action::Join && !own.runs_etcd() && !view.expects_an_api() {
        return None;
    }
    let is_a_peer = |peer: &&Seen<'_>| {
        // A server that is held for a restore has no part in the restored cluster yet.
        peer.index != own.index && !peer.is_held() && (peer.spec.stays() || peer.is_healthy())
    };
    let mut peers = view.member_servers().filter(is_a_peer);
    peers
        .find_map(unwell)
        .or_else(|| view.member_servers().find_map(silent_though_healthy))
        .or_else(|| disagreement(view))
        .or_else(|| unfit_member(view, own))
}

fn unwell(peer: &Seen<'_>) -> Option<String> {
    let name = &peer.spec.name;
    match &peer.facts.as_ref()?.condition {
        Condition::Stopped => Some(format!("{name} is stopped")),
        Condition::Unwell(reason) => Some(format!("{name} is not healthy: {reason}")),
        Condition::Healthy => None,
    }
}

fn silent_though_healthy(server: &Seen<'_>) -> Option<String> {
    let is_silent = server.is_healthy() && server.etcd()?.members.is_none();
    is_silent.then(|| format!("{} does not tell etcd's members", server.spec.name))
}

fn disagreement(view: &View<'_>) -> Option<String> {
    let names_in =
        |members: &[Member]| -> BTreeSet<String> { members.iter().map(Member::label).collect() };
    let mut lists = view.member_lists();
    let (first, members) = lists.next()?;
    let wanted = names_in(members);
    let (other, _) = lists.find(|(_, members)| names_in(members) != wanted)?;
    Some(format!("{} and {} disagree on etcd's members", first.spec.name, other.spec.name))
}

fn unfit_member(view: &View<'_>, own: &Seen<'_>) -> Option<String> {
    let is_unfit =
        |member: &&Member| (!member.answers || member.learner) && !is_the_member_of(own, member);
    let unfit = view.member_lists().flat_map(|(_, members)| members).find(is_unfit)?;
    Some(format!("etcd's member {} is down or still joining", unfit.label()))
}

/// A server that is broken already waits for no other, unless its etcd still holds the quorum up.
fn vote_is_needed(view: &View<'_>, own: &Seen<'_>, action: Action) -> Option<String> {
    let is_own = |member: &Member| is_the_member_of(own, member);
    let Some(members) = current_members(view) else {
        let needs_a_quorum = action == Action::Remove && own.runs_etcd();
        return needs_a_quorum
            .then(|| "etcd has no quorum, and removes a member only with one".into());
    };
    let can_be_spared = if action == Action::Remove {
        let staying: Vec<Member> =
            members.iter().filter(|member| !is_own(member)).cloned().collect();
        has_a_quorum(&staying, |_| true)
    } else {
        // With one or two members, every restart interrupts the cluster.
        let voters = members.iter().filter(|member| !member.learner).count();
        voters <= 2 || has_a_quorum(members, |member| !is_own(member))
    };
    let silent = list(members.iter().filter(|member| !member.answers).map(Member::label));
    (!can_be_spared).then(|| format!("etcd needs its vote while no answer comes from {silent}"))
}

/// Whether the others could go on without this server, if its upgrade to a new minor fails.
pub fn has_peers_on_the_old_minor(view: &View<'_>, own: &Seen<'_>) -> bool {
    let version = &view.file.version;
    let others_have_a_quorum = current_members(view)
        .is_some_and(|members| has_a_quorum(members, |member| !is_the_member_of(own, member)));
    let has_another_api =
        view.member_servers().any(|peer| peer.index != own.index && peer.serves_the_api());
    view.member_servers().all(|server| server.is_one_way_to(version))
        && others_have_a_quorum
        && has_another_api
}

pub fn removals_leave_a_cluster(view: &View<'_>) -> Option<Check> {
    let holds_data = |server: &Seen<'_>| server.membership().is_some_and(|own| own.holds_data);
    let leaving = || view.member_servers().filter(|server| server.is_leaving());
    let staying = || {
        view.servers().filter(|server| {
            server.is_a_newcomer() || (server.is_a_member() && !server.is_leaving())
        })
    };
    // A new server can take the data over only from servers that work, or that this run starts.
    let can_hand_over = |server: &Seen<'_>| {
        let can_start = server.is_stopped() && server.version().is_some() && !server.is_held();
        server.runs_etcd() && (server.is_healthy() || can_start)
    };
    let holders = || leaving().filter(|server| holds_data(server));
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
        "Keep that server until it is healthy and another has joined. If it cannot be repaired, \
         use `rke2-install cluster restore FILE`.",
    ))
}

/// The members that this run can neither stop nor has been told are gone.
fn members_out_of_hand<'v>(view: &'v View<'_>) -> Vec<&'v Member> {
    let is_listed = |member: &Member| {
        view.servers().any(|server| match &server.facts {
            Some(_) => is_the_member_of(server, member) || server.address() == Some(member.address),
            None => !member.answers && is_listed_as(server, member),
        })
    };
    let mut members: Vec<&Member> = view.member_lists().flat_map(|(_, members)| members).collect();
    members.sort_by_key(|member| (member.address, !member.answers));
    members.dedup_by_key(|member| member.address);
    members.retain(|member| !is_listed(member));
    members
}

/// Matches a server that was not reached.
fn is_listed_as(server: &Seen<'_>, member: &Member) -> bool {
    let listed = server.spec.name.to_lowercase();
    let name = server.given_name().or(listed.split('.').next().map(Into::into));
    has_the_listed_address(server, member.address)
        || listed == member.node()
        || name.as_deref() == Some(member.node())
}

fn has_the_listed_address(server: &Seen<'_>, address: IpAddr) -> bool {
    server.address() == Some(address) || server.spec.name.parse() == Ok(address)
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
        .retain(|address| !view.servers().any(|server| has_the_listed_address(server, **address)));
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
            "Run `rke2-install cluster apply` first, or `rke2-install uninstall --delete-datastore` on each of them.",
        )
    }));
    checks
}
