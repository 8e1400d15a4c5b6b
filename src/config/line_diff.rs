//! Which lines two texts have in common.

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};
use std::hash::Hash;
use std::time::{Duration, Instant};

/// After this the comparison stops looking for the shortest diff, and gives a longer one.
const SEARCH_LIMIT: Duration = Duration::from_secs(1);

/// The crate's shortcuts choose the algorithm at run time, which puts all six into the binary.
pub fn compare<Line: Hash + Eq>(old: &[Line], new: &[Line]) -> Vec<DiffOp> {
    let deadline = Instant::now().checked_add(SEARCH_LIMIT);
    let mut found = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut found, old, 0..old.len(), new, 0..new.len(), deadline);
    found.into_inner().into_inner().into_ops()
}
