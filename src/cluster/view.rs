//! The cluster file beside what the hosts have told. All that follows from it is free of I/O.

use super::file::{ClusterFile, HostSpec};
use super::protocol::facts::{Facts, Membership, NodeFacts, Parts};
use crate::config::ServerUrl;
use std::net::IpAddr;

pub struct View<'a> {
    pub file: &'a ClusterFile,
    pub hosts: Vec<Seen<'a>>,
    /// Empty if no API answers.
    pub nodes: Vec<NodeFacts>,
}

pub struct Seen<'a> {
    /// Its place in the file.
    pub index: usize,
    pub spec: &'a HostSpec,
    /// `None` if it was not reached.
    pub facts: Option<Facts>,
    /// `--limit` has not left it out.
    pub is_selected: bool,
}

impl Seen<'_> {
    pub fn membership(&self) -> Option<&Membership> {
        self.facts.as_ref()?.membership.as_ref()
    }

    pub fn is_a_member(&self) -> bool {
        self.membership().is_some()
    }

    pub fn is_healthy(&self) -> bool {
        self.facts.as_ref().is_some_and(Facts::is_healthy)
    }

    /// This run is to make it match the file.
    pub fn is_to_be_applied(&self) -> bool {
        self.is_selected && self.spec.stays() && self.facts.is_some()
    }

    pub fn is_a_newcomer(&self) -> bool {
        self.is_to_be_applied() && !self.is_a_member()
    }

    pub fn parts(&self) -> Parts {
        match self.membership() {
            Some(membership) => membership.parts,
            None => Parts::of(|key| self.spec.settings.is_on(key)),
        }
    }

    /// The one that it has, or would get.
    pub fn node_name(&self) -> Option<String> {
        if let Some(membership) = self.membership() {
            return Some(membership.node_name.clone());
        }
        let given = self.spec.settings.list("node-name").pop().map(|name| name.to_lowercase());
        given.or_else(|| self.facts.as_ref()?.host_name.clone())
    }

    pub fn address(&self) -> Option<IpAddr> {
        let given = self.spec.settings.list("node-ip");
        let given = given.first().and_then(|first| first.split(',').next()?.trim().parse().ok());
        given.filter(|_| !self.is_a_member()).or_else(|| self.facts.as_ref()?.address)
    }

    /// An etcd-only server knows no bootstrap token, and agents may have one.
    fn can_admit(&self, host: &Seen<'_>) -> bool {
        host.spec.is_a_server() || self.parts() != Parts::OnlyEtcd
    }

    fn url(&self) -> Option<ServerUrl> {
        self.address()?.to_string().parse().ok()
    }
}

impl<'a> View<'a> {
    pub fn servers(&self) -> impl Iterator<Item = &Seen<'a>> {
        self.hosts.iter().filter(|host| host.spec.is_a_server())
    }

    pub fn agents(&self) -> impl Iterator<Item = &Seen<'a>> {
        self.hosts.iter().filter(|host| !host.spec.is_a_server())
    }

    pub fn member_servers(&self) -> impl Iterator<Item = &Seen<'a>> {
        self.servers().filter(|server| server.is_a_member())
    }

    /// `None` once any server has joined or founded a cluster.
    pub fn founder(&self) -> Option<&Seen<'a>> {
        if self.member_servers().next().is_some() {
            return None;
        }
        self.servers().filter(|server| server.spec.stays()).min_by_key(|server| server.parts())
    }

    /// The first server that is up, and best of all one that stays. Before there is one, the founder.
    pub fn first_server(&self) -> Option<&Seen<'a>> {
        let members = self.member_servers();
        members.min_by_key(|server| (!server.is_healthy(), !server.spec.stays())).or(self.founder())
    }

    /// Where a server joins.
    pub fn join_url(&self) -> Option<ServerUrl> {
        self.file.address.clone().or_else(|| self.first_server()?.url())
    }

    /// The file's address may lead to any server. An agent that joins past it is pointed at it
    /// afterwards, when every server knows the agent by its certificate.
    pub fn join_url_for(&self, host: &Seen<'_>) -> Option<ServerUrl> {
        let is_admitted = match self.file.address {
            Some(_) => self.servers().all(|server| server.can_admit(host)),
            None => self.first_server()?.can_admit(host),
        };
        if is_admitted {
            return self.join_url();
        }
        let may_admit = |server: &&Seen<'_>| {
            server.can_admit(host) && (server.is_a_member() || server.is_a_newcomer())
        };
        let others = self.servers().filter(may_admit);
        let best = others.min_by_key(|server| (!server.spec.stays(), !server.is_healthy()));
        best.map_or_else(|| self.join_url(), Seen::url)
    }

    /// What `host` should have as its `server` once all others have joined, if that is not what it has.
    pub fn new_url_for(&self, host: &Seen<'_>) -> Option<ServerUrl> {
        let may_be_named = |peer: &&Seen<'_>| {
            peer.index != host.index
                && peer.spec.stays()
                && (peer.is_a_member() || peer.is_a_newcomer())
        };
        let peers = self.servers().filter(may_be_named);
        let peer = peers.min_by_key(|peer| (!peer.can_admit(host), !peer.is_healthy()));
        let wanted = self.file.address.clone().or_else(|| peer?.url());
        let is_the_founder = self.founder().is_some_and(|founder| founder.index == host.index);
        let named = match host.membership() {
            Some(membership) => membership.server.as_ref().and_then(|url| url.parse().ok()),
            None if is_the_founder => None,
            None => self.join_url_for(host),
        };
        let is_due = match &named {
            // A lone server has nothing to join, and RKE2 cannot reset it while it names a server.
            None => peer.is_some() && !host.spec.settings.takes_away("server"),
            Some(_) if self.file.address.is_some() => named != wanted,
            Some(url) => {
                self.servers().any(|server| !server.spec.stays() && self.is_at(server, url))
            }
        };
        wanted.filter(|_| is_due)
    }

    fn is_at(&self, server: &Seen<'_>, url: &ServerUrl) -> bool {
        let named = url.bare_host();
        let addresses =
            server.address().into_iter().chain(self.node_of(server).and_then(|node| node.address));
        let mut names = addresses.map(|address| address.to_string()).chain(server.node_name());
        named.eq_ignore_ascii_case(&server.spec.name) || names.any(|name| name == named)
    }

    /// For a host that was not reached, it goes by the name or the address in the file.
    pub fn node_of(&self, host: &Seen<'_>) -> Option<&NodeFacts> {
        let listed = host.spec.name.to_lowercase();
        let name = host.node_name();
        let is_it = |node: &&NodeFacts| match &name {
            Some(name) => node.name == *name,
            None if node.address.is_some() && node.address == listed.parse().ok() => true,
            None => node.name == listed || listed.split('.').next() == Some(&node.name),
        };
        let node = self.nodes.iter().find(is_it)?;
        let has_it =
            |other: &Seen<'_>| other.membership().is_some_and(|own| own.node_name == node.name);
        (host.is_a_member() || !self.hosts.iter().any(has_it)).then_some(node)
    }

    /// Kubernetes can move pods only from a node that works, and only to another.
    pub fn drains(&self, host: &Seen<'_>) -> bool {
        self.file.rollout.drains
            && host.is_healthy()
            && self.nodes.len() > 1
            && self.node_of(host).is_some()
    }
}
