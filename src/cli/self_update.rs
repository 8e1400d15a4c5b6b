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
    /// Copy rke2-install to where shells find it
    ///
    /// That is /usr/local/bin. On Windows it is Program Files\rke2-install, which is added to the
    /// machine's Path.
    Install(CommonArgs),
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
        match self {
            Self::Update(update) => &update.common,
            Self::Install(common) => common,
        }
    }

    fn downloads(&self) -> Option<&DownloadArgs> {
        match self {
            Self::Update(update) => Some(&update.downloads),
            Self::Install(_) => None,
        }
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let update = match self {
            Self::Update(update) => update,
            Self::Install(_) => return Ok(commands::self_install::run(context)?.into_json()),
        };
        let mirror = either("--update-url", update.update_url.as_ref(), "RKE2_INSTALL_UPDATE_URL");
        let request = SelfUpdate {
            only_checks: update.check,
            version: update.version.clone(),
            mirror: parsed(mirror, str::parse)?,
        };
        Ok(commands::self_update::run(&request, context)?.into_json())
    }
}
