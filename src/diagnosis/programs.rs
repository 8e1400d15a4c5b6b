//! The logs of the service, and of the programs that it runs itself.

use super::Stage;
use super::evidence::{Evidence, LATELY, REPEATS, Weight};
use crate::checks::CheckId;
use crate::logs::line::{Line, Severity, last_words};
use crate::logs::{Log, Recent, Source};
use crate::node::StaticPod;
use std::collections::BTreeMap;

/// Every start logs these while it waits for a later stage.
const USUAL_WHILE_WAITING: [&str; 20] = [
    ":6443",
    "127.0.0.1:2379",
    "[::1]:2379",
    "containerd.sock: connect",
    "runtime core",
    "readyz: 50",
    "context deadline exceeded",
    "TLS handshake error",
    "not running in CIS mode",
    "deprecated",
    "Error getting node",
    "node \"",
    "cni plugin not initialized",
    "failed to load cni during init",
    "invalid capacity 0 on image filesystem",
    "Skipping pod synchronization",
    "CrashLoopBackOff",
    "Waiting for API server",
    "Waiting for etcd",
    "Kubelet exited",
];

pub fn examine(recent: &Recent, evidence: &mut Evidence<'_>) {
    let has_kubelet_exited = [Source::Service, Source::Kubelet]
        .into_iter()
        .flat_map(|source| recent.lines_of(source))
        .any(|line| line.age <= LATELY && line.text.contains("Kubelet exited"));
    for log in &recent.logs {
        let current = since_the_last_success(&log.lines);
        evidence.add_known(log, current.iter().filter(|line| !is_about_a_workload(line)));
        // A program that keeps ending may just have been started again.
        let keeps_ending = match log.source {
            Source::Kubelet => has_kubelet_exited,
            Source::Containerd => recent.lines_of(Source::PreviousStart).next().is_some(),
            _ => false,
        };
        let lines = if keeps_ending { &log.lines } else { current };
        if let Some(line) = last_words(lines) {
            let weight = if log.source.is_the_service() { Weight::Known } else { Weight::Decisive };
            evidence.add_last_words(log, line, weight);
        } else if keeps_ending
            && log.source == Source::Kubelet
            && let Some(line) = lines.iter().rfind(|line| is_an_unusual_error(line))
        {
            evidence.add_last_words(log, line, Weight::Quoted);
        }
    }
}

/// All that comes before RKE2's word of success, or before a program's first line, is over.
fn since_the_last_success(lines: &[Line]) -> &[Line] {
    let marks = [
        "rke2 is up and running",
        "rke2 agent is up and running",
        "\"Kubelet version\"",
        "\"starting containerd\"",
    ];
    let last = lines.iter().rposition(|line| marks.iter().any(|mark| line.text.contains(mark)));
    lines.get(last.map_or(0, |index| index + 1)..).unwrap_or_default()
}

/// The kubelet and containerd name the pod that a line is about.
fn pod_in(line: &Line) -> Option<&str> {
    let after = |mark: &str| line.text.split_once(mark).map(|(_, rest)| rest);
    after(" pod=\"")
        .or_else(|| after("PodSandboxMetadata{Name:"))
        .or_else(|| after("RunPodSandbox for name:\""))
}

pub fn is_about(line: &Line, pod: StaticPod) -> bool {
    let name = pod_in(line).map(|name| name.trim_start_matches("kube-system/"));
    name.and_then(|name| name.strip_prefix(pod.name())).is_some_and(|rest| rest.starts_with('-'))
}

/// Only a static pod is the node's own.
fn is_about_a_workload(line: &Line) -> bool {
    pod_in(line).is_some() && !StaticPod::ALL.into_iter().any(|pod| is_about(line, pod))
}

pub fn is_an_unusual_error(line: &Line) -> bool {
    line.severity >= Severity::Error && is_unusual(line)
}

fn is_unusual(line: &Line) -> bool {
    !is_about_a_workload(line) && !USUAL_WHILE_WAITING.iter().any(|mark| line.text.contains(mark))
}

/// With no better finding, what the stuck component or RKE2 keeps saying.
pub fn quote_a_complaint(recent: &Recent, stage: Stage, evidence: &mut Evidence<'_>) {
    for source in [stage.source(), Source::Service] {
        let mut logs = recent.logs.iter().filter(|log| log.source == source);
        if logs.any(|log| quote_the_complaint_in(log, evidence)) {
            return;
        }
    }
}

/// False if the log has none.
pub fn quote_the_complaint_in(log: &Log, evidence: &mut Evidence<'_>) -> bool {
    // RKE2 logs at the level info what it will try again.
    let is_a_retry = |line: &Line| {
        log.source == Source::Service && ["Failed", "failed"].iter().any(|w| line.text.contains(w))
    };
    let mut kinds: BTreeMap<String, (usize, &Line)> = BTreeMap::new();
    for line in &log.lines {
        if (line.severity >= Severity::Warning || is_a_retry(line)) && is_unusual(line) {
            let kind = line.text.replace(|c: char| c.is_ascii_hexdigit(), "");
            let count = kinds.get(&kind).map_or(0, |(count, _)| *count);
            kinds.insert(kind, (count + 1, line));
        }
    }
    let most = kinds.into_values().filter(|(count, _)| *count >= REPEATS);
    let Some((count, line)) = most.max_by_key(|(count, line)| (line.severity, *count)) else {
        return false;
    };
    let summary = format!("{} has complained {count} times", evidence.speaker(log.source));
    evidence.add_a_failure(log, line, CheckId::LogRepeated, summary);
    true
}
