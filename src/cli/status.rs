//! `status` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::CommonArgs;
use crate::commands;
use crate::commands::status::OnFaults;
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
    /// Exit with 8 if anything is not well
    ///
    /// That includes what runs on the cluster, changed files, and a restart that is due.
    #[arg(long)]
    pub check: bool,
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
        Ok(commands::status::run(wait, OnFaults::of_the_flag(self.check), context)?.into_json())
    }
}
