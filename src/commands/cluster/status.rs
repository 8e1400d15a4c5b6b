//! `cluster status`: one table for all hosts, and the cluster's health. It changes nothing.

use super::ClusterAnswer;
use super::examination::{Examination, Outcome};
use crate::checks::{self, Check, CheckId};
use crate::cluster::file::Purpose;
use crate::cluster::findings::Entry;
use crate::cluster::host::{Host, Volume};
use crate::cluster::hosts::Hosts;
use crate::cluster::network::Newcomers;
use crate::cluster::protocol::facts::{Condition, Facts};
use crate::cluster::protocol::job::{Certificate, Fields, Job, Snapshot, Task};
use crate::cluster::view::View;
use crate::cluster::workstation::Workstation;
use crate::cluster::{board, dry_run, probe, rules};
use crate::cluster_health::Summary;
use crate::commands::status::{OnFaults, Verdict};
use crate::error::Result;
use crate::request::cluster::Cluster;
use crate::run::Context;
use crate::text;
use serde::Serialize;

/// What the JSON has beside `hosts`.
#[derive(Serialize)]
pub struct Overview {
    well: bool,
    conditions: Vec<Summary>,
    /// The one that expires first.
    certificate: Option<OnAHost<Certificate>>,
    newest_snapshot: Option<OnAHost<Snapshot>>,
}

#[derive(Serialize)]
struct OnAHost<T> {
    host: String,
    #[serde(flatten)]
    file: T,
}

pub fn run(request: &Cluster, on_faults: OnFaults, context: &Context) -> Result<ClusterAnswer> {
    let file = super::read_for(Purpose::Status, request, context)?;
    let workstation = Workstation::new(&file, request.mirror.as_ref(), context);
    let hosts = Hosts::connect(&file, &request.limit, &workstation, context)?;
    let mut examination = Examination::begin(&hosts);
    examination.view.set_cluster(probe::cluster(&hosts, &examination.view));
    let view = &examination.view;
    let fields = hosts.side_by_side(&hosts.all, |host| look_at(host, view));
    // `status` may run beside an apply, whose new hosts need the tunnel's port for their CNI.
    let Outcome { mut entries, health, of_the_state } =
        examination.finish(&hosts, Newcomers::AreLeftOut);
    // A warning about the cluster's design, such as an even number of servers, is for `doctor`.
    entries.retain(|Entry { check, reporters, .. }| match check.verdict {
        checks::Verdict::Fail => true,
        checks::Verdict::Warn => !reporters.is_empty() || of_the_state.contains(&check.id),
        checks::Verdict::Pass | checks::Verdict::Skip => false,
    });

    let verdict = judge(&hosts, view, &entries);
    let overview = Overview::of(&hosts, fields, health.summaries(), verdict.is_well());
    let result = present(&hosts, view, entries).and_then(|()| verdict.into_a_result(on_faults));

    let table = super::table(&hosts, "STATE", |host| state_of(host, view));
    let mut answer = super::answer(&hosts, format!("{table}\n{}", overview.table()), result);
    answer.fields.overview = Some(overview);
    Ok(answer)
}

/// Runs `status` on the host, compares it with the file, and notes the findings in its row.
fn look_at(host: &Host<'_>, view: &View<'_>) -> Fields {
    let Ok(seen) = view.host(host.index) else { return Fields::default() };
    let Some(facts) = &seen.facts else { return Fields::default() };
    let mut faults = Vec::from_iter(fault_in(facts, host, view));
    let mut fields = Fields::default();
    if seen.is_a_member() {
        match host.run(Job::new(Task::Status), Volume::Silent) {
            Ok(ran) => {
                faults.extend(host.faults_in(&ran));
                fields = ran.fields;
            }
            Err(error) => drop(host.board.note_failure(error)),
        }
    }
    if !facts.is_busy {
        match dry_run::is_behind(host, seen, facts, view) {
            Ok(is_behind) => host.board.row().behind = Some(is_behind),
            Err(error) => faults.push(Check::warn(
                CheckId::ClusterDrift,
                format!("it cannot be compared with the file: {}", error.message),
                format!("{} tells more.", view.file.command("apply --dry-run")),
            )),
        }
    }
    host.board.note_faults(faults);
    fields
}

fn fault_in(facts: &Facts, host: &Host<'_>, view: &View<'_>) -> Option<Check> {
    let reason = match &facts.condition {
        Condition::Unwell(reason) => reason,
        Condition::Stopped if facts.membership.is_some() => "its service is stopped",
        Condition::Stopped | Condition::Healthy => return None,
    };
    let fix = format!("{} tells why.", view.file.command("doctor"));
    host.spec.stays().then(|| Check::fail(CheckId::NodeHealth, reason, fix))
}

/// Shows each finding as a warning, and returns it to the rows of its hosts.
fn present(hosts: &Hosts<'_>, view: &View<'_>, entries: Vec<Entry>) -> Result<()> {
    // Every host of a split cluster may be healthy by itself, so the table alone would mislead.
    let failure = rules::unfinished_restore(view).or_else(|| rules::split(view));
    let mut remarks = Vec::new();
    for Entry { check, reporters, culprits } in entries {
        for host in hosts.all.iter().filter(|host| culprits.contains(&host.index)) {
            let mut row = host.board.row();
            row.ok &= check.verdict != checks::Verdict::Fail;
            row.checks.push(check.clone());
        }
        let remark = check.into_a_remark();
        for reporter in &reporters {
            hosts.at(*reporter)?.board.show_a_fault(&remark);
        }
        let is_the_failure = failure.as_ref().is_some_and(|failure| failure.id == remark.id);
        if reporters.is_empty() && !is_the_failure {
            remarks.push(remark);
        }
    }
    hosts.enforce(remarks.into_iter().chain(failure))
}

fn judge(hosts: &Hosts<'_>, view: &View<'_>, entries: &[Entry]) -> Verdict {
    let mut verdict = Verdict::default();
    for host in &hosts.all {
        if let Some(error) = &host.board.row().error {
            verdict.add(&format!("{}: {}", host.spec.name, error.message), &error.fix);
        }
    }
    for Entry { check, reporters, .. } in entries {
        // A lock, or a Node that the file leaves out, does no harm.
        let is_harmless = matches!(check.id, CheckId::ClusterLock | CheckId::ClusterUnlisted);
        if is_harmless || check.is_skipped_by(&view.skips) {
            continue;
        }
        match reporters.first().and_then(|first| hosts.all.get(*first)) {
            Some(host) => {
                let fix = check.fix.clone().unwrap_or_default();
                verdict.add(&format!("{}: {}", host.spec.name, check.message), fix);
            }
            None => verdict.add_a_check(check),
        }
    }
    for host in hosts.all.iter().filter(|host| host.board.row().behind == Some(true)) {
        let fix = format!("Run {}.", view.file.command("apply"));
        verdict.add(&format!("{} is behind the file", host.spec.name), fix);
    }
    verdict
}

impl Overview {
    /// `fields` are in the order of the hosts.
    fn of(hosts: &Hosts<'_>, fields: Vec<Fields>, conditions: Vec<Summary>, well: bool) -> Self {
        let (mut certificates, mut snapshots) = (Vec::new(), Vec::new());
        for (host, fields) in hosts.all.iter().zip(fields) {
            let name = || host.spec.name.clone();
            certificates.extend(fields.certificate.map(|file| OnAHost { host: name(), file }));
            snapshots.extend(fields.newest_snapshot.map(|file| OnAHost { host: name(), file }));
        }
        Self {
            well,
            conditions,
            certificate: certificates.into_iter().min_by_key(|own| own.file.expires.clone()),
            newest_snapshot: snapshots.into_iter().max_by_key(|own| own.file.saved.clone()),
        }
    }

    fn table(&self) -> String {
        let mut rows: Vec<(&str, String)> = self.conditions.iter().map(Summary::row).collect();
        if let Some(OnAHost { host, file }) = &self.certificate {
            let when = match file.days_left {
                0.. => format!("expires in {} days", file.days_left),
                _ => format!("expired at {}", file.expires),
            };
            rows.push(("certificates", format!("the first {when} ({} on {host})", file.path)));
        }
        if let Some(OnAHost { host, file }) = &self.newest_snapshot {
            rows.push(("snapshot", format!("saved at {} ({} on {host})", file.saved, file.path)));
        }
        text::table(&rows)
    }
}

/// One verdict for the host, with its reason, and then what else there is to know.
pub fn state_of(host: &Host<'_>, view: &View<'_>) -> String {
    let row = host.board.row().clone();
    if host.spec.is_in_maintenance() {
        let ready =
            row.ready.map_or("", |is_ready| if is_ready { ", Ready" } else { ", not Ready" });
        let cordoned = if row.cordoned == Some(true) { ", cordoned" } else { "" };
        return format!("in maintenance{ready}{cordoned}");
    }
    let Some(facts) = view.hosts.get(host.index).and_then(|seen| seen.facts.as_ref()) else {
        let error = row.error.as_ref().map(|error| board::first_line(&error.message));
        return error.unwrap_or("not reached").into();
    };
    let failure = row.checks.iter().find(|check| check.verdict == checks::Verdict::Fail);
    let reason = match failure {
        Some(check) => Some(check.message.clone()),
        None => (row.ready == Some(false)).then(|| "its Node is not Ready".into()),
    };
    let mut state = match reason.filter(|_| facts.is_healthy()) {
        Some(reason) => {
            board::state_of(&Facts { condition: Condition::Unwell(reason), ..facts.clone() })
        }
        None => board::state_of(facts),
    };
    let remarks = [
        (row.ready == Some(true) && facts.is_healthy(), ", Ready"),
        (row.cordoned == Some(true), ", cordoned"),
        (row.behind == Some(true), ", behind the file"),
    ];
    state.extend(remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words));
    state
}
