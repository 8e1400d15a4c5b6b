//! Gives a new machine the config and the files of the server that a backup was made on.

use crate::backup::{SavedConfig, edited};
use crate::checks::addresses::own_address;
use crate::checks::restore::not_put_in_place;
use crate::config::registries::Registries;
use crate::config::{Change, Config, ConfigFile, Edit};
use crate::digest::Digest;
use crate::error::Result;
use crate::host::{NodePath, address, files};
use crate::node::{Rke2State, data_dir_of};
use crate::request::NodeSpec;
use crate::run::Context;
use crate::text::list;
use std::collections::BTreeSet;
use std::net::IpAddr;

/// The backup's config is the base. The machine's own config, or `--config-from`, goes on top of
/// it, and the other flags on top of both. A file that the machine has is left as it is.
pub fn inherit(
    mut saved: SavedConfig,
    old_address: Option<IpAddr>,
    settings: &mut NodeSpec,
    node: &mut Rke2State,
    context: &Context,
) -> Result<()> {
    let root = &context.root;
    let old_data_dir = data_dir_of(&saved.effective()?)?;
    let old_registries = Registries::path(&saved.effective()?);
    let own = super::node::given_config(settings, node, root)?;
    let mut with_the_flags = own.clone();
    for edit in &settings.edits {
        with_the_flags = with_the_flags.edited(edit)?;
    }
    drop_foreign_addresses(&mut saved, old_address, own_address(&with_the_flags), context)?;
    for key in keys_set_by(&own, settings) {
        saved.unset(&key)?;
    }

    let mut merged = saved.main.clone();
    if !own.main.entries.is_empty() {
        merged = own.main.clone();
        for entry in &saved.main.entries {
            let key = entry.key.trim_end_matches('+');
            // A key that is there already was written as `key+`, and its items must stay.
            let change = match merged.items(key) {
                Some(_) => Change::Append(entry.value.items().to_vec()),
                None => Change::Set(entry.value.clone()),
            };
            merged = edited(merged, &Edit { key: key.into(), change })?;
        }
    }
    if !merged.entries.is_empty() {
        let name = format!("{} with the backup's settings", node.config.path);
        settings.replacement = Some(ConfigFile { name, bytes: merged.text.into() });
    }

    let inherited = saved.effective()?;
    let chosen = settings.data_dir.clone().or(own.path_in("data-dir")?);
    let data_dir = chosen.map_or_else(|| data_dir_of(&inherited), Ok)?;
    let is_free = |path: &NodePath, settings: &NodeSpec| {
        !root.exists(path) && !is_given(path, &data_dir, settings)
    };
    let mut files = Vec::new();
    for (name, document) in saved.drop_ins {
        if !document.entries.is_empty() {
            files.push((own.drop_in_dir().join(name), document.text.into_bytes()));
        }
    }
    for (path, file) in saved.environment {
        if is_free(&path, settings) {
            // The checks must see the proxy and the variables that the service is about to get.
            node.launch.variables.extend(file.variables());
        }
        files.push((path, file.into_bytes()));
    }
    for (path, bytes) in saved.other_files {
        let path = path.moved(&old_data_dir, &data_dir);
        files.push((path, bytes));
    }
    let mut passed_over = Vec::new();
    for (path, bytes) in files {
        if !is_free(&path, settings) {
            let is_replaced = is_given(&path, &data_dir, settings)
                || (path == old_registries && settings.registries.is_some());
            if !is_replaced && !files::has_digest(&root.locate(&path)?, Digest::of(&bytes))? {
                passed_over.push(path.to_string());
            }
            continue;
        }
        let file = ConfigFile { name: format!("{path} in the backup"), bytes };
        if path == old_registries {
            settings.registries.get_or_insert(file);
        } else {
            settings.files.others.push((path, file));
        }
    }
    context.enforce(not_put_in_place("this machine", &passed_over))
}

/// Those that the machine's own config or a flag gives a value, or takes away.
fn keys_set_by(own: &Config, settings: &NodeSpec) -> BTreeSet<String> {
    let entries = own.files().flat_map(|(_, document)| &document.entries);
    let mut keys: BTreeSet<String> =
        entries.filter(|entry| !entry.key.ends_with('+')).map(|entry| entry.key.clone()).collect();
    for edit in &settings.edits {
        if matches!(edit.change, Change::Set(_) | Change::Unset) {
            keys.insert(edit.key.clone());
        }
    }
    keys.extend(settings.data_dir.iter().map(|_| "data-dir".to_owned()));
    keys
}

/// Whether the command line gives that file, or removes it.
fn is_given(path: &NodePath, data_dir: &NodePath, settings: &NodeSpec) -> bool {
    let given = &settings.files;
    let is_in = |folder: &str, files: &[(String, String)]| {
        path.parent() == data_dir.join(folder) && files.iter().any(|(name, _)| name == path.name())
    };
    given.removed.contains(path)
        || given.others.iter().any(|(other, _)| other == path)
        || is_in("server/manifests", &given.manifests)
        || is_in("agent/pod-manifests", &given.static_pods)
}

fn drop_foreign_addresses(
    saved: &mut SavedConfig,
    old_address: Option<IpAddr>,
    new_address: Option<IpAddr>,
    context: &Context,
) -> Result<()> {
    let here: Vec<IpAddr> = address::interfaces().into_iter().map(|(_, each)| each).collect();
    let mut lost = saved.addresses(old_address)?;
    lost.retain(|each| !here.contains(each));
    // An external address is on no interface. It stays with a machine that has the old one's address.
    if old_address.is_some_and(|old| here.contains(&old)) {
        let external = saved.effective()?.split_list("node-external-ip");
        lost.retain(|each| !external.contains(&each.to_string()));
    }
    let changed = list(saved.drop_addresses(&lost)?);
    if !changed.is_empty() {
        context.console.info(format!(
            "This machine lacks the old one's addresses, so they are dropped from: {changed}"
        ));
    }
    match new_address {
        Some(new) => saved.exempt_from_the_proxy(new, &lost),
        None => Ok(()),
    }
}
