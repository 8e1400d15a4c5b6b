//! The files of the user's that a backup holds, so that a server can be rebuilt from it.

use super::footprint::STATIC_PODS;
use super::given_files::GivenPaths;
use super::inputs::CONTAINERD_TEMPLATES;
use super::ownership::is_a_runtime_dir;
use crate::config::registries::Registries;
use crate::config::{EnvironmentFile, Value};
use crate::error::Result;
use crate::host::{NodePath, Root};
use crate::node::{Rke2State, layout};
use crate::release::images;
use std::collections::BTreeSet;

/// What lies in these belongs to the running system, or comes with its packages.
const OF_THE_SYSTEM: [&str; 5] = ["/dev", "/proc", "/run", "/sys", "/var/log"];
/// A setting with one of these words in its name gives a place that is written, or a program.
const NO_INPUT: [&str; 7] = [
    "write-kubeconfig",
    "log-path",
    "log-file",
    "kubelet-path",
    "data-dir",
    "snapshot-dir",
    "root-dir",
];
/// RKE2 copies these charts into the manifests folder at each start. Its runtime may list more.
const CHARTS: &str = "rke2-calico rke2-calico-crd rke2-canal rke2-cilium rke2-coredns rke2-flannel \
    rke2-ingress-nginx rke2-metrics-server rke2-multus rke2-ovirt-csi-driver rke2-runtimeclasses \
    rke2-security-responder rke2-snapshot-controller rke2-snapshot-controller-crd \
    rke2-snapshot-validation-webhook rke2-traefik rke2-traefik-crd harvester-cloud-provider \
    harvester-csi-driver rancher-vsphere-cpi rancher-vsphere-csi";
/// RKE2 writes these into the kubelet's folder of drop-ins.
const KUBELET_CONFIGS: [&str; 3] =
    ["00-rke2-defaults.conf", "10-cli-config.conf", "20-cli-config-dir"];
/// RKE2 reads these although no setting names them. With the CIS profile, users edit the first.
pub(super) const READ_BY_DEFAULT: [&str; 3] = [
    "/etc/rancher/rke2/audit-policy.yaml",
    "/var/lib/rancher/credentialprovider/config.yaml",
    "/var/lib/rancher/credentialprovider/bin",
];

#[derive(Default)]
pub struct SavedFiles {
    /// The config comes first, so that no limit on the backup's size leaves it out.
    pub paths: Vec<NodePath>,
    /// The service's environment, as files for the places that every release's unit reads.
    pub environment: Vec<(NodePath, Vec<u8>)>,
    /// What a rebuilt server would lack, each as a path and the reason.
    pub left_out: Vec<String>,
}

/// The names of the manifests that are RKE2's own.
pub fn packaged_charts(root: &Root, data_dir: &NodePath) -> Result<Vec<String>> {
    let mut charts: Vec<String> =
        CHARTS.split_whitespace().map(|name| format!("{name}.yaml")).collect();
    // On a shared volume, `data` may hold the user's files too.
    for runtime in root.list(&data_dir.join("data"))?.iter().filter(|name| is_a_runtime_dir(name)) {
        charts.extend(root.list(&data_dir.join("data").join(runtime).join("charts"))?);
    }
    Ok(charts)
}

impl Rke2State {
    pub fn files_for_a_backup(&self, root: &Root) -> Result<SavedFiles> {
        let mut found = SavedFiles::default();
        let data_dir = &self.layout.data_dir;
        for path in self.config_files(root).into_iter().chain(READ_BY_DEFAULT.map(NodePath::fixed))
        {
            found.add(root, path)?;
        }
        for path in GivenPaths::read(root)?.paths {
            found.add(root, path)?;
        }
        for name in CONTAINERD_TEMPLATES {
            found.add(root, data_dir.join("agent/etc/containerd").join(name))?;
        }
        let yaml = |name: &str| format!("{name}.yaml");
        for (folder, of_rke2) in [
            ("agent/etc/kubelet.conf.d", KUBELET_CONFIGS.map(String::from).to_vec()),
            ("agent/pod-manifests", STATIC_PODS.map(yaml).to_vec()),
            ("server/manifests", packaged_charts(root, data_dir)?),
        ] {
            found.add_folder(root, &data_dir.join(folder), &of_rke2)?;
        }
        self.add_the_environment(root, &mut found)?;
        for name in root.list(&self.layout.images_dir())? {
            let path = self.layout.images_dir().join(&name);
            // A list of images to pull is small, and RKE2 names its own after their settings.
            if name.ends_with(".txt") && !name.ends_with("-image.txt") {
                found.add(root, path)?;
            } else if images::is_imported(&name)
                && !name.ends_with(".txt")
                && !name.starts_with("rke2")
            {
                found.leave_out(&path, "an image archive");
            }
        }

        let mut seen: BTreeSet<String> =
            found.environment.iter().map(|(path, _)| path.to_string()).collect();
        found.paths.retain(|path| seen.insert(path.to_string()));
        Ok(found)
    }

    /// config.yaml, its drop-ins, registries.yaml, and every path that they name.
    fn config_files(&self, root: &Root) -> Vec<NodePath> {
        let mut paths: Vec<NodePath> = Vec::new();
        let mut named = Vec::new();
        for (name, document) in self.config.files() {
            paths.extend(name.parse::<NodePath>());
            for entry in &document.entries {
                find_paths(&entry.key, &entry.value, &mut named);
            }
        }
        paths.push(Registries::path(&self.config));
        if let Ok(Registries { document, .. }) = Registries::read(root, &self.config) {
            for entry in &document.entries {
                find_paths(&entry.key, &entry.value, &mut named);
            }
        }
        // RKE2 makes its own certificates again, and the datastore has the CAs.
        let of_rke2 = ["server/tls", "server/cred", "server/db", "server/logs", "data", "bin"];
        let places = of_rke2.map(|name| self.layout.data_dir.join(name));
        let places: Vec<NodePath> =
            places.into_iter().chain(OF_THE_SYSTEM.map(NodePath::fixed)).collect();
        named.retain(|path| !places.iter().any(|place| path == place || path.is_inside(place)));
        paths.extend(named);
        paths
    }

    /// A variable from any other place joins the last of these files, where it keeps its value.
    fn add_the_environment(&self, root: &Root, found: &mut SavedFiles) -> Result<()> {
        let [first, second] = layout::environment_files(self.role);
        let mut files = vec![(EnvironmentFile::read(root, &first)?, first)];
        if root.exists(&second) {
            files.push((EnvironmentFile::read(root, &second)?, second));
        }
        let places: Vec<String> = files.iter().map(|(_, path)| path.to_string()).collect();
        let variables = &self.launch.variables;
        for (index, variable) in variables.iter().enumerate() {
            let is_overridden =
                variables.iter().skip(index + 1).any(|later| later.name == variable.name);
            // The release's own environment file sets HOME.
            let is_the_users = variable.name != "HOME" && !places.contains(&variable.source);
            if let Some((last, _)) = files.last_mut().filter(|_| is_the_users && !is_overridden) {
                last.set(&variable.name, &variable.value)?;
            }
        }
        let files = files.into_iter().map(|(file, path)| (path, file.into_bytes()));
        found.environment = files.filter(|(_, bytes)| !bytes.is_empty()).collect();

        let own_folder = layout::hold().parent();
        for drop_in in self.unit.drop_ins.iter().filter(|path| path.parent() == own_folder) {
            let mut directives = self.unit.directives.iter().filter(|each| each.file == *drop_in);
            if directives.any(|directive| !directive.key.starts_with("Environment")) {
                found.leave_out(drop_in, "settings of the service");
            }
        }
        Ok(())
    }
}

impl SavedFiles {
    fn add(&mut self, root: &Root, path: NodePath) -> Result<()> {
        let place = root.locate(&path)?;
        if place.is_file() {
            self.paths.push(path);
        } else if place.is_dir() {
            self.leave_out(&path, "a folder");
        }
        Ok(())
    }

    /// With its subfolders, but for the entries that RKE2 itself has put there.
    fn add_folder(&mut self, root: &Root, folder: &NodePath, of_rke2: &[String]) -> Result<()> {
        for name in root.list(folder)?.into_iter().filter(|name| !of_rke2.contains(name)) {
            let path = folder.join(name);
            // A link to a folder could lead in a circle.
            if root.entry(&path)?.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
                self.add_folder(root, &path, &[])?;
            } else {
                self.add(root, path)?;
            }
        }
        Ok(())
    }

    pub fn leave_out(&mut self, path: &NodePath, reason: &str) {
        let line = format!("{path} ({reason})");
        if !self.left_out.contains(&line) {
            self.left_out.push(line);
        }
    }
}

fn find_paths(key: &str, value: &Value, found: &mut Vec<NodePath>) {
    match value {
        Value::Scalar { text, .. } => {
            let (name, mut path) = text.split_once('=').unwrap_or((key, text));
            if key.contains("-extra-mount") {
                path = path.split_once(':').map_or(path, |(source, _)| source);
            }
            if !NO_INPUT.iter().any(|word| name.contains(word)) {
                found.extend(path.parse::<NodePath>());
            }
        }
        Value::List(items) => items.iter().for_each(|item| find_paths(key, item, found)),
        Value::Map(_) => value.pairs().for_each(|(key, inner)| find_paths(&key, inner, found)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_in_this_systems_form_is_found_unless_it_is_written_to() {
        let [input, output] = ["/k/config.yaml", "/k/kubelet.log"].map(NodePath::fixed);
        let arguments = [
            format!("config={}", input.with_slashes()),
            format!("log-file={}", output.with_slashes()),
            "cert-dir=relative".into(),
        ];
        let mut found = Vec::new();
        let list = Value::List(arguments.iter().map(|item| Value::text(item)).collect());
        find_paths("kubelet-arg", &list, &mut found);
        find_paths("kubelet-path", &Value::text(&output.with_slashes()), &mut found);
        assert_eq!(Vec::from_iter(found.iter().map(NodePath::name)), [input.name()]);
    }
}
