//! Whether RKE2 still takes its scheduled snapshots, and gets them to S3.
//!
//! Each server has a schedule and a folder of its own, and so judges itself. How RKE2 records a
//! snapshot is in k3s, pkg/etcd/snapshot.go.

mod schedule;
#[cfg(test)]
mod tests;

use super::{Source, State, Subject};
use crate::backup::{s3, time_in_the_name};
use crate::checks::addresses::node_name;
use crate::checks::{Check, CheckId};
use crate::error::{Fix, Remedy};
use crate::kube::ApiError;
use crate::text;
use schedule::Schedule;
use serde::Deserialize;
use std::time::{Duration, SystemTime};

const RECORDS: &str = "/apis/k3s.cattle.io/v1/etcdsnapshotfiles";
const CRON: &str = "etcd-snapshot-schedule-cron";
const USUAL_CRON: &str = "0 */12 * * *";
const TRY_AGAIN: &str =
    "Then run `rke2 etcd-snapshot save` on that server, which clears this if it succeeds.";
/// An hour for the end of summer time, and a quarter for saving and compressing.
const LATENESS: Duration = Duration::from_secs(75 * 60);
/// Servers with one schedule start a few seconds apart, and their clocks may differ.
const SAME_ROUND: Duration = Duration::from_secs(5 * 60);

/// An ETCDSnapshotFile. RKE2 keeps that of a failure for a day.
#[derive(Deserialize)]
struct Record {
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    snapshot_name: String,
    /// It may be `s3` for one in the bucket.
    node_name: String,
    s3: Option<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    ready_to_use: bool,
    error: Option<Failure>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    message: String,
}

struct Facts {
    now: SystemTime,
    /// When RKE2 started, and its schedule with it.
    started: SystemTime,
    node: String,
    cron: String,
    /// How the name of a scheduled snapshot begins.
    prefix: String,
    folder: String,
    /// The names in the folder with the times of their files, oldest first.
    files: Vec<(String, SystemTime)>,
    /// How long an upload may take to be recorded. `None` if S3 is off.
    upload_limit: Option<Duration>,
    /// `None` for a release that keeps no such records.
    records: Option<Vec<Record>>,
}

pub fn read(source: &Source<'_>) -> Result<Vec<Subject>, String> {
    let Source { root, node, .. } = *source;
    let config = &node.config;
    if config.is_on("etcd-disable-snapshots") {
        return Ok(Vec::new());
    }
    if node.needs_a_restart() {
        let text = "RKE2 may run with another schedule than its config has".into();
        return Ok(vec![Subject::new("schedule", State::Changing(text))]);
    }
    let started = node.service.as_ref().and_then(|service| service.started);
    // A folder that cannot be read must not pass for an empty one.
    root.list(&node.snapshot_dir()).map_err(|error| error.message)?;
    let files = node.snapshots(root, "").into_iter();
    let mut records = match source.api.list(RECORDS, "").collect::<Result<Vec<Record>, _>>() {
        Err(ApiError::Refused { status: 404, .. }) => None,
        listed => Some(listed?),
    };
    for failure in records.iter_mut().flatten().filter_map(|record| record.status.error.as_mut()) {
        failure.message = source.quote(&failure.message);
    }
    let facts = Facts {
        now: SystemTime::now(),
        started: started.ok_or("nothing tells when RKE2 has started")?,
        node: node_name(root, node).unwrap_or_default(),
        cron: config.list(CRON).pop().unwrap_or(USUAL_CRON.into()),
        prefix: config.text("etcd-snapshot-name").unwrap_or("etcd-snapshot".into()) + "-",
        folder: node.snapshot_dir().to_string(),
        files: files.map(|file| (file.path.name().into(), file.saved)).collect(),
        // The limit holds for each of four steps: the bucket, the file, its metadata and the pruning.
        upload_limit: config.is_on("etcd-s3").then(|| s3::timeout(config) * 4),
        records,
    };
    Ok(facts.subjects())
}

impl Record {
    fn time(&self) -> Option<SystemTime> {
        time_in_the_name(&self.spec.snapshot_name)
    }
}

impl Facts {
    fn subjects(&self) -> Vec<Subject> {
        let subject =
            |name, fault: Option<Check>| Subject::new(name, fault.map_or(State::Well, State::from));
        let fault = match Schedule::parse(&self.cron) {
            Some(Schedule::AtLeastEvery(gap)) => self.failed_save().or_else(|| self.overdue(gap)),
            Some(Schedule::Never) => return Vec::new(),
            None => Some(self.unreadable_schedule()),
        };
        let mut subjects = vec![subject("schedule", fault)];
        if let Some((limit, records)) = self.upload_limit.zip(self.records.as_ref()) {
            subjects.push(subject("upload", self.failed_upload(records, limit)));
        }
        subjects
    }

    fn newest_scheduled(&self) -> Option<&(String, SystemTime)> {
        // Servers may share the folder.
        let start = format!("{}{}-", self.prefix, self.node);
        let is_own = |name: &str| name.strip_prefix(&start).is_some_and(|rest| !rest.contains('-'));
        self.files.iter().rfind(|(name, _)| is_own(name))
    }

    fn age_of(&self, time: SystemTime) -> Duration {
        self.now.duration_since(time).unwrap_or_default()
    }

    /// RKE2 drops the library's error (`setSnapshotFunction`), and runs on without a schedule.
    fn unreadable_schedule(&self) -> Check {
        let message =
            format!("RKE2 takes no snapshots, since it cannot read {CRON}: {}", self.cron);
        let fix = format!(
            "Give it five fields, as in '{USUAL_CRON}', with Sunday as 0. To have no snapshots, \
             set etcd-disable-snapshots."
        );
        Check::fail(CheckId::SnapshotSchedule, message, fix)
    }

    /// Any later snapshot shows that the cause has gone.
    fn failed_save(&self) -> Option<Check> {
        let is_own = |record: &&Record| {
            let Spec { snapshot_name, node_name, s3 } = &record.spec;
            s3.is_none() && *node_name == self.node && snapshot_name.starts_with(&self.prefix)
        };
        let last =
            self.records.iter().flatten().filter(is_own).max_by_key(|record| record.time())?;
        let (failure, time) = (last.status.error.as_ref()?, last.time()?);
        if self.files.iter().any(|(_, saved)| *saved > time) {
            return None;
        }
        let message = format!(
            "RKE2 could not save its last scheduled snapshot, {}\n  | {}",
            last.spec.snapshot_name, failure.message
        );
        let fix = format!("Check that {} has room. {TRY_AGAIN}", self.folder);
        Some(Check::fail(CheckId::SnapshotSchedule, message, fix))
    }

    fn overdue(&self, gap: Duration) -> Option<Check> {
        let newest = self.newest_scheduled().map(|(_, saved)| *saved);
        let waited = self.age_of(newest.map_or(self.started, |saved| saved.max(self.started)));
        if waited <= gap + LATENESS + self.upload_limit.unwrap_or_default() {
            return None;
        }
        let found = match newest {
            Some(saved) => format!("the newest in {} is from {}", self.folder, text::moment(saved)),
            None => format!("there is none in {}", self.folder),
        };
        let message = format!(
            "RKE2's scheduled snapshots have stopped: {found}, and {CRON} is {}",
            self.cron
        );
        let fix = Fix::from("Check that the folder exists and has room. For RKE2's own reason,")
            .and(Remedy::run("logs").worded("look for `snapshot` in `rke2-install logs`."));
        Some(Check::fail(CheckId::SnapshotSchedule, message, fix))
    }

    /// S3 keeps a few snapshots of the whole cluster, so the record of a sound upload may have gone.
    /// One of the same round or a later one is then still there.
    fn failed_upload(&self, records: &[Record], limit: Duration) -> Option<Check> {
        let (name, saved) = self.newest_scheduled()?;
        let time = time_in_the_name(name)?;
        let of_s3 = || records.iter().filter(|record| record.spec.s3.is_some());
        let uploaded = || of_s3().filter(|record| record.status.ready_to_use);
        let mut of_the_newest = of_s3().filter(|record| record.spec.snapshot_name == *name);
        if let Some(failure) = of_the_newest.find_map(|record| record.status.error.as_ref()) {
            let is_own = |Record { spec, .. }: &Record| {
                spec.node_name == self.node
                    || self.files.iter().any(|(name, _)| *name == spec.snapshot_name)
            };
            if uploaded().any(|record| is_own(record) && record.time() >= Some(time)) {
                return None;
            }
            let message = format!("RKE2 could not upload {name} to S3\n  | {}", failure.message);
            let fix = format!("Check the etcd-s3 settings and the bucket. {TRY_AGAIN}");
            return Some(Check::fail(CheckId::SnapshotUpload, message, fix));
        }
        // S3 may have been off in the run that saved an earlier one.
        let is_due = *saved > self.started && self.age_of(*saved) > limit + SAME_ROUND;
        if !is_due || uploaded().any(|record| record.time() >= Some(time - SAME_ROUND)) {
            return None;
        }
        // RKE2 records no failure if that Secret is missing.
        let fix = format!(
            "Check the etcd-s3 settings, and that any Secret of etcd-s3-config-secret is in \
             kube-system. {TRY_AGAIN}"
        );
        Some(Check::fail(CheckId::SnapshotUpload, format!("{name} has not reached S3"), fix))
    }
}
