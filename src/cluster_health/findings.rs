//! The view as a list of checks, with the causes first and each cause once.

use super::nodes::NO_NETWORK;
use super::{ClusterHealth, State, Topic, dns, some_of};
use crate::checks::{Check, CheckId, Verdict};
use crate::error::Remedy;
use std::collections::HashSet;

/// Of the findings with one id, so many are shown one by one.
const MOST_OF_A_KIND: usize = 10;
/// The faults that hold up charts and workloads, whose findings then have the same fix.
const OF_PODS: [CheckId; 5] = [
    CheckId::PodsCloudController,
    CheckId::PodsScheduling,
    CheckId::PodsImage,
    CheckId::PodsStart,
    CheckId::NodeNetworkPod,
];

struct Entry<'a> {
    topic: Topic,
    name: &'a str,
    check: Check,
    /// The other Nodes that have the same fault.
    also: Vec<&'a str>,
}

impl ClusterHealth {
    /// A finding for each fault that no other explains, and for each topic that is unknown.
    pub fn checks(&self) -> Vec<Check> {
        self.checks_beside(&[])
    }

    /// Leaves out what `reported` has: the findings that nodes have made of themselves, each with
    /// its Node's name.
    pub fn checks_beside(&self, reported: &[(&str, &Check)]) -> Vec<Check> {
        let mut entries = self.entries();
        entries.sort_by_key(Entry::order);
        let is_of_a_node = |id| matches!(id, CheckId::NodeReady | CheckId::NodePressure);
        let has_a_bad_node =
            entries.iter().any(|entry| entry.topic == Topic::Nodes && is_of_a_node(entry.check.id));
        entries.retain(|entry| {
            let follows_a_node = entry.topic != Topic::Nodes && is_of_a_node(entry.check.id);
            let is_explained = follows_a_node && has_a_bad_node;
            !is_explained && !entry.is_among(reported)
        });

        let mut kept: Vec<Entry<'_>> = Vec::new();
        for entry in entries {
            match kept.iter_mut().find(|earlier| earlier.explains(&entry)) {
                Some(cause) => cause.take_in(entry),
                None => kept.push(entry),
            }
        }
        let mut checks = abridged(kept.into_iter().map(Entry::into_a_check).collect());
        checks.extend(self.unknown_topics());
        checks.sort_by_key(Check::rank);
        checks
    }

    /// A subject that comes twice, from two topics or from two sources, counts once.
    fn entries(&self) -> Vec<Entry<'_>> {
        let mut seen = HashSet::new();
        let mut entries = Vec::new();
        for condition in &self.conditions {
            for subject in condition.subjects.iter().flatten() {
                let State::Unwell(finding) = &subject.state else { continue };
                // Only the name of a workload has a slash, and so is the same in every topic.
                let scope = (!subject.name.contains('/')).then_some(condition.topic);
                if seen.insert((scope, &subject.name)) {
                    let check = finding.clone().into();
                    let (topic, name) = (condition.topic, subject.name.as_str());
                    entries.push(Entry { topic, name, check, also: Vec::new() });
                }
            }
        }
        entries
    }

    fn unknown_topics(&self) -> Option<Check> {
        let unknown = self.conditions.iter().filter_map(|condition| {
            Some((condition.topic.name(), condition.subjects.as_ref().err()?))
        });
        let (mut topics, reasons): (Vec<&str>, Vec<&String>) = unknown.unzip();
        topics.dedup();
        let message =
            format!("the state of {} is unknown: {}", crate::text::list(topics), reasons.first()?);
        let fix = Remedy::RunElsewhere.worded("`rke2-install doctor` on each server tells why.");
        Some(Check::warn(CheckId::ClusterApi, message, fix))
    }
}

impl Entry<'_> {
    /// The order of the topics, but for the faults that run against it.
    fn order(&self) -> u8 {
        match (self.topic, self.check.id) {
            (Topic::Etcd, _) => 0,
            (Topic::Nodes, CheckId::NodeNetworkPod) => 1,
            (Topic::Nodes, _) if self.check.message.contains(NO_NETWORK) => 7,
            (Topic::Nodes, _) => 2,
            (Topic::Pods, CheckId::PodsCloudController) => 3,
            (_, CheckId::NodeNetworkPod) => 4,
            (Topic::Pods, _) => 5,
            (Topic::Charts, _) => 6,
            (Topic::Dns, _) => 8,
            (Topic::Workloads, _) => 9,
            (Topic::Snapshots, _) => 10,
        }
    }

    /// The first line, without the subject.
    fn cause(&self) -> Option<&str> {
        Some(self.check.message.lines().next()?.split_once(": ")?.1)
    }

    fn is_among(&self, reported: &[(&str, &Check)]) -> bool {
        reported.iter().any(|(node, check)| match check.id {
            CheckId::NodeNetworkPod => self.check.id == check.id || self.check.fix == check.fix,
            // A Node is not Ready while its service is down.
            CheckId::NodeReady | CheckId::NodePressure | CheckId::NodeHealth => {
                self.topic == Topic::Nodes && self.name == *node
            }
            _ => false,
        })
    }

    fn explains(&self, later: &Self) -> bool {
        let has_its_fix = self.check.fix == later.check.fix;
        match (self.topic, later.topic) {
            (Topic::Nodes, Topic::Nodes) => has_its_fix && self.cause() == later.cause(),
            (Topic::Charts, Topic::Dns) if later.check.id == CheckId::DnsService => {
                self.name == dns::CHART && later.check.message.ends_with("is missing")
            }
            (earlier, topic) => earlier != topic && has_its_fix && OF_PODS.contains(&self.check.id),
        }
    }

    fn into_a_check(mut self) -> Check {
        if !self.also.is_empty() {
            self.check.message += &format!("\n  The same holds for {}.", some_of(&self.also));
        }
        // A diagnosis ranks these below the certain faults of a node, and keeps their order.
        let is_a_failure = self.check.verdict == Verdict::Fail;
        self.check.suspect_if(is_a_failure)
    }
}

impl<'a> Entry<'a> {
    fn take_in(&mut self, effect: Entry<'a>) {
        if effect.check.verdict == Verdict::Fail {
            self.check.verdict = Verdict::Fail;
        }
        if effect.topic == Topic::Nodes {
            self.also.push(effect.name);
        }
    }
}

/// The last warning that is shown of its kind says how many more there are.
fn abridged(checks: Vec<Check>) -> Vec<Check> {
    let mut shown: Vec<(Check, usize)> = Vec::new();
    for check in checks {
        let mut of_its_kind =
            shown.iter_mut().filter(|(own, _)| own.id == check.id && own.verdict == check.verdict);
        match of_its_kind.nth(MOST_OF_A_KIND - 1) {
            Some((_, more)) if check.verdict == Verdict::Warn => *more += 1,
            _ => shown.push((check, 0)),
        }
    }
    let with_the_count = |(mut check, more): (Check, usize)| {
        if more > 0 {
            check.message += &format!("\n  Warnings of this kind that are not shown: {more}.");
        }
        check
    };
    shown.into_iter().map(with_the_count).collect()
}
