//! Questions for all of a cluster's servers, and not only the one that a node was told of.

use super::tokens::Admission;
use crate::config::{API_PORT, ServerUrl, Token};
use crate::host::threads::side_by_side;
use crate::host::{Role, Root};
use crate::net::{CaBundle, ClientIdentity, Probe, Trust};
use crate::node::Rke2State;
use crate::release::Patch;

const MOST_SERVERS: usize = 16;

/// One server that has proved its CA, and a token that it accepts from an agent.
pub struct Gateway<'a> {
    pub server: &'a ServerUrl,
    pub trust: &'a Trust,
    pub token: &'a Token,
}

impl Gateway<'_> {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        let probe = Probe::new(self.trust.clone(), None).ok()?;
        let url = format!("{}/v1-rke2/{name}", self.server);
        let reply = probe.get(&url, Some(self.token.credential(Role::Agent))).ok()?;
        (reply.status == 200).then_some(reply.body)
    }

    /// Each as `ADDRESS:PORT`.
    pub fn api_servers(&self) -> Vec<String> {
        let listed = self.get("apiservers").and_then(|body| serde_json::from_slice(&body).ok());
        let mut addresses: Vec<String> = listed.unwrap_or_default();
        addresses.truncate(MOST_SERVERS);
        addresses
    }

    /// The oldest that any API server reports, since a kubelet must be newer than none of them.
    ///
    /// A token cannot read the API. But it gets kube-proxy's certificate, with a key, and that can.
    pub fn kubernetes_version(&self, ca: &CaBundle) -> Result<Patch, String> {
        let pair =
            self.get("client-kube-proxy.crt").ok_or("the server gives no client certificate")?;
        let mut addresses = self.api_servers();
        addresses.push(format!("{}:{API_PORT}", self.server.host()));
        let ask = |address: &String| {
            let identity = ClientIdentity::from_pem(&pair, &pair)?;
            let probe =
                Probe::new(Trust::Cluster(ca.certificates().to_vec()), Some(identity)).ok()?;
            let reply = probe.get(&format!("https://{address}/version"), None).ok()?;
            let version: serde_json::Value = serde_json::from_slice(&reply.body).ok()?;
            Patch::reported(version.get("gitVersion")?.as_str()?)
        };
        let oldest = side_by_side(&addresses, ask).into_iter().flatten().min();
        oldest.ok_or(format!("no API server answers on port {API_PORT}"))
    }
}

/// Whether another server of this server's cluster accepts `token`. RKE2 reads its passwords when
/// it starts, so after a rotation only a server that has restarted does so.
pub fn accept_the_server_token(root: &Root, node: &Rke2State, token: &Token) -> bool {
    let of_agents = root.peek(&node.layout.data_dir.join("server/agent-token"));
    let present =
        of_agents.and_then(|text| text.parse().ok()).or(node.cluster.server_token.clone());
    let (Some(present), Some(ca), Ok(own)) = (present, &node.cluster.ca, "127.0.0.1".parse())
    else {
        return false;
    };
    if !node.is_started() {
        return false;
    }
    let trust = Trust::Cluster(ca.certificates().to_vec());
    let accepts = |address: &String| {
        let peer: ServerUrl = address.rsplit_once(':')?.0.parse().ok()?;
        Admission::ask(&peer, &trust, token, Role::Server).ok()
    };
    let addresses = Gateway { server: &own, trust: &trust, token: &present }.api_servers();
    side_by_side(&addresses, accepts).contains(&Some(Admission::Accepted))
}
