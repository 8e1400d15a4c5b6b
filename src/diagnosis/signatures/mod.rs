//! What known lines in a node's logs mean.

mod etcd;
mod images;
mod rancher;
mod rke2;
mod runtime;
mod symptoms;

use super::Stage;
use crate::checks::CheckId;
use crate::error::Fix;
use crate::logs::Source;
use crate::logs::innermost::Chain;
use crate::logs::line::{Format, Line, Severity};
use crate::node::StaticPod;
use std::cmp::Reverse;

pub struct Signature {
    pub id: CheckId,
    pub outlook: Outlook,
    /// `Chain::depth_of` tells how they match.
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
    /// The same, and it has also healed if this check passes.
    Probed(Stage, CheckId),
    /// A sound node logs it too now and then, so it counts only when it keeps coming.
    Repeated,
    /// The same, and it has healed if the API server is ready or a quorum answers.
    NoQuorum,
    /// Another component's fault leads to it.
    Symptom,
    /// It does no harm by itself.
    Remark,
}

/// Which lines a table is for.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// A pod's log is full of the errors of its clients, which use the same words.
    OutsidePods,
    Containerd,
    EtcdOrRke2,
    LastWords,
}

const TABLES: [(Scope, &[Signature]); 7] = [
    (Scope::OutsidePods, images::SIGNATURES),
    (Scope::OutsidePods, rancher::SIGNATURES),
    (Scope::OutsidePods, rke2::SIGNATURES),
    (Scope::OutsidePods, runtime::SIGNATURES),
    (Scope::Containerd, runtime::OF_CONTAINERD),
    (Scope::EtcdOrRke2, etcd::SIGNATURES),
    (Scope::LastWords, symptoms::SIGNATURES),
];

impl Scope {
    fn covers(self, source: Source, line: &Line) -> bool {
        match self {
            Self::OutsidePods => !matches!(source, Source::Pod(_) | Source::AddOn),
            Self::Containerd => source == Source::Containerd,
            Self::EtcdOrRke2 => source.is_the_service() || source == Source::Pod(StaticPod::Etcd),
            Self::LastWords => line.severity == Severity::Fatal,
        }
    }
}

pub struct Found {
    pub signature: &'static Signature,
    /// The signature's place among all of them.
    pub place: usize,
    pub depth: usize,
    /// It is a database's own reading of an error, and the system's counts more: a full disk is no
    /// damage.
    pub is_a_guess: bool,
}

fn all() -> impl Iterator<Item = (Scope, &'static Signature)> {
    TABLES.into_iter().flat_map(|(scope, table)| table.iter().map(move |each| (scope, each)))
}

pub fn count() -> usize {
    all().count()
}

/// The signature of the line's innermost error, and the first of those. `chain` is the line's.
pub fn best_match(source: Source, line: &Line, chain: &Chain) -> Option<Found> {
    let matches = all().enumerate().filter_map(|(place, (scope, signature))| {
        // What cannot heal is only ever said by RKE2 or by Rancher's agent, and neither uses klog.
        let is_possible = signature.outlook != Outlook::Final || line.format != Format::Klog;
        if !is_possible || !scope.covers(source, line) {
            return None;
        }
        let is_a_guess = matches!(scope, Scope::Containerd | Scope::EtcdOrRke2);
        Some(Found { signature, place, depth: chain.depth_of(signature.patterns)?, is_a_guess })
    });
    matches.max_by_key(|found| {
        let tells_a_cause = !matches!(found.signature.outlook, Outlook::Symptom | Outlook::Remark);
        (tells_a_cause, found.depth, Reverse(found.place))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logs::line;

    #[test]
    fn each_sample_finds_its_own_signature_and_no_earlier_one() {
        for (place, (scope, signature)) in all().enumerate() {
            let line = line::parse(&[(Default::default(), signature.sample)]).remove(0);
            let source =
                if scope == Scope::Containerd { Source::Containerd } else { Source::Service };
            let found = best_match(source, &line, &Chain::of(&line.text)).map(|found| found.place);
            assert_eq!(found, Some(place), "{}, from {}", signature.sample, signature.upstream);
            for pattern in signature.patterns {
                assert_eq!(*pattern, pattern.to_lowercase());
            }
        }
    }
}
