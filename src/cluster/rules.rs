//! The checks that take more than one host to see, and that come before any change.

use super::protocol::facts::{Condition, Parts};
use super::view::{Seen, View};
use crate::checks::members::Member;
use crate::checks::server::cluster::unfit_for_windows;
use crate::checks::server::tokens::GIVE_IT_AN_AGENTS_TOKEN;
use crate::checks::{Check, CheckId};
use crate::digest::Sha256;
use crate::error::Code;
use crate::host::Os;
use crate::release::Version;
use crate::text::list;
use std::collections::{BTreeMap, BTreeSet, HashSet};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Founding {
    /// By `--new`.
    Allowed,
    Refused,
}

/// For every command that changes hosts.
pub fn of_any_change(view: &View<'_>) -> Vec<Check> {
    let mut checks = Vec::from_iter(view.hosts.iter().filter_map(wrong_type));
    checks.extend(several_cas(view));
    checks
}

pub fn of_an_apply(view: &View<'_>, founding: Founding) -> Vec<Check> {
    let mut checks = of_any_change(view);
    checks.extend(may_found(view, founding));
    checks.extend(duplicate_names(view));
    checks.extend(another_token(view));
    checks.extend(agents_with_the_servers_token(view));
    checks.extend(windows_without_its_cni(view));
    checks.extend(skipped_minor(view));
    checks.extend(agents_ahead(view));
    checks.extend(even_number(view));
    checks.extend(unlisted(view));
    checks
}

pub fn names<'a>(hosts: impl IntoIterator<Item = &'a Seen<'a>>) -> String {
    list(hosts.into_iter().map(|host| &host.spec.name))
}

/// The hosts that have each value.
pub fn grouped<'a, K: Ord>(
    hosts: impl IntoIterator<Item = &'a Seen<'a>>,
    value_of: impl Fn(&'a Seen<'a>) -> Option<K>,
) -> BTreeMap<K, Vec<&'a Seen<'a>>> {
    let mut groups: BTreeMap<K, Vec<_>> = BTreeMap::new();
    for host in hosts {
        if let Some(value) = value_of(host) {
            groups.entry(value).or_default().push(host);
        }
    }
    groups
}

fn wrong_type(host: &Seen<'_>) -> Option<Check> {
    let role = host.facts.as_ref()?.role.filter(|role| *role != host.spec.role)?;
    Some(Check::fail(
        CheckId::ClusterType,
        format!(
            "{} is an RKE2 {role}, and the file lists it among the {}s",
            host.spec.name, host.spec.role
        ),
        "Move it in the file. To change its type, first remove it with `state: absent`.",
    ))
}

fn several_cas(view: &View<'_>) -> Option<Check> {
    let clusters = grouped(&view.hosts, |host| Some(host.membership()?.ca?.to_string()));
    let sides: Vec<String> = clusters.into_values().map(names).collect();
    (sides.len() > 1).then(|| {
        Check::fail(
            CheckId::ClusterCa,
            format!("the hosts have {} CAs, and so are of several clusters: {}", sides.len(), sides.join("; ")),
            "Give each cluster a file of its own. After a rotation of the CA, restart the nodes that have the old one.",
        )
    })
}

fn may_found(view: &View<'_>, founding: Founding) -> Option<Check> {
    let founder = view.founder()?;
    let members = names(view.hosts.iter().filter(|host| host.is_a_member()));
    let unseen = names(view.servers().filter(|server| server.facts.is_none()));
    let (message, fix) = if !members.is_empty() {
        (
            format!(
                "no server in the file has a cluster, but these hosts have joined one: {members}"
            ),
            "List that cluster's servers, or bring it back with `rke2-install cluster restore FILE`.",
        )
    } else if founding == Founding::Refused {
        ("no server in the file has a cluster".into(), "To found one, add --new.")
    } else if !unseen.is_empty() {
        (
            format!("a cluster may exist on a server that was not reached: {unseen}"),
            "If that machine has gone, take it out of the file.",
        )
    } else if !founder.is_selected {
        (
            format!("--limit leaves out {}, which is to found the cluster", founder.spec.name),
            "Add that host.",
        )
    } else {
        return None;
    };
    Some(Check::fail(CheckId::ClusterNew, message, fix))
}

pub fn duplicate_names(view: &View<'_>) -> Vec<Check> {
    let has_its_own_name = |host: &&Seen<'_>| {
        host.is_a_member() || host.spec.stays() && !host.spec.settings.is_on("with-node-id")
    };
    let mut by_name = grouped(view.hosts.iter().filter(has_its_own_name), Seen::node_name);
    by_name.retain(|_, hosts| hosts.len() > 1);
    let check = |(name, hosts)| {
        Check::fail(
            CheckId::ClusterName,
            format!("these hosts would all be the Node {name}: {}", names(hosts)),
            "Give each machine a host name of its own, or a node-name in its config.",
        )
    };
    by_name.into_iter().map(check).collect()
}

/// In the middle of a rotation, only some servers have the new one.
fn another_token(view: &View<'_>) -> Option<Check> {
    let given = Sha256::of(view.file.token.as_ref()?.expose_secret_part().as_bytes());
    let known: Vec<Sha256> =
        view.servers().filter_map(|server| server.membership()?.token_hash).collect();
    (!known.is_empty() && !known.contains(&given)).then(|| {
        Check::fail(
            CheckId::ClusterToken,
            "the file's token is not the one that its servers have",
            "Correct it, or leave `token` out. Only `rke2 token rotate` changes a cluster's token.",
        )
        .with_code(Code::TokenRejected)
    })
}

/// An apply only reports them, as it changes no token that a host has.
fn agents_with_the_servers_token(view: &View<'_>) -> Option<Check> {
    let token_of = |host: &Seen<'_>| host.membership()?.token_hash;
    let of_servers: Vec<Sha256> = view.servers().filter_map(token_of).collect();
    let has_it = |agent: &&Seen<'_>| token_of(agent).is_some_and(|own| of_servers.contains(&own));
    let agents = names(view.agents().filter(|agent| agent.spec.stays()).filter(has_it));
    (!agents.is_empty()).then(|| {
        Check::warn(
            CheckId::ConfigAgentToken,
            format!(
                "these agents have the server's token, which controls the whole cluster: {agents}"
            ),
            GIVE_IT_AN_AGENTS_TOKEN,
        )
    })
}

/// An agent's rehearsal cannot ask for this before the cluster has a token for agents.
fn windows_without_its_cni(view: &View<'_>) -> Option<Check> {
    view.agents().find(|agent| agent.is_a_newcomer() && agent.spec.os == Os::Windows)?;
    let of_server = view.member_servers().next()?.membership()?.shared_settings.get("cni")?;
    let cni = of_server.rsplit(',').next().filter(|cni| !cni.is_empty()).unwrap_or("canal");
    matches!(cni, "canal" | "cilium").then(|| unfit_for_windows(cni))
}

fn skipped_minor(view: &View<'_>) -> Option<Check> {
    let wanted = &view.file.version;
    let members = view.hosts.iter().filter(|host| host.is_a_member());
    let of_hosts =
        members.filter_map(|host| Some((host.facts.as_ref()?.version.as_ref()?, &host.spec.name)));
    let of_nodes = view.nodes.iter().filter_map(|node| Some((node.version.as_ref()?, &node.name)));
    let (oldest, name) = of_hosts.chain(of_nodes).min()?;
    let (major, minor) = oldest.minor();
    let next = minor.saturating_add(1);
    (wanted.minor() > (major, next)).then(|| {
        Check::fail(
            CheckId::ClusterVersion,
            format!("{name} runs v{major}.{minor}, and {wanted} is more than one minor ahead of that"),
            format!("Apply a release of v{major}.{next} first, on every node. `rke2-install versions` lists them."),
        )
    })
}

fn agents_ahead(view: &View<'_>) -> Option<Check> {
    let wanted = &view.file.version;
    let version = |host: &Seen<'_>| -> Option<Version> { host.facts.as_ref()?.version.clone() };
    let mut moving = view.hosts.iter().filter(|host| host.is_to_be_applied());
    let needs_the_servers = moving.any(|host| {
        !host.is_a_member() || !host.spec.is_a_server() && version(host).as_ref() != Some(wanted)
    });
    let stays_behind = |server: &&Seen<'_>| {
        !server.is_selected && version(server).is_some_and(|own| own.kubernetes < wanted.kubernetes)
    };
    let behind = names(view.member_servers().filter(stays_behind));
    (needs_the_servers && !behind.is_empty()).then(|| {
        Check::fail(
            CheckId::ClusterVersion,
            format!("--limit leaves out servers that are older than {wanted}: {behind}"),
            "Run it with `--limit servers` first.",
        )
    })
}

pub fn even_number(view: &View<'_>) -> Option<Check> {
    let runs_etcd = |server: &&Seen<'_>| {
        server.spec.stays()
            && server.parts() != Parts::NoEtcd
            && !server.spec.settings.names("datastore-endpoint")
    };
    let count = view.servers().filter(runs_etcd).count();
    (count > 0 && count % 2 == 0).then(|| {
        Check::warn(
            CheckId::ClusterServers,
            format!(
                "{count} servers run etcd, which survives no more failures than {} would",
                count - 1
            ),
            "Use an odd number of them.",
        )
    })
}

pub fn unlisted(view: &View<'_>) -> Option<Check> {
    let listed: HashSet<&String> =
        view.hosts.iter().filter_map(|host| Some(&view.node_of(host)?.name)).collect();
    let others =
        list(view.nodes.iter().map(|node| &node.name).filter(|name| !listed.contains(name)));
    (!others.is_empty()).then(|| {
        Check::warn(
            CheckId::ClusterUnlisted,
            format!("these Nodes are not in the file, and are left alone: {others}"),
            "Add them to the file. To remove one, give it `state: absent` there.",
        )
    })
}

pub fn cordoned(view: &View<'_>) -> Option<Check> {
    let of_nodes =
        view.nodes.iter().filter(|node| node.is_cordoned_by_us).map(|node| node.name.clone());
    let is_drained = |host: &&Seen<'_>| host.facts.as_ref().is_some_and(|facts| facts.is_drained);
    let of_hosts = view.hosts.iter().filter(is_drained).filter_map(Seen::node_name);
    let nodes = list(of_nodes.chain(of_hosts).collect::<BTreeSet<_>>());
    (!nodes.is_empty()).then(|| {
        Check::warn(
            CheckId::ClusterCordoned,
            format!("a drain has left these Nodes cordoned: {nodes}"),
            "`rke2-install cluster apply` uncordons each once it is healthy.",
        )
    })
}

/// Why the server at `target` must not be disturbed now. One that is down already may be repaired.
/// `members` has what each of the other servers has found of etcd.
pub fn unwell_peer(view: &View<'_>, members: &[Member], target: usize) -> Option<String> {
    let own = view.hosts.get(target)?;
    if own.is_a_member() && !own.is_healthy() {
        return None;
    }
    let own_name =
        own.membership().map(|own| own.name_without_id.as_deref().unwrap_or(&own.node_name));
    for peer in view.member_servers().filter(|peer| peer.index != target) {
        let name = &peer.spec.name;
        match &peer.facts.as_ref()?.condition {
            Condition::Stopped => return Some(format!("{name} is stopped")),
            Condition::Unwell(reason) => return Some(format!("{name} is not healthy: {reason}")),
            Condition::Healthy => {}
        }
    }
    let is_unfit =
        |member: &&Member| (!member.answers || member.learner) && Some(member.node()) != own_name;
    let unfit = members.iter().find(is_unfit)?;
    Some(format!("etcd's member {} is down or still joining", unfit.label()))
}
