//! RKE2's charts, with their jobs and releases.

use super::{Source, Subject};

pub fn read(_source: &Source<'_>) -> Result<Vec<Subject>, String> {
    Ok(Vec::new())
}
