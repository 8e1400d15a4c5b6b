//! The flags of the `rancher` commands.

use crate::cli::shared::{CommonArgs, DownloadArgs, HostArgs, ProxyArgs, TrustArgs, values};
use crate::host::Arch;
use crate::release::Pin;
use clap::{Args, Subcommand, ValueHint};
use std::path::PathBuf;

/// With one of these, the bare command means `rancher register`.
pub const ROLE_FLAGS: [&str; 5] = ["worker", "etcd", "controlplane", "all-roles", "no-roles"];

#[derive(Subcommand)]
pub enum Command {
    /// Install the agent, and add this machine to a cluster in Rancher
    Register(Box<Register>),
    /// Replace the agent's binary, and roll back if it does not stay up
    Upgrade(Box<Upgrade>),
    /// Change strict mode, the CA or another setting of the agent
    Configure(Box<Configure>),
    /// Remove the agent, but not RKE2
    Uninstall(Uninstall),
}

impl Command {
    pub fn shared(&self) -> Option<&Shared> {
        match self {
            Self::Register(register) => Some(&register.upgrade.shared),
            Self::Upgrade(upgrade) => Some(&upgrade.shared),
            Self::Configure(configure) => Some(&configure.shared),
            Self::Uninstall(_) => None,
        }
    }
}

#[derive(Args)]
pub struct Register {
    #[command(flatten)]
    pub machine: Machine,
    /// Only install the agent, as for an image
    ///
    /// It takes no identity, and nothing is started.
    #[arg(long)]
    #[arg(help_heading = "Agent")]
    pub no_start: bool,
    /// Wait until Rancher's plan has made the node Ready
    ///
    /// Otherwise it names the step that is stuck. Rancher sends no plan until the cluster has
    /// nodes of all three roles, so register a new cluster's first nodes side by side.
    #[arg(long, conflicts_with_all = ["no_start", "no_wait"])]
    #[arg(help_heading = "Agent")]
    pub wait_ready: bool,
    #[command(flatten)]
    pub host: HostArgs,
    #[command(flatten)]
    pub upgrade: Upgrade,
}

#[derive(Args)]
pub struct Upgrade {
    #[command(flatten)]
    pub program: BinaryArgs,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct Configure {
    #[command(flatten)]
    pub shared: Shared,
    // They are taken so that one set of flags suits all three commands.
    #[command(flatten)]
    pub downloads: DownloadArgs,
}

#[derive(Args)]
pub struct Shared {
    #[command(flatten)]
    pub access: Access,
    #[command(flatten)]
    pub settings: AgentArgs,
    #[command(flatten)]
    pub proxy: ProxyArgs,
    #[command(flatten)]
    pub places: Places,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct Uninstall {
    #[command(flatten)]
    pub places: Places,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Node (Rancher reads these only the first time)")]
pub struct Machine {
    /// Run workloads
    ///
    /// [CATTLE_ROLE_WORKER]
    #[arg(short, long)]
    pub worker: bool,
    /// Run the control plane
    ///
    /// [CATTLE_ROLE_CONTROLPLANE]
    #[arg(short = 'p', long)]
    pub controlplane: bool,
    /// Run etcd
    ///
    /// [CATTLE_ROLE_ETCD]
    #[arg(short, long)]
    pub etcd: bool,
    /// Take all three roles
    #[arg(short, long)]
    pub all_roles: bool,
    /// Take no role, as in a machine pool
    ///
    /// [CATTLE_ROLE_NONE]
    #[arg(long)]
    #[arg(hide_short_help = true)]
    pub no_roles: bool,
    /// The node's name
    ///
    /// [CATTLE_NODE_NAME]
    #[arg(short, long, value_name = "NAME")]
    pub node_name: Option<String>,
    /// The node's public address
    ///
    /// An IP address, an interface, or a keyword such as awspublic. [CATTLE_ADDRESS]
    #[arg(long)]
    pub address: Option<String>,
    /// Its address within the cluster
    ///
    /// It takes the same values as --address. [CATTLE_INTERNAL_ADDRESS]
    #[arg(short, long, value_name = "ADDRESS")]
    pub internal_address: Option<String>,
    /// The metadata service to ask about a keyword
    ///
    /// The default is the cloud's usual one.
    #[arg(long, value_name = "URL")]
    #[arg(hide_short_help = true)]
    pub metadata_url: Option<String>,
    /// A label for the node
    ///
    /// It is added to those in CATTLE_LABELS.
    #[arg(short, long, alias = "node-label", value_name = "KEY=VALUE")]
    pub label: Vec<String>,
    /// A taint for the node
    ///
    /// It is written KEY[=VALUE]:EFFECT, and added to those in CATTLE_TAINTS.
    #[arg(long, aliases = ["taint", "node-taint"], value_name = "TAINT")]
    pub taints: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Rancher", mut_arg("ca_checksum", |flag| flag.short('c')))]
pub struct Access {
    /// Rancher's address
    ///
    /// The default is the one that the agent uses. [CATTLE_SERVER]
    #[arg(short, long, value_name = "URL")]
    pub server: Option<String>,
    /// The cluster's registration token
    ///
    /// With it, the agent gets Rancher's current CA. [CATTLE_TOKEN]
    #[arg(short, long)]
    pub token: Option<String>,
    /// Read the token from a file
    ///
    /// Use - for stdin.
    #[arg(long, value_name = "FILE", conflicts_with = "token")]
    #[arg(value_hint = ValueHint::FilePath)]
    pub token_file: Option<PathBuf>,
    #[command(flatten)]
    pub trust: TrustArgs,
}

#[derive(Args)]
#[command(next_help_heading = "The agent's binary (by default the one that Rancher serves)")]
pub struct BinaryArgs {
    /// A release, such as v0.3.16
    ///
    /// It is a release of system-agent on Linux, and of wins on Windows.
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["agent_url", "agent_file"])]
    pub agent_version: Option<String>,
    /// A mirror of those releases
    #[arg(long, value_name = "URL")]
    #[arg(hide_short_help = true)]
    pub agent_release_url: Option<String>,
    /// Download the binary from here
    ///
    /// [CATTLE_AGENT_BINARY_URL]
    #[arg(long, value_name = "URL", conflicts_with = "agent_file")]
    pub agent_url: Option<String>,
    /// Take the binary from this file
    ///
    /// [CATTLE_AGENT_BINARY_LOCAL_LOCATION]
    #[arg(long, value_name = "FILE")]
    pub agent_file: Option<PathBuf>,
    /// Require this checksum of the binary
    ///
    /// [CATTLE_AGENT_BINARY_CHECKSUM]
    #[arg(long, value_name = "HEX")]
    pub sha256: Option<Pin>,
    /// The processor that the binary is for
    ///
    /// [ARCH]
    #[arg(long, ignore_case = true)]
    #[arg(hide_short_help = true)]
    pub arch: Option<Arch>,
    #[command(flatten)]
    pub downloads: DownloadArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Agent")]
pub struct AgentArgs {
    /// Make the agent log in detail
    ///
    /// [CATTLE_WINS_DEBUG, CATTLE_AGENT_LOGLEVEL]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = values::switch)]
    pub debug: Option<bool>,
    /// Windows: start wins some time after boot
    ///
    /// [CATTLE_ENABLE_WINS_DELAYED_START]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = values::switch)]
    #[arg(hide_short_help = true)]
    pub delayed_start: Option<bool>,
    /// Windows: start rke2 only after wins
    ///
    /// [CATTLE_ENABLE_WINS_SERVICE_DEPENDENCY]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = values::switch)]
    #[arg(hide_short_help = true)]
    pub rke2_dependency: Option<bool>,
    /// Do not wait for the agent to stay up
    ///
    /// Without the wait, a bad change is not rolled back.
    #[arg(long)]
    pub no_wait: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Places (an installed agent keeps its own)")]
pub struct Places {
    /// The folder for the agent's config and id
    ///
    /// [CATTLE_AGENT_CONFIG_DIR]
    #[arg(long, value_name = "DIR")]
    #[arg(hide_short_help = true)]
    pub config_dir: Option<String>,
    /// The folder for its connection file and plans
    ///
    /// [CATTLE_AGENT_VAR_DIR]
    #[arg(long, value_name = "DIR")]
    #[arg(hide_short_help = true)]
    pub var_dir: Option<String>,
    /// Its binary goes into bin under this folder
    ///
    /// [CATTLE_AGENT_BIN_PREFIX]
    #[arg(long, value_name = "DIR")]
    #[arg(hide_short_help = true)]
    pub prefix: Option<String>,
}
