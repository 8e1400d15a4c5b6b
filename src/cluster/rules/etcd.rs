//! The rules that keep etcd one cluster.

use super::names;
use crate::checks::{Check, CheckId};
use crate::cluster::joining::{self, Redirection};
use crate::cluster::protocol::facts::Parts;
use crate::cluster::record::Unfinished;
use crate::cluster::view::{Seen, View, has_a_quorum};

/// Finds the servers that have etcd's data, and that a working etcd does not count. Such a server
/// runs a second cluster with the same CA, or would if it were started with its like.
pub fn split(view: &View<'_>) -> Option<Check> {
    let mut lists = view.member_lists().filter(|(_, members)| has_a_quorum(members, |_| true));
    let (witness, outsiders) = lists.find_map(|(witness, members)| {
        let is_an_outsider = |server: &&Seen<'_>| {
            let Some(etcd) = server.etcd() else { return false };
            let is_harmless = !server.spec.stays() && etcd.members.is_none();
            !is_harmless && !members.iter().any(|member| server.has_the_member(member))
        };
        let outsiders = names(view.servers().filter(is_an_outsider));
        (!outsiders.is_empty()).then_some((witness, outsiders))
    })?;
    Some(Check::fail(
        CheckId::ClusterSplit,
        format!(
            "the servers are not one etcd cluster: the etcd of {} does not count {outsiders}",
            witness.spec.name
        ),
        "Decide which side has the right data. On each server of the other side, run `rke2-install \
         stop --pods --skip-check etcd.quorum`. On a server of the right side, run `rke2-install \
         remove-node NAME` for each of those. Then run `rke2-install rejoin --server SERVER` on \
         each in turn, with a server of the right side.",
    ))
}

/// A server that starts with neither its database nor a `server` creates an empty cluster with the
/// same CA (k3s, `Start` in pkg/etcd/etcd.go).
pub fn lost_database(view: &View<'_>) -> Option<Check> {
    let would_create_one = |server: &&Seen<'_>| {
        let names_none = joining::named_by(server).is_none()
            || joining::redirection(view, server) == Some(Redirection::Nowhere);
        server.is_to_be_applied()
            && server.lacks_its_database()
            && names_none
            && !server.has_begun(Unfinished::Creation)
    };
    let servers = names(view.servers().filter(would_create_one));
    (!servers.is_empty()).then(|| {
        Check::fail(
            CheckId::ClusterSplit,
            format!("etcd's data is missing on {servers}, so a start there would create an empty cluster"),
            format!("If that data's disk is not mounted, mount it. If the data is lost, remove the server with \
             `state: absent` and add it again. For the only server, use {}.", view.file.command("restore FILE")),
        )
    })
}

/// RKE2 takes such a server out of etcd, or ends its API server, at its next start and with no
/// regard for the others (`RemoveDisabledPods` in pkg/rke2, and k3s's `RemoveSelf`).
pub fn lost_role(server: &Seen<'_>) -> Option<Check> {
    let membership =
        server.membership().filter(|_| server.is_to_be_applied() && server.spec.is_a_server())?;
    let is_new =
        |key: &str, parts: Parts| server.spec.settings.is_on(key) && membership.parts != parts;
    let (key, role) = if is_new("disable-etcd", Parts::NoEtcd) {
        ("disable-etcd", "etcd")
    } else if is_new("disable-apiserver", Parts::OnlyEtcd) {
        ("disable-apiserver", "an API server")
    } else {
        return None;
    };
    Some(Check::fail(
        CheckId::ClusterQuorum,
        format!("{} runs {role}, and the file gives it {key}", server.spec.name),
        "To take a role from a server, remove it with `state: absent`, and then add it again.",
    ))
}
