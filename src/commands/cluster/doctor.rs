//! `cluster doctor`: `doctor` on every host, and the checks between hosts. It changes nothing.

use super::{ClusterAnswer, status};
use crate::checks::{Check, Verdict};
use crate::cluster::host::{Host, Volume};
use crate::cluster::hosts::Hosts;
use crate::cluster::protocol::job::{Job, Task};
use crate::cluster::view::View;
use crate::cluster::workstation::Workstation;
use crate::cluster::{probe, rules, survey};
use crate::commands::doctor::require_no_failure;
use crate::error::Result;
use crate::request::cluster::Cluster;
use crate::run::Context;

pub fn run(request: &Cluster, context: &Context) -> Result<ClusterAnswer> {
    let file = super::read(request, context)?;
    let workstation = Workstation::new(&file, request.mirror.as_ref(), context);
    let hosts = Hosts::connect(&file, &request.limit, &workstation, context)?;
    examine_all(&hosts)
}

pub(super) fn examine_all(hosts: &Hosts<'_>) -> Result<ClusterAnswer> {
    let mut view = probe::empty_view(hosts);
    let mut offsets = Vec::new();
    let reached = hosts.reached();
    for (host, timed) in
        reached.iter().zip(hosts.side_by_side(&reached, |host| survey::timed_probe(host)))
    {
        match timed {
            Ok((facts, offset)) => {
                view.set_facts(host.index, facts);
                offsets.push((host.spec.name.as_str(), offset));
            }
            Err(error) => drop(host.board.note_failure(error)),
        }
    }
    let staying: Vec<&Host<'_>> = reached.into_iter().filter(|host| host.spec.stays()).collect();
    // Each failure is noted for its host, and must not keep the others from being examined.
    let _ = hosts.each(&staying, |host| examine(host, &view));

    view.set_cluster(probe::cluster(hosts, &view));
    let mut checks = survey::checks(hosts, &view, &offsets);
    checks.extend(status::loose_ends(hosts, &view));
    let checks: Vec<Check> =
        checks.into_iter().map(|check| check.unless_skipped(&view.skips)).collect();
    hosts.context.report.add_checks(checks.iter().cloned());

    let mut text = String::new();
    for host in &hosts.all {
        let faults = host.board.row().checks.clone();
        for check in &faults {
            text.push_str(&format!("{}\n", host.board.prefixed(&lines_for(check))));
        }
    }
    for check in
        checks.iter().filter(|check| matches!(check.verdict, Verdict::Fail | Verdict::Warn))
    {
        text.push_str(&format!("{}\n", lines_for(check)));
    }
    text.push_str(&super::table(hosts, "STATE", |host| status::state_of(host, &view)));
    Ok(super::answer(hosts, text, require_no_failure(&checks)))
}

fn lines_for(check: &Check) -> String {
    let fix = check.fix.clone().unwrap_or_default();
    format!("{} {}: {}\n  fix: {fix}", check.verdict, check.id, check.message)
}

fn examine(host: &Host<'_>, view: &View<'_>) -> Result<()> {
    let seen = view.host(host.index)?;
    if seen.is_held() && rules::unfinished_restore(view).is_some() {
        // The host's own advice is to start it, and `cluster.restore` has the right fix.
        return Ok(());
    }
    let mut job = Job::new(Task::Doctor { version: None });
    if seen.facts.is_some() && seen.version().is_none() {
        let version = Some(view.file.version.clone());
        job = Job { role: Some(host.spec.role), ..Job::new(Task::Doctor { version }) };
    }
    host.board.note_faults(host.faults_in(&host.run(job, Volume::Silent)?));
    Ok(())
}
