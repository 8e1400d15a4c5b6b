//! `self` on the command line.

use super::arguments::{Common, Fetching};
use super::inputs::{either, parsed};
use crate::commands::request::{Request, SelfUpdate};
use crate::error::Result;
use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum Command {
    /// Replace this program with a newer, signed one
    Update(Update),
}

#[derive(Args)]
pub struct Update {
    /// Only tell whether there is a newer one
    #[arg(long)]
    check: bool,
    /// This version of the tool, even an older one [default: the latest]
    #[arg(long, value_parser = |text: &str| text.trim_start_matches('v').parse::<semver::Version>())]
    version: Option<semver::Version>,
    /// A mirror of the tool's releases [RKE2_INSTALL_UPDATE_URL]
    #[arg(long, value_name = "URL")]
    update_url: Option<String>,
    #[command(flatten)]
    pub fetching: Fetching,
    #[command(flatten)]
    pub common: Common,
}

impl Command {
    pub fn update(&self) -> &Update {
        let Self::Update(update) = self;
        update
    }

    pub fn request(&self) -> Result<Request> {
        let update = self.update();
        let mirror = parsed(
            either("--update-url", update.update_url.as_ref(), "RKE2_INSTALL_UPDATE_URL"),
            str::parse,
        )?;
        Ok(Request::SelfUpdate(SelfUpdate {
            only_checks: update.check,
            version: update.version.clone(),
            mirror,
        }))
    }
}
