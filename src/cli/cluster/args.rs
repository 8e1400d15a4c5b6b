//! The flags of each verb.

use super::user_args::UserArgs;
use crate::cli::logs::LogChoice;
use crate::cli::shared::{BackupOutputArgs, CommonArgs, DownloadArgs, IdentityArgs, values};
use crate::cluster::file::{DEFAULT_PATH, cluster_name};
use clap::{Args, ValueHint};
use std::path::PathBuf;

#[derive(Args)]
pub struct FileArgs {
    /// The cluster file
    #[arg(short = 'f', long, value_name = "FILE", default_value = DEFAULT_PATH)]
    #[arg(value_hint = ValueHint::FilePath, help_heading = "Cluster")]
    pub cluster_file: PathBuf,
    #[command(flatten)]
    pub tool: ToolArgs,
}

#[derive(Args)]
pub struct ValidateArgs {
    /// The cluster file
    #[arg(short = 'f', long, value_name = "FILE", default_value = DEFAULT_PATH)]
    #[arg(value_hint = ValueHint::FilePath, help_heading = "Cluster")]
    pub cluster_file: PathBuf,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct ToolArgs {
    /// Ask for the password that sudo needs on the hosts
    ///
    /// It takes the place of any `sudo-password` in the file.
    #[arg(long, help_heading = "Cluster")]
    pub ask_sudo_password: bool,
    /// A mirror of rke2-install's releases
    ///
    /// It is asked if a host has another system or processor than this machine.
    /// [RKE2_INSTALL_UPDATE_URL]
    #[arg(long, value_name = "URL", help_heading = "Downloads", hide_short_help = true)]
    pub update_url: Option<String>,
    #[command(flatten)]
    pub downloads: DownloadArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct LimitedArgs {
    /// Change only these hosts or groups
    ///
    /// `servers` and `agents` are groups too.
    #[arg(long, value_name = "GROUP|HOST", value_delimiter = ',', help_heading = "Cluster")]
    pub limit: Vec<String>,
    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct ApplyArgs {
    /// Create the cluster if no server has one
    #[arg(long, help_heading = "Cluster")]
    pub new: bool,
    /// Change nothing, and exit with 8 if the hosts differ from the file
    #[arg(long, help_heading = "Cluster")]
    pub check: bool,
    /// Reboot a Windows host if the Containers feature needs it
    ///
    /// The run waits for the host, and goes on. The file must have `prepare-host: true`.
    #[arg(long, help_heading = "Cluster")]
    pub reboot: bool,
    #[command(flatten)]
    pub hosts: LimitedArgs,
}

#[derive(Args)]
pub struct PlanArgs {
    /// The release or channel to reach [default: the file's version]
    #[arg(long, value_name = "VERSION", help_heading = "Cluster")]
    pub to: Option<String>,
    /// Have the hosts pull each release's images, and ask its programs about the config
    #[arg(long, help_heading = "Cluster")]
    pub pull: bool,
    /// Another channel server
    ///
    /// [INSTALL_RKE2_CHANNEL_URL]
    #[arg(long, value_name = "URL", help_heading = "Downloads", hide_short_help = true)]
    pub channel_url: Option<String>,
    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct RebootArgs {
    /// Run this on each host after its drain, as root
    ///
    /// sh runs it on Linux, and PowerShell on Windows. If it fails, the run stops before that
    /// host's reboot.
    #[arg(long, value_name = "COMMAND", help_heading = "Cluster")]
    pub run: Option<String>,
    /// Reboot only the hosts that say they need it
    ///
    /// Each is asked after --run. A host that cannot tell is rebooted.
    #[arg(long, help_heading = "Cluster")]
    pub if_needed: bool,
    #[command(flatten)]
    pub hosts: LimitedArgs,
}

#[derive(Args)]
pub struct StatusArgs {
    /// Exit with 8 if anything is not well, or a host is behind the file
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct DoctorArgs {
    /// Also write a file for a bug report
    ///
    /// It holds the findings, each host's report, the events and the logs of the charts' jobs, with
    /// secrets masked.
    #[arg(long, value_name = "FILE.zip")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct LogsArgs {
    /// A host of the cluster file
    #[arg(value_name = "HOST")]
    pub host: String,
    #[command(flatten)]
    pub choice: LogChoice,
    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct KubeconfigArgs {
    /// A name for the context, cluster and user
    ///
    /// RKE2 calls all three default, so the files of two clusters cannot be merged.
    #[arg(long, value_name = "NAME", value_parser = values::context_name)]
    pub context: Option<String>,
    /// Write it to this file
    ///
    /// It is merged into a kubeconfig that exists. Only the owner can read a new file.
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub user: UserArgs,
    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct BackupArgs {
    #[command(flatten)]
    pub output: BackupOutputArgs,
    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct RestoreArgs {
    /// A backup or an etcd snapshot: a file, a name or s3://
    ///
    /// A file is on this machine. A name is looked for among the snapshots of the server that it
    /// has. A server fetches from S3, with its etcd-s3 settings.
    #[arg(value_name = "FILE")]
    pub backup: PathBuf,
    #[command(flatten)]
    pub identity: IdentityArgs,
    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct UninstallArgs {
    /// Keep the data and the config of each host
    #[arg(long)]
    pub keep_data: bool,
    /// Also delete etcd's data and snapshots
    ///
    /// Without this or --keep-data, a server that has a datastore is refused.
    #[arg(long, conflicts_with = "keep_data")]
    pub delete_datastore: bool,
    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct InitArgs {
    /// The first three become servers; of fewer, only the first
    #[arg(value_name = "HOST", required = true)]
    pub hosts: Vec<String>,
    /// The cluster's name
    ///
    /// By default it is the first server's name with a random ending.
    #[arg(long, value_name = "NAME", value_parser = cluster_name)]
    pub name: Option<String>,
    /// The release, a minor or a channel [default: stable]
    ///
    /// The file gets the release that this names now.
    #[arg(long)]
    pub version: Option<String>,
    /// Another channel server
    ///
    /// [INSTALL_RKE2_CHANNEL_URL]
    #[arg(long, value_name = "URL", hide_short_help = true)]
    pub channel_url: Option<String>,
    #[command(flatten)]
    pub downloads: DownloadArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct ImportArgs {
    /// One of the cluster's servers
    #[arg(value_name = "HOST")]
    pub host: String,
    /// A name for the cluster, if it has none
    ///
    /// By default it is this server's name with a random ending.
    #[arg(long, value_name = "NAME", value_parser = cluster_name)]
    pub name: Option<String>,
    /// The folder in which you will keep the cluster file
    ///
    /// The hosts' files and secrets are saved in `imported` there. No file is ever replaced.
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    pub output_dir: PathBuf,
    /// The user to log in as, on all hosts
    #[arg(long, value_name = "NAME", help_heading = "ssh")]
    pub user: Option<String>,
    /// The port of sshd
    #[arg(long, help_heading = "ssh")]
    pub port: Option<u16>,
    /// A private key
    #[arg(long, value_name = "FILE", help_heading = "ssh")]
    pub identity: Option<String>,
    /// A jump host, as for ssh -J
    #[arg(long, value_name = "HOST", help_heading = "ssh")]
    pub jump: Option<String>,
    /// A config file, as for ssh -F
    #[arg(long, value_name = "FILE", help_heading = "ssh")]
    pub ssh_config: Option<String>,
    #[command(flatten)]
    pub tool: ToolArgs,
}
