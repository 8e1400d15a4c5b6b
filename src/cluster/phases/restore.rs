//! The phases that only a restore has. A rerun repeats all of them, from the same backup.

use super::{agents_in_waves, one_by_one, together};
use crate::cluster::record::Unfinished;
use crate::cluster::step::{Action, Wave};
use crate::cluster::view::{Seen, View};

fn is_the_target(view: &View<'_>, host: &Seen<'_>) -> bool {
    view.restore_target().is_some_and(|target| target.index == host.index)
}

/// The servers are marked first, since their marks keep an apply away until the restore has ended.
pub fn begin_the_restore(view: &View<'_>) -> Vec<Wave> {
    let takes_part = |server: &&Seen<'_>| server.is_a_member() || is_the_target(view, server);
    let agents = view.agents().filter(|agent| agent.is_a_managed_member());
    [
        together(view.servers().filter(takes_part), Action::BeginRestore),
        together(agents, Action::BeginRestore),
        together(view.servers().filter(|server| server.is_a_newcomer()), Action::Inherit),
    ]
    .concat()
}

pub fn hold_peers(view: &View<'_>) -> Vec<Wave> {
    together(view.member_servers().filter(|server| !is_the_target(view, server)), Action::Hold)
}

pub fn restore_the_data(view: &View<'_>) -> Vec<Wave> {
    together(view.restore_target(), Action::Restore)
}

fn held_peers<'v>(view: &'v View<'v>) -> Vec<&'v Seen<'v>> {
    let is_waiting = |server: &&Seen<'_>| server.spec.stays() && server.is_held();
    let mut peers: Vec<&Seen<'_>> = view.member_servers().filter(is_waiting).collect();
    peers.sort_by_key(|peer| peer.parts());
    peers
}

fn restored_api_server<'v>(view: &'v View<'v>) -> Option<&'v Seen<'v>> {
    view.member_servers().find(|server| server.serves_the_api() && !server.is_held())
}

/// Nodes can be removed, and agents admitted, only through an API server.
pub fn bring_up_an_api(view: &View<'_>) -> Vec<Wave> {
    if restored_api_server(view).is_some() {
        return Vec::new();
    }
    if let Some(peer) = held_peers(view).into_iter().find(|peer| peer.serves_the_api()) {
        return together([peer], Action::Rejoin);
    }
    let newcomer = view.servers().find(|server| server.is_a_newcomer() && server.serves_the_api());
    [one_by_one(held_peers(view), Action::Rejoin), together(newcomer, Action::Join)].concat()
}

pub fn forget_earlier_machines(view: &View<'_>) -> Vec<Wave> {
    together(restored_api_server(view), Action::ForgetEarlierMachines)
}

pub fn rejoin_peers(view: &View<'_>) -> Vec<Wave> {
    one_by_one(held_peers(view), Action::Rejoin)
}

pub fn end_the_restore(view: &View<'_>) -> Vec<Wave> {
    let marked = view.servers().filter(|server| server.has_begun(Unfinished::Restore));
    together(marked, Action::EndRestore)
}

pub fn reconnect_agents(view: &View<'_>) -> Vec<Wave> {
    let is_due =
        |agent: &&Seen<'_>| agent.is_a_managed_member() && agent.has_begun(Unfinished::Restore);
    agents_in_waves(view, view.agents().filter(is_due), Action::Reconnect)
}
