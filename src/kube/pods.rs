//! What this tool reads of a Pod.

use super::lists::Objects;
use super::metadata::{Metadata, Owner};
use super::nodes::{Condition, Taint};
use super::{ApiError, Client};
use crate::text::read_small;
use reqwest::Method;
use serde::Deserialize;
use std::time::Duration;

/// A log comes through a tunnel from the kubelet, and hangs when that is broken.
const LOG_LIMIT: Duration = Duration::from_secs(2);

/// Which start of a container is meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// The one that runs, or else the one that has ended last.
    Latest,
    Previous,
}

#[derive(Deserialize)]
pub struct Pod {
    pub metadata: Metadata,
    #[serde(default)]
    pub spec: Spec,
    #[serde(default)]
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub node_name: String,
    pub scheduler_name: String,
    pub tolerations: Vec<Toleration>,
    pub host_network: bool,
    containers: Vec<ContainerSpec>,
    init_containers: Vec<ContainerSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerSpec {
    image: String,
    ports: Vec<Port>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Port {
    name: String,
    container_port: u16,
    pub host_port: Option<u16>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Toleration {
    key: String,
    operator: String,
    value: String,
    effect: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    phase: String,
    #[serde(rename = "podIP")]
    pub address: String,
    conditions: Vec<Condition>,
    pub init_container_statuses: Vec<Container>,
    pub container_statuses: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: String,
    pub image: String,
    pub ready: Option<bool>,
    pub restart_count: u32,
    pub state: State,
    pub last_state: State,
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
#[serde(default, rename_all = "camelCase")]
pub struct Terminated {
    pub reason: String,
    pub message: String,
    pub exit_code: i64,
    pub started_at: Option<String>,
    pub finished_at: Option<String>,
}

impl Client {
    /// The last lines of a container's log.
    pub fn log_of(&self, pod: &Pod, container: &str, start: Start) -> Result<String, ApiError> {
        let Metadata { namespace, name, .. } = &pod.metadata;
        let path = format!(
            "/api/v1/namespaces/{namespace}/pods/{name}/log?container={container}\
             &previous={}&tailLines=200&limitBytes=262144",
            start == Start::Previous
        );
        self.exchange(Method::GET, &path, None, LOG_LIMIT, |response| {
            Ok(String::from_utf8_lossy(&read_small(response)?).into_owned())
        })
    }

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

    pub fn images(&self) -> impl Iterator<Item = &str> {
        let containers = self.spec.init_containers.iter().chain(&self.spec.containers);
        containers.map(|container| container.image.as_str())
    }

    /// The kind of the object that would create it again.
    pub fn controller(&self) -> Option<&str> {
        let owner = self.metadata.owner_references.iter().find(|owner| owner.controller)?;
        Some(&owner.kind)
    }

    /// Like `Deployment default/web`, or `Pod default/web` if it has no controller.
    pub fn workload(&self) -> String {
        let namespace = &self.metadata.namespace;
        let owner = self.metadata.owner_references.iter().find(|owner| owner.controller);
        let Some(Owner { kind, name, .. }) = owner.filter(|_| !self.is_static()) else {
            return format!("Pod {}", self.full_name());
        };
        // A Deployment names its ReplicaSets after itself and a hash.
        match name.rsplit_once('-') {
            Some((deployment, _)) if kind == "ReplicaSet" => {
                format!("Deployment {namespace}/{deployment}")
            }
            _ => format!("{kind} {namespace}/{name}"),
        }
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.status.conditions.iter().find(|condition| condition.r#type == kind)
    }

    pub fn is_ready(&self) -> bool {
        self.condition("Ready").is_some_and(Condition::holds)
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.spec.tolerations.iter().any(|toleration| {
            (toleration.key.is_empty() || toleration.key == taint.key)
                && (toleration.effect.is_empty() || toleration.effect == taint.effect)
                && (toleration.operator == "Exists" || toleration.value == taint.value)
        })
    }

    pub fn ports(&self) -> impl Iterator<Item = &Port> {
        self.spec.containers.iter().flat_map(|container| &container.ports)
    }

    pub fn port_named(&self, name: &str) -> Option<u16> {
        Some(self.ports().find(|port| port.name == name)?.container_port)
    }

    pub fn is_static(&self) -> bool {
        self.metadata.annotations.mirror.is_some()
    }

    pub fn is_ending(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn is_pending(&self) -> bool {
        self.status.phase == "Pending"
    }

    pub fn has_finished(&self) -> bool {
        ["Succeeded", "Failed"].contains(&self.status.phase.as_str())
    }
}
