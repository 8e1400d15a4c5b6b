//! What RKE2 has left in the data dir.

use crate::config::Token;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::{NodePath, Os, Role, Root};
use crate::net::CaBundle;
use crate::node::{Rke2State, SQLITE_DATABASE};
use crate::release::Version;
use crate::text::decode;

pub struct ClusterData {
    /// A cluster has admitted the node. RKE2 writes the CAs before that, and so they do not count.
    pub has_joined: bool,
    /// An etcd member's log, or a SQLite database. A failed join leaves only the member's name.
    pub has_datastore: bool,
    pub ca: Option<CaBundle>,
    pub has_server_ca: bool,
    pub server_token: Option<Token>,
    /// The release that last unpacked its programs here.
    pub version: Option<Version>,
}

impl ClusterData {
    pub fn observe(root: &Root, data_dir: &NodePath) -> Self {
        let has = |path: &str| root.exists(&data_dir.join(path));
        let ca = root.read_small(&data_dir.join("agent/server-ca.crt")).ok().flatten();
        Self {
            has_joined: has("agent/client-kubelet.crt"),
            // The link leads to `data/v1.33.1-rke2r1-<hash>/bin`.
            version: root
                .follow(&data_dir.join("bin"))
                .ok()
                .and_then(|bin| bin.parent().name().rsplit_once('-')?.0.parse().ok()),
            has_datastore: has("server/db/etcd/member/wal") || has(SQLITE_DATABASE),
            ca: ca.and_then(|raw| CaBundle::parse(&raw)),
            has_server_ca: has("server/tls/server-ca.crt"),
            server_token: root
                .peek(&data_dir.join("server/token"))
                .and_then(|text| text.parse().ok()),
        }
    }

    pub fn role(&self) -> Option<Role> {
        let is_a_servers = Os::HOST == Os::Linux && (self.has_server_ca || self.has_datastore);
        self.exists().then_some(if is_a_servers { Role::Server } else { Role::Agent })
    }

    pub fn exists(&self) -> bool {
        self.has_joined || self.has_datastore
    }
}

impl Rke2State {
    /// A reset rewrites a server's own copy. Its agent's follows only at the next start.
    pub fn ca_of_its_data(&self, root: &Root) -> Option<CaBundle> {
        let own = root.peek(&self.layout.data_dir.join("server/tls/server-ca.crt"));
        let own = own.filter(|_| self.role == Role::Server);
        own.and_then(|pem| CaBundle::parse(pem.as_bytes())).or(self.cluster.ca.clone())
    }

    /// The one that this server admits another server with.
    pub fn server_token(&self, root: &Root) -> Result<Token> {
        written_token(root, &self.layout.data_dir.join("server/token"))
    }

    /// The cluster's token for agents, as this server has last started with it. A cluster that has
    /// none of its own has the server's token in that file.
    pub fn own_agent_token(&self, root: &Root) -> Result<Option<Token>> {
        let of_servers = self.server_token(root)?;
        let path = self.layout.data_dir.join("server/agent-token");
        if !root.exists(&path) {
            return Ok(None);
        }
        let of_agents = written_token(root, &path)?;
        let is_own = !of_agents.names_the_server() && !of_agents.has_the_secret_of(&of_servers);
        Ok(is_own.then_some(of_agents))
    }
}

fn written_token(root: &Root, path: &NodePath) -> Result<Token> {
    written_at_the_start(root, path)?.parse().map_err(|cause| {
        Error::new(
            Code::ConfigInvalid,
            format!("{path} is not usable: {cause}"),
            "Restart the server, which writes it anew.",
        )
    })
}

/// The text of a file that a server makes when it first starts.
pub fn written_at_the_start(root: &Root, path: &NodePath) -> Result<String> {
    let absent = || {
        Error::new(
            Code::CheckFailed,
            format!("there is no {path}"),
            Fix::from("A server writes it when it first starts:")
                .and(Remedy::Install.worded("`rke2-install --start`.")),
        )
    };
    root.read_small(path)?.and_then(|bytes| decode(&bytes)).ok_or_else(absent)
}
