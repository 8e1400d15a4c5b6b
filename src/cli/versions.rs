//! `versions` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::inputs::{flag, parsed};
use crate::cli::shared::{CommonArgs, DownloadArgs, ProxyArgs, ReleaseArgs};
use crate::commands;
use crate::error::Result;
use crate::request::{Given, Pulling};
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct VersionsArgs {
    /// The release or channel to reach [default: stable]
    ///
    /// With it, each upgrade on the way is listed with what stands in its way.
    #[arg(long, value_name = "VERSION")]
    pub to: Option<String>,
    /// Pull each release's images, and ask its programs about the config
    #[arg(long, requires = "to")]
    pub pull: bool,
    /// A mirror of the channel server
    ///
    /// [INSTALL_RKE2_CHANNEL_URL]
    #[arg(long, value_name = "URL", hide_short_help = true)]
    pub channel_url: Option<String>,
    /// A mirror of the releases
    ///
    /// It is asked only with --to. [INSTALL_RKE2_ARTIFACT_URL]
    #[arg(long, value_name = "URL", hide_short_help = true)]
    pub artifact_url: Option<String>,
    #[command(flatten)]
    pub downloads: DownloadArgs,
    #[command(flatten)]
    pub proxy: ProxyArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for VersionsArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn downloads(&self) -> Option<&DownloadArgs> {
        Some(&self.downloads)
    }

    fn proxy(&self) -> Option<&ProxyArgs> {
        Some(&self.proxy)
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let mut request =
            ReleaseArgs::of_mirrors(self.artifact_url.as_ref(), self.channel_url.as_ref())?;
        let selector = parsed(flag("--to", self.to.as_ref()), str::parse)?;
        request.selector = selector.map(|value| Given { value, by: "--to" });
        Ok(commands::versions::run(&request, Pulling::of_the_flag(self.pull), context)?.into_json())
    }
}
