//! Whether a backup may be restored on this server.

use super::way_back::STOP_A_PEER;
use super::{Check, CheckId};
use crate::config::Token;
use crate::error::Remedy;
use crate::etcd::PEER_PORT;
use crate::host::threads::side_by_side;
use crate::net::{CaBundle, Failure, Probe, Trust};
use crate::release::{Version, etcd};
use crate::text::list;
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::time::Duration;

/// Long enough for TCP to send its first packet again.
const CONNECT_LIMIT: Duration = Duration::from_secs(2);

/// `own` is the CA of the data that this server has, and `theirs` that of the data to restore.
/// Where the data does not tell its CA, the long form of its `token` does.
pub fn is_of_this_cluster(
    own: &CaBundle,
    theirs: Option<&CaBundle>,
    token: &Token,
) -> Option<Check> {
    if own.may_have_token_hash(theirs.map(CaBundle::token_hash).or(token.ca_hash)?) {
        return None;
    }
    Some(Check::fail(
        CheckId::RestoreCluster,
        "the backup has another CA than this server, so it is of another cluster or from before a rotation",
        "Check the file and the server. A restore would replace this cluster with that one.",
    ))
}

/// `own` is the name of this server's cluster, and `theirs` that of the data to restore.
pub fn has_the_name(own: &str, theirs: &str) -> Option<Check> {
    (own != theirs).then(|| {
        Check::fail(
            CheckId::RestoreCluster,
            format!("the backup is of the cluster {theirs}, and this server belongs to {own}"),
            "Check the file and the server. A restore would replace this cluster with that one.",
        )
    })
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

/// RKE2's procedure stops every server first. Peers that go on would be a second cluster with the
/// same CA, and what is written to them is lost when they rejoin.
pub fn peers_are_stopped(peers: &[IpAddr], peer_ca: Option<&CaBundle>) -> Option<Check> {
    let running = side_by_side(peers, |&peer| runs_etcd(peer, peer_ca).then_some(peer));
    let running = list(running.into_iter().flatten());
    (!running.is_empty()).then(|| {
        Check::fail(
            CheckId::RestorePeers,
            format!("this cluster's etcd still runs on {running}, so a restore would split the cluster in two"),
            Remedy::RunElsewhere.worded(format!("Run `{STOP_A_PEER}` on each of them first.")),
        )
    })
}

/// A new machine has no certificate that a member would accept. But a member shows its own first,
/// and that tells whether the address has gone to another cluster since.
fn runs_etcd(peer: IpAddr, peer_ca: Option<&CaBundle>) -> bool {
    let address = SocketAddr::new(peer, PEER_PORT);
    if TcpStream::connect_timeout(&address, CONNECT_LIMIT).is_err() {
        return false;
    }
    let Some(ca) = peer_ca else { return true };
    let reply = Probe::new(Trust::Cluster(ca.certificates().to_vec()), None)
        .and_then(|probe| probe.get(&format!("https://{address}/version"), None));
    !matches!(reply, Err(Failure::Untrusted(_) | Failure::NotTls))
}

/// `names` has each path with its reason.
pub fn left_out(names: &[String]) -> Option<Check> {
    (!names.is_empty()).then(|| {
        Check::warn(
            CheckId::RestoreLeftOut,
            format!("the backup does not hold these:\n  {}", names.join("\n  ")),
            "Keep a copy of them yourself, and put them on a new machine before the restore.",
        )
    })
}

/// `paths` are those of the backup's files that `machine` has already, with another content.
pub fn not_put_in_place(machine: &str, paths: &[String]) -> Option<Check> {
    (!paths.is_empty()).then(|| {
        Check::warn(
            CheckId::RestoreLeftOut,
            format!(
                "{machine} keeps its own version of these files of the backup's: {}",
                list(paths)
            ),
            "To get the backup's, move the machine's own away before the restore. `backup.json` \
             in the backup tells which member of the archive each file is.",
        )
    })
}
