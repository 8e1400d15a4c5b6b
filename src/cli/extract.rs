//! `extract` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, DownloadArgs, ProxyArgs, StageArgs};
use crate::commands;
use crate::error::Result;
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct ExtractArgs {
    #[command(flatten)]
    stage: StageArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl CommandArgs for ExtractArgs {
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
        Ok(commands::extract::run(&self.stage.request(context.console)?, context)?.into_json())
    }
}
