//! Each verb as a list of phases. A phase turns the view into waves and does no I/O. It is asked
//! when its turn comes, so a rerun goes on from wherever the last run has stopped.

mod labels;
mod members;
mod reboot;
mod restore;
#[cfg(test)]
mod tests;
mod tokens;

use super::step::{Action, Step, Wave};
use super::view::{Seen, View};
use labels::*;
use members::*;
use reboot::*;
use restore::*;
use tokens::*;

pub struct Phase {
    pub title: &'static str,
    pub needs: Needs,
    pub waves: fn(&View<'_>) -> Vec<Wave>,
}

/// What must be known before a phase is asked for its waves.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    /// Only the hosts' own facts.
    Hosts,
    /// The API is asked, but the phase is for when it does not answer.
    AnAttempt,
    /// The Nodes and the cluster's name. Without them the run stops, if any server should have them.
    Cluster,
}

const fn phase(title: &'static str, needs: Needs, waves: fn(&View<'_>) -> Vec<Wave>) -> Phase {
    Phase { title, needs, waves }
}

const RESTART_THE_SERVERS_THAT_OTHERS_START_THROUGH: Phase = phase(
    "Restart the servers that refuse a server without etcd",
    Needs::AnAttempt,
    restart_the_servers_that_others_start_through,
);

pub const APPLY: &[Phase] = &[
    phase("Replace the servers' stale tokens", Needs::Hosts, give_servers_the_token),
    // Even a server that is only started or repaired may come up with the new release.
    phase("Import the new images", Needs::Hosts, import_images),
    phase("Start the servers that are down", Needs::Hosts, start_servers),
    RESTART_THE_SERVERS_THAT_OTHERS_START_THROUGH,
    phase("Start the servers that have waited for those", Needs::Hosts, start_servers),
    phase("Repair the servers while no API answers", Needs::AnAttempt, repair_servers),
    phase("Name the cluster", Needs::Cluster, name_and_record),
    phase("Remove the nodes that are dead", Needs::Cluster, remove_the_dead),
    phase("Import the new images on the nodes that were down", Needs::Cluster, import_images),
    phase("Point the servers that start through another", Needs::Cluster, point_split_servers),
    phase(
        "Restart the servers with old tokens",
        Needs::Cluster,
        restart_sound_servers_for_the_token,
    ),
    phase("Make a backup before the new minor version", Needs::Cluster, back_up),
    phase("Change labels and taints", Needs::Cluster, label_the_nodes_that_exist),
    phase("Create the cluster", Needs::Hosts, create),
    phase("Repeat after-node where it has not passed", Needs::Cluster, repeat_gates),
    phase("Change the agents of the rollout that has stopped", Needs::Cluster, change_agents_again),
    phase("Change the servers", Needs::Cluster, change_servers),
    phase("Restart the servers with old tokens", Needs::Cluster, restart_servers_for_the_token),
    phase("Replace the agents' stale tokens", Needs::Cluster, give_agents_their_token),
    phase("Join the new servers", Needs::Cluster, join_servers),
    phase("Name the new cluster", Needs::Cluster, name_and_record),
    phase("Join the new agents", Needs::Cluster, join_agents),
    phase("Restart the agents that a restore has left", Needs::Cluster, reconnect_agents),
    phase("Change the agents", Needs::Cluster, change_agents),
    phase("Restart the agents with old tokens", Needs::Cluster, restart_agents_for_the_token),
    phase("Set the remaining labels and taints", Needs::Cluster, label_and_evict),
    phase("Point the nodes at a server", Needs::Cluster, point),
    phase("Remove the absent nodes", Needs::Cluster, remove),
];

pub const RESTART: &[Phase] = &[
    phase("Start the servers that are down", Needs::Hosts, start_servers_as_they_are),
    phase("Restart the servers that are not healthy", Needs::Hosts, restart_unwell_servers),
    phase("Repeat after-node where it has not passed", Needs::Cluster, repeat_gates),
    phase("Restart the servers", Needs::Cluster, restart_servers),
    phase("Restart the agents", Needs::Cluster, restart_agents),
];

pub const REBOOT: &[Phase] = &[
    phase("Start the servers that are down", Needs::Hosts, start_servers_before_reboots),
    phase("Reboot the servers that are not healthy", Needs::AnAttempt, reboot_unwell_servers),
    phase("Finish what an earlier run has begun", Needs::Cluster, finish_reboots),
    phase("Repeat after-node where it has not passed", Needs::Cluster, repeat_gates),
    phase("Reboot the servers", Needs::Cluster, reboot_servers),
    phase("Reboot the agents", Needs::Cluster, reboot_agents),
];

/// RKE2's procedure is to rotate on one server, and to restart each node that had the old token with
/// the new one. The first phases take up a rotation that a run or a person has left unfinished.
pub const ROTATE_TOKEN: &[Phase] = &[
    phase("Replace the servers' stale tokens", Needs::Hosts, give_servers_the_token),
    phase("Start the servers that are down", Needs::Hosts, start_servers_as_they_are),
    RESTART_THE_SERVERS_THAT_OTHERS_START_THROUGH,
    phase("Start the servers that have waited for those", Needs::Hosts, start_servers_as_they_are),
    phase("Restart the servers that are not healthy", Needs::AnAttempt, restart_broken_servers),
    phase("Repeat after-node where it has not passed", Needs::Cluster, repeat_gates),
    phase("Finish an earlier rotation", Needs::Cluster, finish_a_rotation_by_hand),
    phase("Make a backup", Needs::Cluster, back_up_before_a_rotation),
    phase("Rotate the server token", Needs::Cluster, rotate),
    phase("Give the servers the new token", Needs::Hosts, give_servers_the_token),
    phase("Restart the servers", Needs::Cluster, restart_servers_for_the_token),
    phase("Revoke the agents' token", Needs::Cluster, revoke),
    phase("Give the agents a new token", Needs::Cluster, give_agents_their_token),
    phase("Restart the agents that had a password", Needs::Cluster, restart_agents_for_the_token),
    phase("Prove the rotation", Needs::Cluster, prove),
];

pub const RESTORE: &[Phase] = &[
    phase("Prepare the hosts", Needs::Hosts, begin_the_restore),
    phase("Stop the other servers", Needs::Hosts, hold_peers),
    phase("Restore the data", Needs::Hosts, restore_the_data),
    phase("Bring up an API server", Needs::Hosts, bring_up_an_api),
    phase("Forget the earlier machines", Needs::Cluster, forget_earlier_machines),
    phase("Rejoin the other servers", Needs::Hosts, rejoin_peers),
    phase("End the restore on the servers", Needs::Hosts, end_the_restore),
    phase("Name the cluster", Needs::Cluster, name_and_record),
    phase("Remove the nodes that are dead", Needs::Cluster, remove_the_dead),
    phase("Restart the agents", Needs::Cluster, reconnect_agents),
    phase("Repeat after-node where it has not passed", Needs::Cluster, repeat_gates),
    phase("Join the new servers", Needs::Cluster, join_servers),
    phase("Join the new agents", Needs::Cluster, join_agents),
    phase("Set the remaining labels and taints", Needs::Cluster, label_and_evict),
    phase("Point the nodes at a server", Needs::Cluster, point),
    phase("Remove the absent nodes", Needs::Cluster, remove),
];

pub const UNINSTALL: &[Phase] = &[
    phase("Uninstall the agents", Needs::Hosts, uninstall_agents),
    phase("Uninstall the servers", Needs::Hosts, uninstall_servers),
];

/// Waves of at most `size` hosts.
fn in_turns<'a>(
    size: usize,
    hosts: impl IntoIterator<Item = &'a Seen<'a>>,
    action: Action,
) -> Vec<Wave> {
    let steps: Vec<Step> = hosts.into_iter().map(|host| Step::new(host, action)).collect();
    steps.chunks(size.max(1)).map(<[Step]>::to_vec).collect()
}

fn one_by_one<'a>(hosts: impl IntoIterator<Item = &'a Seen<'a>>, action: Action) -> Vec<Wave> {
    in_turns(1, hosts, action)
}

fn together<'a>(hosts: impl IntoIterator<Item = &'a Seen<'a>>, action: Action) -> Vec<Wave> {
    in_turns(usize::MAX, hosts, action)
}

/// A group with an `at-once` of its own has waves of its own. The other agents share theirs.
fn agents_in_waves<'a>(
    view: &View<'_>,
    agents: impl IntoIterator<Item = &'a Seen<'a>>,
    action: Action,
) -> Vec<Wave> {
    let mut left: Vec<&Seen<'_>> = agents.into_iter().collect();
    let mut waves = Vec::new();
    while let Some(&first) = left.first() {
        let group = group_with_a_limit(first);
        let alike = left.extract_if(.., |agent| group_with_a_limit(agent) == group);
        waves.extend(in_turns(agents_at_once(view, first), alike, action));
    }
    waves
}

fn group_with_a_limit<'a>(agent: &Seen<'a>) -> Option<&'a str> {
    agent.spec.rollout.at_once.map(|_| agent.spec.group.as_str())
}

/// A group's share is of that group, and the file's is of all agents.
fn agents_at_once(view: &View<'_>, agent: &Seen<'_>) -> usize {
    let staying = view.agents().filter(|other| other.spec.stays());
    match agent.spec.rollout.at_once {
        Some(own) => {
            own.among(staying.filter(|other| other.spec.group == agent.spec.group).count())
        }
        None => view.file.at_once.among(staying.count()),
    }
}
