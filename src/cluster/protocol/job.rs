//! A job is a one-node command that a host runs for `cluster`.

use super::outcome::Failure;
use crate::checks::{CheckId, Finding};
use crate::cluster::file::Settings;
use crate::cluster::labels::LabelsAndTaints;
use crate::digest::Sha256;
use crate::health::SteadyTime;
use crate::host::Role;
use crate::kube::labels::LabelSelector;
use crate::node::Method;
use crate::plan::{Description, StepKind};
use crate::release::Version;
use crate::request::Pulling;
use crate::request::cluster::Data;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// A job that has an id is done once, however often it is sent.
    pub id: Option<String>,
    pub task: Task,
    pub role: Option<Role>,
    pub release: Option<Release>,
    pub goal: Option<Goal>,
    /// The URL to join.
    pub server: Option<String>,
    pub token: Option<Secret>,
    pub agent_token: Option<Secret>,
    pub drain: Option<Drain>,
    /// Ids and groups of checks.
    pub skips: Vec<String>,
    pub timeout: Option<Duration>,
    pub steady: SteadyTime,
    pub is_a_dry_run: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Task {
    /// Reaches the goal. A service that is stopped starts, and one that is out of date restarts.
    Install,
    /// As `Install`, but a service that runs is never restarted.
    InstallWithoutARestart,
    /// As `Install`, for a node that runs. Only this one can drain.
    Upgrade,
    /// Writes the goal's settings and files, and leaves the release and the service alone.
    Configure,
    /// Sets `server` for the next start, or removes it if the job names none.
    Point,
    /// Sets the job's tokens for the next start. The agent token goes into the file that is named.
    SetTokens {
        agent_token_file: Option<String>,
    },
    /// Gives a new server files from a backup. Each pair is a path and an upload.
    Inherit {
        files: Vec<(String, String)>,
        registries: Option<String>,
    },
    Start,
    Restart,
    Stop,
    StopWithPods,
    /// Drains if the job says so, and then runs the user's command.
    PrepareForAReboot {
        command: Option<Secret>,
    },
    /// Stops the pods and reboots, unless the host has left the boot of this id already.
    Reboot {
        boot: String,
    },
    Download {
        data_dir: Option<String>,
    },
    /// Examines the upgrade from that release to the job's. Without one, it only asks the programs
    /// of the job's release about the goal.
    LookAhead {
        from: Option<Version>,
        pulling: Pulling,
    },
    /// Saves a backup under this name among the session's files.
    Backup(String),
    /// `unset` has the keys that the server is not to take from the backup.
    Restore {
        upload: String,
        /// A snapshot that the host fetches itself, and keeps as that upload for the next job.
        kept_snapshot: Option<String>,
        unset: Vec<String>,
    },
    Rejoin,
    RemoveNode(String),
    /// A server leaves its cluster, and is uninstalled with its data.
    Leave,
    Uninstall(Data),
    InstallTheTool,
    Status,
    /// `version` is for a host that has none yet.
    Doctor {
        version: Option<Version>,
    },
    /// Saves the host's report under this name among the session's files.
    Report(String),
    Kubeconfig {
        address: Option<String>,
        context: Option<String>,
    },
    AgentToken,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub version: Version,
    pub mirror: Option<String>,
    pub method: Option<Method>,
    pub rpm_url: Option<String>,
    pub staged: Staged,
}

/// What a host has been sent of a bundle.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Staged {
    /// The folder on the host that has the release.
    pub folder: Option<String>,
    /// The folder's tarball is empty, since another host's dry run proves it.
    pub is_hollow: bool,
    /// The paths on the host of archives that are no part of the release.
    pub image_archives: Vec<String>,
}

/// The settings and files that the cluster file gives one host. Each file is named by its upload.
#[derive(Clone, Serialize, Deserialize)]
pub struct Goal {
    pub settings: Settings,
    /// Each pair is a path on the host and an upload.
    pub files: Vec<(String, String)>,
    pub manifests: Vec<String>,
    pub static_pods: Vec<String>,
    pub registries: Option<String>,
    pub prepares_the_host: bool,
    /// The values and files in it that came from references.
    pub secrets: Vec<crate::secrets::Secret>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Drain {
    pub limit: Option<Duration>,
    pub skip: Option<LabelSelector>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Secret(pub String);

/// How a job has ended.
#[derive(Default, Serialize, Deserialize)]
pub struct Ran {
    pub changed: bool,
    pub rolled_back: bool,
    pub steps: Vec<Description>,
    pub findings: Vec<Finding>,
    pub failure: Option<Failure>,
    pub fields: Fields,
    /// What the host has beside the goal, and no apply has set.
    pub drift: Vec<String>,
    /// The host's record lacks something that equals the goal.
    pub has_something_to_adopt: bool,
    /// What an apply has put into `node-label` and `node-taint`, and the goal no longer has.
    pub dropped: LabelsAndTaints,
}

/// The fields of a command's own answer that this layer needs.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub output: Option<String>,
    /// When a backup was saved.
    pub saved: Option<String>,
    /// The name of a backup's cluster.
    pub cluster: Option<String>,
    /// The CA of a backup's cluster.
    pub ca: Option<Sha256>,
    /// The host's certificate that expires first.
    pub certificate: Option<Certificate>,
    pub newest_snapshot: Option<Snapshot>,
}

/// The times are in RFC 3339 and in UTC, so they sort as text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Certificate {
    pub path: String,
    pub expires: String,
    pub days_left: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub path: String,
    pub saved: String,
}

impl Job {
    pub fn new(task: Task) -> Self {
        Self {
            id: None,
            task,
            role: None,
            release: None,
            goal: None,
            server: None,
            token: None,
            agent_token: None,
            drain: None,
            skips: Vec::new(),
            timeout: None,
            steady: SteadyTime::Full,
            is_a_dry_run: false,
        }
    }

    pub fn skipping(mut self, check: CheckId) -> Self {
        self.skips.push(check.name().into());
        self
    }

    pub fn skipping_the_group_of(mut self, check: CheckId) -> Self {
        self.skips.push(check.group().into());
        self
    }

    pub fn into_a_dry_run(self) -> Self {
        Self { is_a_dry_run: true, ..self }
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { token: Some(Secret(token.into())), ..self }
    }
}

impl Ran {
    pub fn has_the_step(&self, kind: StepKind) -> bool {
        self.steps.iter().any(|step| step.action == kind)
    }
}

/// A setting's value may be a secret, so only the keys are shown.
impl fmt::Debug for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.settings.0.iter().map(|(key, _)| key)).finish()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}
