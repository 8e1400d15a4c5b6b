//! Weighing lines of logs, and wording the findings that quote them.

use super::signatures::{self, Outlook, Signature};
use super::{Cause, Stage, blame};
use crate::checks::{Check, CheckId};
use crate::config::{Config, Mask};
use crate::error::{Fix, Remedy};
use crate::logs::line::{Line, Severity};
use crate::logs::{Log, Logs, Recent, Source};
use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

/// A trouble that has not come back for this long is over.
pub const LATELY: Duration = Duration::from_secs(5 * 60);
pub const REPEATS: usize = 3;
/// A service that has crashed this often, and lately, is not well just because it is up now.
const CRASHES_OF_A_LOOP: u32 = 3;
const QUOTED_START: usize = 200;
/// Go puts the cause at the end of an error.
const QUOTED_END: usize = 400;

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

struct Finding {
    reading: Reading,
    source: Source,
    /// The place of its signature, by which the causes come before what wraps them.
    place: usize,
    quote: String,
    message: String,
    is_final: bool,
}

pub struct Evidence<'a> {
    mask: Mask,
    logs: &'a Logs<'a>,
    config: Option<&'a Config>,
    /// The first stage that is not up, if that is known.
    pub stuck: Option<Stage>,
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
        Self { mask: Mask::of(&logs.secrets), logs, config, stuck, reached, findings: Vec::new() }
    }

    /// Adds the latest line of each known kind. Last words are left to `add_last_words`.
    pub fn add_known<'l>(&mut self, log: &Log, lines: impl Iterator<Item = &'l Line>) {
        let mut kinds: BTreeMap<usize, (&Signature, &Line, usize)> = BTreeMap::new();
        for line in lines.filter(|line| line.severity != Severity::Fatal) {
            let Some((place, signature)) = signatures::of(log.source, line) else { continue };
            let kind = kinds.entry(place).or_insert((signature, line, 0));
            *kind = (signature, line, kind.2 + usize::from(line.age <= LATELY));
        }
        for (place, (signature, line, lately)) in kinds {
            let weight = match signature.outlook {
                Outlook::Until(stage) if self.reached > Some(stage) => continue,
                Outlook::Repeated if lately < REPEATS => continue,
                Outlook::Final => Weight::Decisive,
                Outlook::MayHeal | Outlook::Until(_) | Outlook::Repeated => Weight::Known,
                Outlook::Symptom => Weight::Symptom,
                Outlook::Remark => Weight::Remark,
            };
            let reading = Reading {
                id: signature.id,
                weight,
                summary: signature.cause.into(),
                fix: self.fix_of(signature),
            };
            self.push(log, line, reading, Some((place, signature)));
        }
    }

    /// An agent words every 403 as a rejected node password, also that of an etcd-only server.
    fn fix_of(&self, signature: &Signature) -> Fix {
        if signature.id != CheckId::LogNodePassword || !self.has_only_a_bootstrap_token() {
            return (signature.fix)();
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
        .and((signature.fix)())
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
        let known = signatures::of(log.source, line);
        let Some((_, signature)) = known.filter(|(_, known)| known.outlook != Outlook::Remark)
        else {
            let is_the_service = log.source.is_the_service();
            let stage = self.stuck.filter(|_| is_the_service);
            let reading = Reading {
                id: CheckId::LogFatal,
                // RKE2 also ends when one of its components does.
                weight: if is_the_service { weight.max(Weight::Quoted) } else { weight },
                summary: format!("{who} ended with an error"),
                fix: match stage.and_then(Stage::task) {
                    Some(task) => {
                        format!("Fix what that line says. RKE2 was about to {task}.").into()
                    }
                    None => "Fix what that line says.".into(),
                },
            };
            return self.push(log, line, reading, None);
        };
        let reading = Reading {
            id: signature.id,
            weight: match signature.outlook {
                Outlook::Symptom => weight.max(Weight::Symptom),
                Outlook::Final => Weight::Decisive,
                _ => weight,
            },
            summary: said_of(&who, signature),
            fix: (signature.fix)(),
        };
        self.push(log, line, reading, known);
    }

    pub fn add(&mut self, log: &Log, line: &Line, reading: Reading) {
        self.push(log, line, reading, None);
    }

    pub fn speaker(&self, source: Source) -> String {
        match source {
            Source::Service | Source::PreviousStart => self.logs.service,
            Source::Containerd => "containerd",
            Source::Kubelet => "the kubelet",
            Source::WindowsNetwork | Source::NetworkPod => "the CNI or kube-proxy",
            Source::Pod(pod) => pod.name(),
        }
        .into()
    }

    fn push(
        &mut self,
        log: &Log,
        line: &Line,
        mut reading: Reading,
        known: Option<(usize, &Signature)>,
    ) {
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
        let is_final = known.is_some_and(|(_, signature)| signature.outlook == Outlook::Final)
            && log.source != Source::PreviousStart;
        // An unknown error of a later stage is most likely a symptom.
        if known.is_none() && reading.weight == Weight::Remark {
            reading.fix = "Fix any failure above first.".into();
        }
        let place = known.map_or(usize::MAX, |(place, _)| place);
        let source = log.source;
        self.findings.push(Finding { reading, source, place, quote: text, message, is_final });
    }

    pub fn has_any_above(&self, weight: Weight) -> bool {
        self.findings.iter().any(|finding| finding.reading.weight < weight)
    }

    /// A node that is up has got over what its logs hold, unless it keeps crashing.
    pub fn weigh_as_history(&mut self, recent: &Recent) {
        let is_a_loop = recent.restarts >= CRASHES_OF_A_LOOP && recent.horizon <= LATELY;
        self.findings.retain(|finding| {
            matches!(finding.source, Source::PreviousStart | Source::Pod(_))
                && finding.reading.weight != Weight::Remark
        });
        if !is_a_loop {
            for finding in &mut self.findings {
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

/// The signature's cause, worded so that it tells who has ended.
fn said_of(who: &str, signature: &Signature) -> String {
    let cause = signature.cause;
    if let Some(rest) = cause.strip_prefix("it ") {
        format!("{who} {rest}")
    } else if cause.starts_with(who) || signature.outlook == Outlook::Final {
        cause.into()
    } else {
        format!("{cause} ({who} has ended)")
    }
}

/// The service comes last, because it ends when one of the others does.
fn order_of(source: Source) -> (bool, Stage) {
    match source {
        Source::Containerd => (false, Stage::Containerd),
        Source::Kubelet => (false, Stage::Kubelet),
        Source::Pod(pod) => (false, Stage::Pod(pod)),
        Source::WindowsNetwork | Source::NetworkPod => (false, Stage::Network),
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
        Cause { check, summary, is_final: self.is_final }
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
