//! `configure` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, NodeArgs};
use crate::commands;
use crate::error::Result;
use crate::plan::Urgency;
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct ConfigureArgs {
    #[command(flatten)]
    pub settings: NodeArgs,
    /// Let a change to config.yaml wait
    ///
    /// The service is left running, and no restart is reported as required for this change.
    #[arg(long, conflicts_with = "restart", help_heading = "Service", hide_short_help = true)]
    pub at_next_start: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for ConfigureArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let mut request = self.settings.spec()?;
        if self.at_next_start {
            request.urgency = Urgency::AtNextStart;
        }
        Ok(commands::configure::run(&request, context)?.into_json())
    }
}
