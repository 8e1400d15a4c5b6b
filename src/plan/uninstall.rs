//! The steps of a removal, none of which can be undone, and the plan that removes RKE2.

use super::agent::AgentStep;
use crate::host::packages::PackageManager;
use crate::host::service::{State, Status};
use crate::host::system::NetworkItem;
use crate::host::{NodePath, Os, Role};
use crate::node::agent::RootCertificate;
use crate::node::layout::{self, FAPOLICYD_RULES};
use crate::node::{Footprint, Scope};
use crate::text::list;
use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

pub enum Removal {
    /// On Windows only containerd can delete a container's layers, so this comes while it runs.
    Containers {
        keep_images: bool,
    },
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
    let names: BTreeSet<String> = found
        .processes
        .iter()
        .filter_map(|running| Some(running.program.as_ref()?.name().to_owned()))
        .collect();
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
    steps.extend(found.packages.map(|(manager, names)| Removal::Packages(manager, names)));
    steps.extend([found.programs, found.shared, data].into_iter().flatten().map(Removal::Delete));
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
    let mut dirs = vec![
        layout.prefix.join("share/rke2"),
        layout.prefix.join("share/rke2-windows"),
        layout.data_dir.clone(),
    ];
    if Os::HOST == Os::Windows
        || !layout.has_default_prefix() && layout.prefix != NodePath::fixed(layout::RPM_PREFIX)
    {
        dirs.extend(
            ["lib/systemd/system", "lib/systemd", "lib", "share", "bin", ""]
                .map(|dir| layout.prefix.join(dir)),
        );
    }
    if scope.has_run {
        dirs.extend([scope.kubelet_dir.clone(), NodePath::fixed("/opt/cni")]);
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

impl Removal {
    /// The stable name in `--json`.
    pub fn action(&self) -> &'static str {
        match self {
            Self::Containers { .. } => "delete-containers",
            Self::StopService(_) => "stop-service",
            Self::DeleteService(_) => "delete-service",
            Self::Dependency => AgentStep::Dependency(false).action(),
            Self::Root(root) => AgentStep::Distrust(root.clone()).action(),
            Self::Kill { .. } => "kill-processes",
            Self::Packages(..) => "remove-packages",
            Self::Unmount(_) => "unmount",
            Self::Delete(_) => "delete",
            Self::PathEntries(_) => "remove-from-path",
            Self::ReloadUnits(_) => "reload-units",
            Self::ReloadFapolicyd => "reload-fapolicyd",
            Self::Network(_) | Self::Unknown(_) => "remove-network",
        }
    }
}

impl fmt::Display for Removal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Containers { keep_images: true } => f.write_str("delete containerd's containers"),
            Self::Containers { keep_images: false } => {
                f.write_str("delete containerd's containers, images and layers")
            }
            Self::StopService(name) => write!(f, "stop {name}"),
            Self::Dependency => AgentStep::Dependency(false).fmt(f),
            Self::Root(root) => AgentStep::Distrust(root.clone()).fmt(f),
            Self::DeleteService(name) => write!(f, "delete the service {name}"),
            Self::Kill { count, names } => {
                write!(f, "end RKE2's and its pods' processes ({count}): {}", list(names))
            }
            Self::Packages(manager, names) => {
                write!(f, "remove {} with {}", list(names), manager.name())
            }
            Self::Unmount(point) => write!(f, "unmount {}", point.display()),
            Self::Delete(path) => write!(f, "delete {path}"),
            Self::PathEntries(dirs) => write!(f, "remove {} from the machine's Path", list(dirs)),
            Self::ReloadUnits(_) => f.write_str("reload systemd's units"),
            Self::ReloadFapolicyd => f.write_str("reload fapolicyd's rules"),
            Self::Network(item) => write!(f, "remove {item}"),
            Self::Unknown(what) => write!(f, "look at {what}"),
        }
    }
}
