//! `cluster doctor`: `doctor` on every host, and the checks between hosts. It changes nothing.

use super::{ClusterAnswer, health, status};
use crate::checks::{Check, CheckId, Verdict};
use crate::cluster::blame::{Cause, shortened};
use crate::cluster::findings::{Entry, EtcdState, Findings, OfAHost};
use crate::cluster::host::{Host, Volume};
use crate::cluster::hosts::Hosts;
use crate::cluster::network::{self, TcpPorts};
use crate::cluster::protocol::job::{Job, Task};
use crate::cluster::view::{Seen, View};
use crate::cluster::workstation::Workstation;
use crate::cluster::{probe, rules, survey};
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
    let entries = gather(hosts, &view, survey::checks(&view, &offsets)).into_a_list();
    Ok(present(hosts, &view, &entries))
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

/// Takes the hosts' own findings from their rows.
fn gather(hosts: &Hosts<'_>, view: &View<'_>, between_hosts: Vec<Check>) -> Findings {
    let ports = TcpPorts::probe(hosts, view);
    let mut causes = ports.causes(view);
    causes.extend(network::examine(hosts, view, &firewalls_to_be_opened(hosts, view)));
    let of_the_cluster = [health::checks(hosts, view), status::loose_ends(hosts, view)].concat();

    let connected = ports.hosts_that_reach_all_servers();
    let of_a_host = |(host, seen): (&Host<'_>, &Seen<'_>)| OfAHost {
        index: host.index,
        faults: std::mem::take(&mut host.board.row().checks),
        node: seen.node_name(),
        runs_etcd: seen.runs_etcd(),
        is_stopped: seen.is_a_member() && seen.is_stopped(),
        reaches_all_servers: connected.contains(&host.index),
    };
    let unless_skipped = |check: Check| check.unless_skipped(&view.skips);
    let weighed = |cause: Cause| Cause { check: unless_skipped(cause.check), ..cause };
    Findings {
        causes: causes.into_iter().map(weighed).collect(),
        between_hosts: between_hosts.into_iter().map(unless_skipped).collect(),
        of_hosts: hosts.all.iter().zip(&view.hosts).map(of_a_host).collect(),
        of_the_cluster: of_the_cluster.into_iter().map(unless_skipped).collect(),
        etcd: match view.current_members() {
            None => EtcdState::NoKnownQuorum,
            Some(members) if members.iter().all(|one| one.answers) => EtcdState::AllMembersAnswer,
            Some(_) => EtcdState::HasAQuorum,
        },
    }
}

/// The new hosts whose firewall is shut now, and which an apply would prepare.
fn firewalls_to_be_opened(hosts: &Hosts<'_>, view: &View<'_>) -> BTreeSet<usize> {
    let is_of_a_firewall =
        |check: &Check| [CheckId::HostFirewall, CheckId::HostFirewalld].contains(&check.id);
    let new = view.hosts.iter().filter(|host| view.file.prepares_hosts && !host.is_a_member());
    let shut = hosts.those(new).into_iter();
    let shut = shut.filter(|host| host.board.row().checks.iter().any(is_of_a_firewall));
    shut.map(|host| host.index).collect()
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
