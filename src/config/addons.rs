//! Which files in a server's manifests folder RKE2 applies, as k3s's pkg/deploy/controller.go
//! decides it. It records each in an Addon.

use super::{Config, manifests};
use crate::error::{FileContext, Result};
use crate::host::{NodePath, Root};
use std::collections::HashSet;

/// All files below the folder. As in RKE2, a link to a folder is followed, but none within that.
pub fn files_in(root: &Root, folder: &NodePath) -> Result<Vec<NodePath>> {
    let mut files = Vec::new();
    let mut folders = vec![(folder.clone(), false)];
    while let Some((folder, is_linked)) = folders.pop() {
        for name in root.list(&folder)? {
            let path = folder.join(name);
            let is_a_link = root.entry(&path)?.is_symlink();
            if !root.locate(&path).is_ok_and(|place| place.is_dir()) {
                files.push(path);
            } else if !(is_linked && is_a_link) {
                folders.push((path, is_linked || is_a_link));
            }
        }
    }
    Ok(files)
}

/// Those that are manifests, and are neither skipped nor disabled, in the order of their applying.
pub fn applied_among(files: &[NodePath], folder: &NodePath, config: &Config) -> Vec<NodePath> {
    // A `.skip` file counts in every folder.
    let skipped: HashSet<&str> =
        files.iter().filter_map(|file| file.name().strip_suffix(".skip")).collect();
    let disabled = config.split_list("disable");
    let is_disabled = |file: &NodePath| {
        let stem = file.name().rsplit_once('.').map(|(stem, _)| stem);
        disabled.iter().any(|item| {
            let inner = folder.join(item);
            Some(item.as_str()) == stem || inner != *folder && file.is_inside(&inner)
        })
    };
    let mut applied = files.to_vec();
    applied.retain(|file| {
        manifests::is_one(&file.name().to_lowercase())
            && !skipped.contains(file.name())
            && !is_disabled(file)
    });
    applied.sort_by_key(NodePath::with_slashes);
    applied.dedup();
    applied
}

/// The name of a file's Addon.
pub fn name_of(file: &NodePath) -> &str {
    file.name().split('.').next().unwrap_or_default()
}

pub fn read(root: &Root, file: &NodePath) -> Result<Vec<u8>> {
    let place = root.locate(file)?;
    manifests::read(&place).on("read", &place)
}
