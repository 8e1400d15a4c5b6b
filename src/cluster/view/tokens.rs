//! Whose token is stale, and how far a rotation has got.

use super::{Seen, View};
use crate::cluster::protocol::facts::Parts;
use crate::cluster::protocol::tokens::{RotationFacts, TokenFacts};
use crate::cluster::record::Unfinished;
use crate::digest::Sha256;

impl Seen<'_> {
    pub fn tokens(&self) -> Option<&TokenFacts> {
        self.facts.as_ref().filter(|_| self.is_a_member()).map(|facts| &facts.tokens)
    }

    /// The token in a server's data dir, which a rotation on that server rewrites at once.
    pub fn written_token(&self) -> Option<Sha256> {
        self.membership()?.token_hash
    }

    /// The token with which the node will start next.
    pub fn next_token(&self) -> Option<Sha256> {
        self.tokens()?.configured.or(self.written_token())
    }

    pub fn rotation(&self) -> Option<RotationFacts> {
        self.tokens()?.rotation
    }

    pub fn runs_with_an_old_token(&self) -> bool {
        self.tokens().is_some_and(|own| own.rejects_its_own) || self.has_begun(Unfinished::Token)
    }

    /// Why no run can give the node another token.
    pub fn obstacle_to_a_token(&self) -> Option<String> {
        let tokens = self.tokens()?;
        let is_given = |path: &&String| self.spec.files.iter().any(|(given, _)| given == *path);
        let given = tokens.drop_ins.iter().find(is_given);
        let given =
            given.map(|path| format!("the cluster file gives it {path}, which sets a token"));
        tokens.obstacle.clone().or(given)
    }
}

impl<'a> View<'a> {
    /// Whether the cluster is known not to accept the token with which the node will start next.
    pub fn has_a_stale_token(&self, host: &Seen<'_>) -> bool {
        let (Some(of_servers), Some(own), Some(facts)) =
            (self.server_token, host.next_token(), host.tokens())
        else {
            return false;
        };
        if host.spec.is_a_server() {
            // The server that has rotated the token may have none in its config, nor the agents' new one.
            let is_rotated = host.rotation().is_some_and(|rotation| rotation.new == of_servers);
            return own != of_servers || (is_rotated && facts.configured.is_none());
        }
        if facts.is_a_bootstrap_token {
            let valid = self.known_cluster().and_then(|cluster| cluster.bootstrap_tokens.as_ref());
            return valid.is_some_and(|valid| !valid.contains(&own));
        }
        // Where a server has no token for agents, they join with the server's.
        let admits = |server: &TokenFacts| {
            server.configured_for_agents.unwrap_or(of_servers) == own
                || server.started_for_agents == Some(own)
        };
        !self.servers().filter_map(Seen::tokens).any(admits)
    }

    /// A rotation that has failed on this server leaves it so, and one on another server too.
    fn has_the_files_of_another_token(&self, host: &Seen<'_>) -> bool {
        let tokens = host.written_token().zip(self.server_token);
        host.spec.is_a_server() && tokens.is_some_and(|(own, in_force)| own != in_force)
    }

    /// No token starts a server whose `cred/passwd` differs from the datastore's and is newer. A
    /// failed rotation leaves it so. So does a start with the old token through the server that has
    /// rotated it, which hands out the new file, in which the old password is then put back. A server
    /// without etcd even becomes healthy after that (k3s, `serveBootstrap` in
    /// pkg/cluster/bootstrap.go, `genUsers` in pkg/daemons/control/deps).
    pub fn may_have_spoilt_passwords(&self, host: &Seen<'_>) -> bool {
        self.has_the_files_of_another_token(host)
            && host.tokens().is_some_and(|own| own.has_passwords)
    }

    pub fn owes_a_restart_for_the_token(&self, host: &Seen<'_>) -> bool {
        host.runs_with_an_old_token() || self.has_the_files_of_another_token(host)
    }

    /// Whether the server is down, and may be refused by the one that it starts through. Only newer
    /// releases first try etcd itself (k3s, `bootstrap` in pkg/cluster/bootstrap.go).
    pub fn waits_for_a_server_with_the_token(&self, host: &Seen<'_>) -> bool {
        let would_refuse_it = |server: &Seen<'_>| {
            server.is_a_managed_member()
                && server.runs_etcd()
                && server.tokens().is_some_and(|own| own.rejects_its_own)
                && self.server_token.is_some()
                && !self.has_a_stale_token(server)
        };
        host.spec.is_a_server()
            && host.parts() == Parts::NoEtcd
            && host.is_a_managed_member()
            && !host.is_healthy()
            && self.servers().any(would_refuse_it)
    }

    pub fn has_an_external_datastore(&self) -> bool {
        self.servers().filter_map(Seen::tokens).any(|own| own.has_an_external_datastore)
    }

    /// The servers that have the record of a rotation that has begun to take effect. A record of
    /// another token than the cluster's is left over from a run that changed nothing, or from before
    /// a restore.
    pub fn rotating_servers(&self) -> impl Iterator<Item = &Seen<'a>> {
        let counts = |rotation: RotationFacts| {
            self.server_token == Some(rotation.new)
                || (rotation.is_unconfirmed && self.server_token == Some(rotation.old))
        };
        self.servers().filter(move |server| server.rotation().is_some_and(counts))
    }

    pub fn is_rotating(&self) -> bool {
        self.rotating_servers().next().is_some()
    }

    /// The server that was asked to rotate the token, and was not heard to succeed.
    pub fn unconfirmed_rotator(&self) -> Option<&Seen<'a>> {
        self.rotating_servers()
            .find(|server| server.rotation().is_some_and(|own| own.is_unconfirmed))
    }

    /// Comes once that server has rotated the token.
    pub fn note_as_rotated(&mut self, index: usize) {
        self.server_token = self.hosts.get(index).and_then(Seen::rotation).map(|own| own.new);
    }
}
