//! The rules that keep etcd one cluster, with its quorum.

use super::names;
use crate::checks::members::Member;
use crate::checks::{Check, CheckId};
use crate::cluster::joining::{self, Redirection};
use crate::cluster::protocol::facts::{Condition, Parts};
use crate::cluster::record::Unfinished;
use crate::cluster::step::{Action, Step};
use crate::cluster::view::{Seen, View, has_a_quorum};
use crate::error::Result;
use crate::text::list;
use std::collections::BTreeSet;
use std::net::IpAddr;

/// Finds the servers that have etcd's data, and that a working etcd does not count. Such a server
/// runs a second cluster with the same CA, or would if it were started with its like.
pub fn split(view: &View<'_>) -> Option<Check> {
    let mut lists = view.member_lists().filter(|(_, members)| has_a_quorum(members, |_| true));
    let (witness, outsiders) = lists.find_map(|(witness, members)| {
        let is_an_outsider = |server: &&Seen<'_>| {
            let Some(etcd) = server.etcd() else { return false };
            let is_harmless = !server.spec.stays() && etcd.members.is_none();
            !is_harmless && !members.iter().any(|member| server.has_the_member(member))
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
         stop --pods --skip-check etcd.quorum`. On a server of the right side, run `rke2-install \
         remove-node NAME` for each of those. Then run `rke2-install rejoin --server SERVER` on \
         each in turn, with a server of the right side.",
    ))
}

/// A server that starts with neither its database nor a `server` creates an empty cluster with the
/// same CA (k3s, `Start` in pkg/etcd/etcd.go).
pub fn lost_database(view: &View<'_>) -> Option<Check> {
    let would_create_one = |server: &&Seen<'_>| {
        let names_none = joining::named_by(server).is_none()
            || joining::redirection(view, server) == Some(Redirection::Nowhere);
        server.is_to_be_applied()
            && server.lacks_its_database()
            && names_none
            && !server.has_begun(Unfinished::Creation)
    };
    let servers = names(view.servers().filter(would_create_one));
    (!servers.is_empty()).then(|| {
        Check::fail(
            CheckId::ClusterSplit,
            format!("etcd's data is missing on {servers}, so a start there would create an empty cluster"),
            format!("If that data's disk is not mounted, mount it. If the data is lost, remove the server with \
             `state: absent` and add it again. For the only server, use {}.", view.file.command("restore FILE")),
        )
    })
}

/// RKE2 takes such a server out of etcd, or ends its API server, at its next start and with no
/// regard for the others (`RemoveDisabledPods` in pkg/rke2, and k3s's `RemoveSelf`).
pub fn lost_role(server: &Seen<'_>) -> Option<Check> {
    let membership =
        server.membership().filter(|_| server.is_to_be_applied() && server.spec.is_a_server())?;
    let is_new =
        |key: &str, parts: Parts| server.spec.settings.is_on(key) && membership.parts != parts;
    let (key, role) = if is_new("disable-etcd", Parts::NoEtcd) {
        ("disable-etcd", "etcd")
    } else if is_new("disable-apiserver", Parts::OnlyEtcd) {
        ("disable-apiserver", "an API server")
    } else {
        return None;
    };
    Some(Check::fail(
        CheckId::ClusterQuorum,
        format!("{} runs {role}, and the file gives it {key}", server.spec.name),
        "To take a role from a server, remove it with `state: absent`, and then add it again.",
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
        |member: &&Member| (!member.answers || member.learner) && !own.has_the_member(member);
    let unfit = view.member_lists().flat_map(|(_, members)| members).find(is_unfit)?;
    Some(format!("etcd's member {} is down or still joining", unfit.label()))
}

/// A server that is broken already waits for no other, unless its etcd still holds the quorum up.
fn vote_is_needed(view: &View<'_>, own: &Seen<'_>, action: Action) -> Option<String> {
    let is_own = |member: &Member| own.has_the_member(member);
    let Some(members) = view.current_members() else {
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
    let others_have_a_quorum = view
        .current_members()
        .is_some_and(|members| has_a_quorum(members, |member| !own.has_the_member(member)));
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
