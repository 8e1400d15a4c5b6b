//! What RKE2 has left in the data dir.

use crate::config::Token;
use crate::host::{NodePath, Os, Role, Root};
use crate::net::CaBundle;
use crate::node::SQLITE_DATABASE;
use crate::release::Version;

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
