//! Whether a backup may be restored on this server.

use super::members::{Etcd, Member, PEER_PORT};
use super::way_back::STOP_A_PEER;
use super::{Check, CheckId};
use crate::config::Token;
use crate::node::Rke2State;
use crate::release::{Version, etcd};
use crate::text::list;
use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use std::net::{IpAddr, SocketAddr};

/// `token` is the one that opens the data. Its long form tells the cluster's CA.
pub fn is_of_this_cluster(node: &Rke2State, token: &Token) -> Option<Check> {
    let own = node.cluster.ca.as_ref().filter(|_| node.cluster.has_datastore)?;
    if own.may_have_token_hash(token.ca_hash?) {
        return None;
    }
    Some(Check::fail(
        CheckId::RestoreCluster,
        "the backup has another CA than this server, so it is of another cluster or from before a rotation",
        "Check the file and the server. A restore would replace this cluster with that one.",
    ))
}

/// `wrote` is the release that wrote the data.
pub fn can_read(target: &Version, wrote: &Version) -> Option<Check> {
    let is_too_old = target < wrote && etcd::crosses_a_minor(target, wrote);
    let skips = target.minor() > (wrote.minor().0, wrote.minor().1.saturating_add(1));
    (is_too_old || skips).then(|| {
        Check::fail(
            CheckId::RestoreVersion,
            format!("the backup was made by {wrote}, and {target} may not be able to use its data"),
            format!("Restore it with {wrote}, and upgrade afterwards."),
        )
    })
}

/// `own` is this server's address.
///
/// Every restore at one address gives the member the same id, and so the cluster too. Peers that
/// stem from an earlier restore here would take the new member for theirs, and overwrite its log.
pub fn peers_are_stopped(etcd: &Etcd, own: Option<IpAddr>) -> Option<Check> {
    let running = list(etcd.others().filter(|member| member.answers).map(Member::label));
    if running.is_empty() {
        return None;
    }
    let fix = format!("Run `{STOP_A_PEER}` on each of them first.");
    let coming_id = own.and_then(id_after_a_restore);
    if etcd.members.iter().any(|member| Some(member.id) == coming_id) {
        let message = format!("etcd still runs on {running}, and would damage the restored data");
        return Some(Check::fail(CheckId::RestorePeers, message, fix));
    }
    let message = format!(
        "etcd still runs on {running}; what is written there is lost when those servers rejoin"
    );
    Some(Check::warn(CheckId::RestorePeers, message, fix))
}

/// etcd hashes the peer URL and the cluster's token, which RKE2 leaves empty in a restore.
fn id_after_a_restore(address: IpAddr) -> Option<u64> {
    let url = format!("https://{}", SocketAddr::new(address, PEER_PORT));
    let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, url.as_bytes());
    Some(u64::from_be_bytes(*hash.as_ref().first_chunk()?))
}
