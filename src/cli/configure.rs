//! `configure` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, NodeArgs};
use crate::commands;
use crate::error::Result;
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct ConfigureArgs {
    #[command(flatten)]
    pub settings: NodeArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for ConfigureArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        Ok(commands::configure::run(&self.settings.spec()?, context)?.into_json())
    }
}
