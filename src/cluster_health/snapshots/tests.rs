use super::*;
use serde_json::json;

const HOUR: u64 = 3600;
const NOW: u64 = 1_800_000_000;

fn ago(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(NOW - seconds)
}

/// A server that has run for a month, with scheduled snapshots of these ages.
fn server(ages: &[u64]) -> Facts {
    Facts {
        now: ago(0),
        started: ago(720 * HOUR),
        node: "s1".into(),
        cron: USUAL_CRON.into(),
        prefix: "etcd-snapshot-".into(),
        folder: "/snapshots".into(),
        files: ages.iter().map(|age| (name("etcd-snapshot-s1", *age), ago(*age))).collect(),
        upload_limit: None,
        records: Some(Vec::new()),
    }
}

fn name(start: &str, age: u64) -> String {
    format!("{start}-{}", NOW - age)
}

/// `place` is `s3` or `local`.
fn record(place: &str, node: &str, name: String, error: Option<&str>) -> Record {
    let record = json!({
        "spec": {"snapshotName": name, "nodeName": node, "s3": (place == "s3").then(|| json!({}))},
        "status": {"readyToUse": error.is_none(), "error": error.map(|text| json!({"message": text}))},
    });
    serde_json::from_value(record).unwrap()
}

fn faults(facts: Facts) -> String {
    let messages = facts.subjects().into_iter().filter_map(|subject| match subject.state {
        State::Unwell(finding) => Some(Check::from(finding).message),
        State::Well | State::Changing(_) => None,
    });
    text::list(messages)
}

#[test]
fn the_longest_wait_of_a_schedule_is_found() {
    for (cron, minutes) in [
        (USUAL_CRON, 12 * 60),
        ("* * * * *", 1),
        ("*/25 * * * ?", 25),
        ("0 */5 * * *", 5 * 60),
        ("10/20 9-17 * * *", 15 * 60 + 20),
        ("CRON_TZ=Europe/Berlin 0 2 * * Mon-FRI", 72 * 60),
        ("0 0 1,15 * *", 17 * 24 * 60),
        ("0 0 1 * sun", 7 * 24 * 60),
        ("0 0 31 * *", 61 * 24 * 60),
        ("0 0 29 feb *", 1461 * 24 * 60),
        ("@monthly", 31 * 24 * 60),
        ("@every 1.5h", 90),
    ] {
        let gap = Duration::from_secs(minutes * 60);
        assert_eq!(Schedule::parse(cron), Some(Schedule::AtLeastEvery(gap)), "{cron}");
    }
    assert_eq!(Schedule::parse("0 0 30 2 *"), Some(Schedule::Never));
    for cron in
        ["", "0 0 * * 7", "0 0 0 * * *", "*/0 * * * *", "5-1 * * * *", "@every 1d", "'@daily'"]
    {
        assert_eq!(Schedule::parse(cron), None, "{cron}");
        assert!(faults(Facts { cron: cron.into(), ..server(&[0]) }).contains("cannot read"));
    }
}

#[test]
fn snapshots_have_stopped_once_a_running_server_has_missed_one() {
    assert_eq!(faults(server(&[25 * HOUR, 13 * HOUR])), "");
    assert!(faults(server(&[14 * HOUR])).contains("have stopped: the newest"));
    assert!(faults(server(&[])).contains("have stopped: there is none"));
    let mut by_hand = server(&[14 * HOUR]);
    for start in ["on-demand-s1", "etcd-snapshot-s2", "etcd-snapshot-s1-b"] {
        by_hand.files.push((name(start, 60), ago(60)));
    }
    assert!(faults(by_hand).contains("have stopped"));

    let is_new = Facts { started: ago(12 * HOUR), ..server(&[]) };
    let was_off = Facts { started: ago(HOUR), ..server(&[500 * HOUR]) };
    let is_weekly = Facts { cron: "@weekly".into(), ..server(&[167 * HOUR]) };
    let never = Facts { cron: "0 0 30 2 *".into(), ..server(&[]) };
    assert_eq!([is_new, was_off, is_weekly, never].map(faults), [""; 4]);
}

#[test]
fn a_failed_save_counts_until_the_next_snapshot() {
    let with_a_failure = |node: &str, ages: &[u64]| {
        let failure = record("local", node, name("etcd-snapshot-s1", HOUR), Some("no space"));
        faults(Facts { records: Some(vec![failure]), ..server(ages) })
    };
    assert!(with_a_failure("s1", &[13 * HOUR]).ends_with("| no space"));
    assert_eq!([with_a_failure("s1", &[60]), with_a_failure("s2", &[13 * HOUR])], [""; 2]);
}

#[test]
fn the_newest_snapshot_must_have_reached_s3() {
    let with_s3 = |age, records| Facts {
        upload_limit: Some(Duration::from_secs(20 * 60)),
        records: Some(records),
        ..server(&[age + 12 * HOUR, age])
    };
    let upload =
        |node: &str, age| record("s3", node, name(&format!("etcd-snapshot-{node}"), age), None);
    let failure = |age| record("s3", "s3", name("etcd-snapshot-s1", age), Some("denied"));
    assert!(faults(with_s3(60, vec![failure(60), upload("s2", 60)])).ends_with("| denied"));
    assert!(faults(with_s3(HOUR, vec![upload("s1", 13 * HOUR)])).contains("has not reached S3"));
    let by_hand = name("on-demand-s1", 60);
    let mut mended = with_s3(HOUR, vec![failure(HOUR), record("s3", "s3", by_hand.clone(), None)]);
    mended.files.push((by_hand, ago(60)));
    for sound in [
        mended,
        with_s3(HOUR, vec![upload("s1", HOUR), failure(13 * HOUR)]),
        with_s3(HOUR, vec![failure(HOUR), upload("s1", 60)]),
        // It is still on its way, it has been pruned, and it is from before S3 was turned on.
        with_s3(60, Vec::new()),
        with_s3(HOUR, vec![upload("s2", HOUR + 3)]),
        Facts { started: ago(60), ..with_s3(HOUR, Vec::new()) },
        Facts { records: None, ..with_s3(HOUR, Vec::new()) },
    ] {
        assert_eq!(faults(sound), "");
    }
}
