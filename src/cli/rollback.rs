//! `rollback` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, ReleaseArgs, WaitArgs};
use crate::commands;
use crate::error::Result;
use crate::plan::{ServiceIntent, ServiceRequest};
use crate::request::{Install, NodeSpec, Recovery, RpmRequest};
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct RollbackArgs {
    /// Servers: also go back to the data of before the upgrade
    ///
    /// This is the way back across a minor. All changes in the cluster since then are lost.
    #[arg(long)]
    pub restore: bool,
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
        if !self.restore {
            return Ok(commands::rollback::run(service, context)?.into_json());
        }
        let install = Install {
            release: ReleaseArgs::of_mirrors(None, None)?,
            settings: NodeSpec { installs: true, ..NodeSpec::keeping(service) },
            method: None,
            rpm: RpmRequest::default(),
            images_dir: None,
            skip_restorecon: false,
            skip_fapolicy: false,
            is_a_rollback: true,
        };
        let request = Recovery { install, confirm: self.common.confirmation() };
        Ok(commands::rollback::with_the_data(request, context)?.into_json())
    }
}
