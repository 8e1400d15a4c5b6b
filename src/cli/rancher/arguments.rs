//! The flags of the `rancher` commands.

use crate::cli::arguments::{Common, Fetching, Host, Proxy, Trust};
use crate::cli::values;
use crate::host::Arch;
use crate::release::Pin;
use clap::{Args, Subcommand};
use std::path::PathBuf;

/// With one of these, the bare command means `rancher register`.
pub const ROLE_FLAGS: [&str; 5] =
    ["--worker", "--etcd", "--controlplane", "--all-roles", "--no-roles"];

#[derive(Subcommand)]
pub enum Command {
    /// Install the agent and make this machine a node of a cluster in Rancher
    Register(Box<Register>),
    /// Replace the agent's program, and go back if it does not stay up
    Upgrade(Box<Upgrade>),
    /// Change strict mode, the CA or another setting of the agent
    Configure(Box<Shared>),
    /// Remove the agent, but not RKE2
    Uninstall(Uninstall),
}

impl Command {
    pub fn shared(&self) -> Option<&Shared> {
        match self {
            Self::Register(register) => Some(&register.upgrade.shared),
            Self::Upgrade(upgrade) => Some(&upgrade.shared),
            Self::Configure(shared) => Some(shared),
            Self::Uninstall(_) => None,
        }
    }

    pub fn common(&self) -> &Common {
        match self {
            Self::Register(register) => &register.upgrade.shared.common,
            Self::Upgrade(upgrade) => &upgrade.shared.common,
            Self::Configure(shared) => &shared.common,
            Self::Uninstall(uninstall) => &uninstall.common,
        }
    }

    pub fn fetching(&self) -> Option<&Fetching> {
        match self {
            Self::Register(register) => Some(&register.upgrade.program.fetching),
            Self::Upgrade(upgrade) => Some(&upgrade.program.fetching),
            Self::Configure(_) | Self::Uninstall(_) => None,
        }
    }
}

#[derive(Args)]
pub struct Register {
    #[command(flatten)]
    pub machine: Machine,
    /// Install the agent, but take no identity and start nothing, as for an image
    #[arg(long)]
    pub no_start: bool,
    #[command(flatten)]
    pub host: Host,
    #[command(flatten)]
    pub upgrade: Upgrade,
}

#[derive(Args)]
pub struct Upgrade {
    #[command(flatten)]
    pub program: Program,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct Shared {
    #[command(flatten)]
    pub access: Access,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub proxy: Proxy,
    #[command(flatten)]
    pub places: Places,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Uninstall {
    #[command(flatten)]
    pub places: Places,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Node (Rancher reads these only the first time)")]
pub struct Machine {
    /// Run workloads [CATTLE_ROLE_WORKER]
    #[arg(short, long)]
    pub worker: bool,
    /// Run the control plane [CATTLE_ROLE_CONTROLPLANE]
    #[arg(short = 'p', long)]
    pub controlplane: bool,
    /// Run etcd [CATTLE_ROLE_ETCD]
    #[arg(short, long)]
    pub etcd: bool,
    /// All three
    #[arg(short, long)]
    pub all_roles: bool,
    /// None of them, as in a machine pool [CATTLE_ROLE_NONE]
    #[arg(long)]
    pub no_roles: bool,
    /// The node's name [CATTLE_NODE_NAME]
    #[arg(short, long, value_name = "NAME")]
    pub node_name: Option<String>,
    /// An IP address, an interface, or a keyword such as awspublic [CATTLE_ADDRESS]
    #[arg(long)]
    pub address: Option<String>,
    /// The same, for traffic within the cluster [CATTLE_INTERNAL_ADDRESS]
    #[arg(short, long, value_name = "ADDRESS")]
    pub internal_address: Option<String>,
    /// Ask this service about a keyword, in place of the cloud's usual one
    #[arg(long, value_name = "URL")]
    pub metadata_url: Option<String>,
    /// A label, in addition to the variable's [CATTLE_LABELS]
    #[arg(short, long, alias = "node-label", value_name = "KEY=VALUE")]
    pub label: Vec<String>,
    /// A taint, in addition to the variable's [CATTLE_TAINTS]
    #[arg(long, aliases = ["taint", "node-taint"], value_name = "KEY[=VALUE]:EFFECT")]
    pub taints: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Rancher")]
pub struct Access {
    /// Its address, by default the one that the agent uses [CATTLE_SERVER]
    #[arg(short, long, value_name = "URL")]
    pub server: Option<String>,
    /// The cluster's registration token; with it the agent gets Rancher's current CA [CATTLE_TOKEN]
    #[arg(short, long)]
    pub token: Option<String>,
    /// Read the token from a file, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with = "token")]
    pub token_file: Option<PathBuf>,
    #[command(flatten)]
    pub trust: Trust,
}

#[derive(Args)]
#[command(next_help_heading = "The agent's program (by default the one that Rancher serves)")]
pub struct Program {
    /// A release of system-agent or wins, such as v0.3.16
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["agent_url", "agent_file"])]
    pub agent_version: Option<String>,
    /// A mirror of those releases
    #[arg(long, value_name = "URL")]
    pub agent_release_url: Option<String>,
    /// The program's address [CATTLE_AGENT_BINARY_URL]
    #[arg(long, value_name = "URL", conflicts_with = "agent_file")]
    pub agent_url: Option<String>,
    /// The program itself [CATTLE_AGENT_BINARY_LOCAL_LOCATION]
    #[arg(long, value_name = "FILE")]
    pub agent_file: Option<PathBuf>,
    /// Require this checksum of it [CATTLE_AGENT_BINARY_CHECKSUM]
    #[arg(long, value_name = "HEX")]
    pub sha256: Option<Pin>,
    /// The processor that it is for [ARCH]
    #[arg(long, ignore_case = true)]
    pub arch: Option<Arch>,
    #[command(flatten)]
    pub fetching: Fetching,
}

#[derive(Args)]
#[command(next_help_heading = "Agent")]
pub struct Settings {
    /// Log in detail [CATTLE_WINS_DEBUG, CATTLE_AGENT_LOGLEVEL]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = values::switch)]
    pub debug: Option<bool>,
    /// Windows: start wins some time after boot [CATTLE_ENABLE_WINS_DELAYED_START]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = values::switch)]
    pub delayed_start: Option<bool>,
    /// Windows: start rke2 only after wins [CATTLE_ENABLE_WINS_SERVICE_DEPENDENCY]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = values::switch)]
    pub rke2_dependency: Option<bool>,
    /// Do not wait to see that the agent stays up, and so do not roll back
    #[arg(long)]
    pub no_wait: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Places (an installed agent keeps its own)")]
pub struct Places {
    /// The agent's config and id [CATTLE_AGENT_CONFIG_DIR]
    #[arg(long, value_name = "DIR")]
    pub config_dir: Option<String>,
    /// Its connection file and plans [CATTLE_AGENT_VAR_DIR]
    #[arg(long, value_name = "DIR")]
    pub var_dir: Option<String>,
    /// Its program goes into bin there [CATTLE_AGENT_BIN_PREFIX]
    #[arg(long, value_name = "DIR")]
    pub prefix: Option<String>,
}
