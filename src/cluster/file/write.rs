//! Writes the cluster file that describes hosts as they are.

use super::identity::ADDRESS_KEYS;
use super::placeholder::{self, LITERAL};
use super::{FORMAT, HostSpec, Settings, SshSpec};
use crate::cluster::board::Row;
use crate::cluster::protocol::facts::Facts;
use crate::config::{SUPERVISOR_PORT, ServerUrl, Value, keys, scalar};
use crate::host::Os;
use crate::release::Version;
use crate::text::list;
use std::fmt::Display;

const LEFT_OUT: &str = "\
# The token, other secrets, drop-ins, registries.yaml and manifests stay as they are on the hosts.
# A host that you add gets the token, and otherwise only what this file names.
";

pub struct Imported {
    pub spec: HostSpec,
    pub facts: Facts,
    pub row: Row,
    /// The keys of its config.yaml that may hold a secret.
    pub left_out: Vec<String>,
}

impl Imported {
    fn server(&self) -> Option<&str> {
        self.facts.membership.as_ref()?.server.as_deref()
    }
}

/// `unseen` are the names of the Nodes whose hosts were not reached.
pub fn text_of(name: &str, version: &Version, hosts: &[Imported], unseen: &[&str]) -> String {
    let mut text = format!("{LEFT_OUT}{}", keys_left_out(hosts));
    text.push_str(&heading(name, version));
    if let Some(address) = shared_address(hosts) {
        text.push_str(&format!("address: {}\n", scalar::written(&address)));
    }
    let ssh = hosts.first().map(|first| ssh(&first.spec.ssh)).unwrap_or_default();
    if !ssh.is_empty() {
        text.push_str(&format!("ssh: {{{ssh}}}\n"));
    }
    let (servers, agents): (Vec<&Imported>, Vec<&Imported>) =
        hosts.iter().partition(|host| host.spec.is_a_server());
    text.push_str(&format!("servers:\n{}", group(&servers, "  ")));
    if !agents.is_empty() {
        text.push_str("agents:\n");
    }
    for (os, start) in [(Os::Linux, "  general:\n"), (Os::Windows, "  windows:\n    os: windows\n")]
    {
        let members: Vec<&Imported> =
            agents.iter().copied().filter(|agent| agent.spec.os == os).collect();
        if !members.is_empty() {
            text.push_str(&format!("{start}{}", group(&members, "    ")));
        }
    }
    if !unseen.is_empty() {
        text.push_str(&format!(
            "# These Nodes were not reached, and are still to be added: {}\n",
            list(unseen)
        ));
    }
    text
}

/// The first lines of every file.
pub fn heading(name: &str, version: &impl Display) -> String {
    format!("format: {FORMAT}\nname: {}\nversion: {version}\n", scalar::written(name))
}

fn keys_left_out(hosts: &[Imported]) -> String {
    let mut text = String::new();
    for host in hosts.iter().filter(|host| !host.left_out.is_empty()) {
        let names = host.left_out.iter().map(|key| keys::shown(key));
        text.push_str(&format!("#   {}: {}\n", host.spec.name, list(names)));
    }
    if text.is_empty() {
        return text;
    }
    format!(
        "# These keys may hold a secret, so they are left out here and stay on their hosts:\n{text}"
    )
}

/// Only if all nodes join there, and every server's certificate has it. Otherwise it would be a change.
fn shared_address(hosts: &[Imported]) -> Option<String> {
    let mut urls =
        hosts.iter().filter_map(Imported::server).map(|url| url.parse::<ServerUrl>().ok());
    let url = urls.next()??;
    let name = url.bare_host();
    let is_in_its_certificate = |server: &Imported| {
        server.spec.settings.list("tls-san").iter().any(|listed| listed == name)
    };
    let is_shared = urls.all(|other| other.as_ref() == Some(&url))
        && hosts.iter().filter(|host| host.spec.is_a_server()).all(is_in_its_certificate);
    is_shared.then(|| if url.port() == SUPERVISOR_PORT { name.into() } else { url.to_string() })
}

fn ssh(ssh: &SshSpec) -> String {
    let path =
        |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| path.display().to_string());
    let values = [
        ("user", ssh.user.clone()),
        ("identity", path(&ssh.identity)),
        ("jump", ssh.jump.clone()),
        ("config", path(&ssh.config)),
    ];
    let texts = values
        .into_iter()
        .filter_map(|(key, value)| Some(format!("{key}: {}", scalar::written(&value?))));
    list(texts.chain(ssh.port.map(|port| format!("port: {port}"))))
}

/// What all of its hosts have in common stands once.
fn group(hosts: &[&Imported], margin: &str) -> String {
    let first = hosts.first().map(|first| first.spec.settings.clone()).unwrap_or_default();
    let differs = |key: &str| {
        key.starts_with("node-") && !["node-label", "node-taint"].contains(&key)
            || ADDRESS_KEYS.contains(&key)
            || hosts.iter().any(|host| host.spec.settings.get(key) != first.get(key))
    };
    let shared = first.clone().without(differs);
    let mut text = config(&shared, margin);
    text.push_str(&format!("{margin}hosts:\n"));
    for host in hosts {
        let own = host.spec.settings.clone().without(|key| shared.names(key));
        let inner = format!("{margin}    ");
        let mut lines = config(&own, &inner);
        if host.server().is_none() && host.spec.is_a_server() && hosts.len() > 1 {
            if lines.is_empty() {
                lines = format!("{inner}config:\n");
            }
            lines.push_str(&format!(
                "{inner}  # Without this line, it gets a server to join like the others, with no restart.\n\
                 {inner}  server: null\n"
            ));
        }
        let name = scalar::written(&host.spec.name);
        let key = if lines.is_empty() { "" } else { "host: " };
        text.push_str(&format!("{margin}  - {key}{name}\n{lines}"));
    }
    text
}

fn config(settings: &Settings, margin: &str) -> String {
    let mut text = String::new();
    for (key, value) in &settings.0 {
        let written = |value: &Value| match value {
            Value::Scalar { text, .. } if placeholder::in_text(text).is_some() => {
                format!("{{{LITERAL}: {}}}", scalar::quoted(text))
            }
            Value::Scalar { text, bare: false } => scalar::written(text),
            other => other.render(),
        };
        let value = match value {
            Some(Value::List(items)) => format!("[{}]", list(items.iter().map(written))),
            Some(single) => written(single),
            None => "null".into(),
        };
        text.push_str(&format!("{margin}  {}: {value}\n", scalar::written(key)));
    }
    if text.is_empty() { text } else { format!("{margin}config:\n{text}") }
}
