//! The API, as a pod reaches it with its own account.

use super::Client;
use crate::net::{CaBundle, Probe, Trust};
use std::path::PathBuf;
use std::{env, fs};

pub struct ServiceAccount {
    pub api: Client,
    pub namespace: String,
}

impl ServiceAccount {
    /// `None` outside a pod.
    pub fn of_this_pod() -> Option<Self> {
        // A HostProcess container has its volumes there.
        let sandbox = env::var("CONTAINER_SANDBOX_MOUNT_POINT").unwrap_or("/".into());
        let dir = PathBuf::from(sandbox).join("var/run/secrets/kubernetes.io/serviceaccount");
        let host = env::var("KUBERNETES_SERVICE_HOST").ok()?;
        let host = if host.contains(':') { format!("[{host}]") } else { host };
        let port = env::var("KUBERNETES_SERVICE_PORT").ok()?;
        let ca = CaBundle::parse(&fs::read(dir.join("ca.crt")).ok()?)?;
        let api = Client {
            server: format!("https://{host}:{port}"),
            probe: Probe::new(Trust::Only(ca.certificates().to_vec()), None).ok()?,
            bearer: Some(super::client::Bearer::File(dir.join("token"))),
        };
        Some(Self { api, namespace: fs::read_to_string(dir.join("namespace")).ok()?.trim().into() })
    }
}
