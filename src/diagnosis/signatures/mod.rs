//! What known lines in a node's logs mean.

mod etcd;
mod exits;
mod images;
mod rancher;
mod rke2;
mod runtime;
mod symptoms;

use super::Stage;
use crate::checks::CheckId;
use crate::error::Fix;
use crate::logs::Source;
use crate::logs::line::{Format, Line, Severity};
use crate::node::StaticPod;

pub struct Signature {
    pub id: CheckId,
    pub outlook: Outlook,
    /// A line matches if it holds every `&`-joined part of one of these, in any letter case.
    patterns: &'static [&'static str],
    pub cause: &'static str,
    pub fix: fn() -> Fix,
    /// The project and the file that print the words of `sample`.
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for whoever checks the pattern"))]
    upstream: &'static str,
    #[cfg_attr(not(test), expect(dead_code, reason = "a test matches it"))]
    sample: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outlook {
    /// Nothing changes until someone acts.
    Final,
    MayHeal,
    /// It has healed once the start is past this stage.
    Until(Stage),
    /// A sound node logs it too now and then, so it counts only when it keeps coming.
    Repeated,
    /// Another component's fault leads to it.
    Symptom,
    /// It does no harm by itself.
    Remark,
}

/// Which lines a table is for.
#[derive(Clone, Copy)]
enum Scope {
    /// A pod's log is full of the errors of its clients, which use the same words.
    OutsidePods,
    EtcdOrRke2,
    LastWords,
}

/// An error of the system comes before etcd's reading of it: a full disk is no damage.
const TABLES: [(Scope, &[Signature]); 7] = [
    (Scope::OutsidePods, images::SIGNATURES),
    (Scope::OutsidePods, rancher::SIGNATURES),
    (Scope::OutsidePods, rke2::SIGNATURES),
    (Scope::OutsidePods, runtime::SIGNATURES),
    (Scope::LastWords, exits::SIGNATURES),
    (Scope::EtcdOrRke2, etcd::SIGNATURES),
    (Scope::LastWords, symptoms::SIGNATURES),
];

impl Scope {
    fn covers(self, source: Source, line: &Line) -> bool {
        match self {
            Self::OutsidePods => !matches!(source, Source::Pod(_) | Source::NetworkPod),
            Self::EtcdOrRke2 => source.is_the_service() || source == Source::Pod(StaticPod::Etcd),
            Self::LastWords => line.severity == Severity::Fatal,
        }
    }
}

/// The first signature that the line matches, and its place among all of them.
pub fn of(source: Source, line: &Line) -> Option<(usize, &'static Signature)> {
    if line.format == Format::Klog && line.severity == Severity::Info {
        return None;
    }
    let text = line.text.to_lowercase();
    let matches = |signature: &Signature| {
        // What cannot heal is only ever said by RKE2 or by Rancher's agent, and neither uses klog.
        let is_possible = signature.outlook != Outlook::Final || line.format != Format::Klog;
        let is_in_the_text = |pattern: &&str| pattern.split('&').all(|part| text.contains(part));
        is_possible && signature.patterns.iter().any(is_in_the_text)
    };
    let all = TABLES.iter().flat_map(|(scope, table)| table.iter().map(move |each| (scope, each)));
    all.enumerate()
        .find(|(_, (scope, signature))| scope.covers(source, line) && matches(signature))
        .map(|(place, (_, signature))| (place, signature))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logs::line;

    #[test]
    fn each_sample_finds_its_own_signature_and_no_earlier_one() {
        for (place, signature) in TABLES.iter().flat_map(|(_, table)| *table).enumerate() {
            let line = line::parse(&[(Default::default(), signature.sample)]).remove(0);
            let found = of(Source::Service, &line).map(|(place, _)| place);
            assert_eq!(found, Some(place), "{}, from {}", signature.sample, signature.upstream);
            for pattern in signature.patterns {
                assert_eq!(*pattern, pattern.to_lowercase());
            }
        }
    }
}
