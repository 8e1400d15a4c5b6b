//! Whether a Plan of system-upgrade-controller is complete, asked with a pod's own account.

use crate::error::{Error, Result};
use crate::kube::nodes::{NODES, Node};
use crate::kube::{ServiceAccount, items, text};
use serde_json::Value;

pub struct Plans(ServiceAccount);

impl Plans {
    pub fn of_this_pod() -> Result<Self> {
        ServiceAccount::of_this_pod().map(Self).ok_or_else(|| {
            Error::usage(
                "this is no pod with a service account",
                "It is meant for the Plans of `rke2-install generate upgrade-plan`.",
            )
        })
    }

    /// The controller labels a node with the Plan's hash only once its job has succeeded.
    pub fn is_complete(&self, name: &str, version: &str) -> Result<(), String> {
        let ServiceAccount { api, namespace } = &self.0;
        let plan =
            api.get(&format!("/apis/upgrade.cattle.io/v1/namespaces/{namespace}/plans/{name}"))?;
        let hash = text(&plan, "/status/latestHash");
        if hash.is_empty() || text(&plan, "/status/latestVersion") != version.replace('+', "-") {
            return Err(format!("the Plan {name} is not at {version} yet"));
        }
        let labels = plan
            .pointer("/spec/nodeSelector/matchLabels")
            .and_then(Value::as_object)
            .into_iter()
            .flatten();
        let mut terms: Vec<String> =
            labels.map(|(key, value)| format!("{key}={}", text(value, ""))).collect();
        terms.extend(items(&plan, "/spec/nodeSelector/matchExpressions").map(|term| {
            let key = text(term, "/key");
            let values =
                items(term, "/values").map(|value| text(value, "")).collect::<Vec<_>>().join(",");
            match text(term, "/operator") {
                "Exists" => key.to_owned(),
                "DoesNotExist" => format!("!{key}"),
                operator => format!("{key} {} ({values})", operator.to_lowercase()),
            }
        }));
        terms.push(format!("plan.upgrade.cattle.io/{name} notin ({hash},disabled)"));
        match api.list::<Node>(NODES, &terms.join(",")).next().transpose()? {
            Some(node) => Err(format!("the Plan {name} is not done with the node {}", node.name())),
            None => Ok(()),
        }
    }
}
