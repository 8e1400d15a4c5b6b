//! A kubeconfig that a person gives, which may have many contexts.

use super::Client;
use super::client::Bearer;
use crate::config::{ConfigFile, Document, Value};
use crate::error::{Error, Remedy, Result};
use crate::host::files;
use crate::net::{CaBundle, ClientIdentity, Probe, Trust};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::path::Path;

impl Client {
    /// With the file's current context. The paths in it are relative to `dir`.
    pub fn of_a_kubeconfig(file: &ConfigFile, dir: &Path) -> Result<Self> {
        connect(&file.parse()?, dir).map_err(|cause| {
            Error::usage(
                format!("the kubeconfig {} is not usable: {cause}", file.name),
                Remedy::OneNodeFlag
                    .worded("`rke2-install generate kubeconfig` on a server makes one that is."),
            )
        })
    }
}

fn connect(document: &Document, dir: &Path) -> Result<Client, String> {
    let named = |kind: &str, name: Option<&Value>| {
        let name = name.map(Value::as_read).unwrap_or_default();
        let all = document.get(&format!("{kind}s")).map(|entry| entry.value.items());
        let is_it = |item: &&Value| item.get("name").is_some_and(|own| own.as_read() == name);
        let found = all.unwrap_or_default().iter().find(is_it).and_then(|item| item.get(kind));
        found.ok_or(format!("it has no {kind} named \"{name}\""))
    };
    let current = document.get("current-context").ok_or("it has no current-context")?;
    let context = named("context", Some(&current.value))?;
    let cluster = named("cluster", context.get("cluster"))?;
    let user = named("user", context.get("user"))?;

    let server = cluster.get("server").map(Value::as_read).unwrap_or_default();
    if !server.starts_with("https://") || server.contains('@') {
        return Err("its server is not an https:// URL without a login".into());
    }
    let trust = match material(cluster, "certificate-authority", dir)? {
        Some(pem) => Trust::Cluster(
            CaBundle::parse(&pem).ok_or("its CA does not parse")?.certificates().into(),
        ),
        None => Trust::system(Vec::new()),
    };
    let pair = material(user, "client-certificate", dir)?.zip(material(user, "client-key", dir)?);
    let identity = pair.and_then(|(certificate, key)| ClientIdentity::from_pem(&certificate, &key));
    let bearer = user.get("token").map(|token| Bearer::Token(token.as_read().into()));
    if identity.is_none() && bearer.is_none() {
        return Err(
            "its user has neither a token nor a client certificate, and no plugin is run".into()
        );
    }
    let probe = Probe::new(trust, identity).map_err(|failure| failure.to_string())?;
    Ok(Client { server, probe, bearer })
}

/// From `NAME-data`, or from the file that `NAME` gives.
fn material(section: &Value, name: &str, dir: &Path) -> Result<Option<Vec<u8>>, String> {
    if let Some(inline) = section.get(&format!("{name}-data")) {
        let bytes = BASE64_STANDARD.decode(inline.as_read());
        return bytes.map(Some).map_err(|_| format!("its {name}-data is not base64"));
    }
    let Some(path) = section.get(name).map(|path| dir.join(path.as_read())) else {
        return Ok(None);
    };
    let bytes = files::read_small(&path).map_err(|error| error.message)?;
    bytes.map(Some).ok_or(format!("there is no {}, which it names as {name}", path.display()))
}
