//! The files that make up a node's config, for a backup.

use crate::config::Value;
use crate::config::registries::Registries;
use crate::host::{NodePath, Root};
use crate::node::Rke2State;

/// What lies in these belongs to the running system, or comes with its packages.
const OF_THE_SYSTEM: [&str; 5] = ["/dev", "/proc", "/run", "/sys", "/var/log"];
/// A setting with one of these words in its name gives a file that is written, or a program.
const NO_INPUT: [&str; 4] = ["write-kubeconfig", "log-path", "log-file", "kubelet-path"];
const TEMPLATES: [&str; 2] = ["config.toml.tmpl", "config-v3.toml.tmpl"];

impl Rke2State {
    /// config.yaml, its drop-ins, registries.yaml, every file that they name, and containerd's template.
    pub fn config_files(&self, root: &Root) -> Vec<NodePath> {
        let mut paths: Vec<NodePath> = Vec::new();
        let mut named = Vec::new();
        for (name, document) in self.config.files() {
            paths.extend(name.parse::<NodePath>());
            document
                .entries
                .iter()
                .for_each(|entry| find_paths(&entry.key, &entry.value, &mut named));
        }
        if let Ok(Registries { path, document }) = Registries::read(root, &self.config) {
            paths.push(path);
            document
                .entries
                .iter()
                .for_each(|entry| find_paths(&entry.key, &entry.value, &mut named));
        }
        let data_dir = &self.layout.data_dir;
        named.retain(|path| !path.is_inside(data_dir));
        named.retain(|path| !OF_THE_SYSTEM.iter().any(|dir| path.is_inside(&NodePath::fixed(dir))));
        paths.extend(named);
        paths.extend(TEMPLATES.map(|name| data_dir.join("agent/etc/containerd").join(name)));
        paths.retain(|path| root.locate(path).is_ok_and(|file| file.is_file()));
        paths.sort_by_key(NodePath::to_string);
        paths.dedup();
        paths
    }
}

fn find_paths(key: &str, value: &Value, found: &mut Vec<NodePath>) {
    match value {
        Value::Scalar { text, .. } => {
            let (name, path) = text.split_once('=').unwrap_or((key, text));
            if path.starts_with('/') && !NO_INPUT.iter().any(|word| name.contains(word)) {
                found.extend(path.parse::<NodePath>());
            }
        }
        Value::List(items) => items.iter().for_each(|item| find_paths(key, item, found)),
        Value::Map(_) => value.pairs().for_each(|(key, inner)| find_paths(&key, inner, found)),
    }
}
