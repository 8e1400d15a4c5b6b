//! A restore takes from the backup each secret that the file refers to and this machine lacks.

use super::identity::ADDRESS_KEYS;
use super::item::{Fields, Item};
use super::layers::Layers;
use super::read::{OF_A_HOST, OF_THE_SERVERS, host_and_user};
use super::registries;
use crate::backup::{Backup, BackupSource, SavedConfig};
use crate::config::registries::{Registries, fields_at};
use crate::config::{Config, ConfigFile, Token, Value, keys};
use crate::error::Result;
use crate::host::NodePath;
use crate::node::data_dir_of;
use crate::secrets::Secret;
use std::collections::HashSet;

/// What the server that made the backup had.
struct Saved {
    node: String,
    token: Token,
    config: Config,
    files: Vec<(NodePath, Vec<u8>)>,
}

struct Recovery<'a> {
    saved: &'a Saved,
    /// Every value that the cluster file has in plain.
    written: HashSet<&'a str>,
    /// The keys and paths that a nearer level has given to the server that made the backup.
    settled: HashSet<String>,
    taken: Vec<String>,
}

/// Returns a line for each value that it has taken. A bare snapshot has none to give.
pub fn fill_in(backup: &BackupSource, layers: &Layers, top: &Fields<'_>) -> Result<Vec<String>> {
    if !layers.values().any(has_a_reference) {
        return Ok(Vec::new());
    }
    let Some(Backup { header, token, files, .. }) = backup.backup()? else { return Ok(Vec::new()) };
    let config = SavedConfig::read(&header.config, files.clone())?.effective()?;
    let saved = Saved { node: header.node, token, config, files };
    let written = layers.values().flat_map(Value::scalars).collect();
    let mut recovery = Recovery { saved: &saved, written, settled: HashSet::new(), taken: vec![] };

    top.read("token", |item| recovery.take(item, Some(saved.token.expose().into())))?;
    top.read("registries", |item| recovery.take_the_registries(item))?;
    if let Some(servers) = top.read("servers", |item| item.fields(&OF_THE_SERVERS))? {
        servers.read("manifests", |list| recovery.take_manifests(list, "server/manifests"))?;
        if let Some(own) = saved.own_level(&servers)? {
            recovery.take_a_level(&own)?;
        }
        // These are different on each host.
        recovery.settled.extend(ADDRESS_KEYS.into_iter().chain(["node-name"]).map(Into::into));
        recovery.take_a_level(&servers)?;
    }
    recovery.take_a_level(top)?;
    Ok(recovery.taken)
}

fn has_a_reference(value: &Value) -> bool {
    match value {
        Value::Map(pairs) => {
            super::reference::is_one(value) || pairs.iter().any(|(_, it)| has_a_reference(it))
        }
        Value::List(items) => items.iter().any(has_a_reference),
        Value::Scalar { .. } => false,
    }
}

impl Saved {
    fn file(&self, path: &NodePath) -> Option<Vec<u8>> {
        let is_it = |saved: &NodePath| saved.without_drive() == path.without_drive();
        self.files.iter().find(|(saved, _)| is_it(saved)).map(|(_, bytes)| bytes.clone())
    }

    /// The long form of the host that made the backup. Another host's own secrets are not in it.
    fn own_level<'a>(&self, servers: &Fields<'a>) -> Result<Option<Fields<'a>>> {
        let hosts = servers.get("hosts").map(Item::items).unwrap_or_default();
        for host in hosts.iter().filter(|host| host.is_a_mapping() && !host.is_a_reference()) {
            let fields = host.fields(&OF_A_HOST)?;
            let written = fields.get("host").and_then(|name| name.value.as_written());
            let name = written.and_then(|text| host_and_user(text).ok()).unwrap_or_default().0;
            let node = fields.get("config").and_then(|config| config.value.get("node-name"));
            let mut names = [Some(name.as_str()), name.split('.').next()].into_iter().flatten();
            let is_named = |name: &str| name.eq_ignore_ascii_case(&self.node);
            let is_it = match node.and_then(Value::as_written) {
                Some(node) => is_named(node),
                None => hosts.len() == 1 || names.any(is_named),
            };
            if is_it {
                return Ok(Some(fields));
            }
        }
        Ok(None)
    }
}

impl Recovery<'_> {
    fn take(&mut self, item: &Item<'_>, saved: Option<Vec<u8>>) -> Result<()> {
        if let Some((reference, saved)) = item.reference()?.zip(saved)
            && reference.is_lacking()?
        {
            reference.take_from_the_backup(saved);
            self.taken.push(format!("{} ({})", keys::shown(&item.key), reference.place));
        }
        Ok(())
    }

    fn take_a_level(&mut self, level: &Fields<'_>) -> Result<()> {
        for entry in level.read("config", Item::entries)?.unwrap_or_default().iter().rev() {
            let key = entry.key.trim_end_matches('+');
            if self.settled.contains(key) {
                continue;
            }
            if keys::lookup(key).is_some_and(|known| known.kind != keys::Kind::List) {
                self.take(entry, self.saved.config.text(key).map(Into::into))?;
            } else {
                self.take_items(entry, self.saved.config.list(key))?;
            }
            self.settled.insert(entry.key.clone());
        }
        for entry in level.read("files", Item::entries)?.unwrap_or_default() {
            if self.settled.insert(entry.key.clone()) {
                self.take(&entry, self.saved.file(&NodePath::fixed(&entry.key)))?;
            }
        }
        level.read("static-pods", |list| self.take_manifests(list, "agent/pod-manifests")).map(drop)
    }

    /// The items that this machine lacks are those of the backup's list that it has not seen.
    /// If their numbers differ, the list has changed since, and nothing tells which is which.
    fn take_items(&mut self, list: &Item<'_>, mut saved: Vec<String>) -> Result<()> {
        let mut lacking = Vec::new();
        for item in list.items() {
            match item.reference()? {
                Some(reference) if reference.is_lacking()? => lacking.push(item),
                Some(reference) => drop(reference.text()?),
                None => {}
            }
        }
        if saved.len() > 1 || list.items().len() > 1 {
            saved.retain(|item| {
                !self.written.contains(item.as_str()) && !Secret::value(item).is_hidden()
            });
        }
        if saved.len() != lacking.len() {
            return Ok(());
        }
        lacking.iter().zip(saved).try_for_each(|(item, saved)| self.take(item, Some(saved.into())))
    }

    /// `folder` is in the data dir.
    fn take_manifests(&mut self, list: &Item<'_>, folder: &str) -> Result<()> {
        let folder = data_dir_of(&self.saved.config)?.join(folder);
        for item in list.items() {
            let name = item.reference()?.and_then(|reference| reference.name_of_a_manifest());
            self.take(&item, name.and_then(|name| self.saved.file(&folder.join(name))))?;
        }
        Ok(())
    }

    fn take_the_registries(&mut self, item: &Item<'_>) -> Result<()> {
        let Some(bytes) = self.saved.file(&Registries::path(&self.saved.config)) else {
            return Ok(());
        };
        if item.is_a_reference() || !item.is_a_mapping() {
            return self.take(item, Some(bytes));
        }
        let document =
            ConfigFile { name: "registries.yaml in the backup".into(), bytes }.parse()?;
        self.take_from_the_registries(item, &[], &document.to_a_value())
    }

    fn take_from_the_registries(
        &mut self,
        item: &Item<'_>,
        above: &[&str],
        saved: &Value,
    ) -> Result<()> {
        for entry in registries::entries(item, above)? {
            let Some(saved) = saved.get(&entry.key) else { continue };
            let path = [above, &[&entry.key]].concat();
            match saved.as_written() {
                _ if fields_at(&path).is_some() => {
                    self.take_from_the_registries(&entry, &path, saved)?;
                }
                Some(text) => self.take(&entry, Some(text.into()))?,
                None => {
                    self.take_items(&entry, saved.scalars().into_iter().map(Into::into).collect())?
                }
            }
        }
        Ok(())
    }
}
