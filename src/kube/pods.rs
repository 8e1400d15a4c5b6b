//! What this tool reads of a Pod.

use super::Client;
use super::lists::Objects;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Pod {
    pub metadata: Metadata,
    #[serde(default)]
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub namespace: String,
    pub name: String,
    /// A StatefulSet gives a pod's replacement the same name, but never the same uid.
    pub uid: String,
    deletion_timestamp: Option<String>,
    annotations: Annotations,
    owner_references: Vec<Owner>,
}

#[derive(Default, Deserialize)]
struct Annotations {
    #[serde(rename = "kubernetes.io/config.mirror")]
    mirror: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner {
    kind: String,
    controller: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    phase: String,
    pub init_container_statuses: Vec<Container>,
    pub container_statuses: Vec<Container>,
}

#[derive(Deserialize)]
pub struct Container {
    pub name: String,
    pub ready: Option<bool>,
    #[serde(default)]
    pub state: State,
}

/// At most one of these is set.
#[derive(Default, Deserialize)]
pub struct State {
    pub waiting: Option<Waiting>,
    pub running: Option<Running>,
    pub terminated: Option<Terminated>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Waiting {
    pub reason: String,
    pub message: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Running {
    pub started_at: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Terminated {
    pub reason: String,
}

impl Client {
    pub fn all_pods_on(&self, node: &str) -> Objects<'_, Pod> {
        self.select("/api/v1/pods", "fieldSelector", &format!("spec.nodeName={node}"))
    }

    /// A kubelet may list no others.
    pub fn pods_on(&self, node: &str, namespace: &str) -> Objects<'_, Pod> {
        let path = format!("/api/v1/namespaces/{namespace}/pods");
        self.select(&path, "fieldSelector", &format!("spec.nodeName={node}"))
    }
}

impl Pod {
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.metadata.namespace, self.metadata.name)
    }

    /// The kind of the object that would create it again.
    pub fn controller(&self) -> Option<&str> {
        let owner = self.metadata.owner_references.iter().find(|owner| owner.controller)?;
        Some(&owner.kind)
    }

    pub fn is_static(&self) -> bool {
        self.metadata.annotations.mirror.is_some()
    }

    pub fn is_ending(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn has_finished(&self) -> bool {
        ["Succeeded", "Failed"].contains(&self.status.phase.as_str())
    }
}
