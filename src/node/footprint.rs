//! All of RKE2 that is there now, for an uninstall. Nothing here looks inside a pod's volume.

use super::Scope;
use super::layout::{self, CONFIG_DIR, FAPOLICYD_RULES, PROFILE_SCRIPT};
use super::scope::DEFAULT_KUBELET_DIR;
use crate::error::Result;
use crate::host::packages::{self, PackageManager};
use crate::host::processes::{self, Running};
use crate::host::service::Status;
use crate::host::system::{self, NetworkItem};
use crate::host::{NodePath, Role, Root, search_path};
use crate::release::rpm;
use std::path::PathBuf;

pub const NODE_PASSWORD_DIR: &str = "/etc/rancher/node";
/// A data dir may be a disk that holds other things too.
const IN_DATA_DIR: [&str; 6] = ["bin", "data", "agent", "server", "releases", ".lock"];
const IN_KUBELET_DIR: [&str; 7] = [
    "pods",
    "plugins",
    "plugins_registry",
    "pod-resources",
    "device-plugins",
    "checkpoints",
    "pki",
];
/// These have the same name in every Kubernetes.
const SHARED_DIRS: [&str; 7] = [
    "/run/k3s",
    "/etc/cni",
    "/opt/cni/bin",
    "/var/lib/cni",
    "/var/log/pods",
    "/var/log/containers",
    "/var/log/calico",
];
const OTHER_KUBERNETES: [&str; 3] =
    ["/var/lib/rancher/k3s/agent", "/etc/kubernetes/kubelet.conf", "/var/lib/k0s"];
const STATIC_PODS: [&str; 6] = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "cloud-controller-manager",
    "kube-scheduler",
    "kube-proxy",
];
/// Tools that a person may be using.
const CLIENTS: [&str; 3] = ["kubectl", "crictl", "ctr"];

#[derive(Default)]
pub struct Footprint {
    pub services: Vec<(Role, Status)>,
    pub enable_links: Vec<NodePath>,
    pub processes: Vec<Running>,
    /// Innermost first.
    pub mounts: Vec<PathBuf>,
    pub network: Vec<std::io::Result<NetworkItem>>,
    pub path_entries: Vec<String>,
    pub programs: Vec<NodePath>,
    pub packages: Option<(PackageManager, Vec<&'static str>)>,
    pub shared: Vec<NodePath>,
    /// What `--keep-data` keeps.
    pub data: Vec<NodePath>,
    /// Left alone, they would start an old control plane under the next install.
    pub static_pods: Vec<NodePath>,
    pub has_datastore: bool,
    /// The sign of another Kubernetes, whose presence spares all that the two share.
    pub neighbour: Option<NodePath>,
    pub fapolicyd_is_active: bool,
}

impl Scope {
    pub fn processes(&self, root: &Root) -> Vec<Running> {
        let followed = |path: NodePath| root.follow(&path).unwrap_or(path);
        let (binary, dirs) = (
            followed(self.layout.binary()),
            ["data", "bin"].map(|dir| followed(self.layout.data_dir.join(dir))),
        );
        processes::family(|program| {
            let is_client = CLIENTS.contains(&program.name().trim_end_matches(".exe"));
            *program == binary || !is_client && dirs.iter().any(|dir| program.is_inside(dir))
        })
    }

    pub fn footprint(&self, root: &Root) -> Result<Footprint> {
        let data_dir = &self.layout.data_dir;
        let existing = |paths: Vec<NodePath>| -> Vec<NodePath> {
            paths.into_iter().filter(|path| root.has_entry(path)).collect()
        };
        let entries = |dir: &NodePath, is_ours: &dyn Fn(&str) -> bool| -> Result<Vec<NodePath>> {
            Ok(root
                .list(dir)?
                .iter()
                .filter(|name| is_ours(name))
                .map(|name| dir.join(name))
                .collect())
        };
        let neighbour = existing(OTHER_KUBERNETES.map(NodePath::fixed).into()).pop();
        let owns_shared = self.has_run && neighbour.is_none();

        let settings = [PROFILE_SCRIPT, FAPOLICYD_RULES].map(NodePath::fixed);
        let mut programs = existing(self.files.iter().cloned().chain(settings).collect());
        // A mask or an edited copy would stand in the way of the next install.
        let local_units = Role::POSSIBLE.iter().map(|&role| layout::local_unit(role));
        programs.extend(existing(local_units.filter(|unit| !self.files.contains(unit)).collect()));
        let aside = format!(".{}.rke2-install-old", self.layout.binary().name());
        programs.extend(entries(&self.layout.binary().parent(), &|name| name.starts_with(&aside))?);
        let mut found = Footprint {
            enable_links: existing(
                Role::POSSIBLE.iter().map(|&role| layout::enable_link(role)).collect(),
            ),
            data: entries(data_dir, &|name| IN_DATA_DIR.contains(&name))?,
            static_pods: existing(
                STATIC_PODS
                    .map(|pod| data_dir.join(format!("agent/pod-manifests/{pod}.yaml")))
                    .into(),
            ),
            has_datastore: !root.list(&data_dir.join("server/db"))?.is_empty(),
            programs,
            neighbour,
            ..Footprint::default()
        };
        if owns_shared {
            // Elsewhere, behind a link or on a disk of its own, the directory may hold other things.
            let is_own_dir = root.follow(&self.kubelet_dir)?
                == NodePath::fixed(DEFAULT_KUBELET_DIR)
                && !system::is_mounted_or_read_only(&root.locate(&self.kubelet_dir)?);
            let is_kubelets = |name: &str| {
                is_own_dir || IN_KUBELET_DIR.contains(&name) || name.ends_with("_state")
            };
            found.data.extend(entries(&self.kubelet_dir, &is_kubelets)?);
            found.data.extend(existing(vec![NodePath::fixed(NODE_PASSWORD_DIR)]));
            found.shared = existing(SHARED_DIRS.map(NodePath::fixed).into());
            found
                .shared
                .extend(entries(&NodePath::fixed("/run/netns"), &|name| name.starts_with("cni-"))?);
        }
        found.data.extend(existing(vec![NodePath::fixed(CONFIG_DIR)]));
        if root.is_live() {
            self.add_the_running_system(root, owns_shared, &mut found)?;
        }
        Ok(found)
    }

    fn add_the_running_system(
        &self,
        root: &Root,
        owns_shared: bool,
        found: &mut Footprint,
    ) -> Result<()> {
        for &role in Role::POSSIBLE.iter().filter(|_| system::has_service_manager()) {
            found.services.push((role, system::service_status(role.service())?));
        }
        if let Some(manager) = PackageManager::detect(root).filter(|_| self.layout.is_packaged) {
            found.programs.extend(manager.repository_files(root)?);
            let names: Vec<&str> = rpm::PACKAGES
                .into_iter()
                .filter(|name| packages::installed_version(name).is_some())
                .collect();
            found.packages = Some((manager, names)).filter(|(_, names)| !names.is_empty());
        }
        found.processes = self.processes(root);
        found.fapolicyd_is_active = system::fapolicyd_is_active();
        if owns_shared {
            // Never anything in the data dir, where people mount disks of their own.
            let dirs = [
                self.kubelet_dir.join("pods"),
                self.kubelet_dir.join("plugins"),
                NodePath::fixed("/run/k3s"),
            ];
            let dirs: Vec<PathBuf> =
                dirs.iter().map(|dir| root.locate(&root.follow(dir)?)).collect::<Result<_>>()?;
            let is_ours = |mount: &PathBuf| {
                dirs.iter().any(|dir| mount.starts_with(dir) && mount != dir)
                    || mount.to_string_lossy().starts_with("/run/netns/cni-")
            };
            found.mounts = system::mount_points()
                .unwrap_or_default()
                .into_iter()
                .rev()
                .filter(is_ours)
                .collect();
            found.network = system::network_items();
        }
        if let Some(path) = system::machine_path()? {
            // The prefix's directory may be on the Path for the sake of other programs.
            let bin = self.layout.binary().parent();
            let has_others =
                root.list(&bin)?.iter().any(|name| !found.programs.contains(&bin.join(name)));
            let is_ours = |dir: &String| {
                *dir != bin.to_string() || !has_others || self.machine_path.contains(dir)
            };
            found.path_entries = self.layout.bin_dirs().into_iter().filter(is_ours).collect();
            found
                .path_entries
                .extend(search_path::missing(&found.path_entries.join(";"), &self.machine_path));
            found.path_entries.retain(|dir| search_path::contains(&path.expanded, dir));
        }
        Ok(())
    }
}
