//! The names and addresses by which a cluster tells its nodes apart. No two hosts may share one.

use super::HostSpec;
use super::item::{Fields, Item};
use crate::config::Value;
use crate::error::Result;
use std::collections::HashMap;
use std::net::IpAddr;

pub const ADDRESS_KEYS: [&str; 3] = ["node-ip", "node-external-ip", "advertise-address"];

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    NodeName(String),
    MemberName(String),
    Address(IpAddr),
}

/// Each identity, with the host that has it.
#[derive(Default)]
pub struct Identities(HashMap<Identity, String>);

impl Identities {
    /// `levels` are those that give the host its config, with the host's own first.
    pub fn claim(
        &mut self,
        host: &HostSpec,
        item: &Item<'_>,
        levels: &[&Fields<'_>],
    ) -> Result<()> {
        // A machine that replaces an absent one may take over its name and its address.
        if !host.stays() {
            return Ok(());
        }
        for identity in Identity::all_of(host) {
            let Some(other) = self.0.get(&identity).filter(|other| **other != host.name) else {
                self.0.insert(identity, host.name.clone());
                continue;
            };
            let key = identity.key();
            let problem = format!("{other} and {} would have the same {key}", host.name);
            let mut fix = format!(
                "Give each host its own, as in `{{host: NAME, config: {{{key}: VALUE}}}}`."
            );
            if key == "node-ip" {
                fix.push_str(" Hosts can share `node-ip: auto`, or the name of an interface.");
            }
            let source = levels.iter().find_map(|level| identity.entry_in(level));
            return Err(source.as_ref().unwrap_or(item).fault(problem, fix));
        }
        Ok(())
    }
}

impl Identity {
    fn all_of(host: &HostSpec) -> Vec<Self> {
        let settings = &host.settings;
        let mut all = Vec::new();
        let name = settings.list("node-name").pop().filter(|name| !name.is_empty());
        if let Some(name) = name.map(|name| name.to_lowercase()) {
            if !settings.is_on("with-node-id") {
                all.push(Self::NodeName(name.clone()));
            }
            // RKE2 names an etcd member after the node, without the id of `with-node-id`.
            let has_another_datastore =
                settings.is_on("disable-etcd") || settings.get("datastore-endpoint").is_some();
            if host.is_a_server() && !has_another_datastore {
                all.push(Self::MemberName(name));
            }
        }
        // Hosts behind one NAT or one virtual IP may share the other addresses.
        let addresses = settings.get("node-ip").map(addresses_in).unwrap_or_default();
        all.extend(addresses.into_iter().map(Self::Address));
        all
    }

    fn key(&self) -> &'static str {
        match self {
            Self::NodeName(_) | Self::MemberName(_) => "node-name",
            Self::Address(_) => "node-ip",
        }
    }

    fn entry_in<'a>(&self, level: &Fields<'a>) -> Option<Item<'a>> {
        let gives_it = |entry: &Item<'_>| match self {
            Self::NodeName(_) | Self::MemberName(_) => true,
            Self::Address(address) => addresses_in(entry.value).contains(address),
        };
        let mut entries = level.get("config")?.entries().ok()?.into_iter();
        entries.find(|entry| entry.key.trim_end_matches('+') == self.key() && gives_it(entry))
    }
}

/// `auto`, the name of an interface and 0.0.0.0 mean another address on each host.
fn addresses_in(value: &Value) -> Vec<IpAddr> {
    let texts = value.items().iter().filter_map(Value::as_written).flat_map(|item| item.split(','));
    let addresses = texts.filter_map(|text| text.trim().parse::<IpAddr>().ok());
    addresses.filter(|address| !address.is_unspecified()).collect()
}
