//! Weighing lines of logs, and wording the findings that quote them.

use super::meaning::Meaning;
use super::signatures::Outlook;
use super::{Cause, Stage, blame};
use crate::checks::{Check, CheckId};
use crate::config::{Config, Mask};
use crate::error::{Fix, Remedy};
use crate::logs::innermost;
use crate::logs::line::{self, Line, Severity};
use crate::logs::{Log, Logs, Recent, Source};
use crate::node::StaticPod;
use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

/// A trouble that has not come back for this long is over.
pub const LATELY: Duration = Duration::from_secs(5 * 60);
/// What is going on has been logged within this time, since its program keeps trying.
pub const NOW: Duration = Duration::from_secs(60);
pub const REPEATS: usize = 3;
/// A service that has crashed this often, and lately, is not well just because it is up now.
const CRASHES_OF_A_LOOP: u32 = 3;
const QUOTED_START: usize = 200;
/// Go puts the cause at the end of an error.
const QUOTED_END: usize = 400;

/// The fixes of these give up a member of etcd or its data, so only what is so now may ask for them.
const COSTLY: [CheckId; 4] = [
    CheckId::LogEtcdAddress,
    CheckId::LogEtcdMembership,
    CheckId::LogEtcdDamaged,
    CheckId::LogEtcdQuorum,
];

/// The weightiest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// A line that cannot heal, or the last words of a component that the start needs.
    Decisive,
    Known,
    /// An error whose meaning is not known.
    Quoted,
    Symptom,
    Remark,
}

/// What a line is taken to mean.
pub struct Reading {
    pub id: CheckId,
    pub weight: Weight,
    pub summary: String,
    pub fix: Fix,
}

impl Reading {
    /// The last resort, for a line that no rule knows.
    pub fn of_an_unknown_error(id: CheckId, summary: String, line: &Line) -> Self {
        let is_wrapped = innermost::cause_of(&line.text) != innermost::error_of(&line.text).trim();
        let fix = if is_wrapped {
            "The cause is the last part of that error; the rest tells what was being tried. \
             Correct what it names."
        } else {
            "Correct what that line names. The lines before it in that log may tell more."
        };
        Self { id, weight: Weight::Quoted, summary, fix: fix.into() }
    }
}

struct Finding {
    reading: Reading,
    source: Source,
    /// A fault in an earlier place may explain one in a later.
    place: usize,
    /// `None` if the line's meaning is not known.
    outlook: Option<Outlook>,
    /// The program has ended with this line.
    is_last_words: bool,
    age: Duration,
    quote: String,
    message: String,
}

pub struct Evidence<'a> {
    mask: Mask,
    logs: &'a Logs<'a>,
    config: Option<&'a Config>,
    /// The first stage that is not up, if that is known.
    pub stuck: Option<Stage>,
    /// The service and the static pods are not known to fail.
    pub is_up: bool,
    /// How long ago the service was started.
    pub uptime: Duration,
    /// Every stage before this one has been passed.
    reached: Option<Stage>,
    findings: Vec<Finding>,
}

impl<'a> Evidence<'a> {
    pub fn new(
        logs: &'a Logs<'a>,
        config: Option<&'a Config>,
        stuck: Option<Stage>,
        reached: Option<Stage>,
    ) -> Self {
        let mask = Mask::of(&logs.secrets);
        Self {
            mask,
            logs,
            config,
            stuck,
            is_up: false,
            uptime: Duration::MAX,
            reached,
            findings: Vec::new(),
        }
    }

    /// Adds the latest line of each known kind. Last words are left to `add_last_words`.
    pub fn add_known<'l>(&mut self, log: &Log, lines: impl Iterator<Item = &'l Line>) {
        let mut kinds: BTreeMap<usize, (Meaning, &Line, usize)> = BTreeMap::new();
        for line in lines.filter(|line| line.severity != Severity::Fatal) {
            let Some(meaning) = Meaning::of(log.source, line) else { continue };
            let earlier = kinds.get(&meaning.place).map_or(0, |(_, _, lately)| *lately);
            kinds.insert(meaning.place, (meaning, line, earlier + usize::from(line.age <= LATELY)));
        }
        for (mut meaning, line, lately) in kinds.into_values() {
            let weight = match meaning.outlook {
                Outlook::Until(stage) | Outlook::Probed(stage, _) if self.reached > Some(stage) => {
                    continue;
                }
                Outlook::Repeated | Outlook::NoQuorum if lately < REPEATS => continue,
                Outlook::Final => Weight::Decisive,
                Outlook::Symptom => Weight::Symptom,
                Outlook::Remark => Weight::Remark,
                _ => Weight::Known,
            };
            meaning.fix = self.fix_of(&meaning);
            let summary = meaning.said_of(&self.speaker(log.source));
            self.add_known_line(log, line, meaning, weight, summary);
        }
    }

    /// An agent words every 403 as a rejected node password, also that of an etcd-only server.
    fn fix_of(&self, meaning: &Meaning) -> Fix {
        if meaning.id != CheckId::LogNodePassword || !self.has_only_a_bootstrap_token() {
            return meaning.fix.clone();
        }
        Fix::from(
            "An etcd-only server causes this line too, as it accepts no bootstrap token. If this \
             node's server is one, or a load balancer leads to one,",
        )
        .and(
            Remedy::server("a name that leads only to servers that run the API")
                .worded("join a server that runs the API with --server."),
        )
        .and("Otherwise the name is taken.")
        .and(meaning.fix.clone())
    }

    fn has_only_a_bootstrap_token(&self) -> bool {
        let Logs { root, data_dir, .. } = self.logs;
        let token = self.config.and_then(|config| config.token(root).ok().flatten());
        token.is_some_and(|token| token.is_bootstrap)
            && data_dir.is_some_and(|dir| !root.exists(&dir.join("agent/client-kubelet.crt")))
    }

    /// `weight` is what they count for, unless they only follow from another fault.
    pub fn add_last_words(&mut self, log: &Log, line: &Line, weight: Weight) {
        let who = self.speaker(log.source);
        let is_the_service = log.source.is_the_service();
        let meaning = Meaning::of(log.source, line).or_else(|| Meaning::of_a_failure(line));
        match meaning.filter(|meaning| meaning.outlook != Outlook::Remark) {
            Some(meaning) if !meaning.is_vague => {
                let weight = match meaning.outlook {
                    Outlook::Symptom => weight.max(Weight::Symptom),
                    Outlook::Final => Weight::Decisive,
                    _ => weight,
                };
                let cause = meaning.said_of(&who);
                let tells_who = cause.starts_with(&who) || meaning.outlook == Outlook::Final;
                let summary = if tells_who { cause } else { format!("{cause} ({who} has ended)") };
                self.add_known_line(log, line, meaning, weight, summary);
            }
            vague => {
                let summary = format!("{who} ended with an error");
                let mut reading = Reading::of_an_unknown_error(CheckId::LogFatal, summary, line);
                // RKE2 also ends when one of its components does.
                reading.weight = if is_the_service { weight.max(Weight::Quoted) } else { weight };
                reading.fix = vague.map_or(reading.fix, |meaning| meaning.fix);
                if let Some(task) = self.stuck.filter(|_| is_the_service).and_then(Stage::task) {
                    let last_step = format!("The last step that RKE2 logged was to {task}.");
                    reading.fix = reading.fix.and(last_step);
                }
                // An unknown error of a later stage is most likely a symptom.
                if reading.weight == Weight::Remark {
                    reading.fix = "Fix any failure above first.".into();
                }
                self.add(log, line, reading);
            }
        }
    }

    /// For the error of something that is known to fail, as `summary` says. The finding has the id
    /// `otherwise` unless a rule names the cause.
    pub fn add_a_failure(&mut self, log: &Log, line: &Line, otherwise: CheckId, summary: String) {
        match Meaning::of_a_failure(line) {
            Some(meaning) if !meaning.is_vague => {
                let summary = format!("{summary}: {}", meaning.cause);
                self.add_known_line(log, line, meaning, Weight::Quoted, summary);
            }
            vague => {
                let mut reading = Reading::of_an_unknown_error(otherwise, summary, line);
                reading.fix = vague.map_or(reading.fix, |meaning| meaning.fix);
                self.add(log, line, reading);
            }
        }
    }

    pub fn add_known_line(
        &mut self,
        log: &Log,
        line: &Line,
        meaning: Meaning,
        weight: Weight,
        summary: String,
    ) {
        let Meaning { id, outlook, place, fix, .. } = meaning;
        let finding = self.quoting(log, line, Reading { id, weight, summary, fix });
        let is_costly = COSTLY.contains(&id);
        let is_old = line.age > NOW && !finding.is_last_words;
        if is_costly && (is_old || self.has_seen_etcd_serve()) {
            return;
        }
        self.findings.push(Finding { place, outlook: Some(outlook), ..finding });
    }

    /// The API server is ready only while etcd has its data and a quorum.
    fn has_seen_etcd_serve(&self) -> bool {
        self.reached > Some(Stage::Pod(StaticPod::ApiServer))
            && self.config.is_some_and(|config| !config.is_on("disable-apiserver"))
    }

    pub fn add(&mut self, log: &Log, line: &Line, reading: Reading) {
        self.findings.push(self.quoting(log, line, reading));
    }

    /// For what is not read from a log.
    pub fn add_fact(&mut self, reading: Reading, detail: &str) {
        let shown = |text| format!("\n  | {}", shortened(&self.mask.line(&line::readable(text))));
        let quote: String = detail.lines().map(shown).collect();
        self.findings.push(Finding {
            message: format!("{}:{quote}", reading.summary),
            reading,
            source: Source::Service,
            place: 0,
            outlook: Some(Outlook::MayHeal),
            is_last_words: false,
            age: Duration::ZERO,
            quote,
        });
    }

    pub fn drop_all_of(&mut self, id: CheckId) {
        self.findings.retain(|finding| finding.reading.id != id);
    }

    pub fn speaker(&self, source: Source) -> String {
        match source {
            Source::Service | Source::PreviousStart => self.logs.service,
            Source::Containerd => "containerd",
            Source::Kubelet => "the kubelet",
            Source::WindowsNetwork => "the CNI or kube-proxy",
            Source::AddOn => "an add-on",
            Source::Pod(pod) => pod.name(),
        }
        .into()
    }

    fn quoting(&self, log: &Log, line: &Line, reading: Reading) -> Finding {
        let text = self.mask.line(&line.text);
        let when = if log.source == Source::PreviousStart { " of the start before" } else { "" };
        let mut message =
            format!("{}, says {}{when}:\n  | {}", reading.summary, log.name, shortened(&text));
        if line.severity == Severity::Fatal && reading.id != CheckId::LogDependency {
            let clues =
                self.config.map(|config| blame::clues(self.logs, config, log.source, &text));
            for clue in clues.unwrap_or_default() {
                message.push_str(&format!("\n  {clue}"));
            }
        }
        Finding {
            reading,
            source: log.source,
            place: usize::MAX,
            outlook: None,
            is_last_words: line.severity == Severity::Fatal,
            age: line.age,
            quote: text,
            message,
        }
    }

    pub fn has_any_above(&self, weight: Weight) -> bool {
        self.findings.iter().any(|finding| finding.reading.weight < weight)
    }

    /// A node that is up has got over what its logs hold, unless it keeps crashing.
    pub fn weigh_as_history(&mut self, recent: &Recent) {
        let is_a_loop = recent.restarts >= CRASHES_OF_A_LOOP && recent.horizon <= LATELY;
        self.findings.retain(|finding| {
            let is_worth_telling = match finding.reading.weight {
                Weight::Remark => false,
                _ if is_a_loop => true,
                Weight::Symptom => false,
                _ => finding.age <= if finding.is_last_words { LATELY } else { NOW },
            };
            // A service that keeps crashing may have done so again since the look.
            let has_just_ended =
                finding.source == Source::Service && finding.is_last_words && recent.restarts > 0;
            is_worth_telling
                && (has_just_ended
                    || matches!(finding.source, Source::PreviousStart | Source::Pod(_)))
        });
        for finding in self.findings.iter_mut().filter(|_| !is_a_loop) {
            // An etcd-only server passes for healthy without a quorum.
            if finding.outlook != Some(Outlook::NoQuorum) {
                finding.reading.weight = Weight::Remark;
            }
        }
    }

    pub fn into_causes(mut self) -> Vec<Cause> {
        self.findings.sort_by_key(|finding| {
            let weight = finding.reading.weight;
            // Known lines are in the order of their tables, whoever has logged them.
            let stage = (weight != Weight::Known).then(|| order_of(finding.source));
            (weight, stage, finding.place)
        });
        let mut seen = HashSet::new();
        self.findings.retain(|finding| {
            seen.insert(finding.reading.summary.clone()) && seen.insert(finding.quote.clone())
        });
        self.findings.into_iter().map(Finding::into_cause).collect()
    }
}

/// The service comes last, because it ends when one of the others does.
fn order_of(source: Source) -> (bool, Stage) {
    match source {
        Source::Containerd => (false, Stage::Containerd),
        Source::Kubelet => (false, Stage::Kubelet),
        Source::Pod(pod) => (false, Stage::Pod(pod)),
        Source::WindowsNetwork | Source::AddOn => (false, Stage::Network),
        Source::Service | Source::PreviousStart => (true, Stage::Config),
    }
}

impl Finding {
    fn into_cause(self) -> Cause {
        let Reading { id, weight, summary, fix } = self.reading;
        let check = match weight {
            Weight::Decisive => Check::fail(id, self.message, fix),
            Weight::Known | Weight::Quoted | Weight::Symptom => {
                Check::suspect(id, self.message, fix)
            }
            Weight::Remark => Check::warn(id, self.message, fix),
        };
        let refuted_by = match self.outlook {
            Some(Outlook::Probed(_, probe)) => Some(probe),
            Some(Outlook::NoQuorum) => Some(CheckId::EtcdQuorum),
            _ => None,
        };
        let is_final = self.outlook == Some(Outlook::Final) && self.source != Source::PreviousStart;
        Cause { check: Check { refuted_by, ..check }, summary, is_final }
    }
}

pub fn shortened(text: &str) -> String {
    let length = text.chars().count();
    if length <= QUOTED_START + QUOTED_END {
        return text.into();
    }
    let start: String = text.chars().take(QUOTED_START).collect();
    let end: String = text.chars().skip(length - QUOTED_END).collect();
    format!("{start} [...] {end}")
}
