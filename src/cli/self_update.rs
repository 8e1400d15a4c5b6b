//! `self` on the command line.

use super::shared::inputs::{either, parsed};
use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, DownloadArgs};
use crate::commands;
use crate::error::Result;
use crate::request::SelfUpdate;
use crate::run::Context;
use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum Command {
    /// Replace rke2-install with a newer, signed release
    Update(Update),
}

#[derive(Args)]
pub struct Update {
    /// Only tell whether there is a newer one
    #[arg(long)]
    check: bool,
    /// The version to install
    ///
    /// It may be older than this one. The default is the latest.
    #[arg(long, value_parser = |text: &str| text.trim_start_matches('v').parse::<semver::Version>())]
    version: Option<semver::Version>,
    /// A mirror of rke2-install's releases
    ///
    /// [RKE2_INSTALL_UPDATE_URL]
    #[arg(long, value_name = "URL")]
    update_url: Option<String>,
    #[command(flatten)]
    pub downloads: DownloadArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for Command {
    fn common(&self) -> &CommonArgs {
        let Self::Update(update) = self;
        &update.common
    }

    fn downloads(&self) -> Option<&DownloadArgs> {
        let Self::Update(update) = self;
        Some(&update.downloads)
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let Self::Update(update) = self;
        let mirror = either("--update-url", update.update_url.as_ref(), "RKE2_INSTALL_UPDATE_URL");
        let request = SelfUpdate {
            only_checks: update.check,
            version: update.version.clone(),
            mirror: parsed(mirror, str::parse)?,
        };
        Ok(commands::self_update::run(&request, context)?.into_json())
    }
}
