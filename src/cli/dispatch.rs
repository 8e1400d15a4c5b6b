//! The list of commands.

use super::{
    backup, cluster, configure, doctor, download, extract, generate, install, job, logs, rancher,
    recovery, remove_node, rollback, self_update, service, status, uninstall, upgrade, verify,
    versions,
};
use crate::cli::command::CommandArgs;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "rke2-install", max_term_width = 80)]
#[command(about = "Takes a Linux or Windows machine to a healthy RKE2 node")]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub install: Box<install::InstallArgs>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Install a release, and start it if asked (the default)
    Install(Box<install::InstallArgs>),
    /// Move to a later release, and roll back if it fails
    Upgrade(Box<upgrade::UpgradeArgs>),
    /// Return to the previous release
    Rollback(rollback::RollbackArgs),
    /// Stop all pods and remove RKE2
    Uninstall(uninstall::UninstallArgs),
    /// Change the config, and keep the release
    Configure(Box<configure::ConfigureArgs>),
    /// Show what is installed and running
    Status(status::StatusArgs),
    /// Show the log of RKE2 or of one of its components
    Logs(logs::LogsArgs),
    /// Show the channels, and the steps of an upgrade
    Versions(versions::VersionsArgs),
    /// Start the service, and wait for health
    Start(service::StartArgs),
    /// Stop the service, with a drain or its pods if asked
    Stop(service::StopArgs),
    /// Restart the service, which also renews certificates
    Restart(service::RestartArgs),
    /// Save a server's data, token and config in one file
    Backup(backup::BackupArgs),
    /// Bring a server back from a backup or a snapshot
    Restore(Box<recovery::RestoreArgs>),
    /// Join a server anew, after a restore or its removal
    Rejoin(Box<recovery::RejoinArgs>),
    /// Remove a dead node from the cluster
    RemoveNode(remove_node::RemoveNodeArgs),
    /// Check the machine, and say why a node does not come up
    Doctor(Box<doctor::DoctorArgs>),
    /// Bring up, change and upgrade a whole cluster over ssh
    #[command(subcommand)]
    Cluster(cluster::Command),
    /// Print a kubeconfig, a join command, user data or upgrade Plans
    #[command(subcommand)]
    Generate(generate::Command),
    /// Register with Rancher, and manage its agent
    #[command(subcommand)]
    Rancher(rancher::Command),
    /// Download and verify a release, without installing it
    Download(Box<download::DownloadCommandArgs>),
    /// Check a backup, or the downloaded and installed files
    Verify(Box<verify::VerifyArgs>),
    /// Unpack a downloaded release, without installing it
    Extract(Box<extract::ExtractArgs>),
    /// Run one job of an upgrade Plan
    #[command(subcommand)]
    Job(job::Command),
    /// Install or update rke2-install itself
    #[command(subcommand, name = "self")]
    Itself(self_update::Command),
}

impl Command {
    pub fn arguments(&self) -> &dyn CommandArgs {
        match self {
            Self::Install(arguments) => arguments.as_ref(),
            Self::Upgrade(arguments) => arguments.as_ref(),
            Self::Rollback(arguments) => arguments,
            Self::Uninstall(arguments) => arguments,
            Self::Configure(arguments) => arguments.as_ref(),
            Self::Status(arguments) => arguments,
            Self::Logs(arguments) => arguments,
            Self::Versions(arguments) => arguments,
            Self::Start(arguments) => arguments,
            Self::Stop(arguments) => arguments,
            Self::Restart(arguments) => arguments,
            Self::Backup(arguments) => arguments,
            Self::Restore(arguments) => arguments.as_ref(),
            Self::Rejoin(arguments) => arguments.as_ref(),
            Self::RemoveNode(arguments) => arguments,
            Self::Doctor(arguments) => arguments.as_ref(),
            Self::Cluster(command) => command,
            Self::Generate(command) => command,
            Self::Rancher(command) => command,
            Self::Download(arguments) => arguments.as_ref(),
            Self::Verify(arguments) => arguments.as_ref(),
            Self::Extract(arguments) => arguments.as_ref(),
            Self::Job(command) => command,
            Self::Itself(command) => command,
        }
    }
}
