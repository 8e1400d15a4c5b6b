//! The parts of the view that need no API.

use super::trouble::Trouble;
use super::{ClusterHealth, Condition, State, Subject, Topic, etcd};
use crate::checks::{Check, CheckId, Verdict};
use crate::etcd::Member;
use crate::kube::apps::App;
use crate::kube::pods::Pod;
use serde_json::{Value, json};
use std::time::{Duration, SystemTime};

fn ago(seconds: u64) -> String {
    crate::text::moment(SystemTime::now() - Duration::from_secs(seconds))
}

/// What is wrong with a pod of that age whose one container has this status.
fn trouble(age: u64, container: Value) -> Option<String> {
    let pod = json!({
        "metadata": {"creationTimestamp": ago(age)}, "spec": {"nodeName": "a"},
        "status": {"containerStatuses": [container]},
    });
    let pod: Pod = serde_json::from_value(pod).unwrap();
    Trouble::of(&pod).filter(|trouble| !trouble.is_usual(&pod)).map(|trouble| trouble.in_short())
}

#[test]
fn a_pod_is_in_trouble_only_once_a_sound_one_would_work() {
    let creating = json!({"state": {"waiting": {"reason": "ContainerCreating"}}});
    assert_eq!(trouble(5, creating.clone()), None);
    assert_eq!(trouble(90, creating).unwrap(), "has not started");
    let running = |since, end: &str| {
        json!({
            "ready": false, "restartCount": 7, "state": {"running": {"startedAt": ago(since)}},
            "lastState": {"terminated": {"exitCode": 255, "reason": end, "finishedAt": ago(since)}},
        })
    };
    assert_eq!(trouble(9000, running(5, "Error")).unwrap(), "crashes");
    assert_eq!(trouble(9000, running(5, "Unknown")), None, "its node has rebooted");
    assert_eq!(trouble(9000, running(600, "Error")).unwrap(), "runs, and is not ready");
}

#[test]
fn a_rollout_is_complete_once_no_old_pod_is_left() {
    let is_complete = |spec: Value, [existing, available, updated]: [u32; 3]| {
        let status = json!({"replicas": existing, "availableReplicas": available, "updatedReplicas": updated});
        serde_json::from_value::<App>(json!({"spec": spec, "status": status}))
            .unwrap()
            .is_complete()
    };
    assert!(is_complete(json!({"replicas": 1}), [1, 1, 1]));
    assert!(!is_complete(json!({"replicas": 1}), [2, 1, 1]));
    assert!(!is_complete(json!({"replicas": 2}), [2, 2, 0]));
    let by_hand = json!({"replicas": 2, "updateStrategy": {"type": "OnDelete"}});
    assert!(is_complete(by_hand.clone(), [2, 2, 0]));
    assert!(!is_complete(by_hand, [2, 1, 0]));
}

fn view(conditions: Vec<(Topic, Vec<Subject>)>) -> ClusterHealth {
    let condition = |(topic, subjects)| Condition { topic, subjects: Ok(subjects) };
    ClusterHealth { conditions: conditions.into_iter().map(condition).collect() }
}

#[test]
fn a_lost_quorum_is_one_finding_and_a_learner_none() {
    let findings = |letters: &str| -> Vec<String> {
        let member = |(id, letter): (u8, char)| Member {
            id: id.into(),
            name: format!("s{id}-0a1b2c3d"),
            address: [192, 0, 2, id].into(),
            learner: letter == 'l',
            answers: letter != 'd',
            this_server: id == 1,
        };
        let members: Vec<Member> = (1..).zip(letters.chars()).map(member).collect();
        let checks = view(vec![(Topic::Etcd, etcd::subjects_of(&members))]).checks();
        checks.into_iter().map(|check| check.message).collect()
    };
    assert_eq!(findings("uuul"), [""; 0]);
    assert_eq!(
        findings("uud"),
        ["etcd's member s3 (192.0.2.3) does not answer; the others have a quorum"]
    );
    assert_eq!(findings("udl"), ["etcd has no quorum, since no answer comes from s2 (192.0.2.2)"]);
}

fn unwell(name: &str, id: CheckId, cause: &str) -> Subject {
    Subject::new(name, State::from(Check::fail(id, format!("{name}: {cause}"), cause)))
}

#[test]
fn a_cause_comes_first_and_stands_for_its_effects() {
    let without_a_network = |name: &str| unwell(name, CheckId::NodeReady, super::nodes::NO_NETWORK);
    let health = view(vec![
        (Topic::Nodes, (0..500).map(|number| without_a_network(&format!("n{number}"))).collect()),
        (Topic::Dns, vec![unwell("Deployment a/dns", CheckId::NodeReady, "it waits")]),
        (
            Topic::Workloads,
            vec![unwell("DaemonSet a/canal", CheckId::NodeNetworkPod, "it crashes")],
        ),
    ]);
    let checks = health.checks();
    let ids: Vec<CheckId> = checks.iter().map(|check| check.id).collect();
    assert_eq!(ids, [CheckId::NodeNetworkPod, CheckId::NodeReady]);
    assert!(checks[1].message.ends_with("n1, n2, n3 and 496 more."), "{}", checks[1].message);

    let of_a_host = Check::fail(CheckId::NodeNetworkPod, "its pod crashes", "Mend it.");
    assert_eq!(health.checks_beside(&[("n0", &of_a_host)]).len(), 1);
}

#[test]
fn a_topic_that_is_unknown_never_passes_for_well() {
    let unknown = Condition { topic: Topic::Charts, subjects: Err("no answer".into()) };
    let checks = ClusterHealth { conditions: vec![unknown] }.checks();
    assert_eq!(
        (checks[0].verdict, &*checks[0].message),
        (Verdict::Warn, "the state of charts is unknown: no answer")
    );
}
