//! The files that the config hands on to RKE2's components.

use crate::checks::{Check, CheckId, CheckInput};
use crate::config::ConfigFile;
use crate::host::{NodePath, Root};
use crate::node::layout::CONFIG_DIR;
use crate::node::{Need, StaticPod, kubeconfig_of};

/// Flags whose file the component writes.
const OUTPUTS: [&str; 2] = ["log-file", "lock-file"];

/// RKE2 prefers the first.
pub fn containerd_template(root: &Root, data_dir: &NodePath) -> Option<NodePath> {
    let names = ["config-v3.toml.tmpl", "config.toml.tmpl"];
    let mut paths = names.into_iter().map(|name| data_dir.join("agent/etc/containerd").join(name));
    paths.find(|path| root.exists(path))
}

pub fn files_of_components(input: &CheckInput<'_>) -> Vec<Check> {
    let CheckInput { node, config, .. } = input;
    let runs = |pod: &StaticPod| !matches!(pod.need(node.role, config, None), Need::Disabled);
    let pods = StaticPod::ALL.into_iter().filter(runs);
    let mounts_of = |pod: StaticPod| config.list(&format!("{}-extra-mount", pod.name()));
    let components = pods.map(|pod| (pod.key_of_arguments(), mounts_of(pod)));
    let mut checks = Vec::from_iter(template(input));
    for (key, mounts) in components.chain([("kubelet-arg", Vec::new())]) {
        let items = config.list(key);
        checks.extend(items.iter().filter_map(|item| named_file(input, key, item, &mounts)));
    }
    checks
}

/// Where a path in a pod is on the node. Each of `mounts` begins with `SOURCE:DESTINATION`.
fn on_the_node(path: NodePath, mounts: &[String]) -> NodePath {
    let ends = mounts.iter().filter_map(|mount| {
        let mut parts = mount.split(':').map(str::parse::<NodePath>);
        Some((parts.next()?.ok()?, parts.next()?.ok()?))
    });
    let around = ends.filter(|(_, inside)| path == *inside || path.is_inside(inside));
    match around.max_by_key(|(_, inside)| inside.names().len()) {
        Some((source, inside)) => path.moved(&inside, &source),
        None => path,
    }
}

/// Whether RKE2 may write the file itself when it starts.
fn is_rke2s_own(input: &CheckInput<'_>, path: &NodePath) -> bool {
    let CheckInput { config, layout, .. } = input;
    let in_data_dir =
        ["agent", "bin", "data", "server/cred", "server/db", "server/etc", "server/tls"];
    let audit_policy = match config.path_in("audit-policy-file") {
        Ok(Some(named)) => Some(named),
        _ => config.text("profile").map(|_| NodePath::fixed(CONFIG_DIR).join("audit-policy.yaml")),
    };
    in_data_dir.iter().any(|folder| path.is_inside(&layout.data_dir.join(folder)))
        || path.name() == "rke2-pss.yaml"
        || *path == kubeconfig_of(config)
        || Some(path) == audit_policy.as_ref()
}

fn named_file(input: &CheckInput<'_>, key: &str, item: &str, mounts: &[String]) -> Option<Check> {
    let (flag, value) = item.trim_start_matches('-').split_once('=')?;
    let names_a_file = ["file", "config", "resolv-conf"].iter().any(|end| flag.ends_with(end));
    if !names_a_file || OUTPUTS.contains(&flag) || !value.starts_with('/') {
        return None;
    }
    let path = on_the_node(value.parse().ok()?, mounts);
    if is_rke2s_own(input, &path) {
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
