//! The view in a few words and numbers for each topic, as `status` shows it.

use super::{ClusterHealth, Condition, State, Subject, Topic, charts, some_of};
use serde::Serialize;

/// An item of `conditions` in the JSON. Scripts read these fields, so none may be renamed.
#[derive(Serialize)]
pub struct Summary {
    topic: &'static str,
    state: Outcome,
    /// The number of subjects. Among the charts, a manifest does not count.
    count: usize,
    /// The names of the subjects in these states.
    unwell: Vec<String>,
    changing: Vec<String>,
    message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Well,
    Changing,
    Unwell,
    Unknown,
}

impl ClusterHealth {
    /// Of two conditions with one topic, the later counts.
    pub fn summaries(&self) -> Vec<Summary> {
        let of_a_topic = |topic| self.conditions.iter().rfind(|found| found.topic == topic);
        Topic::ALL
            .into_iter()
            .chain([Topic::Snapshots])
            .filter_map(of_a_topic)
            .map(Summary::of)
            .collect()
    }
}

impl Summary {
    fn of(Condition { topic, subjects }: &Condition) -> Self {
        let all: &[Subject] = subjects.as_deref().unwrap_or_default();
        let names = |is_meant: fn(&State) -> bool| -> Vec<String> {
            all.iter().filter(|one| is_meant(&one.state)).map(|one| one.name.clone()).collect()
        };
        let unwell = names(|state| matches!(state, State::Unwell(_)));
        let changing = names(|state| matches!(state, State::Changing(_)));
        let change = all.iter().find_map(|subject| match &subject.state {
            State::Changing(sentence) => Some(sentence),
            State::Well | State::Unwell(_) => None,
        });
        let count = all.iter().filter(|one| !one.name.starts_with(charts::MANIFEST)).count();
        let (state, message) = match (subjects, change) {
            (Err(reason), _) => (Outcome::Unknown, format!("unknown: {reason}")),
            _ if !unwell.is_empty() => (Outcome::Unwell, format!("not well: {}", some_of(&unwell))),
            (_, Some(sentence)) => (Outcome::Changing, format!("changing: {sentence}")),
            (_, None) => (Outcome::Well, all_is_well(*topic, count)),
        };
        Self { topic: topic.name(), state, count, unwell, changing, message }
    }

    pub fn row(&self) -> (&'static str, String) {
        (self.topic, self.message.clone())
    }
}

fn all_is_well(topic: Topic, count: usize) -> String {
    match (topic, count) {
        (Topic::Pods, _) => "none is stuck".into(),
        (Topic::Snapshots, 0) => "none are scheduled".into(),
        (Topic::Snapshots, _) => "on schedule".into(),
        (_, 0) => "none".into(),
        (Topic::Etcd, _) => "has a quorum".into(),
        (Topic::Nodes, _) => format!("{count} Ready"),
        (Topic::Charts, _) => format!("{count} installed"),
        (Topic::Dns, _) => "CoreDNS is ready".into(),
        (Topic::Workloads, _) => format!("{count} available"),
    }
}
