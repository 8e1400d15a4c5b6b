//! The Kubernetes API, through the kubeconfig files that RKE2 writes, each with one cluster and one user.

use super::Client;
use crate::config::{ConfigFile, Value};
use crate::host::{NodePath, Root};
use crate::net::{CaBundle, ClientIdentity, Probe, Trust};
use base64::prelude::{BASE64_STANDARD, Engine};

pub struct Kubeconfig {
    pub api: Client,
    /// The name in the client certificate.
    pub user: String,
}

impl Kubeconfig {
    /// The error says what is missing, as a reason why the node is not healthy yet.
    pub fn load(root: &Root, path: &NodePath) -> Result<Self, String> {
        let file = ConfigFile::read(root, path).map_err(|error| error.message)?;
        let document = file
            .ok_or(format!("{path} has not been written"))?
            .parse()
            .map_err(|error| error.message)?;
        let section = |list: &str, item: &str| document.get(list)?.value.items().first()?.get(item);
        let material = |section: &Value, name: &str| match section.get(&format!("{name}-data")) {
            Some(inline) => BASE64_STANDARD.decode(inline.as_read()).ok(),
            None => root.read_small(&section.get(name)?.as_read().parse().ok()?).ok()?,
        };
        let parts = || {
            let cluster = section("clusters", "cluster")?;
            let user = section("users", "user")?;
            let ca = CaBundle::parse(&material(cluster, "certificate-authority")?)?;
            let identity = ClientIdentity::from_pem(
                &material(user, "client-certificate")?,
                &material(user, "client-key")?,
            )?;
            let user = identity.common_name()?;
            let probe =
                Probe::new(Trust::Cluster(ca.certificates().to_vec()), Some(identity)).ok()?;
            let server = cluster.get("server")?.as_read();
            Some(Self { api: Client { server, probe, bearer: None }, user })
        };
        parts().ok_or(format!("{path} lacks a usable server, CA or client certificate"))
    }
}
