//! What RKE2 has left in the data dir.

use crate::config::Token;
use crate::host::{NodePath, Os, Role, Root};
use crate::net::CaBundle;
use crate::release::Version;

pub struct ClusterData {
    /// The node has certificates, so RKE2 has run here as part of a cluster.
    pub has_joined: bool,
    pub has_datastore: bool,
    pub ca: Option<CaBundle>,
    pub has_server_ca: bool,
    pub server_token: Option<Token>,
    /// The release that last unpacked its programs here.
    pub version: Option<Version>,
}

impl ClusterData {
    pub fn observe(root: &Root, data_dir: &NodePath) -> Self {
        let names = |dir: &str| root.list(&data_dir.join(dir)).unwrap_or_default();
        let ca = root.read_small(&data_dir.join("agent/server-ca.crt")).ok().flatten();
        Self {
            has_joined: names("agent").iter().any(|name| name.ends_with(".crt")),
            // The link leads to `data/v1.33.1-rke2r1-<hash>/bin`.
            version: root
                .follow(&data_dir.join("bin"))
                .ok()
                .and_then(|bin| bin.parent().name().rsplit_once('-')?.0.parse().ok()),
            has_datastore: root.exists(&data_dir.join("server/db")),
            ca: ca.and_then(|raw| CaBundle::parse(&raw)),
            has_server_ca: root.exists(&data_dir.join("server/tls/server-ca.crt")),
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
