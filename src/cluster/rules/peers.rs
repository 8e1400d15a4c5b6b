//! Whether the other servers can do without one for now.

use crate::cluster::protocol::facts::Condition;
use crate::cluster::step::{Action, Step};
use crate::cluster::view::{Seen, View, has_a_quorum};
use crate::etcd::Member;
use crate::text::list;
use std::collections::BTreeSet;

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
        if step.action == Action::RestartForToken && view.waits_for_a_server_with_the_token(peer) {
            return false;
        }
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
