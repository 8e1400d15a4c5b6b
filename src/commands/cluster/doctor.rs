//! `cluster doctor`: `doctor` on every host, and the checks between hosts. It changes nothing.

use super::examination::Examination;
use super::{ClusterAnswer, status};
use crate::checks::{Check, Verdict};
use crate::cluster::blame::shortened;
use crate::cluster::findings::Entry;
use crate::cluster::host::{Host, Volume};
use crate::cluster::hosts::Hosts;
use crate::cluster::network::Newcomers;
use crate::cluster::protocol::job::{Job, Task};
use crate::cluster::view::{Seen, View};
use crate::cluster::workstation::Workstation;
use crate::cluster::{probe, rules};
use crate::commands::doctor::require_no_failure;
use crate::error::Result;
use crate::request::cluster::Cluster;
use crate::run::Context;
use crate::text::list;
use std::collections::BTreeSet;

pub fn run(request: &Cluster, context: &Context) -> Result<ClusterAnswer> {
    let file = super::read(request, context)?;
    let workstation = Workstation::new(&file, request.mirror.as_ref(), context);
    let hosts = Hosts::connect(&file, &request.limit, &workstation, context)?;
    examine_all(&hosts)
}

pub(super) fn examine_all(hosts: &Hosts<'_>) -> Result<ClusterAnswer> {
    let mut examination = Examination::begin(hosts);
    let mut staying = hosts.reached();
    staying.retain(|host| host.spec.stays());
    // Each failure is noted for its host, and must not keep the others from being examined.
    let _ = hosts.each(&staying, |host| examine(host, &examination.view));

    examination.view.set_cluster(probe::cluster(hosts, &examination.view));
    let entries = examination.finish(hosts, Newcomers::AreTested).entries;
    Ok(present(hosts, &examination.view, &entries))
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
    let ran = host.run(job, Volume::Silent);
    let has_a_failed_check = host.board.row().checks.iter().any(is_a_failure);
    match ran {
        Ok(ran) => drop(host.board.note_faults(host.faults_in(&ran))),
        // The failed checks count only once they have been weighed against those of other hosts.
        Err(_) if has_a_failed_check => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

fn is_a_failure(check: &Check) -> bool {
    check.verdict == Verdict::Fail
}

fn present(hosts: &Hosts<'_>, view: &View<'_>, entries: &[Entry]) -> ClusterAnswer {
    let mut text = String::new();
    let mut failures: Vec<Vec<Check>> = vec![Vec::new(); hosts.all.len()];
    for Entry { check, reporters, culprits } in entries {
        let reporters: Vec<&Host<'_>> =
            reporters.iter().filter_map(|host| hosts.all.get(*host)).collect();
        if reporters.is_empty() {
            hosts.context.report.add_checks([check.clone()]);
        } else {
            text.push_str(&shortened(reporters.iter().map(|host| host.spec.name.clone())));
            text.push_str(": ");
        }
        if matches!(check.verdict, Verdict::Pass | Verdict::Skip) {
            continue;
        }
        let fix = check.fix.clone().unwrap_or_default();
        text.push_str(&format!(
            "{} {}: {}\n  fix: {fix}\n",
            check.verdict, check.id, check.message
        ));
        reporters.iter().for_each(|host| host.board.row().checks.push(check.clone()));
        for culprit in culprits.iter().filter(|_| is_a_failure(check)) {
            failures.get_mut(*culprit).into_iter().for_each(|own| own.push(check.clone()));
        }
    }
    let verdict = |host: &Host<'_>| match failures.get(host.index) {
        Some(failed) if !failed.is_empty() => verdict_for(host, view, failed),
        _ => status::state_of(host, view),
    };
    text.push_str(&super::table(hosts, "STATE", verdict));

    let checks: Vec<Check> = entries.iter().map(|entry| entry.check.clone()).collect();
    // A host that could not be examined decides the exit code, unless the cluster itself has failed.
    let has_a_lost_host = hosts.all.iter().any(|host| host.board.row().error.is_some());
    let has_the_cluster_failed =
        entries.iter().any(|entry| entry.reporters.is_empty() && is_a_failure(&entry.check));
    let result = if has_a_lost_host && !has_the_cluster_failed {
        Ok(())
    } else {
        require_no_failure(&checks)
    };
    let mut answer = super::answer(hosts, text, result);
    // The rows get these errors only now, so that `answer` does not print each finding again.
    for (row, failed) in answer.fields.hosts.iter_mut().zip(&failures) {
        row.ok = row.error.is_none() && row.ready != Some(false);
        if let Err(error) = require_no_failure(failed) {
            (row.ok, row.healthy) = (false, row.healthy.and(Some(false)));
            row.error.get_or_insert(error);
        }
    }
    answer
}

fn verdict_for(host: &Host<'_>, view: &View<'_>, failed: &[Check]) -> String {
    let ids = list(failed.iter().map(|check| check.id.name()).collect::<BTreeSet<_>>());
    if view.host(host.index).is_ok_and(Seen::is_healthy) {
        format!("not healthy: {ids}")
    } else {
        format!("{}; failed: {ids}", status::state_of(host, view))
    }
}
