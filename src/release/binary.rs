//! Asks an RKE2 program what it is.

use super::Version;
use crate::host::command;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(30);

/// Reads `rke2 version v1.30.1+rke2r1 (...)`, whose first word is the file's own name.
pub fn version_of(program: &Path) -> Result<Version, String> {
    let output = command::output(Command::new(program).arg("--version"), LIMIT);
    let output = output.map_err(|cause| cause.to_string())?;
    let words = output.lines().filter_map(|line| line.split_once(" version ")?.1.split(' ').next());
    words
        .filter_map(|word| word.parse().ok())
        .next()
        .ok_or_else(|| "it names no RKE2 version".into())
}
