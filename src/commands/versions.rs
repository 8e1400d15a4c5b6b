//! `versions`: the channels, and the upgrades that lead from the installed release to another.

use crate::checks::next_minor::Hop;
use crate::checks::route::Route;
use crate::checks::version::{Stop, step_to, stops_between};
use crate::checks::{Check, CheckId, Skip};
use crate::error::{Code, Error, Result};
use crate::host::{Role, system};
use crate::node::Rke2State;
use crate::plan::rke2::NodeGoal;
use crate::plan::{ServiceIntent, ServiceRequest, Wait};
use crate::reconcile::look_ahead::LookAhead;
use crate::release::{Selector, Source, Version};
use crate::request::{Pulling, ReleaseRequest};
use crate::resolve::choose;
use crate::resolve::rke2::drain::admin_api;
use crate::resolve::rke2::drain_forecast::{self, Drains};
use crate::resolve::rke2::node::ResolvedNode;
use crate::run::{Answer, Context, Shown};
use crate::text;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct Versions {
    channels: BTreeMap<String, Version>,
    upgrade_path: Vec<Version>,
    /// Only with `--to`.
    #[serde(skip_serializing_if = "Option::is_none")]
    hops: Option<Route>,
}

/// The request's selector is `--to`.
pub fn run(
    request: &ReleaseRequest,
    pulling: Pulling,
    context: &Context,
) -> Result<Answer<Versions>> {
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
            let minds_etcd = !Skip::covers(&context.skips, CheckId::EtcdVersion);
            for stop in stops_between(node.datastore().filter(|_| minds_etcd), installed, target) {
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
    let installed = node.last_run_version().cloned();
    let mut route = Route::default();
    if request.selector.is_some() {
        route = examine(node, &upgrade_path, request, pulling, context)?;
        context.report.add_checks(route.checks());
    } else {
        upgrade_path.iter().for_each(|version| route.add_a_hop(version));
    }
    let (text, verdict) = (describe(&listed, installed.as_ref(), &route), route.verdict());
    let hops = request.selector.is_some().then_some(route);
    let answer = Answer::new(text, Versions { channels, upgrade_path, hops });
    Ok(Answer { shown: Shown::Always, ..answer.ending_with(verdict) })
}

fn examine(
    node: Rke2State,
    path: &[Version],
    request: &ReleaseRequest,
    pulling: Pulling,
    context: &Context,
) -> Result<Route> {
    let mut route = Route::default();
    let Some(mut from) = node.last_run_version().cloned() else { return Ok(route) };
    let service = ServiceRequest { intent: ServiceIntent::Leave, enable: false, wait: Wait::No };
    let goal = NodeGoal::keeping(&node, node.config.clone(), service);
    let resolved = ResolvedNode::offline(node, goal);
    let look = LookAhead { resolved: &resolved, request, context };
    let node = &resolved.node;
    for to in path {
        let is_the_next = route.is_empty();
        route.add_a_hop(to);
        let hop = Hop { from: std::mem::replace(&mut from, to.clone()), to: to.clone() };
        let mut found = Vec::new();
        match &node.config_error {
            None => found.extend(look.obstacles(&hop, pulling)?),
            Some(Error { message, fix, .. }) => {
                // Anyone may ask for the route, and only root can read the config.
                let check = Check::fail(CheckId::ConfigReadable, message, fix);
                found.push(check.fatal_if(system::is_privileged() || !context.root.is_live()));
            }
        }
        if is_the_next {
            found.extend(step_to(&context.root, node, to, node.is_running()));
            found.extend(blocked_drains(node, context));
        }
        route.note(None, found, &context.skips);
    }
    Ok(route)
}

/// Of every Node. They only warn, since `upgrade` drains only if it is told to.
fn blocked_drains(node: &Rke2State, context: &Context) -> Vec<Check> {
    if node.role != Role::Server || !node.is_running() {
        return Vec::new();
    }
    let forecast = || -> Result<_, String> {
        let api = admin_api(&context.root, node).map_err(|error| error.message)?;
        let drains: Drains =
            api.nodes_with("")?.iter().map(|node| (node.name().to_owned(), None)).collect();
        Ok(if drains.len() > 1 { drain_forecast::of(&api, &drains)? } else { BTreeMap::new() })
    };
    let on_its_node = |name: &str, check: Check| Check {
        message: format!("{name}: {}", check.message),
        ..check.into_a_remark()
    };
    match forecast() {
        Ok(blocked) => blocked
            .into_iter()
            .flat_map(|(name, checks)| {
                checks.into_iter().map(move |check| on_its_node(&name, check))
            })
            .collect(),
        Err(cause) => vec![Check::warn(
            CheckId::DrainBudget,
            format!("it is unknown what would block a drain: {cause}"),
            "Run it again once the API server answers.",
        )],
    }
}

fn selector_of(channel: &str) -> Result<Selector> {
    channel
        .parse()
        .map_err(|cause| Error::usage(format!("{channel}: {cause}"), "Name a release with --to."))
}

/// A channel that the listing lacks is asked for by name, which also explains a silent server.
pub(super) fn release_of(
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

fn describe(channels: &[(String, Version)], installed: Option<&Version>, route: &Route) -> String {
    let rows: Vec<(&str, String)> =
        channels.iter().map(|(name, version)| (name.as_str(), version.to_string())).collect();
    let mut text = text::table(&rows).trim_end().to_owned();
    match installed {
        None => text.push_str("\n\nRKE2 is not installed here."),
        Some(installed) if route.is_empty() => {
            text.push_str(&format!("\n\nThis node has {installed}; there is nothing to upgrade to."));
        }
        Some(installed) => text.push_str(&format!(
            "\n\nThis node has {installed}. Finish each step on every node, servers first, before the next:"
        )),
    }
    if !route.is_empty() {
        text.push('\n');
        text.push_str(&route.text(|version| format!("rke2-install upgrade --version {version}")));
    }
    text.trim_start().into()
}
