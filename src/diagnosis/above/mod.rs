//! The faults of a node that is up and of its cluster that no object's status shows, and the search
//! for the cause behind a finding that is only a symptom.

mod clues;
mod extensions;
mod isolation;
mod nodes;
mod policies;
mod providers;
mod services;
mod stuck;
pub mod symptoms;
mod trace;
mod upgrade_jobs;

use crate::checks::survey::all_of;
use crate::checks::{Check, CheckInput, Verdict};
use crate::cluster_health::{Extent, Source};
use crate::host::Role;
use crate::host::threads::side_by_side;

/// Each may cost a probe, and only the first findings are read with care.
const MOST_TRACED: usize = 3;

/// A request that fails gives no finding here, since the cluster's health reports such an API.
pub fn examine(input: &CheckInput<'_>, extent: Extent) -> Vec<Check> {
    let Some(source) = administrators_view(input) else { return Vec::new() };
    all_of(&[
        &|| nodes::examine(&source, extent).unwrap_or_default(),
        &|| isolation::examine(&source).unwrap_or_default(),
        &|| upgrade_jobs::examine(&source).unwrap_or_default(),
        &|| extensions::of_aggregated_apis(&source).unwrap_or_default(),
        &|| extensions::of_webhooks(&source).unwrap_or_default(),
        &|| stuck::examine(&source),
        &|| providers::examine(&source).unwrap_or_default(),
    ])
}

/// `None` unless this is a server whose API is ready.
fn administrators_view<'a>(input: &CheckInput<'a>) -> Option<Source<'a>> {
    let CheckInput { root, node, .. } = *input;
    if node.role != Role::Server || !node.is_started() {
        return None;
    }
    Source::of_the_cluster(root, node).ok().filter(|source| source.api.get("/readyz").is_ok())
}

/// For the ranked findings of a node that is up. It asks nothing unless one of them is a symptom.
pub fn put_the_cause_first(input: &CheckInput<'_>, checks: &mut Vec<Check>) {
    if let Some(place) = symptoms::place_of_the_cause(&Vec::from_iter(checks.iter())) {
        let is_certain = checks.first().is_some_and(|symptom| !symptom.is_suspect);
        let mut cause = checks.remove(place);
        cause.is_suspect &= !is_certain;
        checks.insert(0, cause);
    }
    follow_the_connections(input, checks);
    if let Some((first, others)) = checks.split_first_mut() {
        clues::add_to(first, others, input);
    }
}

/// What is found at the far end of a failed connection comes before the finding that told of it.
fn follow_the_connections(input: &CheckInput<'_>, checks: &mut Vec<Check>) {
    let is_a_fault = |check: &&Check| matches!(check.verdict, Verdict::Fail | Verdict::Warn);
    let first = checks.iter().take(MOST_TRACED).filter(is_a_fault).enumerate();
    let leads: Vec<_> =
        first.filter_map(|(place, check)| Some((place, trace::Lead::in_the(check)?))).collect();
    if leads.is_empty() {
        return;
    }
    let source = administrators_view(input);
    let mut found =
        side_by_side(&leads, |(place, lead)| (*place, lead.follow(input, source.as_ref())));
    found.dedup_by_key(|(_, cause)| Some(cause.as_ref()?.message.lines().next()?.to_owned()));
    for (place, cause) in found.into_iter().rev() {
        if let Some(cause) = cause {
            checks.insert(place, cause);
        }
    }
    checks.sort_by_key(Check::rank);
}
