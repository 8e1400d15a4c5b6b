//! The groups of flags that several commands share.

use super::values;
use crate::checks::Skip;
use crate::digest::Sha256;
use crate::host::{Arch, Role};
use crate::release::Pin;
use crate::release::images::WindowsBuild;
use clap::{ArgAction, Args};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
#[command(next_help_heading = "Release")]
pub struct Release {
    /// The release: v1.33.1+rke2r1, v1.33.1 or v1.33 [INSTALL_RKE2_VERSION]
    #[arg(long)]
    pub version: Option<String>,
    /// stable, latest, testing or v1.33 [INSTALL_RKE2_CHANNEL]
    #[arg(long)]
    pub channel: Option<String>,
    /// A development build [INSTALL_RKE2_COMMIT]
    #[arg(long, value_name = "HASH", conflicts_with = "version")]
    pub commit: Option<String>,
    /// The processor that it is for [ARCH]
    #[arg(long, ignore_case = true)]
    pub arch: Option<Arch>,
    /// Whose image archive to take: 2019, 2022 or 2025 [default: this machine's]
    #[arg(
        long,
        value_name = "BUILD",
        value_delimiter = ',',
        ignore_case = true,
        hide_possible_values = true
    )]
    pub windows_build: Vec<WindowsBuild>,
    /// A folder with the tarball, the checksum list and any image archives; needs no network [INSTALL_RKE2_ARTIFACT_PATH]
    #[arg(long, value_name = "DIR")]
    pub artifact_path: Option<PathBuf>,
    /// A mirror of the releases [INSTALL_RKE2_ARTIFACT_URL]
    #[arg(long, value_name = "URL")]
    pub artifact_url: Option<String>,
    /// Another channel server [INSTALL_RKE2_CHANNEL_URL]
    #[arg(long, value_name = "URL")]
    pub channel_url: Option<String>,
    /// Require this checksum of the tarball, or of the named file
    #[arg(long, value_name = "[ASSET=]HEX")]
    pub sha256: Vec<Pin>,
    #[command(flatten)]
    pub fetching: Fetching,
}

#[derive(Args)]
pub struct Fetching {
    /// Also trust this CA for downloads
    #[arg(long, value_name = "FILE")]
    pub download_ca: Vec<PathBuf>,
    /// How often to repeat a failed request
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub retries: u32,
    /// How long a download may stand still
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = values::positive_duration)]
    pub stall_timeout: Duration,
}

#[derive(Args)]
#[command(next_help_heading = "Node")]
pub struct Settings {
    /// The kind of node: by default agent with --server or on Windows, else server [INSTALL_RKE2_TYPE]
    #[arg(
        long = "type",
        value_name = "server|agent",
        ignore_case = true,
        hide_possible_values = true
    )]
    pub role: Option<Role>,
    /// Where the programs go, by default /usr/local [INSTALL_RKE2_TAR_PREFIX]
    #[arg(long, alias = "tar-prefix", value_name = "DIR")]
    pub prefix: Option<String>,
    /// RKE2's data, by default /var/lib/rancher/rke2 [RKE2_DATA_DIR]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<String>,
    /// Of servers that share one command line, the one with this name or address founds the cluster
    #[arg(long, value_name = "NAME|IP", value_parser = values::host_name)]
    pub founder: Option<String>,
    #[command(flatten)]
    pub join: Join,
    #[command(flatten)]
    pub config: Config,
    #[command(flatten)]
    pub service: Service,
    #[command(flatten)]
    pub host: Host,
    #[command(flatten)]
    pub proxy: Proxy,
}

#[derive(Args)]
#[command(next_help_heading = "Machine")]
pub struct Host {
    /// Set up NetworkManager, kernel modules and firewalld; on Windows, the Containers feature
    #[arg(long)]
    pub prepare_host: bool,
    /// Windows: reboot if that takes one, and then go on
    #[arg(long, requires = "prepare_host")]
    pub reboot: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Machine")]
pub struct Proxy {
    /// The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]
    #[arg(long, value_name = "URL")]
    pub proxy: Option<String>,
    /// Hosts, domains and CIDRs to reach directly [NO_PROXY]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub no_proxy: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Joining")]
pub struct Join {
    /// The server to join: https://HOST:9345, or HOST [RKE2_URL]
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// The cluster's token [RKE2_TOKEN]
    #[arg(long)]
    pub token: Option<String>,
    /// Read the token from a file, or - for stdin [RKE2_TOKEN_FILE]
    #[arg(long, value_name = "FILE", conflicts_with = "token")]
    pub token_file: Option<PathBuf>,
    #[command(flatten)]
    pub trust: Trust,
}

#[derive(Args)]
pub struct Trust {
    /// The CA that the server must have
    #[arg(long, value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// The SHA-256 of the server's /cacerts [CATTLE_CA_CHECKSUM]
    #[arg(short, long, value_name = "HEX")]
    pub ca_checksum: Option<Sha256>,
    /// Trust that CA alone, and refuse to go on without one [STRICT_VERIFY]
    #[arg(long, alias = "strict-tls-verification", value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = values::switch)]
    pub strict_verify: Option<bool>,
}

#[derive(Args)]
#[command(next_help_heading = "config.yaml (repeat a flag for a list)")]
pub struct Config {
    /// The node's name in the cluster
    #[arg(long, value_name = "NAME", value_parser = values::node_name)]
    pub node_name: Option<String>,
    /// The node's address; auto takes the one on the default route
    #[arg(long, value_name = "IP|INTERFACE|auto", value_delimiter = ',', value_parser = values::node_ip)]
    pub node_ip: Vec<std::net::IpAddr>,
    /// A label to register the node with
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = values::label)]
    pub node_label: Vec<String>,
    /// A taint to register the node with
    #[arg(long, value_name = "KEY[=VALUE]:EFFECT", value_delimiter = ',', value_parser = values::taint)]
    pub node_taint: Vec<String>,
    /// Servers: another name for the certificate
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = values::host_name)]
    pub tls_san: Vec<String>,
    /// Servers: the network plugin
    #[arg(long, value_delimiter = ',', value_parser = ["canal", "calico", "cilium", "flannel", "multus", "none"])]
    pub cni: Vec<String>,
    /// A hardening profile, with the account and kernel parameters that it needs: cis or etcd
    #[arg(long, value_parser = values::profile)]
    pub profile: Option<String>,
    /// Set any key; KEY+=VALUE adds to a list
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Remove a key
    #[arg(long, value_name = "KEY")]
    pub unset: Vec<String>,
    /// Replace config.yaml with this file; flags apply on top
    #[arg(long, value_name = "FILE")]
    pub config_from: Option<PathBuf>,
    /// Replace registries.yaml with this file
    #[arg(long, value_name = "FILE")]
    pub registries_from: Option<PathBuf>,
    /// Servers: a manifest for RKE2 to apply
    #[arg(long, value_name = "FILE")]
    pub manifest: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Service")]
pub struct Service {
    /// Restart a running service if anything has changed
    #[arg(long, conflicts_with = "no_start")]
    pub restart: bool,
    /// Start nothing and contact no cluster, as for an image
    #[arg(long)]
    pub no_start: bool,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(Args)]
#[command(next_help_heading = "Service")]
pub struct Waiting {
    /// Do not wait for the node to be healthy
    #[arg(long)]
    pub no_wait: bool,
    /// Also wait until Kubernetes calls the node Ready, which needs a CNI
    #[arg(long, conflicts_with = "no_wait")]
    pub wait_ready: bool,
}

#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct Common {
    /// Work under this folder, and leave the running system alone
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
    /// How long to wait for the lock, the server or health
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = values::duration)]
    pub timeout: Duration,
    /// Go on despite this check or group of checks
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub skip_check: Vec<Skip>,
    /// Answer any question with yes
    #[arg(short, long)]
    pub yes: bool,
    /// Show requests and passed checks too
    #[arg(short, long, action = ArgAction::Count, conflicts_with = "quiet")]
    pub verbose: u8,
    /// Show only warnings, errors and the result
    #[arg(short, long)]
    pub quiet: bool,
}
