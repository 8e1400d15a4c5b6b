//! `versions`: the channels, and the upgrades that lead from the installed release to another.

use crate::checks::version::{Stop, stops_between};
use crate::error::{Code, Error, Result};
use crate::node::Rke2State;
use crate::release::{Selector, Source, Version};
use crate::request::ReleaseRequest;
use crate::resolve::choose;
use crate::run::{Answer, Context};
use crate::text;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct Versions {
    channels: BTreeMap<String, Version>,
    upgrade_path: Vec<Version>,
}

/// The request's selector is `--to`.
pub fn run(request: &ReleaseRequest, context: &Context) -> Result<Answer<Versions>> {
    let node = Rke2State::observe(&context.root, None, None)?;
    context.report.set_version(node.version());
    let fetcher = context.fetcher();
    let source = choose::source(request, &fetcher);
    let listed = source.channels();
    let channels: BTreeMap<String, Version> = listed.iter().cloned().collect();
    let release_of = |selector: &Selector| release_of(selector, &channels, &source);
    let target = match &request.selector {
        Some(given) => release_of(&given.value)?,
        None => release_of(&selector_of("stable")?)?,
    };

    let mut upgrade_path = Vec::new();
    if let Some(installed) = node.last_run_version() {
        // Without --to, a node that is ahead of stable gets the newest patch of its own minor.
        let (major, minor) = installed.minor();
        let own_newest =
            channels.get(&format!("v{major}.{minor}")).filter(|_| request.selector.is_none());
        let target = own_newest.map_or(&target, |newest| newest.max(&target));
        if target > installed {
            for stop in stops_between(&node, installed, target) {
                upgrade_path.push(match stop {
                    Stop::Release(version) => version,
                    Stop::Minor(channel) => release_of(&selector_of(&channel)?)?,
                });
            }
        } else if target < installed && request.selector.is_some() {
            return Err(Error::new(
                Code::CheckFailed,
                format!("this node has run {installed}, so {target} would be a downgrade"),
                "`rke2-install rollback` undoes an upgrade.",
            ));
        }
    }
    let text = describe(&listed, node.last_run_version(), &upgrade_path);
    Ok(Answer::new(text, Versions { channels, upgrade_path }))
}

fn selector_of(channel: &str) -> Result<Selector> {
    channel
        .parse()
        .map_err(|cause| Error::usage(format!("{channel}: {cause}"), "Name a release with --to."))
}

/// A channel that the listing lacks is asked for by name, which also explains a silent server.
fn release_of(
    selector: &Selector,
    channels: &BTreeMap<String, Version>,
    source: &Source<'_>,
) -> Result<Version> {
    if let Some(listed) = channels.get(&selector.to_string()) {
        return Ok(listed.clone());
    }
    let name = source.pin_down(selector)?;
    name.version()
        .cloned()
        .ok_or_else(|| Error::usage(format!("{name} is no release"), "Name one with --to."))
}

fn describe(
    channels: &[(String, Version)],
    installed: Option<&Version>,
    path: &[Version],
) -> String {
    let rows: Vec<(&str, String)> =
        channels.iter().map(|(name, version)| (name.as_str(), version.to_string())).collect();
    let mut text = text::table(&rows).trim_end().to_owned();
    match installed {
        None => text.push_str("\n\nRKE2 is not installed here."),
        Some(installed) if path.is_empty() => {
            text.push_str(&format!("\n\nThis node has {installed}; there is nothing to upgrade to."));
        }
        Some(installed) => text.push_str(&format!(
            "\n\nThis node has {installed}. Finish each step on every node, servers first, before the next:"
        )),
    }
    for (number, version) in (1..).zip(path) {
        text.push_str(&format!("\n  {number}. rke2-install upgrade --version {version}"));
    }
    text.trim_start().into()
}
