//! `rollback` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, WaitArgs};
use crate::commands;
use crate::error::Result;
use crate::plan::{ServiceIntent, ServiceRequest};
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct RollbackArgs {
    #[command(flatten)]
    pub waiting: WaitArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for RollbackArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let service = ServiceRequest {
            intent: ServiceIntent::Restart,
            enable: false,
            wait: self.waiting.wait(),
        };
        Ok(commands::rollback::run(service, context)?.into_json())
    }
}
