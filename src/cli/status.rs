//! `status` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::CommonArgs;
use crate::commands;
use crate::error::Result;
use crate::plan::Wait;
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct StatusArgs {
    /// Wait until the node is healthy
    #[arg(long)]
    pub wait: bool,
    /// Wait until it is healthy and Ready
    #[arg(long)]
    pub wait_ready: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for StatusArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let wait = if self.wait_ready {
            Wait::UntilReady
        } else if self.wait {
            Wait::UntilHealthy
        } else {
            Wait::No
        };
        Ok(commands::status::run(wait, context)?.into_json())
    }
}
