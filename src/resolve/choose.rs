//! Which release a command means, and which folder of the store or of the user's it works on.

use crate::error::{Code, Error, Remedy, Result};
use crate::net::WebUrl;
use crate::node::{ReleaseRecord, Rke2State};
use crate::release::{Fetcher, Selector, Source, Store, StoreName, tarball_name};
use crate::request::{Given, ReleaseRequest, Stage};
use crate::run::Context;
use std::path::PathBuf;

pub fn source<'a>(wish: &'a ReleaseRequest, fetcher: &'a Fetcher<'a>) -> Source<'a> {
    Source { sources: &wish.sources, platform: wish.platform, downloader: &fetcher.downloader }
}

/// The named release, else the installed one, else the stable channel's; and why that one.
pub fn release_name(
    wish: &ReleaseRequest,
    fetcher: &Fetcher<'_>,
    installed: Option<&StoreName>,
) -> Result<(StoreName, String)> {
    let (selector, by) = match (&wish.selector, installed) {
        (Some(Given { value, by }), _) => (value.clone(), *by),
        (None, Some(installed)) => return Ok((installed.clone(), "as installed".into())),
        (None, None) => (Selector::stable(), "the default"),
    };
    if matches!(selector, Selector::Channel(_)) {
        warn_if_plain(fetcher, wish.sources.channel_url.as_ref());
    }
    let name = source(wish, fetcher).pin_down(&selector)?;
    let why = match selector {
        // `cluster` shows this too, and its user has typed no flag.
        Selector::Exact(_) if wish.selector.as_ref().is_some_and(Given::is_flag) => {
            "as asked".into()
        }
        Selector::Exact(_) => format!("from {by}"),
        _ => format!("{selector}, from {by}"),
    };
    Ok((name, why))
}

/// Never an older one: the channel may lag behind a candidate or a release from elsewhere.
pub fn newest_patch(
    wish: &ReleaseRequest,
    fetcher: &Fetcher<'_>,
    installed: &ReleaseRecord,
) -> Result<(StoreName, String)> {
    let channel = Selector::minor_of(&installed.version);
    warn_if_plain(fetcher, wish.sources.channel_url.as_ref());
    Ok(match source(wish, fetcher).pin_down(&channel)? {
        newest if newest.version() > Some(&installed.version) => {
            (newest, format!("the newest in {channel}"))
        }
        _ => (installed.store.clone(), format!("nothing newer in {channel}")),
    })
}

pub fn warn_if_plain(fetcher: &Fetcher<'_>, url: Option<&WebUrl>) {
    if let Some(url) = url.filter(|url| url.is_plain_http()) {
        let message = format!("{url} is plain HTTP, which anyone on the way can change");
        fetcher.console.problem("warning", &message, "Use HTTPS, if the site has it.");
    }
}

pub fn store(request: &Stage, node: &Rke2State) -> Result<Store> {
    match &request.data_dir {
        Some(data_dir) => Ok(Store::in_data_dir(data_dir)),
        None => node.readable_config().map(|_| node.layout.store()),
    }
}

/// The downloaded releases that the request can mean, oldest first.
pub fn stored(
    request: &Stage,
    context: &Context,
    store: &Store,
) -> Result<Vec<(StoreName, PathBuf)>> {
    let wish = &request.release;
    let selector = wish.selector.as_ref().map(|given| &given.value);
    let exact = match selector {
        None | Some(Selector::Patch(_)) => None,
        Some(selector) => Some(source(wish, &context.fetcher()).pin_down(selector)?),
    };
    let is_meant = |name: &StoreName| match selector {
        Some(Selector::Patch(patch)) => {
            name.version().is_some_and(|version| version.kubernetes == *patch)
        }
        _ => exact.as_ref().is_none_or(|exact| exact == name),
    };
    let mut found = Vec::new();
    for name in store.releases(&context.root)?.into_iter().filter(is_meant) {
        let folder = context.root.locate(&store.folder(&name))?;
        if folder.join(tarball_name(wish.platform)).is_file() {
            found.push((name, folder));
        }
    }
    Ok(found)
}

pub fn not_downloaded(request: &Stage, store: &Store) -> Error {
    let what =
        request.release.selector.as_ref().map_or("release".into(), |given| given.value.to_string());
    Error::new(
        Code::UnknownRelease,
        format!("{} has no {what} for {}", store.dir, request.release.platform),
        Remedy::OneNodeFlag
            .worded("Run `rke2-install download` first, or name a folder with --artifact-path."),
    )
}
