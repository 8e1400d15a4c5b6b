//! etcd's members, as they tell it themselves.
//!
//! They are asked on the peer port, with this server's peer certificate. That port answers without
//! a quorum and while RKE2's service is stopped, and it is open between all servers.

use crate::host::Root;
use crate::host::threads::side_by_side;
use crate::kube::nodes::{MEMBER_NAME, Node};
use crate::net::{CaBundle, ClientIdentity, Probe, Trust};
use crate::node::Layout;
use serde::{Deserialize, Serialize};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

pub const PEER_PORT: u16 = 2380;
const MOST_MEMBERS: usize = 16;

/// The address in one of etcd's URLs, with its port.
pub fn in_a_url(url: &str) -> Option<SocketAddr> {
    url.strip_prefix("https://")?.parse().ok()
}

pub struct Etcd {
    pub members: Vec<Member>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    #[serde(skip)]
    pub id: u64,
    /// The node's name, a dash and eight digits. It is empty until the member has started.
    pub name: String,
    pub address: IpAddr,
    pub learner: bool,
    pub answers: bool,
    pub this_server: bool,
}

/// An item of `/members`.
#[derive(Deserialize)]
struct Listed {
    id: u64,
    #[serde(default)]
    name: String,
    #[serde(rename = "peerURLs")]
    peer_urls: Vec<String>,
    #[serde(default, rename = "isLearner")]
    is_learner: bool,
}

impl Member {
    pub fn node(&self) -> &str {
        self.name.rsplit_once('-').map_or(&self.name, |(node, _)| node)
    }

    /// The name of its Node, which differs from its own under `with-node-id`.
    pub fn node_among<'a>(&'a self, nodes: &'a [Node]) -> &'a str {
        let own = nodes.iter().find(|node| node.annotation(MEMBER_NAME) == Some(&self.name));
        own.map_or(self.node(), Node::name)
    }

    pub fn label(&self) -> String {
        format!("{} ({})", self.node(), self.address)
    }
}

impl Etcd {
    /// `None` if this server's own member does not answer.
    pub fn of_this_server(root: &Root, layout: &Layout) -> Option<Self> {
        Self::ask(root, layout, &[])
    }

    /// From this server's own member, or else from the first of `others` that answers.
    pub fn ask(root: &Root, layout: &Layout, others: &[IpAddr]) -> Option<Self> {
        let probe = peer_probe(root, layout)?;
        let loopback = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        let first_of = |addresses: &[IpAddr]| {
            let answers =
                side_by_side(addresses, |&address| listed_by(&probe, (address, PEER_PORT).into()));
            answers.into_iter().flatten().next()
        };
        let others = others.get(..MOST_MEMBERS).unwrap_or(others);
        let mut listed = first_of(&loopback).or_else(|| first_of(others))?;
        listed.truncate(MOST_MEMBERS);
        let own_name = root.peek(&layout.data_dir.join("server/db/etcd/name"));
        let members = side_by_side(&listed, |member| {
            let address = in_a_url(member.peer_urls.first()?)?;
            // Another id at that address is a member of another cluster, as after a restore.
            let theirs = listed_by(&probe, address).unwrap_or_default();
            Some(Member {
                id: member.id,
                name: member.name.clone(),
                address: address.ip(),
                learner: member.is_learner,
                answers: theirs.iter().any(|other| is_the_same(member, other)),
                this_server: own_name.as_deref() == Some(&member.name),
            })
        });
        let mut members: Vec<Member> = members.into_iter().flatten().collect();
        members.sort_by(|one, other| one.name.cmp(&other.name));
        Some(Self { members })
    }

    pub fn has_a_quorum(&self) -> bool {
        let voters = || self.members.iter().filter(|member| !member.learner);
        voters().filter(|member| member.answers).count() > voters().count() / 2
    }

    pub fn others(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| !member.this_server)
    }
}

/// A reset without a snapshot keeps the member's id, and gives it another name.
fn is_the_same(one: &Listed, other: &Listed) -> bool {
    let is_unnamed = one.name.is_empty() || other.name.is_empty();
    one.id == other.id && (is_unnamed || one.name == other.name)
}

fn peer_probe(root: &Root, layout: &Layout) -> Option<Probe> {
    if !root.is_live() {
        return None;
    }
    let read =
        |name: &str| root.read_small(&layout.data_dir.join("server/tls/etcd").join(name)).ok()?;
    let ca = CaBundle::parse(&read("peer-ca.crt")?)?;
    let identity = ClientIdentity::from_pem(
        &read("peer-server-client.crt")?,
        &read("peer-server-client.key")?,
    )?;
    Probe::new(Trust::Cluster(ca.certificates().to_vec()), Some(identity)).ok()
}

fn listed_by(probe: &Probe, peer: SocketAddr) -> Option<Vec<Listed>> {
    serde_json::from_slice(&probe.get(&format!("https://{peer}/members"), None).ok()?.body).ok()
}
