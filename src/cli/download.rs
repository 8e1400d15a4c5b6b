//! `download` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, DownloadArgs, ProxyArgs, StageArgs};
use crate::commands;
use crate::error::{Error, Result};
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct DownloadCommandArgs {
    #[command(flatten)]
    stage: StageArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl CommandArgs for DownloadCommandArgs {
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
        if self.stage.release.artifact_path.is_some() {
            return Err(Error::usage(
                "download does not read --artifact-path",
                "To download into a folder, use --output.",
            ));
        }
        Ok(commands::download::run(&self.stage.request(context.console)?, context)?.into_json())
    }
}
