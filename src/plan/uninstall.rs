//! The steps of a removal, none of which can be undone, and the plan that removes RKE2.

use crate::host::packages::PackageManager;
use crate::host::service::{State, Status};
use crate::host::system::NetworkItem;
use crate::host::{NodePath, Os, Role, processes};
use crate::node::layout::{self, FAPOLICYD_RULES};
use crate::node::rancher::RootCertificate;
use crate::node::{Footprint, Scope};
use crate::plan::rancher::{AgentSwapStep, AgentSystemStep};
use crate::text::list;
use std::collections::BTreeSet;
use std::path::PathBuf;

use super::StepKind;
use super::step::{Description, Step};

pub enum Removal {
    /// Windows only. It comes while containerd runs.
    Containers {
        keep_images: bool,
    },
    /// Those that containerd has left. Only the Host Compute Service can delete them.
    Layers(Vec<NodePath>),
    StopService(&'static str),
    DeleteService(&'static str),
    /// RKE2's on Rancher's agent.
    Dependency,
    Root(RootCertificate),
    Kill {
        count: usize,
        names: BTreeSet<String>,
    },
    Packages(PackageManager, Vec<&'static str>),
    Unmount(PathBuf),
    Delete(NodePath),
    /// The lines of an environment file that hold a proxy's password.
    ProxyLogin(NodePath),
    PathEntries(Vec<String>),
    /// Also forgets the failures of these units.
    ReloadUnits(Vec<&'static str>),
    ReloadFapolicyd,
    Network(NetworkItem),
    /// Something that could not be looked at, and so may be left.
    Unknown(String),
}

/// What must be over before anything is deleted.
pub fn stopping(found: &Footprint, keep_data: bool) -> Vec<Removal> {
    let names = processes::names(&found.processes);
    let mut steps: Vec<Removal> = found.enable_links.iter().cloned().map(Removal::Delete).collect();
    if Os::HOST == Os::Windows && names.contains("containerd.exe") {
        steps.push(Removal::Containers { keep_images: keep_data });
    }
    for (role, status) in &found.services {
        steps.extend(ending(role.service(), status));
    }
    steps.extend(
        (!found.processes.is_empty())
            .then_some(Removal::Kill { count: found.processes.len(), names }),
    );
    steps
}

pub fn ending(name: &'static str, status: &Status) -> impl Iterator<Item = Removal> {
    let stop = (status.state.is_started() || status.state == State::Stopping)
        .then_some(Removal::StopService(name));
    stop.into_iter().chain(status.registration.as_ref().map(|_| Removal::DeleteService(name)))
}

/// The network comes last, because removing it may cut the user's connection.
pub fn removing(found: Footprint, keep_data: bool) -> Vec<Removal> {
    let has_units = Os::HOST == Os::Linux
        && found.services.iter().any(|(_, status)| status.state != State::Absent);
    let has_rules =
        found.fapolicyd_is_active && found.programs.contains(&NodePath::fixed(FAPOLICYD_RULES));
    let data = if keep_data { found.static_pods } else { found.data };
    let mut steps: Vec<Removal> = found.mounts.into_iter().map(Removal::Unmount).collect();
    if !keep_data && !found.layers.is_empty() {
        steps.push(Removal::Layers(found.layers));
    }
    steps.extend(found.packages.map(|(manager, names)| Removal::Packages(manager, names)));
    steps.extend([found.programs, found.shared, data].into_iter().flatten().map(Removal::Delete));
    if !keep_data {
        steps.extend(found.proxy_logins.into_iter().map(Removal::ProxyLogin));
    }
    steps.extend(
        (!found.path_entries.is_empty()).then_some(Removal::PathEntries(found.path_entries)),
    );
    steps.extend(
        has_units.then(|| {
            Removal::ReloadUnits(Role::POSSIBLE.iter().map(|role| role.service()).collect())
        }),
    );
    steps.extend(has_rules.then_some(Removal::ReloadFapolicyd));
    steps.extend(found.network.into_iter().map(|item| {
        item.map_or_else(|cause| Removal::Unknown(cause.to_string()), Removal::Network)
    }));
    steps
}

/// Directories that go if nothing is left in them, innermost first.
pub fn directories(scope: &Scope) -> Vec<NodePath> {
    let layout = &scope.layout;
    let mut dirs = vec![layout.prefix.join("share/rke2"), layout.prefix.join("share/rke2-windows")];
    if !scope.is_misnamed {
        let inner = ["agent/images", "agent", "bin", "data", "releases", "server"];
        dirs.extend(inner.map(|dir| layout.data_dir.join(dir)));
        // A folder such as /mnt or /srv is the system's own.
        if Os::HOST == Os::Windows || layout.data_dir.names().len() > 1 {
            dirs.push(layout.data_dir.clone());
        }
    }
    if Os::HOST == Os::Windows
        || !layout.has_default_prefix() && layout.prefix != NodePath::fixed(layout::RPM_PREFIX)
    {
        dirs.extend(
            ["lib/systemd/system", "lib/systemd", "lib", "share", "bin", ""]
                .map(|dir| layout.prefix.join(dir)),
        );
    }
    if scope.has_run {
        dirs.push(scope.kubelet_dir.clone());
        dirs.extend(["/opt/cni", "/etc/cni/net.d", "/etc/cni"].map(NodePath::fixed));
    }
    dirs.extend(shared_directories());
    dirs
}

/// Those above RKE2's and the agent's own.
pub fn shared_directories() -> Vec<NodePath> {
    let mut dirs = vec![
        layout::state_dir(),
        NodePath::fixed("/var/lib/rancher"),
        NodePath::fixed("/etc/rancher"),
    ];
    if Os::HOST == Os::Windows {
        dirs.extend(
            ["/var/log", "/var/lib", "/var", "/usr", "/etc", "/run", "/opt"].map(NodePath::fixed),
        );
    }
    dirs
}

impl Step for Removal {
    fn describe(&self) -> Description {
        let (action, text) = match self {
            Self::Containers { keep_images: true } => {
                (StepKind::DeleteContainers, "delete containerd's containers".into())
            }
            Self::Containers { keep_images: false } => (
                StepKind::DeleteContainers,
                "delete containerd's containers, images and layers".into(),
            ),
            Self::Layers(layers) => (
                StepKind::DestroyLayers,
                format!("destroy the containers' layers ({})", layers.len()),
            ),
            Self::StopService(name) => (StepKind::StopService, format!("stop {name}")),
            Self::DeleteService(name) => {
                (StepKind::DeleteService, format!("delete the service {name}"))
            }
            Self::Dependency => return AgentSystemStep::Dependency(false).describe(),
            Self::Root(root) => return AgentSwapStep::Distrust(root.clone()).describe(),
            Self::Kill { count, names } => (
                StepKind::KillProcesses,
                format!("end RKE2's and its pods' processes ({count}): {}", list(names)),
            ),
            Self::Packages(manager, names) => (
                StepKind::RemovePackages,
                format!("remove {} with {}", list(names), manager.name()),
            ),
            Self::Unmount(point) => (StepKind::Unmount, format!("unmount {}", point.display())),
            Self::Delete(path) => (StepKind::Delete, format!("delete {path}")),
            Self::ProxyLogin(path) => {
                (StepKind::RemoveProxy, format!("remove the proxy and its password from {path}"))
            }
            Self::PathEntries(dirs) => {
                (StepKind::RemoveFromPath, format!("remove {} from the machine's Path", list(dirs)))
            }
            Self::ReloadUnits(_) => (StepKind::ReloadUnits, "reload systemd's units".into()),
            Self::ReloadFapolicyd => (StepKind::ReloadFapolicyd, "reload fapolicyd's rules".into()),
            Self::Network(item) => (StepKind::RemoveNetwork, format!("remove {item}")),
            Self::Unknown(what) => (StepKind::RemoveNetwork, format!("inspect {what}")),
        };
        Description::new(action, text)
    }
}

/// What rke2-killall.sh does once the processes have ended. On Windows the networks stay, because
/// removing them may cut the user's connection.
pub fn after_the_pods(found: Footprint) -> Vec<Removal> {
    let mut steps: Vec<Removal> = found.mounts.into_iter().map(Removal::Unmount).collect();
    steps.extend(found.static_pods.into_iter().map(Removal::Delete));
    if Os::HOST == Os::Linux {
        steps.extend(found.network.into_iter().flatten().map(Removal::Network));
    }
    steps
}
