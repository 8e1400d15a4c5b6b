//! The agents' versions. A higher one is not always newer, so they are compared for one thing only.

use super::AGENT;
use crate::host::{Os, command};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use std::fmt;
use std::path::Path;
use std::process::Command;
use std::str::FromStr;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(30);

/// A tag, or whatever an untagged build calls itself.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct AgentVersion(String);

impl AgentVersion {
    /// Older agents ignore the setting without a word.
    pub const FIRST_STRICT: semver::Version = match Os::HOST {
        Os::Linux => semver::Version::new(0, 3, 7),
        Os::Windows => semver::Version::new(0, 4, 18),
    };

    pub fn of(program: &Path) -> Result<Self, String> {
        let output = command::output(Command::new(program).arg("--version"), LIMIT)
            .map_err(|cause| cause.to_string())?;
        let heading = format!("{AGENT} version ");
        let mut told = output
            .lines()
            .filter_map(|line| line.strip_prefix(&heading)?.split(' ').next()?.parse().ok());
        told.next().ok_or_else(|| format!("it does not call itself {AGENT}"))
    }

    /// `None` for an untagged build.
    pub fn honours_strict(&self) -> Option<bool> {
        Some(semver::Version::parse(self.0.strip_prefix('v')?).ok()? >= Self::FIRST_STRICT)
    }
}

impl FromStr for AgentVersion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            text if semver::Version::parse(text).is_ok() => Ok(Self(format!("v{text}"))),
            text if text.starts_with(|c: char| c.is_ascii_alphanumeric())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c)) =>
            {
                Ok(Self(text.into()))
            }
            _ => Err("an agent's release is written like v0.3.16"),
        }
    }
}

impl fmt::Display for AgentVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strict_mode_starts_at_one_release() {
        let (last_without, first) =
            if cfg!(windows) { ("v0.4.17", "0.4.18") } else { ("v0.3.6", "0.3.7") };
        let verdicts = [last_without, first, "v0.5.1-r2", "v0.15.0", "a4db373-dirty", "dev"]
            .map(|text| text.parse::<AgentVersion>().unwrap().honours_strict());
        assert_eq!(verdicts, [Some(false), Some(true), Some(true), Some(true), None, None]);
    }
}
