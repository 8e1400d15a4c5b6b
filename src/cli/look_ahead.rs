//! The job with which a host examines a coming upgrade. People have `versions --to` for that, so
//! it is parsed apart from all commands.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, DownloadArgs, PlacementArgs, ProxyArgs};
use crate::commands::look_ahead;
use crate::error::Result;
use crate::plan::ServiceIntent;
use crate::release::Version;
use crate::request::Pulling;
use crate::run::Context;
use clap::Parser;

#[derive(Parser)]
pub struct LookAheadArgs {
    /// The release from which the hop starts
    #[arg(long)]
    from: Option<Version>,
    /// Pull the images
    #[arg(long)]
    pull: bool,
    #[command(flatten)]
    placement: PlacementArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl CommandArgs for LookAheadArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn downloads(&self) -> Option<&DownloadArgs> {
        Some(&self.placement.release.downloads)
    }

    fn proxy(&self) -> Option<&ProxyArgs> {
        Some(&self.placement.settings.proxy)
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let mut request = self.placement.request(context.console)?;
        request.settings.service.intent = ServiceIntent::Restart;
        let pulling = Pulling::of_the_flag(self.pull);
        Ok(look_ahead::run(&request, self.from.as_ref(), pulling, context)?.into_json())
    }
}
