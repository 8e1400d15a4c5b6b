//! The files that the config hands on to RKE2's components.

use crate::checks::health::StaticPod;
use crate::checks::{Check, CheckId, CheckInput};
use crate::config::ConfigFile;
use crate::host::{NodePath, Root};

/// Flags whose file the component writes.
const OUTPUTS: [&str; 2] = ["log-file", "lock-file"];

/// RKE2 prefers the first.
pub fn containerd_template(root: &Root, data_dir: &NodePath) -> Option<NodePath> {
    let names = ["config-v3.toml.tmpl", "config.toml.tmpl"];
    let mut paths = names.into_iter().map(|name| data_dir.join("agent/etc/containerd").join(name));
    paths.find(|path| root.exists(path))
}

pub fn files_of_components(input: &CheckInput<'_>) -> Vec<Check> {
    let pods = StaticPod::ALL.into_iter().filter(|pod| pod.is_for(input.node.role));
    let keys = pods.map(StaticPod::key_of_arguments).chain(["kubelet-arg"]);
    let mut checks = Vec::from_iter(template(input));
    for key in keys {
        // A mount may bring the file from anywhere.
        if input.config.list(&key.replace("-arg", "-extra-mount")).is_empty() {
            let items = input.config.list(key);
            checks.extend(items.iter().filter_map(|item| named_file(input, key, item)));
        }
    }
    checks
}

fn named_file(input: &CheckInput<'_>, key: &str, item: &str) -> Option<Check> {
    let (flag, value) = item.trim_start_matches('-').split_once('=')?;
    let names_a_file = flag.ends_with("file") || flag.ends_with("config");
    if !names_a_file || OUTPUTS.contains(&flag) || !value.starts_with('/') {
        return None;
    }
    let path: NodePath = value.parse().ok()?;
    // RKE2 writes these itself when it starts.
    if path.is_inside(&input.layout.data_dir) || path.name() == "rke2-pss.yaml" {
        return None;
    }
    let place = || input.config.place_of_item(key, item).unwrap_or_default();
    let Some(bytes) = input.config.named_file(input.root, &path).ok()? else {
        return Some(Check::suspect(
            CheckId::ConfigMissingFile,
            format!("{}: there is no {path}, which {key} names as {flag}", place()),
            "Put the file there, or correct the path.",
        ));
    };
    let is_yaml = flag == "config" || value.ends_with(".yaml") || value.ends_with(".yml");
    if !is_yaml {
        return None;
    }
    let file = ConfigFile { name: path.to_string(), bytes };
    let error = file.as_a_manifest().err()?;
    let message = format!("{}; {key} names it in {}", error.message, place());
    Some(Check::suspect(CheckId::ConfigNamedFile, message, error.fix))
}

/// A template replaces all of RKE2's config for containerd, and does not add to it.
fn template(input: &CheckInput<'_>) -> Option<Check> {
    let path = containerd_template(input.root, &input.layout.data_dir)?;
    let text = input.root.peek(&path)?;
    if text.contains("template \"base\"") || text.contains("sandbox") {
        return None;
    }
    Some(Check::suspect(
        CheckId::ConfigNamedFile,
        format!("{path} replaces all of containerd's config, and lacks RKE2's own settings"),
        "Make `{{ template \"base\" . }}` its first line, or remove the file.",
    ))
}
