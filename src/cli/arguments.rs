//! The commands and their flags. Variables are read in `requests`, so that help never shows their values.

pub use super::options::*;
use crate::host::{Os, Role};
use crate::node::Method;
use crate::release::images;
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;

#[derive(Parser)]
#[command(
    name = "rke2-install",
    about = "Takes a Linux or Windows machine to a healthy RKE2 node",
    max_term_width = 80
)]
#[command(
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    disable_help_subcommand = true
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub install: Box<Install>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Install a release, write its config, and start it if asked (the default)
    Install(Box<Install>),
    /// Move to a later release, restart, and go back if that fails
    Upgrade(Box<Upgrade>),
    /// Return to the previous release
    Rollback(Rollback),
    /// Stop everything and remove RKE2
    Uninstall(Uninstall),
    /// Change the config and PATH only
    Configure(Box<Configure>),
    /// Show what is installed and running
    Status(Status),
    /// Check everything, and say why a node does not come up
    Doctor(Box<Doctor>),
    /// Print a kubeconfig, a join command, user data, upgrade plans or manuals
    #[command(subcommand)]
    Generate(super::generate::Command),
    /// Register with Rancher, and look after its agent
    #[command(subcommand)]
    Rancher(super::rancher::Command),
    /// Fetch and verify a release, without installing it
    Download(Box<Stage>),
    /// Hash downloaded and installed files anew
    Verify(Box<Stage>),
    /// Unpack a downloaded release, without installing it
    Extract(Box<Stage>),
    /// What the jobs of `generate upgrade-plan` run
    #[command(subcommand)]
    Job(super::job::Command),
    /// Look after this tool itself
    #[command(subcommand, name = "self")]
    Itself(super::self_update::Command),
}

impl Command {
    pub fn common(&self) -> &Common {
        match self {
            Self::Install(install) => &install.common,
            Self::Configure(configure) => &configure.common,
            Self::Upgrade(upgrade) => &upgrade.common,
            Self::Rollback(rollback) => &rollback.common,
            Self::Uninstall(uninstall) => &uninstall.common,
            Self::Status(status) => &status.common,
            Self::Rancher(command) => command.common(),
            Self::Generate(command) => &command.output().common,
            Self::Doctor(doctor) => &doctor.common,
            Self::Job(command) => command.common(),
            Self::Itself(command) => &command.update().common,
            Self::Download(stage) | Self::Verify(stage) | Self::Extract(stage) => &stage.common,
        }
    }

    pub fn proxy(&self) -> Option<&Proxy> {
        match self {
            Self::Install(install) => Some(&install.placement.settings.proxy),
            Self::Upgrade(upgrade) => Some(&upgrade.placement.settings.proxy),
            Self::Download(stage) | Self::Verify(stage) | Self::Extract(stage) => {
                Some(&stage.proxy)
            }
            Self::Rancher(command) => command.shared().map(|shared| &shared.proxy),
            _ => None,
        }
    }

    pub fn fetching(&self) -> Option<&Fetching> {
        match self {
            Self::Install(install) => Some(&install.placement.release.fetching),
            Self::Upgrade(upgrade) => Some(&upgrade.placement.release.fetching),
            Self::Download(stage) | Self::Verify(stage) | Self::Extract(stage) => {
                Some(&stage.release.fetching)
            }
            Self::Rancher(command) => command.fetching(),
            Self::Itself(command) => Some(&command.update().fetching),
            _ => None,
        }
    }
}

#[derive(Args)]
pub struct Placement {
    #[command(flatten)]
    pub release: Release,
    /// tar or rpm; by default rpm where there is yum, as in install.sh [INSTALL_RKE2_METHOD]
    #[arg(long, ignore_case = true, hide_possible_values = true)]
    pub method: Option<Method>,
    /// A mirror of RKE2's RPM site; implies --method rpm
    #[arg(long, value_name = "URL")]
    pub rpm_url: Option<String>,
    /// Where image archives go [INSTALL_RKE2_AGENT_IMAGES_DIR]
    #[arg(long, value_name = "DIR")]
    pub agent_images_dir: Option<String>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Upgrade {
    #[command(flatten)]
    pub placement: Placement,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Rollback {
    #[command(flatten)]
    pub waiting: Waiting,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Uninstall {
    /// Keep the data dir, the config, the node's password and the kubelet's directory
    #[arg(long)]
    pub keep_data: bool,
    /// Delete a server's etcd data and snapshots too
    #[arg(long, conflicts_with = "keep_data")]
    pub delete_datastore: bool,
    /// Where RKE2 is, if neither its service nor a receipt tells [INSTALL_RKE2_TAR_PREFIX]
    #[arg(long, value_name = "DIR")]
    pub prefix: Option<String>,
    /// The data dir, if the config does not tell [RKE2_DATA_DIR]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<String>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Status {
    /// Wait until the node is healthy
    #[arg(long)]
    pub wait: bool,
    /// Wait until it is healthy and Kubernetes calls it Ready
    #[arg(long)]
    pub wait_ready: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Doctor {
    /// Also write the findings, versions, config and logs, without secrets
    #[arg(long, value_name = "FILE.zip")]
    pub report: Option<PathBuf>,
    /// Before an install: the kind of node to check for
    #[arg(
        long = "type",
        value_name = "server|agent",
        ignore_case = true,
        hide_possible_values = true
    )]
    pub role: Option<Role>,
    /// The release whose runtime image to look for [default: the installed one]
    #[arg(long)]
    pub version: Option<crate::release::Version>,
    #[command(flatten)]
    pub join: Join,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Install {
    /// Ask what to do; the default on a terminal with no arguments
    #[arg(long)]
    pub interactive: bool,
    #[command(flatten)]
    pub placement: Placement,
    /// Enable and start the service; --server and the token flags imply it
    #[arg(long, conflicts_with = "no_start")]
    pub start: bool,
    /// Start the service at boot
    #[arg(long)]
    pub enable: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Configure {
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Stage {
    #[command(flatten)]
    pub release: Release,
    /// The system that the release is for [default: this one]
    #[arg(long, ignore_case = true)]
    pub os: Option<Os>,
    /// The data dir that holds the release store [RKE2_DATA_DIR]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<String>,
    /// Also download image archives: the combined one, or the core and these
    #[arg(long, value_name = "CNI,...", num_args = 0..=1, require_equals = true)]
    #[arg(value_delimiter = ',', value_parser = images::COMPONENTS, hide_possible_values = true)]
    pub images: Option<Vec<String>>,
    #[command(flatten)]
    pub proxy: Proxy,
    /// Use this folder in place of the release store
    #[arg(long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}
