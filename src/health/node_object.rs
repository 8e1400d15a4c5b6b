//! This node as the API has it.

use super::{Health, require_version};
use crate::kube::nodes::{Condition, Node};
use crate::kube::{Client, Kubeconfig};

pub struct NodeObject {
    pub api: Client,
    pub name: String,
    pub(super) object: Node,
}

impl NodeObject {
    /// Asked with the kubelet's own credentials, which also hold the node's name.
    pub fn read(health: &Health<'_>) -> Result<Self, String> {
        let (api, name) = credentials(health)?;
        let object = api.existing_node(&name)?;
        Ok(Self { api, name, object })
    }

    /// `None` if the cluster has no such Node.
    pub fn find(health: &Health<'_>) -> Result<Option<Self>, String> {
        let (api, name) = credentials(health)?;
        Ok(api.node(&name)?.map(|object| Self { api, name, object }))
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.object.condition(kind)
    }

    pub fn is_cordoned(&self) -> bool {
        self.object.is_cordoned()
    }

    pub fn require_ready(&self, health: &Health<'_>) -> Result<(), String> {
        let name = &self.name;
        let ready = self.condition("Ready").ok_or(format!("the Node {name} has no status yet"))?;
        if !ready.holds() {
            return Err(format!("the Node {name} is not Ready: {}", ready.message));
        }
        // Just after a restart, Ready may still be the old kubelet's word.
        let reported =
            self.object.version().ok_or(format!("the Node {name} reports no version"))?;
        let version = health.version_unless_pinned(&["runtime-image", "kubelet-path"]);
        require_version(&format!("the Node {name}"), reported, version)
    }
}

fn credentials(health: &Health<'_>) -> Result<(Client, String), String> {
    let Kubeconfig { api, user } =
        Kubeconfig::load(health.root, &health.layout.kubelet_kubeconfig())?;
    Ok((api, user.trim_start_matches("system:node:").to_owned()))
}
