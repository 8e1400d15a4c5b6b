//! What the user asked for, checked and typed, whether it came from flags or variables.

pub mod cluster;
pub mod rancher;

use crate::backup::PublicKeys;
use crate::checks::server::CaPin;
use crate::config::{ConfigFile, Edit, ServerUrl, Token};
use crate::digest::Sha256;
use crate::host::{NodePath, Os, Platform, Role};
use crate::kube::Client;
use crate::kube::labels::LabelSelector;
use crate::logs::components::Component;
use crate::net::{Proxies, WebUrl};
use crate::node::Method;
use crate::plan::rke2::DatabaseChange;
use crate::plan::{ServiceRequest, Urgency};
use crate::release::images::WindowsBuild;
use crate::release::rpm::RpmSite;
use crate::release::{Selector, Sources, Version};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub struct SelfUpdate {
    pub only_checks: bool,
    pub version: Option<semver::Version>,
    pub mirror: Option<WebUrl>,
}

pub struct Doctor {
    pub role: Option<Role>,
    pub version: Option<Version>,
    pub join: Join,
    pub report: Option<PathBuf>,
    /// Also the checks that pass.
    pub shows_all: bool,
}

pub struct Generate {
    pub product: Product,
    pub output: Option<PathBuf>,
}

pub enum Product {
    Kubeconfig {
        address: Option<String>,
        /// In place of RKE2's `default`.
        name: Option<String>,
    },
    Join {
        address: Option<String>,
        role: Role,
        os: Os,
        /// For a token of its own, which expires.
        ttl: Option<Duration>,
    },
    AgentToken {
        /// For a token of its own, which expires.
        ttl: Option<Duration>,
    },
    CloudInit(Boot),
    Userdata(Boot),
    Plans(Rollout),
    ClusterSchema,
    Completions(String),
    /// Each with its file's name.
    Pages(Vec<(String, String)>),
}

/// What a machine is to do at its first boot.
pub struct Boot {
    pub os: Os,
    /// As given, with any credentials.
    pub url: String,
    pub digest: Sha256,
    /// They name `files` without a folder.
    pub arguments: Vec<String>,
    /// Each a name and its text.
    pub files: Vec<(String, String)>,
}

/// The variable in which a job may get more options, as a JSON list.
pub const JOB_OPTIONS: &str = "RKE2_INSTALL_JOB_OPTIONS";

pub struct Rollout {
    pub version: String,
    /// For the upgrade on each node.
    pub options: Vec<String>,
    pub is_of_the_agent: bool,
    pub image: String,
    pub windows_image: String,
    pub concurrency: u32,
    pub drains: bool,
    pub cordons_windows: bool,
    pub namespace: String,
    pub service_account: String,
}

/// Asks the user a question; `None` with `--yes`.
pub type Confirm = Option<fn(&str) -> crate::error::Result<()>>;

pub struct Uninstall {
    pub prefix: Option<NodePath>,
    pub data_dir: Option<NodePath>,
    pub keep_data: bool,
    pub delete_datastore: bool,
    /// With `--leave`.
    pub leave: Option<DrainRequest>,
    pub confirm: Confirm,
}

pub struct Install {
    pub release: ReleaseRequest,
    pub settings: NodeSpec,
    pub method: Option<Method>,
    pub rpm: RpmRequest,
    pub images_dir: Option<NodePath>,
    pub skip_restorecon: bool,
    pub skip_fapolicy: bool,
    /// It is the install that `rollback --restore` makes.
    pub is_a_rollback: bool,
}

#[derive(Default)]
pub struct RpmRequest {
    pub site: Option<RpmSite>,
    /// It chooses the repository, also beside a version.
    pub channel: Option<String>,
    pub release: Option<String>,
}

#[derive(Clone, Copy, Default)]
pub struct HostRequest {
    pub prepare: bool,
    pub reboot: bool,
    /// This command sets the key, so what the profile needs is asked for too.
    pub names_a_profile: bool,
}

/// `download`, `verify` or `extract`.
pub struct Stage {
    pub release: ReleaseRequest,
    pub data_dir: Option<NodePath>,
    pub output: Option<PathBuf>,
    /// The components whose archives to download; with none, the combined archive.
    pub images: Option<Vec<String>>,
}

pub struct ReleaseRequest {
    pub selector: Option<Given<Selector>>,
    pub sources: Sources,
    pub platform: Platform,
    pub windows_builds: Vec<WindowsBuild>,
}

/// A value with the flag or variable that gave it.
#[derive(Clone)]
pub struct Given<T> {
    pub value: T,
    pub by: &'static str,
}

impl<T> Given<T> {
    pub fn is_flag(&self) -> bool {
        self.by.starts_with('-')
    }
}

/// All that `install` and `configure` have in common.
#[derive(Clone)]
pub struct NodeSpec {
    pub role: Option<Role>,
    pub prefix: Option<NodePath>,
    pub data_dir: Option<NodePath>,
    pub replacement: Option<ConfigFile>,
    pub edits: Vec<Edit>,
    pub join: Join,
    pub service: ServiceRequest,
    /// `--no-start`: contact no cluster.
    pub offline: bool,
    pub skip_reload: bool,
    /// Not `configure`.
    pub installs: bool,
    /// By a version, a channel, a commit or a bundle.
    pub names_a_release: bool,
    pub prefix_is_a_flag: bool,
    pub founder: Option<String>,
    pub registries: Option<ConfigFile>,
    pub files: GivenFiles,
    /// From the flags alone.
    pub proxies: Proxies,
    pub host: HostRequest,
    pub maintenance: Maintenance,
    pub urgency: Urgency,
}

impl NodeSpec {
    /// The node as it is. No variable of this process has a say.
    pub fn keeping(service: ServiceRequest) -> Self {
        Self {
            role: None,
            prefix: None,
            data_dir: None,
            replacement: None,
            edits: Vec::new(),
            join: Join::default(),
            service,
            offline: false,
            skip_reload: false,
            installs: false,
            names_a_release: false,
            prefix_is_a_flag: false,
            founder: None,
            registries: None,
            files: GivenFiles::default(),
            proxies: Proxies::default(),
            host: HostRequest::default(),
            maintenance: Maintenance::default(),
            urgency: Urgency::default(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Maintenance {
    pub drain: Option<DrainRequest>,
    pub database: Option<DatabaseChange>,
}

#[derive(Clone)]
pub struct DrainRequest {
    /// From `--kubeconfig`. A server has credentials of its own.
    pub api: Option<Arc<Client>>,
    pub limit: Duration,
    /// The pods to leave on the Node.
    pub skip: Option<LabelSelector>,
}

pub struct Stop {
    pub drain: Option<DrainRequest>,
    pub ends_the_pods: bool,
}

pub struct BackupOutput {
    pub place: BackupPlace,
    pub encrypt_to: Option<PublicKeys>,
}

pub enum BackupPlace {
    File(PathBuf),
    /// `keep` is the number of this cluster's backups that stay there, with the new one.
    Folder {
        path: PathBuf,
        keep: Option<std::num::NonZeroUsize>,
    },
}

pub struct BackUp {
    pub output: BackupOutput,
    /// To take in place of a new one.
    pub snapshot: Option<PathBuf>,
}

/// `restore`, `rollback --restore` or `rejoin`.
pub struct Recovery {
    pub install: Install,
    pub confirm: Confirm,
}

pub struct RemoveNode {
    pub name: String,
    pub confirm: Confirm,
}

pub struct ShowLogs {
    pub component: Component,
    pub lines: usize,
    pub follows: bool,
}

#[derive(Clone, Default)]
pub struct GivenFiles {
    /// Each a file's name and its text.
    pub manifests: Vec<(String, String)>,
    pub static_pods: Vec<(String, String)>,
    pub image_archives: Vec<PathBuf>,
    /// Each with the path that it gets on the node.
    pub others: Vec<(NodePath, ConfigFile)>,
    /// Files of any of these kinds that are to go.
    pub removed: Vec<NodePath>,
}

impl GivenFiles {
    /// Where they go on a node with this data dir, but for the image archives.
    pub fn paths(&self, data_dir: &NodePath) -> Vec<NodePath> {
        let mut paths: Vec<NodePath> = self.others.iter().map(|(path, _)| path.clone()).collect();
        for (folder, files) in
            [("server/manifests", &self.manifests), ("agent/pod-manifests", &self.static_pods)]
        {
            paths.extend(files.iter().map(|(name, _)| data_dir.join(folder).join(name)));
        }
        paths
    }
}

#[derive(Clone, Default)]
pub struct Join {
    pub server: Option<ServerUrl>,
    pub token: Option<Token>,
    pub pin: CaPin,
    pub strict: bool,
    /// The CA or strictness came from a flag. Rancher's variables may be meant for something else.
    pub trust_is_explicit: bool,
}

/// `job wait`.
pub struct AwaitPlans {
    pub names: Vec<String>,
    pub version: String,
}

/// Whether a look at a coming release may have containerd pull its images.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Pulling {
    Allowed,
    Never,
}

impl Pulling {
    pub fn of_the_flag(is_given: bool) -> Self {
        if is_given { Self::Allowed } else { Self::Never }
    }
}
