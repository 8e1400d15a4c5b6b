//! What a cluster may turn on that needs more ports: the embedded registry, and WireGuard.

use super::linux::cni_of;
use crate::checks::CheckInput;
use crate::config::{charts, manifests};
use crate::host::{NodePath, Role, system};
use crate::node::Firewall;

/// Where the nodes tell each other which images they have.
const PEER_TO_PEER_PORT: u16 = 5001;

/// Each CNI's interface, with its port.
const WIREGUARD_INTERFACES: [(&str, &str); 5] = [
    ("flannel-wg", "51820/udp"),
    ("flannel-wg-v6", "51821/udp"),
    ("wireguard.cali", "51820/udp"),
    ("wg-v6.cali", "51821/udp"),
    ("cilium_wg0", "51871/udp"),
];

pub struct Features {
    pub has_embedded_registry: bool,
    wireguard_ports: Vec<&'static str>,
}

impl Features {
    /// By the node's config and manifests, and by what runs on it, which is all that an agent has.
    /// `coming` has the names and texts of the manifests that are about to be written.
    pub fn of(input: &CheckInput<'_>, coming: &[(String, String)]) -> Self {
        let interfaces = NodePath::fixed("/sys/class/net");
        let in_use = WIREGUARD_INTERFACES
            .into_iter()
            .filter(|(name, _)| input.root.exists(&interfaces.join(name)));
        let mut wireguard_ports: Vec<&str> = in_use.map(|(_, port)| port).collect();
        if let Some(cni) = cni_of(input.node.role, input.config)
            && asks_for_wireguard(input, coming, &cni)
        {
            wireguard_ports.extend(Firewall::ports_of_wireguard(&cni));
        }
        let is_configured =
            input.node.role == Role::Server && input.config.is_on("embedded-registry");
        Self { has_embedded_registry: is_configured || runs_the_registry(input), wireguard_ports }
    }

    pub fn ports(&self) -> Vec<&'static str> {
        let mut ports = self.wireguard_ports.clone();
        if self.has_embedded_registry {
            // An agent then serves images on the supervisor's port too.
            ports.extend(["5001/tcp", "9345/tcp"]);
        }
        ports
    }
}

fn asks_for_wireguard(input: &CheckInput<'_>, coming: &[(String, String)], cni: &str) -> bool {
    let dir = input.layout.data_dir.join("server/manifests");
    let mut staying = input.root.list(&dir).unwrap_or_default();
    staying.retain(|name| manifests::is_one(name) && coming.iter().all(|(new, _)| new != name));
    let mut texts = staying.iter().filter_map(|name| input.root.peek(&dir.join(name)));
    coming.iter().any(|(_, text)| charts::turns_wireguard_on(text, cni))
        || texts.any(|text| charts::turns_wireguard_on(&text, cni))
}

fn runs_the_registry(input: &CheckInput<'_>) -> bool {
    let Some(rke2) = input.node.process() else { return false };
    let mut holders = system::listeners(&[PEER_TO_PEER_PORT]).into_iter();
    holders.any(|(_, holder)| holder.is_some_and(|running| running.process.pid == rke2.pid))
}
