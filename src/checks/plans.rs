//! Whether a Plan of system-upgrade-controller is complete, asked with a pod's own account.

use crate::error::{Error, Result};
use crate::net::{CaBundle, Credential, Probe, Trust};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use std::path::PathBuf;
use std::{env, fs};

pub struct Plans {
    account: PathBuf,
    api: String,
    namespace: String,
    probe: Probe,
}

fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

fn items<'a>(value: &'a Value, pointer: &str) -> impl Iterator<Item = &'a Value> {
    value.pointer(pointer).and_then(Value::as_array).into_iter().flatten()
}

impl Plans {
    pub fn of_this_pod() -> Result<Self> {
        // A HostProcess container has its volumes there.
        let sandbox = env::var("CONTAINER_SANDBOX_MOUNT_POINT").unwrap_or("/".into());
        let account = PathBuf::from(sandbox).join("var/run/secrets/kubernetes.io/serviceaccount");
        let found = || {
            let (host, port) = (
                env::var("KUBERNETES_SERVICE_HOST").ok()?,
                env::var("KUBERNETES_SERVICE_PORT").ok()?,
            );
            let ca = CaBundle::parse(&fs::read(account.join("ca.crt")).ok()?)?;
            Some(Self {
                api: if host.contains(':') {
                    format!("https://[{host}]:{port}")
                } else {
                    format!("https://{host}:{port}")
                },
                namespace: fs::read_to_string(account.join("namespace")).ok()?.trim().into(),
                probe: Probe::new(Trust::Only(ca.certificates().to_vec()), None).ok()?,
                account: account.clone(),
            })
        };
        found().ok_or_else(|| {
            Error::usage(
                "this is no pod with a service account",
                "It is meant for the Plans of `rke2-install generate upgrade-plan`.",
            )
        })
    }

    fn get(&self, path: &str) -> Result<Value, String> {
        // Read anew, since the kubelet renews it.
        let token = fs::read_to_string(self.account.join("token"))
            .map_err(|cause| format!("the pod has no token: {cause}"))?;
        match self
            .probe
            .get(&format!("{}{path}", self.api), Some(Credential::Bearer(&token.trim().into())))
        {
            Ok(reply) if reply.status == 200 => {
                Ok(serde_json::from_slice(&reply.body).unwrap_or_default())
            }
            Ok(reply) => Err(format!(
                "the API answers {} for {}",
                reply.status,
                path.split('?').next().unwrap_or_default()
            )),
            Err(failure) => Err(format!("{} does not answer: {failure}", self.api)),
        }
    }

    /// The controller labels a node with the Plan's hash only once its job has succeeded.
    pub fn is_complete(&self, name: &str, version: &str) -> Result<(), String> {
        let plan = self.get(&format!(
            "/apis/upgrade.cattle.io/v1/namespaces/{}/plans/{name}",
            self.namespace
        ))?;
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
            let (key, values) = (
                text(term, "/key"),
                items(term, "/values").map(|value| text(value, "")).collect::<Vec<_>>().join(","),
            );
            match text(term, "/operator") {
                "Exists" => key.to_owned(),
                "DoesNotExist" => format!("!{key}"),
                operator => format!("{key} {} ({values})", operator.to_lowercase()),
            }
        }));
        terms.push(format!("plan.upgrade.cattle.io/{name} notin ({hash},disabled)"));
        let nodes = self.get(&format!(
            "/api/v1/nodes?limit=1&labelSelector={}",
            utf8_percent_encode(&terms.join(","), NON_ALPHANUMERIC)
        ))?;
        match items(&nodes, "/items").next() {
            Some(node) => Err(format!(
                "the Plan {name} is not done with the node {}",
                text(node, "/metadata/name")
            )),
            None if nodes.get("items").is_none() => {
                Err("the API's answer is no list of nodes".into())
            }
            None => Ok(()),
        }
    }
}
