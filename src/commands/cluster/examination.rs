//! The one examination of a cluster. `cluster doctor` and `cluster status` both make it, so what
//! fails one fails the other.

use super::health;
use super::loose_ends::loose_ends;
use crate::checks::{Check, CheckId};
use crate::cluster::blame::Cause;
use crate::cluster::findings::{Entry, EtcdState, Findings, OfAHost};
use crate::cluster::host::Host;
use crate::cluster::hosts::Hosts;
use crate::cluster::network::{self, Newcomers, TcpPorts};
use crate::cluster::survey::{self, Offset};
use crate::cluster::view::{Seen, View};
use crate::cluster::{probe, rules};
use crate::cluster_health::ClusterHealth;
use std::collections::BTreeSet;

pub struct Examination<'a> {
    pub view: View<'a>,
    /// Of each host's clock, with the host's name.
    offsets: Vec<(&'a str, Offset)>,
}

pub struct Outcome {
    /// With the causes first.
    pub entries: Vec<Entry>,
    pub health: ClusterHealth,
    /// The ids of the findings about the cluster's present state, as opposed to its design.
    pub of_the_state: Vec<CheckId>,
}

impl<'a> Examination<'a> {
    /// A host that fails is noted in its row, and is left without facts.
    pub fn begin(hosts: &Hosts<'a>) -> Self {
        let mut view = probe::empty_view(hosts);
        let mut offsets = Vec::new();
        let reached = hosts.reached();
        let probes = hosts.side_by_side(&reached, |host| survey::timed_probe(host));
        for (host, timed) in reached.iter().zip(probes) {
            match timed {
                Ok((facts, offset)) => {
                    view.set_facts(host.index, facts);
                    offsets.push((host.spec.name.as_str(), offset));
                }
                Err(error) => drop(host.board.note_failure(error)),
            }
        }
        Self { view, offsets }
    }

    /// Takes the hosts' own findings from their rows, and weighs them against those between hosts.
    pub fn finish(&self, hosts: &Hosts<'_>, newcomers: Newcomers) -> Outcome {
        let view = &self.view;
        let ports = TcpPorts::probe(hosts, view);
        let mut causes = ports.causes(view);
        let to_be_opened = firewalls_to_be_opened(hosts, view);
        causes.extend(network::examine(hosts, view, newcomers, &to_be_opened));
        let (health, mut of_the_cluster) = health::examine(hosts, view);
        of_the_cluster.extend(loose_ends(hosts, view));
        let identity = rules::identity(view);
        let of_the_probes = causes.iter().map(|cause| &cause.check);
        let of_the_state = of_the_cluster.iter().chain(&identity).chain(of_the_probes);
        let of_the_state = of_the_state.map(|check| check.id).collect();

        let connected = ports.hosts_that_reach_all_servers();
        let of_a_host = |(host, seen): (&Host<'_>, &Seen<'_>)| OfAHost {
            index: host.index,
            faults: std::mem::take(&mut host.board.row().checks),
            node: seen.node_name(),
            runs_etcd: seen.runs_etcd(),
            is_stopped: seen.is_a_member() && seen.is_stopped(),
            reaches_all_servers: connected.contains(&host.index),
        };
        let unless_skipped = |check: Check| check.unless_skipped(&view.skips);
        let weighed = |cause: Cause| Cause { check: unless_skipped(cause.check), ..cause };
        let between_hosts = survey::checks(view, &self.offsets);
        let findings = Findings {
            causes: causes.into_iter().map(weighed).collect(),
            between_hosts: between_hosts.into_iter().map(unless_skipped).collect(),
            of_hosts: hosts.all.iter().zip(&view.hosts).map(of_a_host).collect(),
            of_the_cluster: of_the_cluster.into_iter().map(unless_skipped).collect(),
            etcd: etcd_state(view),
        };
        Outcome { entries: findings.into_a_list(), health, of_the_state }
    }
}

fn etcd_state(view: &View<'_>) -> EtcdState {
    match view.current_members() {
        None => EtcdState::NoKnownQuorum,
        Some(members) if members.iter().all(|one| one.answers) => EtcdState::AllMembersAnswer,
        Some(_) => EtcdState::HasAQuorum,
    }
}

/// The new hosts whose firewall is shut now, and which an apply would prepare.
fn firewalls_to_be_opened(hosts: &Hosts<'_>, view: &View<'_>) -> BTreeSet<usize> {
    let is_of_a_firewall =
        |check: &Check| [CheckId::HostFirewall, CheckId::HostFirewalld].contains(&check.id);
    let new = view.hosts.iter().filter(|host| view.file.prepares_hosts && !host.is_a_member());
    let shut = hosts.those(new).into_iter();
    let shut = shut.filter(|host| host.board.row().checks.iter().any(is_of_a_firewall));
    shut.map(|host| host.index).collect()
}
