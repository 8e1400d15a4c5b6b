//! The ConfigMap in which `cluster` keeps the cluster's name, and the gate's note.

use super::{ApiError, Client};
use serde_json::{Value, json};

const CONFIG_MAPS: &str = "/api/v1/namespaces/kube-system/configmaps";
const NAME: &str = "rke2-install";

pub struct OwnConfigMap {
    pub cluster_name: Option<String>,
    pub gate_note: Option<String>,
}

impl Client {
    pub fn own_config_map(&self) -> Result<OwnConfigMap, ApiError> {
        let found = self.find(&format!("{CONFIG_MAPS}/{NAME}"))?;
        let value = |key: &str| Some(found.as_ref()?.get("data")?.get(key)?.as_str()?.to_owned());
        Ok(OwnConfigMap { cluster_name: value("name"), gate_note: value("gate") })
    }

    /// The caller has the cluster's lock, and has seen that the cluster has no name.
    pub fn name_the_cluster(&self, name: &str) -> Result<(), ApiError> {
        self.set_own_data(json!({"name": name}))
    }

    /// The caller has the cluster's lock. `None` deletes the note.
    pub fn set_the_gates_note(&self, note: Option<&str>) -> Result<(), ApiError> {
        self.set_own_data(json!({"gate": note}))
    }

    fn set_own_data(&self, data: Value) -> Result<(), ApiError> {
        let path = format!("{CONFIG_MAPS}/{NAME}");
        if self.find(&path)?.is_none() {
            self.create(CONFIG_MAPS, &json!({"metadata": {"name": NAME}}))?;
        }
        self.patch(&path, &json!({"data": data}))
    }
}
