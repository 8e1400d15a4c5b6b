//! `cluster plan`: each upgrade on the way to a release, with what stands in its way.

use super::ClusterAnswer;
use crate::checks::route::Route;
use crate::cluster::ahead::{self, Destination};
use crate::cluster::file::{ClusterFile, Purpose, Source};
use crate::cluster::hosts::Hosts;
use crate::cluster::workstation::Workstation;
use crate::commands::versions::release_of;
use crate::error::Result;
use crate::release::Selector;
use crate::request::cluster::Cluster;
use crate::request::{Pulling, ReleaseRequest};
use crate::resolve::choose;
use crate::run::Context;
use std::collections::BTreeMap;

/// The selector of `release` is `--to`. Without one, the file's release is meant.
pub fn run(
    request: &Cluster,
    mut release: ReleaseRequest,
    pulling: Pulling,
    context: &Context,
) -> Result<ClusterAnswer> {
    let file = super::read_for(Purpose::Change, request, context)?;
    if let Source::Mirror(url) = &file.source {
        release.sources.artifact_url = url.parse().ok();
    }
    let fetcher = context.fetcher();
    let source = choose::source(&release, &fetcher);
    let pin_down = |selector: &Selector| release_of(selector, &BTreeMap::new(), &source);
    let version = match &release.selector {
        Some(given) => pin_down(&given.value)?,
        None => file.version.clone(),
    };
    // Whoever uses a bundle may have no way to the public channel server.
    let is_offline = file.bundle().is_some() && release.sources.channel_url.is_none();
    let newest_in =
        |channel: &str| if is_offline { None } else { pin_down(&channel.parse().ok()?).ok() };
    let destination = Destination { version, newest_in: &newest_in };
    context.report.set_version(Some(&destination.version));
    let workstation = Workstation::new(&file, request.mirror.as_ref(), context);
    let hosts = Hosts::connect(&file, &request.limit, &workstation, context)?;
    let route = match ahead::route(&hosts, &destination, pulling) {
        Ok(route) => route,
        Err(error) => return Ok(super::answer(&hosts, String::new(), Err(error))),
    };
    context.report.add_checks(route.checks());
    let mut answer = super::answer(&hosts, describe(&route, &destination, &file), route.verdict());
    answer.fields.hops = Some(route);
    Ok(answer)
}

fn describe(route: &Route, destination: &Destination<'_>, file: &ClusterFile) -> String {
    if route.is_empty() {
        return format!("No host that has answered is behind {}.", destination.version);
    }
    let mut text = format!(
        "For each step, set `version` in the cluster file, and run {}:\n{}",
        file.command("apply"),
        route.text(ToString::to_string)
    );
    if route.checks().next().is_none() {
        text.push_str("\nNothing was found that stands in the way.");
    }
    text
}
