//! The ConfigMap with the name that a cluster file has given the cluster.

use super::{ApiError, Client};
use serde_json::json;

const CONFIG_MAPS: &str = "/api/v1/namespaces/kube-system/configmaps";
const NAME: &str = "rke2-install";

impl Client {
    pub fn cluster_name(&self) -> Result<Option<String>, ApiError> {
        let found = self.find(&format!("{CONFIG_MAPS}/{NAME}"))?;
        Ok(found.and_then(|map| Some(map.pointer("/data/name")?.as_str()?.to_owned())))
    }

    /// The caller has the cluster's lock, and has seen that the cluster has no name.
    pub fn name_the_cluster(&self, name: &str) -> Result<(), ApiError> {
        let path = format!("{CONFIG_MAPS}/{NAME}");
        let map = json!({"metadata": {"name": NAME}, "data": {"name": name}});
        match self.find(&path)? {
            Some(_) => self.patch(&path, &map),
            None => self.create(CONFIG_MAPS, &map).map(drop),
        }
    }
}
