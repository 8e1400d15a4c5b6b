//! Where everything goes.

use crate::host::{NodePath, Os, Role};
use crate::release::{Store, Version};
use serde::{Deserialize, Serialize};

pub const DEFAULT_PREFIX: &str = "/usr/local";
pub const FALLBACK_PREFIX: &str = "/opt/rke2";
pub const RPM_PREFIX: &str = "/usr";
pub const DEFAULT_DATA_DIR: &str = "/var/lib/rancher/rke2";
pub const CONFIG_DIR: &str = "/etc/rancher/rke2";
pub const PROFILE_SCRIPT: &str = "/etc/profile.d/rke2.sh";
pub const FAPOLICYD_RULES: &str = "/etc/fapolicyd/rules.d/80-rke2.rules";
pub const LOCAL_UNITS: &str = "/etc/systemd/system";
const PACKAGED_UNITS: &str = "lib/systemd/system";

/// In the state dir: the report of the last start that was rolled back.
pub const FAILED_START: &str = "failed-start.zip";

/// In the state dir while the Node may be cordoned by us.
pub const CORDONED: &str = "cordoned";
/// In the state dir: the copy of the tool, and the files, that `cluster` has sent.
pub const CLUSTER: &str = "cluster";
pub const BUNDLE: &str = "bundle";

/// The drop-in that keeps a server from starting while its database is being replaced.
pub fn hold() -> NodePath {
    NodePath::fixed(LOCAL_UNITS).join("rke2-server.service.d/90-rke2-install-hold.conf")
}

pub fn state_dir() -> NodePath {
    NodePath::fixed("/var/lib/rancher/rke2-install")
}

/// What `cluster apply` has set on this host, with the cluster's name.
pub fn applied() -> NodePath {
    state_dir().join(CLUSTER).join("applied.json")
}

/// The host's copy of the bundle, until `cluster apply` has installed it.
pub fn bundle() -> NodePath {
    state_dir().join(CLUSTER).join(BUNDLE)
}

pub fn local_unit(role: Role) -> NodePath {
    NodePath::fixed(LOCAL_UNITS).join(format!("{}.service", role.service()))
}

/// The unit of every release reads these, and the later one wins.
pub fn environment_files(role: Role) -> [NodePath; 2] {
    ["/etc/default", "/etc/sysconfig"].map(|dir| NodePath::fixed(dir).join(role.service()))
}

/// The link that `systemctl enable` makes.
pub fn enable_link(role: Role) -> NodePath {
    NodePath::fixed(LOCAL_UNITS).join(format!("multi-user.target.wants/{}.service", role.service()))
}

/// The files that a release is known to have, for adopting one that we did not unpack.
/// install.ps1 unpacks the Linux ones too.
pub fn usual_members() -> Vec<String> {
    let linux = "bin/rke2 bin/rke2-killall.sh bin/rke2-uninstall.sh share/rke2/LICENSE.txt \
                 share/rke2/rke2-cis-sysctl.conf";
    let windows = if Os::HOST == Os::Windows {
        vec!["bin/rke2.exe", "bin/rke2-uninstall.ps1"]
    } else {
        Vec::new()
    };
    let units = ["server.service", "server.env", "agent.service", "agent.env"]
        .map(|unit| format!("{PACKAGED_UNITS}/rke2-{unit}"));
    linux.split(' ').chain(windows).map(str::to_owned).chain(units).collect()
}

fn unit_member(role: Role, kind: &str) -> String {
    format!("{PACKAGED_UNITS}/{}.{kind}", role.service())
}

pub fn is_unit(member: &str) -> bool {
    member
        .strip_prefix(PACKAGED_UNITS)
        .is_some_and(|name| name.starts_with("/rke2-") && name.ends_with(".service"))
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Layout {
    pub prefix: NodePath,
    /// The program that a Windows service runs, which need not be in `<prefix>/bin`.
    pub program: Option<NodePath>,
    pub data_dir: NodePath,
    /// From RPMs, whose units stay where they are.
    #[serde(default)]
    pub is_packaged: bool,
}

impl Layout {
    pub fn has_default_prefix(&self) -> bool {
        self.prefix == NodePath::fixed(DEFAULT_PREFIX)
    }

    pub fn binary(&self) -> NodePath {
        self.program.clone().unwrap_or_else(|| self.prefix.join(Os::HOST.binary()))
    }

    /// Where a member of the tarball goes. systemd does not look for units under other prefixes.
    pub fn destination(&self, member: &str) -> NodePath {
        let packaged =
            if member == Os::HOST.binary() { self.binary() } else { self.prefix.join(member) };
        if Os::HOST == Os::Linux
            && is_unit(member)
            && !self.has_default_prefix()
            && !self.is_packaged
        {
            return NodePath::fixed(LOCAL_UNITS).join(packaged.name());
        }
        packaged
    }

    pub fn unit(&self, role: Role) -> NodePath {
        self.destination(&unit_member(role, "service"))
    }

    pub fn unit_environment(&self, role: Role) -> NodePath {
        self.destination(&unit_member(role, "env"))
    }

    /// RKE2 puts containerd, kubelet and kubectl into the second when it starts.
    pub fn bin_dirs(&self) -> [String; 2] {
        [self.binary().parent(), self.data_dir.join("bin")].map(|dir| dir.to_string())
    }

    pub fn images_dir(&self) -> NodePath {
        self.data_dir.join("agent/images")
    }

    pub fn kubelet_kubeconfig(&self) -> NodePath {
        self.data_dir.join("agent/kubelet.kubeconfig")
    }

    /// RKE2's own copy, which no setting moves.
    pub fn admin_kubeconfig(&self) -> NodePath {
        self.data_dir.join("server/cred/admin.kubeconfig")
    }

    /// It is outside `server/db`, which a restore may move aside.
    pub fn backups_dir(&self) -> NodePath {
        self.data_dir.join("server/backups")
    }

    pub fn backup_before_leaving(&self, version: &Version) -> NodePath {
        self.backups_dir().join(format!("{}.tar", version.snapshot_name()))
    }

    pub fn store(&self) -> Store {
        Store::in_data_dir(&self.data_dir)
    }
}
