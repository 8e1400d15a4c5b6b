//! `restore` and `rejoin` on the command line. Both take the flags of an install.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{
    CommonArgs, DownloadArgs, IdentityArgs, PlacementArgs, ProxyArgs, backup_source,
};
use crate::commands;
use crate::error::{Error, Result};
use crate::host::Role;
use crate::request::Recovery;
use crate::run::Context;
use clap::Args;
use std::path::PathBuf;

/// Of the flags of an install, the short help shows these.
pub const USUAL_FLAGS: [&str; 11] = [
    "identity",
    "version",
    "artifact-path",
    "token",
    "token-file",
    "node-name",
    "node-ip",
    "dry-run",
    "json",
    "yes",
    "timeout",
];

#[derive(Args)]
pub struct RestoreArgs {
    /// A backup or an etcd snapshot: a file, a name or s3://
    ///
    /// A name is looked for among RKE2's snapshots. For S3, the config's etcd-s3 settings are used.
    /// On a new machine, a snapshot also needs --token and --version.
    #[arg(value_name = "FILE")]
    pub backup: PathBuf,
    /// Keep the snapshot that is fetched in this file, also in a dry run. `cluster restore` uses it
    #[arg(long, hide = true, value_name = "FILE")]
    pub copy_to: Option<PathBuf>,
    #[command(flatten)]
    pub identity: IdentityArgs,
    #[command(flatten)]
    pub install: RejoinArgs,
}

#[derive(Args)]
pub struct RejoinArgs {
    #[command(flatten)]
    pub placement: PlacementArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl RejoinArgs {
    fn request(&self, context: &Context) -> Result<Recovery> {
        let node = &self.placement.settings;
        if node.founder.is_some() || node.service.no_start || node.role == Some(Role::Agent) {
            return Err(Error::usage(
                "this command ends with a server that runs",
                "Leave out --founder, --no-start and --type.",
            ));
        }
        Ok(Recovery {
            install: self.placement.request(context.console)?,
            confirm: self.common.confirmation(),
        })
    }
}

impl CommandArgs for RejoinArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn downloads(&self) -> Option<&DownloadArgs> {
        Some(&self.placement.release.downloads)
    }

    fn proxy(&self) -> Option<&ProxyArgs> {
        Some(&self.placement.settings.proxy)
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let request = self.request(context)?;
        let server = request.install.settings.join.server.clone().ok_or_else(|| {
            Error::usage(
                "rejoin needs a server to join",
                "Add --server, with the address of the one that was restored.",
            )
        })?;
        Ok(commands::rejoin::run(&server, request, context)?.into_json())
    }
}

impl CommandArgs for RestoreArgs {
    fn common(&self) -> &CommonArgs {
        self.install.common()
    }

    fn downloads(&self) -> Option<&DownloadArgs> {
        self.install.downloads()
    }

    fn proxy(&self) -> Option<&ProxyArgs> {
        self.install.proxy()
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        if self.install.placement.settings.join.server.is_some() {
            return Err(Error::usage(
                "a restored server joins no other",
                "Leave out --server. The other servers join this one, with `rke2-install rejoin`.",
            ));
        }
        let request = self.install.request(context)?;
        let keys = self.identity.keys()?;
        let source = backup_source(&self.backup, &keys)?;
        Ok(commands::restore::run(source, &keys, self.copy_to.as_deref(), request, context)?
            .into_json())
    }
}
