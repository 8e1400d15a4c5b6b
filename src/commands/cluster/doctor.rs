//! `cluster doctor`: `doctor` on every host, and the checks between hosts. It changes nothing.

use super::{ClusterAnswer, status};
use crate::checks::{Check, Verdict};
use crate::cluster::hosts::{Host, Volume};
use crate::cluster::jobs::Invocation;
use crate::cluster::survey;
use crate::commands::doctor::require_no_failure;
use crate::error::Result;
use crate::host::threads::side_by_side;
use crate::request::cluster::Cluster;
use crate::run::Context;

pub fn run(request: &Cluster, context: &Context) -> Result<ClusterAnswer> {
    let file = super::read(request, context)?;
    let hosts = super::connect(&file, request, context)?;
    let mut examined = hosts.reached();
    let timed = side_by_side(&examined, |host| survey::timed_look(host));
    let offsets: Vec<_> = examined
        .iter()
        .zip(timed)
        .filter_map(|(host, offset)| Some((host.spec.name.as_str(), offset.ok()?)))
        .collect();
    examined.retain(|host| host.spec.stays());
    // Each failure is noted for its host, and must not keep the others from being examined.
    let _ = hosts.each(&examined, |host| examine(host, &file.version.to_string()));

    let view = hosts.view();
    let mut checks = survey::checks(&hosts, &view, &offsets);
    checks.extend(status::loose_ends(&hosts, &view));
    let checks: Vec<Check> =
        checks.into_iter().map(|check| check.unless_skipped(&hosts.skips())).collect();
    context.report.add_checks(checks.iter().cloned());

    let mut text = String::new();
    for host in &hosts.all {
        let faults = host.board.row().checks.clone();
        for check in faults {
            let fix = check.fix.unwrap_or_default();
            let status = check.status.to_uppercase();
            let lines = format!("{status} {}: {}\n  fix: {fix}", check.id, check.message);
            text.push_str(&format!("{}\n", host.board.prefixed(&lines)));
        }
    }
    for check in
        checks.iter().filter(|check| matches!(check.verdict, Verdict::Fail | Verdict::Warn))
    {
        let fix = check.fix.clone().unwrap_or_default();
        text.push_str(&format!(
            "{} {}: {}\n  fix: {fix}\n",
            check.verdict, check.id, check.message
        ));
    }
    text.push_str(&super::table(&hosts, "STATE", status::state_of));
    Ok(super::answer(&hosts, text, require_no_failure(&checks)))
}

fn examine(host: &Host<'_>, version: &str) -> Result<()> {
    let mut doctor = Invocation::of("doctor");
    if host.facts().is_some_and(|facts| facts.version.is_none()) {
        doctor =
            doctor.with(format!("--type={}", host.spec.role)).with(format!("--version={version}"));
    }
    host.board.note_faults(&host.run(doctor, Volume::Silent)?);
    Ok(())
}
