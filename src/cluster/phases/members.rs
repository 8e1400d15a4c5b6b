//! The phases of an apply, a restart and an uninstall.

use super::{agents_in_waves, one_by_one, together};
use crate::checks::{CheckId, Skip};
use crate::cluster::joining::{self, Redirection};
use crate::cluster::protocol::facts::Parts;
use crate::cluster::record::Unfinished;
use crate::cluster::step::{Action, Step, Wave};
use crate::cluster::view::{Seen, View, Work};
use crate::cluster::{forecast, import};

fn is_a_managed_member(host: &&Seen<'_>) -> bool {
    host.is_a_managed_member()
}

fn has_a_change(host: &Seen<'_>) -> bool {
    matches!(host.work, Work::Quiet | Work::Disruptive)
}

fn owes_the_gate(host: &Seen<'_>) -> bool {
    host.spec.rollout.after_node.is_some() && host.has_begun(Unfinished::Gate)
}

/// The gate lets no other host be disturbed while the cluster is worse, and this change may be the
/// cure. A new release keeps the usual order.
fn is_changed_again(view: &View<'_>, host: &Seen<'_>) -> bool {
    host.is_in_the_gates_note && needs_a_restart(host) && host.version() == Some(&view.file.version)
}

/// A server that is broken goes first, since all others wait for it. Of several, one that the file
/// changes goes first, since the change may be what all of them need. Next come those whose gate is open.
pub(super) fn servers_in_order<'v>(view: &'v View<'v>) -> Vec<&'v Seen<'v>> {
    let mut servers: Vec<&Seen<'_>> = view.servers().filter(is_a_managed_member).collect();
    servers.sort_by_key(|server| {
        let is_to_be_mended = !server.is_healthy() && has_a_change(server);
        let is_unfinished = owes_the_gate(server) || is_changed_again(view, server);
        (server.is_healthy(), !is_to_be_mended, !is_unfinished, server.parts())
    });
    servers
}

/// No server becomes healthy before a quorum of them runs. So the stopped ones start together, and
/// where there is no quorum to lose, the broken ones are tried in the same wave. A server that
/// would still be refused with the cluster's token is left for a later phase.
fn bring_up(view: &View<'_>, action_for: impl Fn(&Seen<'_>) -> Action) -> Vec<Wave> {
    let lacks_a_quorum = view.lacks_a_quorum();
    let is_down = |server: &&Seen<'_>| {
        (server.is_stopped() || (lacks_a_quorum && !server.is_healthy()))
            && !view.waits_for_a_server_with_the_token(server)
    };
    let staying = view.servers().filter(is_a_managed_member).filter(is_down);
    let mut wave: Wave = staying.map(|server| Step::new(server, action_for(server))).collect();
    // The restarts begin first, while there is still no quorum that they could cost.
    wave.sort_by_key(|step| step.action == Action::Start);

    // A server that is to leave may be needed for the quorum, or for the API that removes it.
    let needs_every_server = lacks_a_quorum || !view.expects_an_api();
    let can_start = |server: &&Seen<'_>| {
        server.is_leaving()
            && server.is_stopped()
            && server.version().is_some()
            && !server.is_held()
            && !server.lacks_its_database()
    };
    let leaving = view.member_servers().filter(can_start).filter(|_| needs_every_server);
    wave.extend(leaving.map(|server| Step::new(server, Action::Start)));
    if wave.is_empty() { Vec::new() } else { vec![wave] }
}

/// A server with only one role starts only through the server that it names.
fn could_not_start(view: &View<'_>, server: &Seen<'_>) -> bool {
    let to_the_address = view.file.address.clone().map(Redirection::To);
    let is_misdirected =
        joining::redirection(view, server).is_some_and(|to| Some(to) != to_the_address);
    server.parts() != Parts::Everything && is_misdirected
}

/// A server that is down gets its `server` with its restart, which is otherwise not due.
pub fn point_split_servers(view: &View<'_>) -> Vec<Wave> {
    let members = view.servers().filter(is_a_managed_member);
    together(
        members.filter(|server| server.is_healthy() && could_not_start(view, server)),
        Action::Point,
    )
}

pub fn start_servers(view: &View<'_>) -> Vec<Wave> {
    bring_up(view, |server| {
        let can_start_as_it_is =
            server.is_stopped() && server.version().is_some() && !could_not_start(view, server);
        if can_start_as_it_is { Action::Start } else { Action::Repair }
    })
}

pub fn start_servers_as_they_are(view: &View<'_>) -> Vec<Wave> {
    bring_up(view, |server| if server.is_stopped() { Action::Start } else { Action::Restart })
}

pub fn repair_servers(view: &View<'_>) -> Vec<Wave> {
    if view.known_cluster().is_some() {
        return Vec::new();
    }
    let unwell = servers_in_order(view).into_iter().filter(|server| !server.is_healthy());
    one_by_one(unwell, Action::Repair)
}

pub fn name_and_record(view: &View<'_>) -> Vec<Wave> {
    let name = view.file.name.as_ref();
    let lacks_its_name =
        name.is_some() && view.known_cluster().is_some_and(|own| own.name.is_none());
    let server = view.servers_to_ask().into_iter().find(|server| server.serves_the_api());
    let is_behind = |host: &&Seen<'_>| {
        host.work == Work::Adoption
            || host.cluster_name() != name
            || forecast::has_finished_the_creation(host)
            || joining::server_to_adopt(view, host).is_some()
    };
    [
        together(server.filter(|_| lacks_its_name), Action::Name),
        together(view.hosts.iter().filter(is_a_managed_member).filter(is_behind), Action::Record),
    ]
    .concat()
}

/// etcd admits nobody, and can spare nobody, while it counts a member that is down.
pub fn remove_the_dead(view: &View<'_>) -> Vec<Wave> {
    let leaving = || view.hosts.iter().filter(|host| host.is_leaving());
    let has_gone = |host: &&Seen<'_>| view.leftover_of(host).is_some();
    let is_dead = |host: &&Seen<'_>| {
        let can_be_removed = !host.is_a_member() || view.expects_an_api();
        host.spec.is_a_server() && host.has_rke2() && !host.is_healthy() && can_be_removed
    };
    let mut dead: Vec<&Seen<'_>> = leaving().filter(is_dead).collect();
    // A member that still votes may be needed for the removal of one that does not.
    dead.sort_by_key(|server| server.etcd().is_some_and(|etcd| etcd.members.is_some()));
    [one_by_one(leaving().filter(has_gone), Action::Forget), one_by_one(dead, Action::Remove)]
        .concat()
}

pub fn back_up(view: &View<'_>) -> Vec<Wave> {
    let is_one_way = |server: &Seen<'_>| server.is_one_way_to(&view.file.version);
    // Once a server has the new minor, the data is no longer what the backup was meant to keep.
    let has_crossed =
        view.member_servers().any(|server| server.spec.stays() && !is_one_way(server));
    let is_wanted = !Skip::covers(&view.skips, CheckId::EtcdSnapshot);
    if has_crossed || !is_wanted || !view.servers().any(Seen::is_to_be_applied) {
        return Vec::new();
    }
    let is_fit = |server: &&Seen<'_>| {
        let holds_data = server.membership().is_some_and(|own| own.holds_data);
        holds_data && is_one_way(server) && (server.spec.stays() || server.is_healthy())
    };
    let best = view.member_servers().filter(is_fit).min_by_key(|server| !server.is_healthy());
    together(best, Action::BackUp)
}

pub fn import_images(view: &View<'_>) -> Vec<Wave> {
    together(view.hosts.iter().filter(|host| import::is_due(view, host)), Action::Import)
}

pub fn create(view: &View<'_>) -> Vec<Wave> {
    together(view.founder().filter(|founder| founder.is_a_newcomer()), Action::Create)
}

/// A host that is going to restart has its gate after that, since the restart may be the cure.
/// `--limit` does not get a run past a gate.
pub fn repeat_gates(view: &View<'_>) -> Vec<Wave> {
    let is_due = |host: &&Seen<'_>| {
        owes_the_gate(host) && host.is_healthy() && host.work != Work::Disruptive
    };
    let takes_part = |host: &&Seen<'_>| host.spec.stays() && host.is_a_member() && !host.is_skipped;
    one_by_one(view.hosts.iter().filter(takes_part).filter(is_due), Action::Gate)
}

fn needs_a_restart(host: &Seen<'_>) -> bool {
    host.work == Work::Disruptive || !host.is_healthy()
}

pub fn change_servers(view: &View<'_>) -> Vec<Wave> {
    let mut waves = Vec::new();
    for server in servers_in_order(view) {
        if needs_a_restart(server) {
            waves.push(vec![Step::new(server, Action::ChangeAndRestart)]);
        } else if server.work == Work::Quiet {
            waves.push(vec![Step::new(server, Action::Change)]);
        }
    }
    waves
}

pub fn join_servers(view: &View<'_>) -> Vec<Wave> {
    let mut newcomers: Vec<&Seen<'_>> = view.servers().filter(|own| own.is_a_newcomer()).collect();
    newcomers.sort_by_key(|server| server.parts());
    one_by_one(newcomers, Action::Join)
}

pub fn join_agents(view: &View<'_>) -> Vec<Wave> {
    together(view.agents().filter(|agent| agent.is_a_newcomer()), Action::Join)
}

/// Unhealthy agents go first, so that a bad change stops the run before it reaches a healthy one.
/// Then one healthy agent goes alone.
pub(super) fn agents_in_turn(view: &View<'_>, agents: Vec<&Seen<'_>>, action: Action) -> Vec<Wave> {
    let (mut healthy, unwell): (Vec<&Seen<'_>>, Vec<&Seen<'_>>) =
        agents.into_iter().partition(|agent| agent.is_healthy());
    healthy.sort_by_key(|agent| !owes_the_gate(agent));
    let owing = healthy.iter().filter(|agent| owes_the_gate(agent)).count();
    let others = healthy.split_off(owing.max(1).min(healthy.len()));
    [
        agents_in_waves(view, unwell, action),
        one_by_one(healthy, action),
        agents_in_waves(view, others, action),
    ]
    .concat()
}

pub fn change_agents_again(view: &View<'_>) -> Vec<Wave> {
    if view.servers().filter(is_a_managed_member).any(|server| !server.is_healthy()) {
        return Vec::new();
    }
    let agents = view.agents().filter(is_a_managed_member);
    let again = agents
        .filter(|agent| is_changed_again(view, agent) && !agent.has_begun(Unfinished::Restore));
    agents_in_turn(view, again.collect(), Action::ChangeAndRestart)
}

pub fn change_agents(view: &View<'_>) -> Vec<Wave> {
    let agents = || view.agents().filter(is_a_managed_member);
    let restarting = agents().filter(|agent| needs_a_restart(agent)).collect();
    let quiet = agents().filter(|agent| agent.work == Work::Quiet && agent.is_healthy());
    [agents_in_turn(view, restarting, Action::ChangeAndRestart), together(quiet, Action::Change)]
        .concat()
}

pub fn point(view: &View<'_>) -> Vec<Wave> {
    let is_misdirected = |host: &&Seen<'_>| joining::redirection(view, host).is_some();
    together(view.hosts.iter().filter(is_a_managed_member).filter(is_misdirected), Action::Point)
}

pub fn remove(view: &View<'_>) -> Vec<Wave> {
    let is_removed = |host: &&Seen<'_>| host.is_leaving() && host.has_rke2();
    let servers = view.servers().filter(is_removed).filter(|server| server.is_healthy());
    [
        remove_the_dead(view),
        agents_in_waves(view, view.agents().filter(is_removed), Action::Remove),
        one_by_one(servers, Action::Remove),
    ]
    .concat()
}

pub(super) fn is_due(host: &&Seen<'_>) -> bool {
    host.is_selected && host.work == Work::Disruptive
}

pub fn restart_unwell_servers(view: &View<'_>) -> Vec<Wave> {
    let servers = servers_in_order(view).into_iter().filter(is_due);
    one_by_one(servers.filter(|server| !server.is_healthy()), Action::Restart)
}

pub fn restart_servers(view: &View<'_>) -> Vec<Wave> {
    one_by_one(servers_in_order(view).into_iter().filter(is_due), Action::Restart)
}

pub fn restart_agents(view: &View<'_>) -> Vec<Wave> {
    agents_in_turn(view, view.agents().filter(is_due).collect(), Action::Restart)
}

pub fn uninstall_agents(view: &View<'_>) -> Vec<Wave> {
    together(view.agents().filter(is_due), Action::Uninstall)
}

pub fn uninstall_servers(view: &View<'_>) -> Vec<Wave> {
    together(view.servers().filter(is_due), Action::Uninstall)
}
