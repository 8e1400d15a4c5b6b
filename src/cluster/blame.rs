//! From the paths between hosts that have failed a test, to the hosts that are at fault.

use crate::checks::Check;
use crate::text::list;
use std::collections::{BTreeMap, BTreeSet};

/// A longer list of hosts or paths ends with a count.
const MOST_NAMED: usize = 6;

/// One direction between two hosts, by their places in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub from: usize,
    pub to: usize,
}

/// A fault that lies between hosts.
pub struct Cause {
    pub check: Check,
    /// The hosts on which it is to be fixed.
    pub culprits: BTreeSet<usize>,
    /// The paths that it breaks.
    pub paths: BTreeSet<Path>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Receiver,
    Sender,
}

impl Path {
    pub fn at(self, end: End) -> usize {
        match end {
            End::Receiver => self.to,
            End::Sender => self.from,
        }
    }
}

impl End {
    pub fn other(self) -> Self {
        match self {
            Self::Receiver => Self::Sender,
            Self::Sender => Self::Receiver,
        }
    }
}

/// The failed paths, by the end that explains them.
#[derive(Default)]
pub struct Blame {
    /// All tested paths that have these hosts at that end have failed.
    pub by_end: BTreeMap<End, BTreeSet<Path>>,
    /// Both hosts of each of these paths get along with others.
    pub others: BTreeSet<Path>,
}

impl Blame {
    /// A path is put on the end that has more failures and no success. `likelier` breaks a tie.
    pub fn assign(failed: &BTreeSet<Path>, tested: &BTreeSet<Path>, likelier: End) -> Self {
        let ends = |path: &Path| [likelier.other(), likelier].map(|end| (end, path.at(end)));
        let cleared: BTreeSet<(End, usize)> = tested.difference(failed).flat_map(ends).collect();
        let mut failures: BTreeMap<(End, usize), usize> = BTreeMap::new();
        for end in failed.iter().flat_map(ends) {
            *failures.entry(end).or_default() += 1;
        }
        let mut blame = Self::default();
        for path in failed {
            let suspects = ends(path).into_iter().filter(|end| !cleared.contains(end));
            match suspects.max_by_key(|end| failures.get(end)) {
                Some((end, _)) => blame.by_end.entry(end).or_default().insert(*path),
                None => blame.others.insert(*path),
            };
        }
        blame
    }

    pub fn culprits(&self) -> BTreeSet<usize> {
        let at_an_end = self.by_end.iter().flat_map(|(end, paths)| hosts_at(*end, paths));
        at_an_end.chain(self.others.iter().flat_map(|path| [path.from, path.to])).collect()
    }

    /// As in "from s1, w2 to w1".
    pub fn describe(&self, name: &dyn Fn(usize) -> String) -> String {
        let names = |hosts: &BTreeSet<usize>| shortened(hosts.iter().map(|host| name(*host)));
        let ends = |paths| (hosts_at(End::Sender, paths), hosts_at(End::Receiver, paths));
        let mut groups: Vec<_> = self.by_end.values().map(ends).collect();
        let mut parts = Vec::new();
        if let [(from, to), (back_from, back_to)] = groups.as_slice()
            && (from, to) == (back_to, back_from)
        {
            parts.push(format!("between {} and {}", names(to), names(from)));
            groups.clear();
        }
        for (from, to) in &groups {
            if from == to {
                parts.push(format!("between any two of {}", names(from)));
            } else {
                parts.push(format!("from {} to {}", names(from), names(to)));
            }
        }
        if !self.others.is_empty() {
            let path = |path: &Path| format!("from {} to {}", name(path.from), name(path.to));
            parts.push(shortened(self.others.iter().map(path)));
        }
        parts.join(", and ")
    }
}

pub fn hosts_at(end: End, paths: &BTreeSet<Path>) -> BTreeSet<usize> {
    paths.iter().map(|path| path.at(end)).collect()
}

pub fn shortened(items: impl ExactSizeIterator<Item = String>) -> String {
    match items.len().saturating_sub(MOST_NAMED) {
        0 => list(items),
        more => format!("{} and {more} more", list(items.take(MOST_NAMED))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blamed(hosts: usize, fails: fn(usize, usize) -> bool) -> (String, Vec<usize>) {
        let all = (0..hosts).flat_map(|from| (0..hosts).map(move |to| Path { from, to }));
        let tested: BTreeSet<Path> = all.filter(|path| path.from != path.to).collect();
        let failed = tested.iter().copied().filter(|path| fails(path.from, path.to)).collect();
        let blame = Blame::assign(&failed, &tested, End::Receiver);
        (blame.describe(&|host| format!("h{host}")), blame.culprits().into_iter().collect())
    }

    #[test]
    fn the_host_that_all_failures_share_is_blamed_and_no_other() {
        assert_eq!(blamed(3, |_, to| to == 1), ("from h0, h2 to h1".into(), vec![1]));
        assert_eq!(blamed(3, |from, _| from == 1), ("from h1 to h0, h2".into(), vec![1]));
        assert_eq!(blamed(2, |_, to| to == 1), ("from h0 to h1".into(), vec![1]));
        let both_ways = blamed(3, |from, to| from == 1 || to == 1);
        assert_eq!(both_ways, ("between h1 and h0, h2".into(), vec![1]));
        assert_eq!(
            blamed(3, |from, to| (from, to) == (0, 2)),
            ("from h0 to h2".into(), vec![0, 2])
        );
        assert_eq!(
            blamed(9, |_, _| true).0,
            "between any two of h0, h1, h2, h3, h4, h5 and 3 more"
        );
    }
}
