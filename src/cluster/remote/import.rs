//! Finds the settings and files that a new host needs in order to be like this one.

use crate::cluster::adoption::secrets;
use crate::cluster::file::{Settings, is_left_to_the_tool};
use crate::cluster::protocol::frames::in_chunks;
use crate::cluster::protocol::setup::{Content, FileKind, FoundFile, Setup};
use crate::config::keys::{self, Kind};
use crate::config::registries::Registries;
use crate::config::{Config, ConfigFile, Document, Mask, Value, forms, manifests};
use crate::error::{FileContext, Result};
use crate::host::{NodePath, Role, Root};
use crate::node::{Rke2State, StaticPod, layout};
use crate::secrets::Secret;
use crate::text;
use std::collections::HashSet;
use std::io;

/// The cluster file takes no larger file, unless it is a manifest.
const LARGEST_FILE: usize = 1 << 20;
/// A config may name these, and a new machine has its own.
const OF_THE_MACHINE: [&str; 9] = [
    "/etc/hosts",
    "/etc/localtime",
    "/etc/machine-id",
    "/etc/resolv.conf",
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/lib",
    "/usr/lib",
];
const KEEPALIVED: &str = "/etc/keepalived/keepalived.conf";

/// The files may be more than one frame holds.
pub fn send(
    root: &Root,
    node: &Rke2State,
    send: impl FnMut(&[u8]) -> io::Result<()>,
) -> Result<()> {
    let json = serde_json::to_vec(&setup_of(root, node)?).map_err(io::Error::from);
    json.and_then(|json| in_chunks(json.as_slice(), send)).on("send", "the settings".as_ref())
}

fn setup_of(root: &Root, node: &Rke2State) -> Result<Setup> {
    let config = node.readable_config()?;
    let mut setup = Setup::default();
    let drop_ins: Vec<(String, &Document)> = config.files().skip(1).collect();
    // Drop-ins override each other, so either all are copied or none is.
    let copies_the_drop_ins = drop_ins.iter().all(|(_, document)| suits_any_host(document));
    add_the_settings(&mut setup, config, node.role, copies_the_drop_ins);

    let registries = Registries::read(root, config)?;
    let mut passed_over = vec![config.path.clone(), registries.path.clone()];
    passed_over.extend(config.path_in("token-file")?);
    if !copies_the_drop_ins {
        passed_over.extend(drop_ins.iter().filter_map(|(path, _)| path.parse().ok()));
    }
    let saved = node.files_for_a_backup(root)?;
    setup.left_out.extend(saved.left_out);
    let mut paths = saved.paths;
    add_the_environment(&mut setup, &mut paths, node);

    let finder = Finder { root, node, known_secrets: Mask::of(&config.secrets()) };
    let mut seen = HashSet::new();
    for path in paths.iter().filter(|path| !passed_over.contains(path)) {
        if seen.insert(path.to_string()) {
            finder.add(&mut setup, path)?;
        }
    }
    let of_registries = registries.document.to_a_value();
    let values = setup.settings.0.iter().flat_map(|(_, value)| value).chain([&of_registries]);
    let values = values.flat_map(Value::scalars).filter(|text| secrets::is_from_a_reference(text));
    setup.referenced = values.map(Secret::value).collect();
    if !registries.document.entries.is_empty() {
        setup.registries = Some(registries.document.text);
    }
    if root.exists(&NodePath::fixed(KEEPALIVED)) {
        setup.left_out.push(format!("{KEEPALIVED} (keepalived is no part of RKE2)"));
    }
    Ok(setup)
}

/// A new host gets these from the cluster.
fn is_for_joining(key: &str) -> bool {
    is_left_to_the_tool(key) || key == "agent-token"
}

fn suits_any_host(drop_in: &Document) -> bool {
    let mut keys = drop_in.entries.iter().map(|entry| entry.key.trim_end_matches('+'));
    // The cluster file has to know the role, the data dir, the labels and the taints.
    let of_the_file = ["data-dir", "disable-etcd", "disable-apiserver", "disable-agent"];
    !keys.any(|key| {
        is_for_joining(key)
            || key.starts_with("node-")
            || key.ends_with("-address")
            || of_the_file.contains(&key)
    })
}

/// Where the drop-ins are not copied, each key gets the value that RKE2 reads from all files.
fn add_the_settings(setup: &mut Setup, config: &Config, role: Role, copies_the_drop_ins: bool) {
    let entries = config.files().flat_map(|(_, document)| &document.entries);
    let in_files = entries.map(|entry| entry.key.trim_end_matches('+').to_owned());
    let mut seen = HashSet::new();
    let mut settings = Settings::default();
    for key in in_files.chain(config.keys()).filter(|key| seen.insert(key.clone())) {
        let Some(known) = keys::lookup(&key) else {
            setup.left_out.push(format!("{} (not a known key of RKE2)", keys::shown(&key)));
            continue;
        };
        if !known.is_read_by(role) || is_for_joining(&key) {
            continue;
        }
        let mut drop_ins = config.files().skip(1).map(|(_, document)| document);
        let items = if !copies_the_drop_ins || drop_ins.all(|own| own.items(&key).is_none()) {
            Some(config.list(&key))
        } else if config.files().skip(1).any(|(_, document)| document.get(&key).is_some()) {
            None
        } else {
            // The drop-ins only add to the list.
            config.main.items(&key)
        };
        if let Some(value) = items.and_then(|items| value_of(known.kind, &items)) {
            settings.set(&key, Some(value));
        }
    }
    setup.settings = settings;
}

fn value_of(kind: Kind, items: &[String]) -> Option<Value> {
    match kind {
        Kind::List => Some(Value::List(items.iter().map(|item| Value::text(item)).collect())),
        Kind::Switch => items.last().map(|text| Value::bare(forms::switch(text) == Some(true))),
        Kind::Number | Kind::Duration | Kind::Text => items.last().map(|text| Value::text(text)),
    }
}

/// A file that says how this one host joins would make a new host its double.
fn add_the_environment(setup: &mut Setup, paths: &mut Vec<NodePath>, node: &Rke2State) {
    let is_of_one_host = |name: &str| {
        ["RKE2_TOKEN", "RKE2_AGENT_TOKEN", "RKE2_URL", "RKE2_NODE_"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    let mut copied = Vec::new();
    for path in layout::environment_files(node.role) {
        let source = path.to_string();
        let mut own = node.launch.variables.iter().filter(|variable| variable.source == source);
        if !own.any(|variable| is_of_one_host(&variable.name)) {
            copied.push(source);
            paths.push(path);
        }
    }
    for variable in &node.launch.variables {
        if !copied.contains(&variable.source)
            && variable.name != "HOME"
            && !is_of_one_host(&variable.name)
        {
            setup.left_out.push(format!("{} (a variable in {})", variable.name, variable.source));
        }
    }
}

/// A hardened config names these in its arguments. RKE2 writes them anew at each start, so an apply
/// would put an old one back each time (k3s, pkg/agent/config/config.go; RKE2, pkg/rke2/psa.go).
fn is_written_by_rke2(path: &NodePath, data_dir: &NodePath, has_own_admission: bool) -> bool {
    if *path == NodePath::fixed("/etc/rancher/rke2/rke2-pss.yaml") {
        return !has_own_admission;
    }
    let name = path.name();
    let is_a_credential = name.ends_with(".kubeconfig")
        || ["client-", "serving-kubelet.", "server-ca."]
            .iter()
            .any(|start| name.starts_with(start));
    (is_a_credential && path.parent() == data_dir.join("agent"))
        || *path == data_dir.join("server/etc/egress-selector-config.yaml")
}

struct Finder<'a> {
    root: &'a Root,
    node: &'a Rke2State,
    /// The tokens and the other secrets of the config.
    known_secrets: Mask,
}

impl Finder<'_> {
    fn add(&self, setup: &mut Setup, path: &NodePath) -> Result<()> {
        let file = self.root.locate(path)?;
        let is_the_machines = OF_THE_MACHINE
            .map(NodePath::fixed)
            .iter()
            .any(|own| path == own || path.is_inside(own));
        let admission = self.node.config.path_in("pod-security-admission-config-file")?;
        let is_rke2s = is_written_by_rke2(path, &self.node.layout.data_dir, admission.is_some());
        if !file.is_file() || is_the_machines || is_rke2s {
            return Ok(());
        }
        let mut leave_out = |reason: &str| {
            setup.left_out.push(format!("{path} ({reason})"));
            Ok(())
        };
        if file.metadata().on("read", &file)?.len() > manifests::MOST_MIB << 20 {
            return leave_out("too large");
        }
        let bytes = manifests::read(&file).on("read", &file)?;
        let found = ConfigFile { name: path.name().into(), bytes };
        let kind = self.kind_of(path, &found);
        if kind == FileKind::Other && found.bytes.len() > LARGEST_FILE {
            return leave_out("too large");
        }
        if kind == FileKind::Other && path.to_string().contains('=') {
            return leave_out("its path has a =");
        }
        if manifests::is_one(path.name()) && found.require_yaml().is_err() {
            return leave_out("not valid YAML");
        }
        let may_hold_a_secret = self.may_hold_a_secret(path, &found);
        let ConfigFile { name, bytes } = found;
        let (path, content) = (path.to_string(), Content(bytes));
        setup.files.push(FoundFile { path, name, kind, content, may_hold_a_secret });
        Ok(())
    }

    /// What `manifests` and `static-pods` would refuse or rename goes under `files`.
    fn kind_of(&self, path: &NodePath, file: &ConfigFile) -> FileKind {
        let is_in = |folder: &str| path.parent() == self.node.layout.data_dir.join(folder);
        let is_usable = text::is_name(&file.name, "-_.", 200)
            && manifests::is_one(&file.name)
            && file.as_a_manifest().is_ok();
        if is_usable && is_in("server/manifests") && self.node.role == Role::Server {
            FileKind::Manifest
        } else if is_usable
            && is_in("agent/pod-manifests")
            && StaticPod::why_it_cannot_be_given(file).is_none()
        {
            FileKind::StaticPod
        } else {
            FileKind::Other
        }
    }

    /// In a file of an unknown structure, nothing tells where the secrets are.
    fn may_hold_a_secret(&self, path: &NodePath, file: &ConfigFile) -> bool {
        let Some(text) = file.text() else { return true };
        if Secret::file(&text).is_hidden() {
            return true;
        }
        let is_for_credentials = ["agent-token-file", "cloud-provider-config"]
            .iter()
            .any(|key| self.node.config.path_in(key).is_ok_and(|own| own.as_ref() == Some(path)));
        let is_of_a_known_structure = manifests::is_one(path.name())
            || layout::environment_files(self.node.role).contains(path)
            || text.trim().is_empty();
        if is_for_credentials || !(is_of_a_known_structure || secrets::is_only_certificates(&text))
        {
            return true;
        }
        is_of_a_known_structure && secrets::may_be_in_a_file(&text, &self.known_secrets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_rke2_writes_at_each_start_is_not_imported() {
        let is_rke2s = |path, has_own_admission| {
            is_written_by_rke2(&NodePath::fixed(path), &NodePath::fixed("/data"), has_own_admission)
        };
        for (path, expected) in [
            ("/data/agent/serving-kubelet.key", true),
            ("/data/agent/client-ca.crt", true),
            ("/data/agent/kubelet.kubeconfig", true),
            ("/etc/rancher/rke2/rke2-pss.yaml", true),
            ("/data/agent/registry.crt", false),
            ("/etc/pki/client-ca.crt", false),
        ] {
            assert_eq!(is_rke2s(path, false), expected, "{path}");
        }
        assert!(!is_rke2s("/etc/rancher/rke2/rke2-pss.yaml", true));
    }
}
