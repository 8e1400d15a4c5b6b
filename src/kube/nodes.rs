//! Node objects, with the labels and annotations that RKE2 gives a server's.

use super::{ApiError, Client, items, text};
use crate::release::Patch;
use serde_json::Value;
use std::net::IpAddr;

pub const NODES: &str = "/api/v1/nodes";
pub const ETCD_ROLE: &str = "node-role.kubernetes.io/etcd";
pub const CONTROL_PLANE_ROLE: &str = "node-role.kubernetes.io/control-plane";
pub const MEMBER_NAME: &str = "etcd.rke2.cattle.io/node-name";
pub const MEMBER_ADDRESS: &str = "etcd.rke2.cattle.io/node-address";

pub struct Node(pub Value);

pub fn path_of(name: &str) -> String {
    format!("{NODES}/{name}")
}

impl Client {
    pub fn node(&self, name: &str) -> Result<Option<Node>, ApiError> {
        Ok(self.find(&path_of(name))?.map(Node))
    }

    pub fn nodes_with(&self, label: &str) -> Result<Vec<Node>, ApiError> {
        self.list(NODES, label).map(|object| object.map(Node)).collect()
    }
}

impl Node {
    pub fn name(&self) -> &str {
        text(&self.0, "/metadata/name")
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.0.pointer("/metadata/annotations")?.get(key)?.as_str()
    }

    pub fn has_the_label(&self, key: &str) -> bool {
        self.0.pointer("/metadata/labels").is_some_and(|labels| labels.get(key).is_some())
    }

    pub fn is_cordoned(&self) -> bool {
        self.0.pointer("/spec/unschedulable") == Some(&Value::Bool(true))
    }

    pub fn is_ready(&self) -> bool {
        items(&self.0, "/status/conditions").any(|condition| {
            text(condition, "/type") == "Ready" && text(condition, "/status") == "True"
        })
    }

    pub fn version(&self) -> Option<Patch> {
        Patch::reported(text(&self.0, "/status/nodeInfo/kubeletVersion"))
    }

    pub fn address(&self) -> Option<IpAddr> {
        let mut addresses = items(&self.0, "/status/addresses");
        text(addresses.find(|each| text(each, "/type") == "InternalIP")?, "/address").parse().ok()
    }
}
