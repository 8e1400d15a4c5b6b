//! The logs of the static pods, and what the kubelet says of those that have none.

use super::Stage;
use super::evidence::{Evidence, LATELY, Reading, Weight};
use super::programs::{is_about, is_an_unusual_error, quote_the_complaint_in};
use crate::checks::CheckId;
use crate::health::{Health, Manifest};
use crate::host::Os;
use crate::logs::line::last_words;
use crate::logs::{Log, Logs, Recent, Source};
use crate::node::StaticPod;

/// A program that ends without a fatal line has mostly logged its error just before.
const CLOSING_LINES: usize = 5;

pub fn examine(health: &Health<'_>, logs: &Logs<'_>, recent: &Recent, evidence: &mut Evidence<'_>) {
    if Os::HOST == Os::Windows {
        return;
    }
    for pod in StaticPod::ALL {
        let Ok(Some(manifest)) = Manifest::read(health.root, health.layout, pod) else { continue };
        let is_stuck = evidence.stuck == Some(Stage::Pod(pod));
        let horizon = if is_stuck { recent.horizon } else { recent.horizon.min(LATELY) };
        let files = manifest.logs(health.root);
        let read = |(_, path): &_| logs.read(Source::Pod(pod), path, horizon.max(LATELY));
        let mut starts: Vec<Log> = files.iter().map(read).collect();
        // A pod outlives the service, so its troubles may have begun before this start.
        if let Some(log) = starts.first() {
            evidence.add_known(log, log.lines.iter().filter(|line| line.age <= LATELY));
        }
        for log in &mut starts {
            log.forget_before(horizon);
        }
        let weight = match evidence.stuck {
            _ if is_stuck => Weight::Decisive,
            // It may crash only because something that it needs is down.
            Some(stage) if stage < Stage::Pod(pod) => Weight::Remark,
            _ => Weight::Known,
        };
        let ending = starts.iter().find_map(|log| Some((log, last_words(&log.lines)?)));
        if let Some((log, line)) = ending {
            evidence.add_last_words(log, line, weight);
        }
        if !is_stuck || why_it_does_not_start(pod, recent, evidence) || ending.is_some() {
            continue;
        }
        let has_ended = manifest.latest_start(health.root).is_some_and(|start| start.has_ended);
        let ended = if has_ended { starts.first() } else { starts.get(1) };
        if ended.is_some_and(|log| quote_the_end(log, evidence)) {
            continue;
        }
        if let Some(running) = starts.first() {
            quote_the_complaint_in(running, evidence);
        }
    }
}

/// The latest start of each static pod, as far back as `LATELY`.
pub fn latest_logs(health: &Health<'_>, logs: &Logs<'_>) -> Vec<Log> {
    let of_a_pod = |pod| {
        let manifest = Manifest::read(health.root, health.layout, pod).ok()??;
        let (_, path) = manifest.logs(health.root).into_iter().next()?;
        Some(logs.read(Source::Pod(pod), &path, LATELY))
    };
    StaticPod::ALL.into_iter().filter_map(of_a_pod).collect()
}

/// False if neither the kubelet nor containerd has an error about the pod.
fn why_it_does_not_start(pod: StaticPod, recent: &Recent, evidence: &mut Evidence<'_>) -> bool {
    let logs = recent.logs.iter();
    let mut lines = logs.flat_map(|log| log.lines.iter().rev().map(move |line| (log, line)));
    let found = lines.find(|(_, line)| {
        let has = |mark: &str| line.text.contains(mark);
        let is_a_failure = has("Error syncing pod") || has("RunPodSandbox");
        // The kubelet logs at the level info that it has no room for a pod.
        let is_a_refusal = has("Failed to admit pod") || has("Pod admission denied");
        line.age <= LATELY
            && is_about(line, pod)
            && (is_a_refusal || is_a_failure && is_an_unusual_error(line))
    });
    let Some((log, line)) = found else { return false };
    let summary = format!("the kubelet cannot start {}", pod.name());
    evidence.add_a_failure(log, line, CheckId::LogPodStart, summary);
    true
}

/// For a start that has ended with no fatal line. False if it has logged nothing.
fn quote_the_end(log: &Log, evidence: &mut Evidence<'_>) -> bool {
    let mut closing = log.lines.iter().rev().take(CLOSING_LINES);
    if let Some(line) = closing.find(|line| is_an_unusual_error(line)) {
        evidence.add_last_words(log, line, Weight::Quoted);
        return true;
    }
    let Some(line) = log.lines.last() else { return false };
    let reading = Reading {
        id: CheckId::LogFatal,
        weight: Weight::Quoted,
        summary: format!("{} has ended, and this is its last line", evidence.speaker(log.source)),
        fix: "If that line gives no cause, something has killed it. Look for a lack of memory in \
              `dmesg`, and for a failed probe in the kubelet's log."
            .into(),
    };
    evidence.add(log, line, reading);
    true
}
