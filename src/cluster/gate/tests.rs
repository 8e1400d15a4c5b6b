//! What counts as worse, and what is a false alarm.

use super::judge::{Expectations, worse};
use super::note::GateNote;
use crate::checks::{Check, CheckId};
use crate::cluster_health::{ClusterHealth, Condition, State, Subject, Topic, Workload};

fn unwell(id: CheckId) -> State {
    Check::fail(id, "broken", "Mend it.").into()
}

/// As in "Deployment web 1/2", with the words `rolling`, `rke2`, `new` (its generation) or `pending`.
/// A Node is "Node a" and a chart "chart a", with `down`, `pressure`, or `pending`.
fn subject(text: &str) -> (Topic, Subject) {
    let words: Vec<&str> = text.split(' ').collect();
    let has = |word| words.contains(&word);
    let fault = [
        ("down", CheckId::NodeReady),
        ("pressure", CheckId::NodePressure),
        ("pending", CheckId::ChartPending),
    ];
    let fault = fault.into_iter().find(|(word, _)| has(word)).map(|(_, id)| unwell(id));
    let mut subject = Subject::new(words[1], fault.clone().unwrap_or(State::Well));
    if has("rolling") {
        subject.state = State::Changing("it rolls out".into());
    }
    match words[0] {
        "Node" => return (Topic::Nodes, subject),
        "chart" => {
            subject.is_a_chart_of_rke2 = subject.name.starts_with("rke2-");
            return (Topic::Charts, subject);
        }
        _ => {}
    }
    let (available, desired) = words[2].split_once('/').unwrap();
    let (available, desired) = (available.parse().unwrap(), desired.parse().unwrap());
    if available < desired && !has("rolling") && !has("spare") {
        subject.state = fault.unwrap_or(unwell(CheckId::NodeHealth));
    }
    subject.workload = Some(Workload {
        uid: if has("recreated") { "other" } else { "uid" }.into(),
        generation: u64::from(has("new")),
        desired,
        available,
        updated: if has("rolling") { 0 } else { desired },
        is_a_daemon_set: words[0] == "DaemonSet",
        is_of_rke2: has("rke2"),
        maker: has("given").then(|| "vip".into()),
    });
    (Topic::Workloads, subject)
}

fn health(text: &str) -> ClusterHealth {
    let all: Vec<(Topic, Subject)> =
        text.split(", ").filter(|own| !own.is_empty()).map(subject).collect();
    let condition = |topic| {
        let own = all.iter().filter(|(own, _)| *own == topic);
        Condition { topic, subjects: Ok(own.map(|(_, subject)| subject.clone()).collect()) }
    };
    ClusterHealth {
        conditions: [Topic::Nodes, Topic::Charts, Topic::Workloads].map(condition).into(),
    }
}

fn judged(before: &str, after: &str, expectations: &Expectations) -> String {
    let note = GateNote::parse(&GateNote::of(&health(before)).to_text().unwrap()).unwrap();
    crate::text::list(worse(&note, expectations, &health(after)).iter().map(|own| &own.subject))
}

#[test]
fn only_what_has_got_worse_counts() {
    for (before, after, found) in [
        ("Node a", "Node a down", "a"),
        ("Node a down", "Node a down", ""),
        ("Node a", "Node a pressure", ""),
        ("Node a, Node b", "Node a, Node c down", ""),
        ("Deployment web 2/2", "Deployment web 1/2", "web"),
        ("Deployment web 2/3", "Deployment web 2/3", ""),
        ("Deployment web 2/3", "Deployment web 0/3", "web"),
        ("Deployment web 0/3", "Deployment web 0/3", ""),
        ("Deployment web 2/2", "Deployment web 1/5 new", ""),
        ("Deployment web 2/2", "Deployment web 0/2 recreated", ""),
        ("Deployment web 2/2 rolling", "Deployment web 1/2", ""),
        ("Deployment web 2/2", "Deployment other 0/2", ""),
        // A Node has joined or left.
        ("DaemonSet logs 3/3", "DaemonSet logs 3/4", ""),
        ("DaemonSet logs 2/3", "DaemonSet logs 1/2", ""),
        ("DaemonSet logs 3/3", "DaemonSet logs 2/3", "logs"),
        // The upgrade itself rolls these out.
        ("DaemonSet cni 3/3 rke2", "DaemonSet cni 2/3 new rke2", "cni"),
        ("Deployment dns 2/2 rke2", "Deployment dns 2/2 new rolling rke2", "dns"),
        ("Deployment dns 1/2 rke2", "Deployment dns 1/2 new rke2", ""),
        ("Node a down", "Node a down, DaemonSet ingress 2/3 rke2", ""),
        ("", "Deployment dns 0/2 rke2", "dns"),
        ("", "Deployment dns 0/2 rke2 pending", ""),
        ("Deployment operator 2/2 rke2", "Deployment operator 1/2 spare rke2", ""),
        ("chart rke2-cni rolling", "chart rke2-cni down", "rke2-cni"),
        ("chart rke2-cni rolling", "chart rke2-cni pending", ""),
        ("chart rke2-cni", "chart rke2-cni down", "rke2-cni"),
        ("chart rke2-cni", "chart rke2-cni pending", "rke2-cni"),
        ("chart rke2-cni down", "chart rke2-cni down", ""),
        ("chart shop", "chart shop down", "shop"),
        ("", "chart rke2-cni down, chart rke2-ingress pending, chart shop down", "rke2-cni"),
    ] {
        assert_eq!(judged(before, after, &Expectations::default()), found, "{before} -> {after}");
    }
}

#[test]
fn a_node_that_has_failed_by_itself_excuses_only_its_own_daemons() {
    let expectations = Expectations { excused: ["b".to_owned()].into(), ..Expectations::default() };
    let before = "Node a, Node b, DaemonSet cni 2/2 rke2, StatefulSet db 1/1";
    for (after, found) in [
        ("DaemonSet cni 1/2 rke2, StatefulSet db 1/1", ""),
        ("DaemonSet cni 0/2 rke2, StatefulSet db 0/1", "cni, db"),
    ] {
        assert_eq!(judged(before, &format!("Node a, Node b down, {after}"), &expectations), found);
    }
}

#[test]
fn a_workload_of_the_files_manifests_is_judged_through_its_rollout() {
    let makers_in_the_file = ["vip".to_owned()].into();
    let expectations = Expectations { makers_in_the_file, ..Expectations::default() };
    for (after, found) in [
        ("Deployment vip 1/2 new given", "vip"),
        ("Deployment vip 2/2 new rolling given", "vip"),
        ("Deployment vip 2/9 new given", ""),
        ("Deployment vip 2/2 new given", ""),
    ] {
        assert_eq!(judged("Deployment vip 2/2 given", after, &expectations), found, "{after}");
    }
}

#[test]
fn a_joined_node_must_register_and_nothing_new_is_awaited_without_a_cni() {
    let joined = Expectations { joined: vec!["a".into(), "b".into()], ..Expectations::default() };
    let after = "Node a down, chart rke2-dns down";
    assert_eq!(judged("", after, &joined), "a, b, rke2-dns");
    assert_eq!(judged("", after, &Expectations { lacks_a_cni: true, ..joined }), "");
}

#[test]
fn a_note_of_format_1_opens_whole_and_another_is_refused() {
    let stored = include_str!("../../../tests/fixtures/format-1/gate-note.json").trim_end();
    assert_eq!(GateNote::parse(stored).unwrap().to_text().unwrap(), stored);
    for text in [&stored.replace("\"format\":1", "\"format\":2"), "{", r#"{"format":1,"note":3}"#] {
        assert!(GateNote::parse(text).unwrap_err().fix.to_string().contains("patch configmap"));
    }
}

#[test]
fn a_note_holds_ten_thousand_workloads_and_refuses_what_a_config_map_would() {
    let note_of = |count| {
        let names = (0..count).map(|number| {
            format!("Deployment Deployment-team-{number:05}/a-service-with-a-long-name 3/3")
        });
        GateNote::of(&health(&crate::text::list(names))).to_text()
    };
    assert!(note_of(10_000).is_ok());
    assert!(note_of(20_000).unwrap_err().fix.to_string().contains("rollout.gate: node"));
}
