//! Where the agent's files go.

use crate::host::{NodePath, Os, Root, system};
use crate::node::layout::{DEFAULT_DATA_DIR, DEFAULT_PREFIX, RPM_PREFIX};
use serde::{Deserialize, Serialize};

const FALLBACK_PREFIX: &str = "/opt/rancher-system-agent";
const VAR_DIR: &str = "/var/lib/rancher/agent";
const PROGRAM: &str = match Os::HOST {
    Os::Linux => "bin/rancher-system-agent",
    Os::Windows => "bin/wins.exe",
};

/// The places that the user names. They count only where the node does not tell.
#[derive(Clone, Default)]
pub struct Places {
    pub config_dir: Option<NodePath>,
    pub var_dir: Option<NodePath>,
    pub prefix: Option<NodePath>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentLayout {
    pub config: NodePath,
    pub var_dir: NodePath,
    pub connection: NodePath,
    pub prefix: NodePath,
    /// The one that the service runs.
    pub program: NodePath,
}

impl AgentLayout {
    pub fn usual(root: &Root) -> Self {
        let fixed = NodePath::fixed;
        // Inside a transactional-update snapshot, neither /var nor /usr/local is mounted.
        let is_in_snapshot = root.exists(&fixed("/usr/sbin/transactional-update"))
            && root.locate(&fixed("/")).is_ok_and(|top| !system::is_read_only(&top));
        let (prefix, var_dir) = match Self::prefix_is_unfit(root) {
            _ if is_in_snapshot => (RPM_PREFIX, "/etc/rancher/agent/var"),
            true => (FALLBACK_PREFIX, VAR_DIR),
            false => (DEFAULT_PREFIX, VAR_DIR),
        };
        Self::of(Self::usual_config(), fixed(var_dir), fixed(prefix))
    }

    pub fn prefix_is_unfit(root: &Root) -> bool {
        root.locate(&NodePath::fixed(DEFAULT_PREFIX))
            .is_ok_and(|dir| system::is_mounted_or_read_only(&dir))
    }

    pub fn usual_config() -> NodePath {
        NodePath::fixed(match Os::HOST {
            Os::Linux => "/etc/rancher/agent/config.yaml",
            Os::Windows => "/etc/rancher/wins/config",
        })
    }

    pub fn of(config: NodePath, var_dir: NodePath, prefix: NodePath) -> Self {
        let program =
            if Os::HOST == Os::Windows { Self::in_windows_dir() } else { prefix.join(PROGRAM) };
        Self {
            config,
            connection: var_dir.join("rancher2_connection_info.json"),
            var_dir,
            prefix,
            program,
        }
    }

    /// Where Rancher's charts and its own upgrade job expect it.
    fn in_windows_dir() -> NodePath {
        NodePath::fixed("/Windows/wins.exe")
    }

    pub fn bin_dir(&self) -> NodePath {
        self.prefix.join("bin")
    }

    /// The folders that Rancher's plans need on Windows' Path. They put RKE2 under the usual
    /// prefix, whichever the agent has.
    pub fn path_dirs(&self) -> Vec<NodePath> {
        let mut dirs =
            [DEFAULT_DATA_DIR, DEFAULT_PREFIX].map(|dir| NodePath::fixed(dir).join("bin")).to_vec();
        if !dirs.contains(&self.bin_dir()) {
            dirs.push(self.bin_dir());
        }
        dirs
    }

    /// The copies of the binary that a registration makes.
    pub fn programs(&self) -> Vec<NodePath> {
        let mut programs = vec![self.program.clone()];
        programs.extend(
            Some(self.prefix.join(PROGRAM))
                .filter(|copy| Os::HOST == Os::Windows && *copy != self.program),
        );
        programs
    }

    /// Where other copies may be.
    pub(super) fn other_places(&self, search_path: &str) -> Vec<NodePath> {
        let prefixes = [
            self.prefix.clone(),
            NodePath::fixed(DEFAULT_PREFIX),
            NodePath::fixed(FALLBACK_PREFIX),
        ];
        let on_path = search_path.split(';').filter_map(|dir| {
            Some(dir.trim_matches('"').parse::<NodePath>().ok()?.join("wins.exe"))
        });
        let shared = (Os::HOST == Os::Windows).then(Self::in_windows_dir);
        prefixes
            .map(|prefix| prefix.join(PROGRAM))
            .into_iter()
            .chain(shared)
            .chain(on_path)
            .collect()
    }

    pub fn uninstall_script(&self) -> NodePath {
        self.bin_dir().join(match Os::HOST {
            Os::Linux => "rancher-system-agent-uninstall.sh",
            Os::Windows => "wins-agent-uninstall.ps1",
        })
    }

    pub fn config_dir(&self) -> NodePath {
        self.config.parent()
    }

    pub fn cattle_id(&self) -> NodePath {
        self.config_dir().join("cattle-id")
    }

    pub fn ca_file(&self) -> NodePath {
        self.config_dir().join("ranchercert")
    }

    pub fn powershell(&self) -> NodePath {
        self.config_dir().join("powershell.exe")
    }

    /// What an uninstall deletes. A directory of the user's choice may hold other things too.
    pub fn data(&self) -> Vec<NodePath> {
        let in_var =
            ["work", "applied", "plans", "interlock", "tmp"].map(|name| self.var_dir.join(name));
        let mut data = vec![
            self.connection.clone(),
            self.cattle_id(),
            self.ca_file(),
            self.powershell(),
            self.config.clone(),
        ];
        data.extend(in_var);
        let own = [NodePath::fixed(VAR_DIR), Self::usual_config().parent()];
        for dir in
            [self.var_dir.clone(), self.config_dir()].into_iter().filter(|dir| own.contains(dir))
        {
            data.retain(|path| !path.is_inside(&dir));
            data.push(dir);
        }
        data
    }
}
