//! `upgrade` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, DownloadArgs, DrainArgs, PlacementArgs, ProxyArgs};
use crate::commands;
use crate::error::Result;
use crate::plan::ServiceIntent;
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct UpgradeArgs {
    #[command(flatten)]
    pub placement: PlacementArgs,
    #[command(flatten)]
    pub drain: DrainArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for UpgradeArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn downloads(&self) -> Option<&DownloadArgs> {
        Some(&self.placement.release.downloads)
    }

    fn proxy(&self) -> Option<&ProxyArgs> {
        Some(&self.placement.settings.proxy)
    }

    fn vet(&self) -> Result<()> {
        self.placement.vet()
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let mut request = self.placement.request(context.console)?;
        if !request.settings.offline {
            request.settings.service.intent = ServiceIntent::Restart;
        }
        request.settings.maintenance.drain = self.drain.request()?;
        super::service::require_a_wait_after_a_drain(&request.settings)?;
        Ok(commands::upgrade::run(&request, context)?.into_json())
    }
}
