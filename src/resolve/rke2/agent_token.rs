//! A server's agent token cannot change, except to the one that its cluster has had all along.

use crate::backup::Snapshot;
use crate::checks::config::tokens::keeps_its_agent_token;
use crate::checks::server::tokens::Admission;
use crate::config::{Config, Token};
use crate::error::Result;
use crate::host::Role;
use crate::net::Trust;
use crate::node::Rke2State;
use crate::plan::{FileChange, Reader};
use crate::request::NodeSpec;
use crate::run::Context;

/// The change that has to go with a corrected token. This server's `cred/passwd` has the wrong one,
/// and RKE2 exits over a file that is newer than the datastore's. It writes a missing one from the
/// datastore (k3s, `isNewerFile` in pkg/cluster/bootstrap.go).
pub fn keep_or_correct(
    request: &NodeSpec,
    node: &Rke2State,
    config: &Config,
    context: &Context,
) -> Result<Option<FileChange>> {
    let root = &context.root;
    let Some(refusal) = keeps_its_agent_token(root, node, config) else { return Ok(None) };
    let is_a_correction = match config.agent_token(root) {
        Ok(Some(new)) if !request.offline => {
            !differs_from_the_datastore(&new, node, context) && is_accepted(&new, node, config)
        }
        Ok(_) | Err(_) => false,
    };
    if !is_a_correction {
        context.enforce([refusal])?;
        return Ok(None);
    }
    let passwd = node.layout.data_dir.join("server/cred/passwd");
    let removal = FileChange::removal(passwd, "RKE2 writes it anew from the datastore");
    Ok(root.exists(&removal.path).then(|| removal.read_by(Reader::Rke2AtItsStart)))
}

/// The server in the config has to accept it, because RKE2 fetches `cred/passwd` from there.
fn is_accepted(token: &Token, node: &Rke2State, config: &Config) -> bool {
    let (Some(server), Some(ca)) = (config.server(), &node.cluster.ca) else { return false };
    let trust = Trust::Cluster(ca.certificates().to_vec());
    let admission = Admission::ask(&server, &trust, token, Role::Agent);
    !token.is_bootstrap && admission.is_ok_and(|admission| admission == Admission::Accepted)
}

/// The other server may be the one that is wrong. Without a readable copy of etcd's data here,
/// its word counts.
fn differs_from_the_datastore(token: &Token, node: &Rke2State, context: &Context) -> bool {
    let stored = || {
        let path = node.layout.data_dir.join("server/db/etcd/member/snap/db");
        let path = context.root.locate(&path).ok()?;
        let database = Snapshot::open(&path, path.parent()?, context.fetcher().space).ok()??;
        database.decrypt(node.cluster.server_token.as_ref()?).ok()??.agent_token
    };
    stored().is_some_and(|stored| stored.expose() != token.expose_password_for(Role::Agent))
}
