//! `install` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, DownloadArgs, PlacementArgs, ProxyArgs};
use crate::commands;
use crate::error::{Error, Result};
use crate::plan::ServiceIntent;
use crate::request::Install;
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct InstallArgs {
    /// Ask what to do
    ///
    /// This is the default on a terminal when there are no arguments.
    #[arg(long)]
    #[arg(help_heading = "General")]
    pub interactive: bool,
    #[command(flatten)]
    pub placement: PlacementArgs,
    /// Enable and start the service
    ///
    /// --server, --token and --token-file imply it.
    #[arg(long, conflicts_with = "no_start")]
    #[arg(help_heading = "Service")]
    pub start: bool,
    /// Start the service at boot
    #[arg(long)]
    #[arg(help_heading = "Service", hide_short_help = true)]
    pub enable: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for InstallArgs {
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
        if self.interactive {
            return Err(Error::usage("nobody is there to answer --interactive", "Leave it out."));
        }
        self.placement.vet()
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        Ok(commands::install::run(&self.request(context)?, context)?.into_json())
    }
}

impl InstallArgs {
    fn request(&self, context: &Context) -> Result<Install> {
        let mut request = self.placement.request(context.console)?;
        let node = &self.placement.settings;
        let service = &mut request.settings.service;
        service.enable = self.enable;
        if (self.start || node.join.is_given()) && !node.service.no_start {
            service.enable = true;
            service.intent = if node.service.restart {
                ServiceIntent::StartOrRestart
            } else {
                ServiceIntent::Start
            };
        }
        Ok(request)
    }
}
