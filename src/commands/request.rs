//! What the user asked for, checked and typed, whether it came from flags or variables.

use super::agent_request::{AgentRemoval, AgentRequest};
use crate::checks::server::CaPin;
use crate::config::{ConfigFile, Edit, ServerUrl, Token};
use crate::host::{NodePath, Os, Platform, Role};
use crate::plan::ServiceWish;
use crate::release::{Selector, Sources, Version};
use std::path::PathBuf;

pub enum Request {
    Install(Box<Install>),
    Configure(Box<Settings>),
    Download(Stage),
    Verify(Stage),
    Extract(Stage),
    Status(ServiceWish),
    Upgrade(Box<Install>),
    Rollback(ServiceWish),
    Uninstall(Uninstall),
    Agent(Box<AgentRequest>),
    RemoveAgent(AgentRemoval),
    Doctor(Box<Doctor>),
    Generate(Generate),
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
    Kubeconfig { address: Option<String> },
    Join { address: Option<String>, role: Role, os: Os },
}

/// Asks the user a question; `None` with `--yes`.
pub type Confirm = Option<fn(&str) -> crate::error::Result<()>>;

pub struct Uninstall {
    pub prefix: Option<NodePath>,
    pub data_dir: Option<NodePath>,
    pub keep_data: bool,
    pub delete_datastore: bool,
    pub confirm: Confirm,
}

pub struct Install {
    pub release: ReleaseWish,
    pub settings: Settings,
    pub images_dir: Option<NodePath>,
    pub skip_restorecon: bool,
    pub skip_fapolicy: bool,
}

/// `download`, `verify` or `extract`.
pub struct Stage {
    pub release: ReleaseWish,
    pub data_dir: Option<NodePath>,
    pub output: Option<PathBuf>,
}

pub struct ReleaseWish {
    pub selector: Option<Given<Selector>>,
    pub sources: Sources,
    pub platform: Platform,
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
pub struct Settings {
    pub role: Option<Role>,
    pub prefix: Option<NodePath>,
    pub data_dir: Option<NodePath>,
    pub replacement: Option<ConfigFile>,
    pub edits: Vec<Edit>,
    pub join: Join,
    pub service: ServiceWish,
    /// `--no-start`: contact no cluster.
    pub offline: bool,

    pub skip_reload: bool,
}

pub struct Join {
    pub server: Option<ServerUrl>,
    pub token: Option<Token>,
    pub pin: CaPin,
    pub strict: bool,
    /// The CA or strictness came from a flag. Rancher's variables may be meant for something else.
    pub trust_is_explicit: bool,
}
