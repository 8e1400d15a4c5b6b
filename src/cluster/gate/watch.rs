//! Looks at the cluster until nothing is worse than the note has it.

use super::judge::{self, Expectations, Worse};
use super::note::{GateNote, is_of_rke2, subjects};
use crate::checks::{Check, CheckId, Skip, Verdict};
use crate::cluster::board;
use crate::cluster::host::Host;
use crate::cluster::hosts::Hosts;
use crate::cluster::probe::{self, API_PATIENCE};
use crate::cluster::view::{Seen, View, no_cluster};
use crate::cluster_health::{ClusterHealth, State, Topic};
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::waiting::Limit;
use std::collections::{BTreeSet, HashMap};

/// One broken Node can take hundreds of workloads with it.
const MOST_SHOWN: usize = 5;

pub struct Watch<'w, 'a> {
    pub hosts: &'w Hosts<'a>,
    pub topics: Vec<Topic>,
    /// The hosts that have been restarted lately, the latest last. Each is probed at every look.
    pub recent: Vec<usize>,
}

/// The cluster's health, with the server that has told it.
pub struct Reading<'w, 'a> {
    pub health: ClusterHealth,
    server: &'w Host<'a>,
}

impl<'w, 'a> Watch<'w, 'a> {
    /// Fails unless every topic is known.
    fn read(&self, view: &View<'_>) -> Result<Reading<'w, 'a>> {
        let mut servers = view.servers_to_ask();
        // Only a server that has just restarted can tell that it has left the controllers without a leader.
        servers.sort_by_key(|server| {
            (
                !server.is_healthy(),
                !server.serves_the_api(),
                self.recent.last() != Some(&server.index),
            )
        });
        let Some(first) = servers.first() else { return Err(no_cluster()) };
        let read = |server: &Seen<'_>| {
            let server = self.hosts.at(server.index)?;
            let health = server.health(&self.topics).map_err(|error| server.named_in(error))?;
            Ok(Reading { health, server })
        };
        // Another server is asked only if this one gives no answer at all.
        let mut reading: Result<Reading<'w, 'a>> = read(first);
        for other in servers.iter().skip(1) {
            reading = reading.or_else(|error| read(other).map_err(|_| error));
        }
        let reading = reading?;
        let mut conditions = reading.health.conditions.iter();
        let Some(reason) = conditions.find_map(|own| own.subjects.as_ref().err()) else {
            return Ok(reading);
        };
        let message = format!("the gate cannot see the cluster: {reason}");
        let fix = format!(
            "Run the command again. If that fails too, {} tells why.",
            view.file.command("doctor")
        );
        Err(reading.server.named_in(Error::new(Code::ApiFailed, message, fix)))
    }

    pub fn read_with_patience(&self, view: &View<'_>) -> Result<Reading<'w, 'a>> {
        let mut wait = self.hosts.wait_at_most(API_PATIENCE);
        loop {
            match self.read(view) {
                Err(error) if error.code == Code::ApiFailed && !wait.is_over() => {
                    wait.pause(|| self.say(format!("Trying again: {error}")))?;
                }
                result => return result,
            }
        }
    }

    pub fn judge(&self, note: &GateNote, view: &View<'_>, health: &ClusterHealth) -> Vec<Worse> {
        let mut worse = Vec::new();
        for host in self.recent.iter().filter_map(|&index| view.host(index).ok()) {
            if let Some(facts) = host.facts.as_ref().filter(|facts| !facts.is_healthy()) {
                let (name, state) = (&host.spec.name, board::state_of(facts));
                let message = format!("{name} was healthy after its restart, and is now {state}");
                worse.push(Worse::of_a_node(name, message));
            }
        }
        worse.extend(judge::worse(note, &Expectations::of(note, view), health));
        worse.retain(|fault| !Skip::covers(&view.skips, fault.id));
        worse
    }

    /// `tolerated` has the keys of faults that do not count.
    pub fn wait(
        &self,
        note: &GateNote,
        view: &mut View<'a>,
        tolerated: &BTreeSet<String>,
    ) -> Result<Reading<'w, 'a>> {
        let began = self.hosts.operator.now();
        let mut wait = self.hosts.wait();
        let mut best = HashMap::new();
        let mut last_said = String::new();
        loop {
            let is_asked = |index: &usize| view.host(*index).is_ok_and(|host| !host.is_skipped);
            let asked: Vec<usize> = self.recent.iter().copied().filter(is_asked).collect();
            probe::refresh(self.hosts, view, &asked)?;
            let news = match self.read(view) {
                Err(error) if error.code == Code::ApiFailed && !wait.is_over() => error.message,
                Err(error) => return Err(error),
                Ok(reading) => {
                    let mut worse = self.judge(note, view, &reading.health);
                    worse.retain(|fault| !tolerated.contains(&fault.key()));
                    if worse.is_empty() {
                        let taken = self.hosts.operator.now().saturating_duration_since(began);
                        let console = self.hosts.context.console;
                        console.detail(format!("The gate took {} ms", taken.as_millis()));
                        return Ok(reading);
                    }
                    // A new CNI reaches one Node after another, which takes long in a large cluster.
                    let is_patient = matches!(self.hosts.context.health_limit, Limit::Default);
                    if note_progress(&mut best, &worse) && is_patient {
                        wait = self.hosts.wait();
                    }
                    if wait.is_over() {
                        return Err(self.failure(&reading, &worse, view));
                    }
                    summary(&worse)
                }
            };
            if news != last_said {
                self.say(format!("Waiting at the gate: {news}"));
                last_said = news;
            }
            wait.pause(|| {})?;
        }
    }

    fn say(&self, line: String) {
        self.hosts.context.console.info(line);
    }

    fn failure(&self, reading: &Reading<'_, '_>, worse: &[Worse], view: &View<'_>) -> Error {
        let mut message =
            "the rollout has stopped, because the cluster is worse than before it:".to_owned();
        let mut checks = Vec::new();
        for fault in worse.iter().take(MOST_SHOWN) {
            let own = fault.finding.clone().and_then(|own| reading.server.reworded(own).fix);
            let fix =
                own.unwrap_or_else(|| format!("{} tells why.", view.file.command("doctor")).into());
            message.push_str(&format!("\n  {}", fault.message.replace('\n', "\n  ")));
            checks.push(Check::fail(fault.id, &fault.message, fix));
        }
        if worse.len() > MOST_SHOWN {
            message.push_str(&format!("\n  and {} more", worse.len() - MOST_SHOWN));
        }
        let first = checks.first().and_then(|check| check.fix.clone()).unwrap_or_default();
        let mut fix = first.and("\n  Mend that, or undo the change in the cluster file, and run the command again. To go on as it is:");
        let mut ids: Vec<CheckId> = worse.iter().map(|fault| fault.id).collect();
        ids.dedup();
        for id in ids {
            fix = fix.and(Remedy::skip_check(id).worded(format!("--skip-check {id}")));
        }
        self.hosts.context.report.add_checks(checks);
        Error::new(Code::Unhealthy, message, fix)
    }
}

impl Reading<'_, '_> {
    pub fn is_an_add_on(&self, name: &str) -> bool {
        let of_rke2 = subjects(&self.health, Topic::Workloads).filter(|own| is_of_rke2(own));
        subjects(&self.health, Topic::Charts).chain(of_rke2).any(|subject| subject.name == name)
    }

    /// Warnings of the faults that do not stop the rollout. `is_meant` gets each subject's name.
    pub fn remarks(&self, lead: &str, is_meant: impl Fn(&str) -> bool) -> Vec<Check> {
        let mut remarks = Vec::new();
        for subject in Topic::ALL.into_iter().flat_map(|topic| subjects(&self.health, topic)) {
            if let State::Unwell(finding) = &subject.state
                && is_meant(&subject.name)
            {
                let check = self.server.reworded(finding.clone());
                let message = format!("{lead}: {}", check.message);
                remarks.push(Check { message, verdict: Verdict::Warn, is_suspect: false, ..check });
            }
        }
        if let Some(first_hidden) = remarks.get(MOST_SHOWN) {
            let message =
                format!("{lead}: {} more things are not well", remarks.len() - MOST_SHOWN);
            let rest =
                Check::warn(first_hidden.id, message, Fix::from("`cluster doctor` lists them."));
            remarks.truncate(MOST_SHOWN);
            remarks.push(rest);
        }
        remarks
    }
}

/// Returns whether a workload has got further than at any earlier look.
fn note_progress(best: &mut HashMap<String, u32>, worse: &[Worse]) -> bool {
    let mut has_progressed = false;
    for fault in worse {
        let furthest = best.entry(fault.key()).or_insert(fault.progress);
        has_progressed |= fault.progress > *furthest;
        *furthest = fault.progress.max(*furthest);
    }
    has_progressed
}

fn summary(worse: &[Worse]) -> String {
    let first = worse.first().map_or("", |fault| board::first_line(&fault.message));
    match worse.len() {
        0 | 1 => first.into(),
        count => format!("{first}, and {} more", count - 1),
    }
}
