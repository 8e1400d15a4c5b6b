//! This node as the API has it.

use super::{Health, require_version};
use crate::kube::{Client, Kubeconfig, items, text};
use crate::release::Patch;
use serde_json::Value;

pub struct NodeObject {
    pub api: Client,
    pub name: String,
    object: Value,
}

impl NodeObject {
    /// Asked with the kubelet's own credentials, which also hold the node's name.
    pub fn read(health: &Health<'_>) -> Result<Self, String> {
        let Kubeconfig { api, user } =
            Kubeconfig::load(health.root, &health.layout.kubelet_kubeconfig())?;
        let name = user.trim_start_matches("system:node:").to_owned();
        let object = api.get(&format!("/api/v1/nodes/{name}"))?;
        Ok(Self { api, name, object })
    }

    pub fn condition(&self, kind: &str) -> Option<&Value> {
        items(&self.object, "/status/conditions").find(|each| text(each, "/type") == kind)
    }

    pub fn require_ready(&self, health: &Health<'_>) -> Result<(), String> {
        let name = &self.name;
        let ready = self.condition("Ready").ok_or(format!("the Node {name} has no status yet"))?;
        if text(ready, "/status") != "True" {
            return Err(format!("the Node {name} is not Ready: {}", text(ready, "/message")));
        }
        // Just after a restart, Ready may still be the old kubelet's word.
        let reported = Patch::reported(text(&self.object, "/status/nodeInfo/kubeletVersion"));
        let reported = reported.ok_or(format!("the Node {name} reports no version"))?;
        let version = health.version_unless_pinned(&["runtime-image", "kubelet-path"]);
        require_version(&format!("the Node {name}"), reported, version)
    }
}
