//! Whether a joining server can become a member of its cluster's etcd.

use crate::checks::addresses::{own_address, own_name};
use crate::checks::{Check, CheckId, CheckInput};
use crate::error::Remedy;
use crate::etcd::in_a_url;
use crate::host::address;
use crate::host::threads::side_by_side;
use crate::text::list;
use serde::Deserialize;
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::time::Duration;

const MOST_MEMBERS: usize = 16;
/// Long enough for TCP to send its first packet again.
const LIMIT: Duration = Duration::from_secs(2);

/// The answer of `/db/info`.
#[derive(Clone, Default, Deserialize)]
pub struct Members {
    members: Vec<Member>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Member {
    #[serde(rename = "ID")]
    id: u64,
    /// The node's name, a dash and eight digits. It is empty until the member has started.
    name: String,
    #[serde(rename = "peerURLs")]
    peer_urls: Vec<String>,
    #[serde(rename = "clientURLs")]
    client_urls: Vec<String>,
    #[serde(rename = "isLearner")]
    is_learner: bool,
}

/// What a server is to a cluster's etcd.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// The cluster has not told its members.
    Unknown,
    Member,
    /// A member has the name of its node, but other data.
    Namesake,
    Outsider,
}

/// The address that a connection left from, or why there is none.
type Attempt = (SocketAddr, Result<IpAddr, String>);

impl Member {
    fn address(&self) -> Option<IpAddr> {
        Some(in_a_url(self.peer_urls.first()?)?.ip())
    }

    fn node(&self) -> &str {
        self.name.rsplit_once('-').map_or(&self.name, |(node, _)| node)
    }
}

impl Members {
    pub fn parse(body: &[u8]) -> Self {
        let mut parsed: Self = serde_json::from_slice(body).unwrap_or_default();
        // While its etcd is starting, an older server makes up a member without an id.
        parsed.members.retain(|member| member.id != 0);
        parsed.members.truncate(MOST_MEMBERS);
        parsed
    }

    /// `member` is the name in a server's own data, and `node` the name of its node.
    pub fn standing_of(&self, member: Option<&str>, node: &str) -> Standing {
        if self.members.is_empty() {
            Standing::Unknown
        } else if self.members.iter().any(|listed| Some(listed.name.as_str()) == member) {
            Standing::Member
        } else if self.members.iter().any(|listed| listed.node() == node) {
            Standing::Namesake
        } else {
            Standing::Outsider
        }
    }

    /// For a server that has no data of its own yet.
    pub fn checks(&self, input: &CheckInput<'_>) -> Vec<Check> {
        let own_member = input.root.peek(&input.layout.data_dir.join("server/db/etcd/name"));
        let address = own_address(input.config);
        let is_this_server = |member: &&Member| match member.name.as_str() {
            "" => member.address() == address,
            name => Some(name) == own_member.as_deref(),
        };
        let others: Vec<&Member> = self.members.iter().filter(|m| !is_this_server(m)).collect();
        if others.is_empty() || input.node.cluster.has_datastore || !input.root.is_live() {
            return Vec::new();
        }
        let runs_etcd = input.config.runs_etcd();
        if runs_etcd && let Some(clash) = clash(&others, input) {
            return vec![clash];
        }
        let voters = others.iter().filter(|member| !member.is_learner);
        let urls = voters.flat_map(|member| {
            member.client_urls.iter().chain(member.peer_urls.iter().filter(|_| runs_etcd))
        });
        let targets: Vec<SocketAddr> = urls.filter_map(|url| in_a_url(url)).collect();
        let attempts: Vec<Attempt> = side_by_side(&targets, |&target| {
            let stream = TcpStream::connect_timeout(&target, LIMIT).and_then(|s| s.local_addr());
            (target, stream.map(|local| local.ip()).map_err(|cause| cause.to_string()))
        });
        let mut checks = Vec::from_iter(unreachable(&attempts));
        checks.extend(proxied(&targets, input));
        if runs_etcd {
            checks.extend(other_route(&attempts, input));
            checks.extend(others.iter().find(|member| member.is_learner).map(|member| {
                let message =
                    format!("the server at {} is still joining etcd", list(member.address()));
                Check::warn(CheckId::ServerEtcd, message, "This one will wait for its turn.")
            }));
        }
        if checks.is_empty() {
            checks.push(Check::pass(CheckId::ServerEtcd, "etcd's members can be reached"));
        }
        checks
    }
}

fn clash(others: &[&Member], input: &CheckInput<'_>) -> Option<Check> {
    let name = own_name(input.config);
    if let Some(member) = others.iter().find(|member| Some(member.node()) == name.as_deref()) {
        return Some(Check::fail(
            CheckId::ServerEtcd,
            format!("etcd has a member named {}, at {}", member.node(), list(member.address())),
            Remedy::set_key("node-name", "another name")
                .worded("Choose another --node-name.")
                .and("If that server has gone, first")
                .and(Remedy::RemoveLostNode.worded(format!(
                    "run `rke2-install remove-node {}` on another.",
                    member.node()
                ))),
        ));
    }
    let own = address::interfaces();
    let is_own = |address: IpAddr| own.iter().any(|(_, each)| *each == address);
    let member = others.iter().find(|member| member.address().is_some_and(is_own))?;
    Some(Check::fail(
        CheckId::ServerEtcd,
        format!(
            "etcd's member {} has the address {}, which this machine has too",
            member.node(),
            list(member.address())
        ),
        Remedy::set_key("node-ip", "an address of its own that the other servers can reach")
            .worded("Give each server a --node-ip that the others can reach.")
            .and("If that member is an earlier install on this machine, delete its node first."),
    ))
}

/// One member may just be restarting. A port that no member answers on is closed.
fn unreachable(attempts: &[Attempt]) -> Option<Check> {
    let failed: Vec<&Attempt> = attempts.iter().filter(|(_, result)| result.is_err()).collect();
    let (_, first) = failed.first()?;
    let is_open =
        |port: u16| attempts.iter().any(|(to, result)| to.port() == port && result.is_ok());
    let message = format!(
        "this server cannot reach etcd at {}: {}",
        list(failed.iter().map(|(target, _)| target)),
        list(first.as_ref().err())
    );
    let fix = "Open ports 2379 and 2380 between all servers. If that address is not the one to \
               reach that server by, it needs another node-ip. If the server is down, start it.";
    if failed.iter().all(|(target, _)| is_open(target.port())) {
        return Some(Check::suspect(CheckId::ServerEtcd, message, fix));
    }
    Some(Check::fail(CheckId::ServerEtcd, message, fix))
}

fn proxied(targets: &[SocketAddr], input: &CheckInput<'_>) -> Option<Check> {
    let proxies = input.node.proxies(input.root);
    let target = targets.iter().find(|target| proxies.applies_to(&format!("https://{target}")))?;
    Some(Check::suspect(
        CheckId::ServerProxy,
        format!("the service would send its traffic for etcd at {target} to its proxy"),
        "Add the addresses of all servers to NO_PROXY in the service's environment.",
    ))
}

/// A member refuses a peer that connects from an address which is not in its certificate.
fn other_route(attempts: &[Attempt], input: &CheckInput<'_>) -> Option<Check> {
    let announced = own_address(input.config)?;
    let certified = ["node-ip", "node-external-ip", "advertise-address", "tls-san"]
        .map(|key| input.config.split_list(key))
        .concat();
    let (target, source) = attempts.iter().find_map(|(target, source)| {
        let source = *source.as_ref().ok()?;
        (source != announced && !certified.contains(&source.to_string()))
            .then_some((target, source))
    })?;
    Some(Check::suspect(
        CheckId::ServerEtcd,
        format!(
            "this server reaches etcd at {target} from {source}, but would announce {announced}"
        ),
        Remedy::set_key("node-ip", source)
            .worded(format!("Add `--node-ip {source}` to this command.")),
    ))
}
