//! The phases that replace stale tokens, and those of a rotation.

use super::members::agents_in_turn;
use super::{one_by_one, together};
use crate::checks::{CheckId, Skip};
use crate::cluster::joining;
use crate::cluster::step::{Action, Step, Wave};
use crate::cluster::view::{Seen, View};

fn is_to_get_a_token(view: &View<'_>, host: &Seen<'_>) -> bool {
    host.is_a_managed_member()
        && view.has_a_stale_token(host)
        && host.obstacle_to_a_token().is_none()
}

/// Until a server has the new token in its config, it could not start again. So all get it at once.
pub fn give_servers_the_token(view: &View<'_>) -> Vec<Wave> {
    let rotator = view.unconfirmed_rotator().filter(|server| !server.is_healthy());
    let is_due = |server: &&Seen<'_>| {
        is_to_get_a_token(view, server)
            || rotator.is_some_and(|own| own.index == server.index)
            || (server.is_a_managed_member()
                && view.may_have_spoilt_passwords(server)
                && !view.has_a_stale_token(server))
    };
    together(view.servers().filter(is_due), Action::SetToken)
}

pub fn give_agents_their_token(view: &View<'_>) -> Vec<Wave> {
    together(view.agents().filter(|agent| is_to_get_a_token(view, agent)), Action::SetToken)
}

/// A restart that has failed in a rotation may have left the Node cordoned.
fn is_to_restart(view: &View<'_>, host: &Seen<'_>) -> bool {
    let is_drained = host.facts.as_ref().is_some_and(|facts| facts.is_drained);
    let is_due = view.owes_a_restart_for_the_token(host) || (is_drained && view.is_rotating());
    is_due && host.is_a_managed_member() && !view.has_a_stale_token(host)
}

/// A server without etcd starts through one with etcd, which must accept the new token by then.
pub fn restart_servers_for_the_token(view: &View<'_>) -> Vec<Wave> {
    // If no server has the token that opens the data, none of them would come back.
    if view.server_token.is_none() {
        return Vec::new();
    }
    let mut due: Vec<&Seen<'_>> = view.servers().filter(|own| is_to_restart(view, own)).collect();
    due.sort_by_key(|own| (own.is_healthy(), own.parts(), joining::named_by(own).is_some()));
    one_by_one(due, Action::RestartForToken)
}

/// The other restarts wait until all servers are healthy, which a server without etcd that has gone
/// down in a rotation cannot become before these.
pub fn restart_the_servers_that_others_start_through(view: &View<'_>) -> Vec<Wave> {
    if !view.servers().any(|server| view.waits_for_a_server_with_the_token(server)) {
        return Vec::new();
    }
    let runs_etcd = |step: &Step| view.host(step.host).is_ok_and(Seen::runs_etcd);
    let mut waves = restart_servers_for_the_token(view);
    waves.retain(|wave| wave.iter().all(runs_etcd));
    waves
}

/// The restarts would wait for a server that is broken, which an apply repairs later.
pub fn restart_sound_servers_for_the_token(view: &View<'_>) -> Vec<Wave> {
    if view.member_servers().any(|server| server.spec.stays() && !server.is_healthy()) {
        return Vec::new();
    }
    restart_servers_for_the_token(view)
}

pub fn restart_agents_for_the_token(view: &View<'_>) -> Vec<Wave> {
    let due = view.agents().filter(|agent| is_to_restart(view, agent));
    agents_in_turn(view, due.collect(), Action::RestartForToken)
}

pub fn restart_broken_servers(view: &View<'_>) -> Vec<Wave> {
    let is_broken = |server: &&Seen<'_>| server.is_a_managed_member() && !server.is_healthy();
    let mut broken: Vec<&Seen<'_>> = view.servers().filter(is_broken).collect();
    broken.sort_by_key(|server| server.parts());
    one_by_one(broken, Action::Restart)
}

/// A server that ignores an earlier rotation could make no backup that restores.
pub fn finish_a_rotation_by_hand(view: &View<'_>) -> Vec<Wave> {
    if view.is_rotating() { Vec::new() } else { restart_servers_for_the_token(view) }
}

/// RKE2 takes the old token from the files of the server that rotates it.
fn best_server<'v>(view: &'v View<'v>) -> Option<&'v Seen<'v>> {
    let fit = view.member_servers().filter(|server| server.written_token() == view.server_token);
    fit.min_by_key(|server| (!server.is_healthy(), !server.holds_data(), server.parts()))
}

pub fn back_up_before_a_rotation(view: &View<'_>) -> Vec<Wave> {
    if view.is_rotating() || Skip::covers(&view.skips, CheckId::EtcdSnapshot) {
        return Vec::new();
    }
    together(best_server(view), Action::BackUp)
}

/// Every server has the new tokens on its disk before any of them is in force.
pub fn rotate(view: &View<'_>) -> Vec<Wave> {
    if view.is_rotating() {
        return together(view.unconfirmed_rotator(), Action::RotateToken);
    }
    let noting = together(view.member_servers(), Action::BeginRotation);
    [noting, together(best_server(view), Action::RotateToken)].concat()
}

pub fn revoke(view: &View<'_>) -> Vec<Wave> {
    let server = view.rotating_servers().min_by_key(|server| !server.serves_the_api());
    together(server, Action::RevokeTokens)
}

pub fn prove(view: &View<'_>) -> Vec<Wave> {
    together(view.rotating_servers(), Action::ProveRotation)
}
