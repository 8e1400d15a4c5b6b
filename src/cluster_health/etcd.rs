//! etcd's quorum, its members and its alarms. They are known also while the API is down.

use super::{Source, State, Subject};
use crate::checks::{Check, CheckId, causes, quorum};
use crate::error::{Fix, Remedy};
use crate::etcd::{Etcd, Member};
use crate::kube::nodes::MEMBER_ADDRESS;
use crate::net::{Probe, Trust};
use crate::node::Datastore;
use crate::text::list;
use std::net::IpAddr;

const QUORUM: &str = "quorum";
/// With `serializable`, a member answers without the others. It still reports their alarms.
const HEALTH: &str = "http://127.0.0.1:2381/health?serializable=true";

pub fn read(source: &Source<'_>) -> Result<Vec<Subject>, String> {
    let Source { root, node, .. } = *source;
    let runs_here = node.datastore() == Some(Datastore::Etcd);
    if !runs_here && !node.config.is_on("disable-etcd") {
        return Ok(Vec::new());
    }
    let mut others: Vec<IpAddr> = Vec::new();
    if !runs_here {
        let addresses = source.nodes()?.iter().filter_map(|node| node.annotation(MEMBER_ADDRESS));
        others.extend(addresses.filter_map(|address| address.parse::<IpAddr>().ok()));
    }
    let Some(etcd) = Etcd::ask(root, &node.layout, &others) else {
        // An API server is ready only while etcd has a quorum.
        if source.api.is_ready() {
            return Ok(vec![Subject::new(QUORUM, State::Well)]);
        }
        return Err("this server reaches no member of etcd".into());
    };
    let mut subjects = subjects_of(&etcd.members);
    if runs_here {
        subjects.extend(alarm().map(|check| Subject::new("alarm", check.into())));
    }
    Ok(subjects)
}

pub(super) fn subjects_of(members: &[Member]) -> Vec<Subject> {
    let voters = || members.iter().filter(|member| !member.learner);
    let answering = voters().filter(|member| member.answers).count();
    if answering <= voters().count() / 2 {
        let silent = list(voters().filter(|member| !member.answers).map(Member::label));
        let message = format!("etcd has no quorum, since no answer comes from {silent}");
        let fix = Fix::from(
            "Start those servers, and open TCP 2379 and 2380 between all servers. Only if they \
             have gone for good,",
        )
        .and(quorum::restore_from_a_survivor());
        return vec![Subject::new(QUORUM, Check::fail(CheckId::EtcdHealth, message, fix).into())];
    }
    let members = members.iter().map(|member| Subject::new(member.node(), state_of(member)));
    [Subject::new(QUORUM, State::Well)].into_iter().chain(members).collect()
}

fn state_of(member: &Member) -> State {
    let label = member.label();
    if member.answers && member.learner {
        return State::Changing(format!("etcd's member {label} is joining"));
    }
    if member.answers {
        return State::Well;
    }
    let message = format!("etcd's member {label} does not answer; the others have a quorum");
    let fix = Fix::from("Start that server, or open TCP 2380 to it. If it has gone for good,")
        .and(Remedy::RemoveLostNode.worded("run `rke2-install remove-node NAME`."));
    Check::fail(CheckId::EtcdHealth, message, fix).into()
}

/// The reasons are those of etcd's server/etcdserver/api/etcdhttp/health.go.
fn alarm() -> Option<Check> {
    let reply = Probe::new(Trust::Anyone, None).ok()?.get(HEALTH, None).ok()?;
    let says = |words: &str| String::from_utf8_lossy(&reply.body).contains(words);
    if says("ALARM NOSPACE") {
        let message = "etcd's database has reached its quota, so the cluster can store nothing";
        return Some(Check::fail(CheckId::EtcdAlarm, message, causes::raise_etcds_quota()));
    }
    says("ALARM CORRUPT").then(|| {
        let fix = "`etcdctl alarm list` names the member. Remove that server, and join it anew.";
        Check::fail(CheckId::EtcdAlarm, "the data of a member differs from etcd's others", fix)
    })
}
