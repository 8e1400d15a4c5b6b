//! Between a host's config.yaml and the settings of a cluster file. It is done on the host, so the
//! secrets in that file never leave it, and its comments stay.

use crate::cluster::file::{Settings, is_left_to_the_tool};
use crate::config::keys::{self, Kind};
use crate::config::{Change, Config, Edit, Value};
use crate::error::Result;
use crate::host::Role;
use crate::node::Rke2State;

/// The cluster knows the node by these, so they stay unless the file says otherwise.
const IDENTITY: [&str; 4] = ["node-name", "node-ip", "data-dir", "with-node-id"];

/// Whether RKE2 reads the key on this node, and a cluster file may hold it.
fn belongs_in_the_file(key: &str, role: Role) -> bool {
    let is_read = keys::lookup(key).is_some_and(|known| role == Role::Server || !known.server_only);
    is_read && !is_left_to_the_tool(key) && !keys::is_secret(key)
}

/// Each once, in the order of the file.
fn keys_in(config: &Config) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    let keys = config.main.entries.iter().map(|entry| entry.key.trim_end_matches('+'));
    keys.filter(|key| seen.insert(*key)).collect()
}

/// The text that config.yaml is to have, or `None` if RKE2 reads those settings from it already.
pub fn edited(node: &Rke2State, settings: &Settings) -> Result<Option<String>> {
    let before = node.readable_config()?;
    let mut edits = Vec::new();
    for key in keys_in(before) {
        let is_managed = belongs_in_the_file(key, node.role) && !IDENTITY.contains(&key);
        if is_managed && !settings.names(key) {
            edits.push(Edit { key: key.into(), change: Change::Unset });
        }
    }
    let mut config = before.clone();
    for edit in &edits {
        // A drop-in may set the key too. Those are the host's own, and stay.
        config.main = config.main.clone().edited(edit).unwrap_or(config.main);
    }
    for (key, value) in &settings.0 {
        let change = value.clone().map_or(Change::Unset, Change::Set);
        if !is_in_force(before, key, value.as_ref()) {
            config = config.edited(&Edit { key: key.clone(), change })?;
        }
    }
    if config.main.text == before.main.text {
        return Ok(None);
    }
    // --config-from refuses a file with no settings, and `debug` is off anyway.
    if config.main.entries.is_empty() {
        config.main.text.push_str("debug: false\n");
    }
    Ok(Some(config.main.text))
}

fn is_in_force(config: &Config, key: &str, value: Option<&Value>) -> bool {
    let Some(value) = value else { return config.place_of(key).is_none() };
    let wanted: Vec<String> = value.items().iter().map(Value::as_read).collect();
    match keys::lookup(key).map(|known| known.kind) {
        Some(Kind::Switch) => {
            config.is_on(key) == (wanted == ["true"]) && config.text(key).is_some()
        }
        _ => config.list(key) == wanted || config.main.items(key) == Some(wanted),
    }
}
