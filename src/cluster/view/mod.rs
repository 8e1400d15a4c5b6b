//! The cluster file beside what the hosts have reported. Nothing here does I/O.

mod seen;
mod tokens;

pub use seen::{Seen, Work};

use super::file::{ClusterFile, DrainPolicy};
use super::gate::GateNote;
use super::protocol::facts::{ClusterFacts, Facts, NodeFacts, Parts};
use super::reboots::Rebooting;
use super::record::{Note, Unfinished};
use super::step::Action;
use crate::backup::KeptSnapshot;
use crate::checks::Skip;
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::etcd::Member;
use crate::host::Role;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

#[derive(Clone)]
pub struct View<'a> {
    pub file: &'a ClusterFile,
    /// In the order of the file, which has the servers first.
    pub hosts: Vec<Seen<'a>>,
    /// The checks that the file and the command line skip.
    pub skips: Vec<Skip>,
    /// The hash of the token in force. While it is `None`, no token counts as stale.
    pub server_token: Option<Sha256>,
    /// Only `cluster reboot` has this.
    pub rebooting: Option<Rebooting>,
    /// Only a restore has this, and only one that was not given a file.
    pub snapshot: Option<&'a KeptSnapshot>,
    /// The error says why the cluster's Nodes and name are unknown.
    cluster: Result<ClusterFacts>,
    /// The names of the servers among those Nodes.
    server_nodes: Vec<String>,
}

pub fn no_cluster() -> Error {
    Error::new(
        Code::CheckFailed,
        "no server that was reached has a cluster",
        "An apply with --new creates one.",
    )
}

impl<'a> View<'a> {
    pub fn new(file: &'a ClusterFile, hosts: Vec<Seen<'a>>, skips: Vec<Skip>) -> Self {
        Self {
            file,
            hosts,
            skips,
            rebooting: None,
            snapshot: None,
            server_token: None,
            cluster: Err(no_cluster()),
            server_nodes: Vec::new(),
        }
    }

    pub fn set_facts(&mut self, index: usize, facts: Facts) {
        if let Some(host) = self.hosts.get_mut(index) {
            host.was_healthy |= facts.is_healthy();
            host.facts = Some(facts);
        }
    }

    /// For a note that the host has written into its record since it was last asked.
    pub fn take_a_note(&mut self, index: usize, note: &Note) {
        if let Some(facts) = self.hosts.get_mut(index).and_then(|host| host.facts.as_mut()) {
            facts.notes.take(note);
        }
    }

    pub fn set_work(&mut self, index: usize, work: Work) {
        if let Some(host) = self.hosts.get_mut(index) {
            host.work = work;
        }
    }

    pub fn note_as_forgotten(&mut self, index: usize) {
        if let Some(host) = self.hosts.get_mut(index) {
            host.is_forgotten = true;
        }
    }

    pub fn leave_out(&mut self, index: usize) {
        if let Some(host) = self.hosts.get_mut(index) {
            (host.is_selected, host.is_skipped) = (false, true);
        }
    }

    pub fn cluster(&self) -> Result<&ClusterFacts> {
        self.cluster.as_ref().map_err(Error::clone)
    }

    /// `None` if the cluster is unknown. Only what merely reports may go on without it.
    pub fn known_cluster(&self) -> Option<&ClusterFacts> {
        self.cluster.as_ref().ok()
    }

    /// Whether the cluster is known to have the note of a rollout that has not ended.
    pub fn has_an_open_gate(&self) -> bool {
        self.known_cluster().is_some_and(|cluster| cluster.gate_note.is_some())
    }

    pub fn known_cluster_mut(&mut self) -> Option<&mut ClusterFacts> {
        self.cluster.as_mut().ok()
    }

    pub fn set_cluster(&mut self, cluster: Result<ClusterFacts>) {
        let leftovers = match &cluster {
            Ok(cluster) => self.leftover_nodes(cluster),
            Err(_) => vec![None; self.hosts.len()],
        };
        // The gate itself refuses a note that cannot be read.
        let note = cluster.iter().find_map(|own| GateNote::parse(own.gate_note.as_ref()?).ok());
        for (host, leftover) in self.hosts.iter_mut().zip(leftovers) {
            host.leftover_node = leftover;
            host.is_in_the_gates_note =
                note.as_ref().is_some_and(|note| note.changed.contains(&host.spec.name));
        }
        let nodes = cluster.iter().flat_map(|cluster| cluster.nodes.values());
        let servers = nodes.filter(|node| node.role == Role::Server);
        self.server_nodes = servers.map(|node| node.name.clone()).collect();
        self.cluster = cluster;
    }

    /// The Nodes of servers, listed in the file or not. There are none while the Nodes are unknown.
    pub fn server_nodes(&self) -> impl Iterator<Item = &NodeFacts> {
        self.server_nodes.iter().filter_map(|name| self.known_cluster()?.nodes.get(name))
    }

    /// A host that was not reached is matched by the name or the address in the file.
    fn leftover_nodes(&self, cluster: &ClusterFacts) -> Vec<Option<String>> {
        let members = self.hosts.iter().filter_map(Seen::membership);
        let taken: HashSet<&String> = members.map(|own| &own.node_name).collect();
        let by_address: HashMap<IpAddr, &NodeFacts> =
            cluster.nodes.values().filter_map(|node| Some((node.address?, node))).collect();
        let node_of = |host: &Seen<'_>| {
            if let Some(node) = host.node_name().and_then(|name| cluster.nodes.get(&name)) {
                return Some(node);
            }
            if let Some(address) = host.listed_address() {
                return by_address.get(&address).copied();
            }
            let listed = host.facts.is_none().then(|| host.spec.name.to_lowercase())?;
            cluster.nodes.get(&listed).or(cluster.nodes.get(listed.split('.').next()?))
        };
        let leftover = |host: &Seen<'_>| {
            let node = node_of(host).filter(|node| !taken.contains(&node.name))?;
            Some(node.name.clone())
        };
        self.hosts.iter().map(leftover).collect()
    }

    /// `None` if the host has no Node, or if the Nodes are unknown.
    pub fn known_node_of(&self, host: &Seen<'_>) -> Option<&NodeFacts> {
        let own = host.membership().map(|membership| &membership.node_name);
        self.known_cluster()?.nodes.get(own.or(host.leftover_node.as_ref())?)
    }

    /// The name under which the cluster still has a host that has no RKE2: its Node's, or else its
    /// etcd member's.
    pub fn leftover_of(&self, host: &Seen<'_>) -> Option<&str> {
        if host.is_forgotten || host.has_rke2() {
            return None;
        }
        if let Some(node) = self.known_node_of(host) {
            return Some(&node.name);
        }
        let is_left_over = |member: &&Member| {
            let is_anothers = self.member_servers().any(|server| server.has_the_member(member));
            host.is_listed_as(member) && !is_anothers && !member.name.is_empty()
        };
        let members = self.current_members().filter(|_| host.spec.is_a_server())?;
        members.iter().find(is_left_over).map(Member::node)
    }

    /// The list of a member that has a quorum, which no change of members can have passed by.
    pub fn current_members(&self) -> Option<&[Member]> {
        let mut lists = self.member_lists().map(|(_, members)| members);
        lists.find(|members| has_a_quorum(members, |_| true))
    }

    pub fn host(&self, index: usize) -> Result<&Seen<'a>> {
        self.hosts.get(index).ok_or_else(no_cluster)
    }

    pub fn servers(&self) -> impl Iterator<Item = &Seen<'a>> + Clone {
        self.hosts.iter().take_while(|host| host.spec.is_a_server())
    }

    pub fn agents(&self) -> impl Iterator<Item = &Seen<'a>> + Clone {
        self.hosts.iter().skip_while(|host| host.spec.is_a_server())
    }

    pub fn member_servers(&self) -> impl Iterator<Item = &Seen<'a>> + Clone {
        self.servers().filter(|server| server.is_a_member())
    }

    pub fn has_a_cluster(&self) -> bool {
        self.member_servers().next().is_some()
    }

    /// The members that can answer for the cluster, best first.
    pub fn servers_to_ask(&self) -> Vec<&Seen<'a>> {
        let mut servers: Vec<&Seen<'_>> = self.member_servers().collect();
        servers.sort_by_key(|own| (!own.is_healthy(), !own.serves_the_api(), !own.spec.stays()));
        servers
    }

    /// False while the first API server has yet to join, and once the last one is leaving for dead.
    pub fn expects_an_api(&self) -> bool {
        self.member_servers()
            .any(|server| server.serves_the_api() && (server.spec.stays() || server.is_healthy()))
    }

    pub fn has_a_healthy_api(&self) -> bool {
        self.member_servers().any(|server| server.serves_the_api() && server.is_healthy())
    }

    /// Each running etcd member's list of all members, with the server that gave it.
    pub fn member_lists(&self) -> impl Iterator<Item = (&Seen<'a>, &[Member])> {
        self.servers().filter_map(|server| Some((server, server.etcd()?.members.as_deref()?)))
    }

    /// Whether etcd is known to be without a quorum, or runs on none of the listed servers.
    pub fn lacks_a_quorum(&self) -> bool {
        self.member_servers().any(Seen::runs_etcd)
            && !self.member_lists().any(|(_, members)| has_a_quorum(members, |_| true))
    }

    /// The server that is to create the cluster. `None` once any server has one.
    pub fn founder(&self) -> Option<&Seen<'a>> {
        if self.has_a_cluster() {
            return None;
        }
        // A server on which an earlier run has started RKE2 may still create a cluster by itself.
        let was_chosen =
            |server: &Seen<'_>| server.notes().is_some_and(|own| own.created_with.is_some());
        let staying = self.servers().filter(|server| server.spec.stays());
        staying.min_by_key(|server| (!was_chosen(server), server.parts()))
    }

    /// The server that gets the data in a restore. A rerun keeps to the one that was chosen before.
    pub fn restore_target(&self) -> Option<&Seen<'a>> {
        self.servers().filter(|server| server.spec.stays()).min_by_key(|server| {
            let was_chosen = server.has_begun(Unfinished::RestoreTarget);
            // A snapshot of eu-s1 is also named after s1, so the longer name counts.
            let has_saved_it =
                |name: &String| self.snapshot.is_some_and(|it| it.is_named_after(name));
            let own_name = Reverse(server.node_name().filter(has_saved_it).map(|name| name.len()));
            (!was_chosen, own_name, server.parts() == Parts::NoEtcd, !server.is_a_member())
        })
    }

    /// Kubernetes can move pods only from a node that works, and only to another.
    pub fn drains(&self, host: &Seen<'_>, action: Action) -> Result<bool> {
        let is_wanted = match (host.spec.rollout.drain, action) {
            (DrainPolicy::Always, _) | (DrainPolicy::Auto, Action::Reboot | Action::Remove) => true,
            (DrainPolicy::Auto, Action::ChangeAndRestart | Action::Reconnect) => {
                self.gets_a_new_release(host)
            }
            (DrainPolicy::Auto | DrainPolicy::Never, _) => false,
        };
        // No API may come back until this server has restarted.
        let is_for_the_api = action == Action::RestartForToken
            && !self.has_a_healthy_api()
            && self.servers().any(|server| self.waits_for_a_server_with_the_token(server));
        if !is_wanted || !host.is_healthy() || is_for_the_api {
            return Ok(false);
        }
        Ok(self.cluster()?.nodes.len() > 1 && self.known_node_of(host).is_some())
    }

    /// The release may be installed already, while the kubelet of an earlier one still runs.
    fn gets_a_new_release(&self, host: &Seen<'_>) -> bool {
        let wanted = &self.file.version;
        let running = self.known_node_of(host).and_then(|node| node.version.as_ref());
        host.version() != Some(wanted)
            || running.is_some_and(|own| own.kubernetes != wanted.kubernetes)
    }
}

/// Whether more than half of the voting members answer, counting only those that `is_up`.
pub fn has_a_quorum(members: &[Member], is_up: impl Fn(&Member) -> bool) -> bool {
    let voters = || members.iter().filter(|member| !member.learner);
    voters().filter(|member| member.answers && is_up(member)).count() > voters().count() / 2
}
