//! The flags that name a release, and where to get it.

use super::DownloadArgs;
use super::inputs::absolute;
use crate::cli::shared::inputs::{either, flag, parsed, unusable, variable};
use crate::console::Console;
use crate::error::{Error, Result};
use crate::host::{Arch, Os, Platform};
use crate::release::images::WindowsBuild;
use crate::release::{Pin, Selector, Sources};
use crate::request::{Given, ReleaseRequest};
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Release")]
pub struct ReleaseArgs {
    /// The release, such as v1.33.1+rke2r1
    ///
    /// v1.33.1 means its newest RKE2 revision, and v1.33 its newest patch. [INSTALL_RKE2_VERSION]
    #[arg(long)]
    pub version: Option<String>,
    /// stable, latest, testing, or a minor
    ///
    /// Takes the release that this channel names now. A minor is written v1.33.
    /// [INSTALL_RKE2_CHANNEL]
    #[arg(long)]
    pub channel: Option<String>,
    /// A development build
    ///
    /// [INSTALL_RKE2_COMMIT]
    #[arg(long, value_name = "HASH", conflicts_with = "version")]
    #[arg(hide_short_help = true)]
    pub commit: Option<String>,
    /// The processor that the release is for
    ///
    /// [ARCH]
    #[arg(long, ignore_case = true)]
    #[arg(hide_short_help = true)]
    pub arch: Option<Arch>,
    /// The Windows build that the images are for
    ///
    /// 2019, 2022 or 2025. The default is the build of this machine.

    #[arg(
        long,
        value_name = "BUILD",
        value_delimiter = ',',
        ignore_case = true,
        hide_possible_values = true
    )]
    #[arg(hide_short_help = true)]
    pub windows_build: Vec<WindowsBuild>,
    /// Install from a folder, with no network
    ///
    /// The folder holds the tarball, the checksum list and any image archives.
    /// [INSTALL_RKE2_ARTIFACT_PATH]
    #[arg(long, value_name = "DIR")]
    pub artifact_path: Option<PathBuf>,
    /// A mirror of the releases
    ///
    /// [INSTALL_RKE2_ARTIFACT_URL]
    #[arg(long, value_name = "URL")]
    pub artifact_url: Option<String>,
    /// Another channel server
    ///
    /// [INSTALL_RKE2_CHANNEL_URL]
    #[arg(long, value_name = "URL")]
    #[arg(hide_short_help = true)]
    pub channel_url: Option<String>,
    /// Require this checksum
    ///
    /// It is the checksum of the tarball, or of the file that ASSET names.
    #[arg(long, value_name = "[ASSET=]HEX")]
    #[arg(hide_short_help = true)]
    pub sha256: Vec<Pin>,
    #[command(flatten)]
    pub downloads: DownloadArgs,
}

impl ReleaseArgs {
    /// For a command that has no flag to name a release, and ignores the variables that do.
    pub fn of_mirrors(
        artifact_url: Option<&String>,
        channel_url: Option<&String>,
    ) -> Result<ReleaseRequest> {
        Ok(ReleaseRequest {
            selector: None,
            sources: mirrors(artifact_url, channel_url)?,
            platform: Platform { os: Os::HOST, arch: arch(None, Os::HOST)? },
            windows_builds: Vec::new(),
        })
    }

    pub fn request(&self, os: Os, console: &Console) -> Result<ReleaseRequest> {
        let arch = arch(self.arch, os)?;
        let mut artifact_path = self.artifact_path.clone();
        if artifact_path.is_none() && self.artifact_url.is_none() {
            artifact_path = variable("INSTALL_RKE2_ARTIFACT_PATH").map(|given| given.value.into());
        }
        let sources = Sources {
            artifact_path: artifact_path.as_deref().map(absolute).transpose()?,
            pins: self.sha256.clone(),
            ..mirrors(self.artifact_url.as_ref(), self.channel_url.as_ref())?
        };
        Ok(ReleaseRequest {
            selector: self.selector(console)?,
            sources,
            platform: Platform { os, arch },
            windows_builds: self.windows_build.clone(),
        })
    }

    fn selector(&self, console: &Console) -> Result<Option<Given<Selector>>> {
        let named = [
            flag("--commit", self.commit.as_ref()),
            flag("--version", self.version.as_ref()),
            flag("--channel", self.channel.as_ref()),
            variable("INSTALL_RKE2_COMMIT"),
            variable("INSTALL_RKE2_VERSION"),
            variable("INSTALL_RKE2_CHANNEL"),
        ];
        let Some(Given { value: text, by }) = named.into_iter().flatten().next() else {
            return Ok(None);
        };
        let value = if by.to_lowercase().ends_with("commit") {
            Selector::commit(&text)
        } else {
            text.parse()
        };
        let value = value.map_err(|cause| unusable(format!("{by} {text:?}"), cause))?;
        if matches!(&value, Selector::Exact(version) if version.to_string() != text) {
            console.info(format!("Taking {text} to mean {value}"));
        }
        Ok(Some(Given { value, by }))
    }
}

pub fn arch(given: Option<Arch>, os: Os) -> Result<Arch> {
    let named = || {
        parsed(variable("ARCH"), |text| {
            Arch::from_str(text, true).map_err(|_| "it must be amd64 or arm64")
        })
    };
    let arch = given.map_or_else(named, |given| Ok(Some(given)))?.or(if os == Os::Windows {
        Some(Arch::Amd64)
    } else {
        Arch::host()
    });
    arch.filter(|&arch| os == Os::Linux || arch == Arch::Amd64).ok_or_else(|| {
        Error::usage(
            "RKE2 is not built for that processor",
            "It has amd64 and arm64 for Linux, and amd64 for Windows.",
        )
    })
}

fn mirrors(artifact_url: Option<&String>, channel_url: Option<&String>) -> Result<Sources> {
    let url_is_a_flag = artifact_url.is_some();
    let artifact_url = either("--artifact-url", artifact_url, "INSTALL_RKE2_ARTIFACT_URL");
    let channel_url = either("--channel-url", channel_url, "INSTALL_RKE2_CHANNEL_URL");
    Ok(Sources {
        artifact_url: parsed(artifact_url, str::parse)?,
        url_is_a_flag,
        artifact_path: None,
        channel_url: parsed(channel_url, str::parse)?,
        pins: Vec::new(),
    })
}
