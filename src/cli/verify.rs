//! `verify` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::inputs::{absolute, parsed, text_file};
use crate::cli::shared::{CommonArgs, DownloadArgs, IdentityArgs, ProxyArgs, StageArgs};
use crate::commands;
use crate::error::{Error, Result};
use crate::run::Context;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct VerifyArgs {
    /// A backup or an etcd snapshot, to check in place of a release
    ///
    /// This needs no root, and no RKE2 on this machine.
    #[arg(value_name = "BACKUP", conflicts_with_all = ["version", "artifact_path", "output"])]
    backup: Option<PathBuf>,
    #[command(flatten)]
    identity: IdentityArgs,
    /// The file with the server token, for a bare snapshot
    #[arg(long, value_name = "FILE", requires = "backup")]
    token_file: Option<PathBuf>,
    #[command(flatten)]
    stage: StageArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl CommandArgs for VerifyArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn downloads(&self) -> Option<&DownloadArgs> {
        Some(&self.stage.release.downloads)
    }

    fn proxy(&self) -> Option<&ProxyArgs> {
        Some(&self.stage.proxy)
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        if let Some(backup) = &self.backup {
            let text = self.token_file.as_ref().map(|file| text_file("--token-file", file));
            let token = parsed(text.transpose()?, str::parse)?;
            let (path, keys) = (absolute(backup)?, self.identity.keys()?);
            let answer = commands::verify::backup::run(&path, &keys, token.as_ref(), context)?;
            return Ok(answer.into_json());
        }
        if self.identity.is_given() {
            return Err(Error::usage("--identity is for a backup", "Name the backup too."));
        }
        let mut request = self.stage.request(context.console)?;
        if let Some(folder) = request.output.take() {
            request.release.sources.artifact_path = Some(folder);
        }
        Ok(commands::verify::run(&request, context)?.into_json())
    }
}
