//! The channel server, which redirects a name to a release.

use super::Version;
use super::selector::Channel;
use crate::error::{Code, Error, Fix, Result};
use crate::net::{Downloader, Redirected, WebUrl};
use serde::Deserialize;

#[derive(Deserialize)]
struct Listing {
    data: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    latest: Option<String>,
}

pub fn resolve(downloader: &Downloader<'_>, server: &WebUrl, channel: &Channel) -> Result<Version> {
    let name = channel.to_string();
    let failure =
        match downloader.redirect_of(&server.join(&name), |to| to.last_segment().parse().ok()) {
            Ok(Redirected::To(version)) => return Ok(version),
            Ok(Redirected::NotFound) => None,
            Err(error) if error.code == Code::Interrupted => return Err(error),
            Err(error) => Some(error),
        };
    if let Some(error) = failure {
        let message = format!("the channel server gave no release for {name}: {}", error.message);
        let fix = Fix::from("Pin a release with --version, which needs no channel server.")
            .and(error.fix);
        return Err(Error::new(error.code, message, fix));
    }
    let fix = match names(downloader, server) {
        Some(names) => format!("Use one of: {}.", names.join(", ")),
        None => "Check the name and --channel-url, or pin a release with --version.".into(),
    };
    Err(Error::new(Code::UnknownChannel, format!("{server} has no channel {name}"), fix))
}

fn names(downloader: &Downloader<'_>, server: &WebUrl) -> Option<Vec<String>> {
    Some(listing(downloader, server)?.into_iter().map(|(name, _)| name).collect())
}

/// Each channel with its release.
pub fn listing(
    downloader: &Downloader<'_>,
    server: &WebUrl,
) -> Option<Vec<(String, Option<Version>)>> {
    let listing: Listing = serde_json::from_slice(&downloader.small_file(server).ok()??).ok()?;
    Some(
        listing
            .data
            .into_iter()
            .map(|channel| (channel.id, channel.latest.and_then(|latest| latest.parse().ok())))
            .collect(),
    )
}
