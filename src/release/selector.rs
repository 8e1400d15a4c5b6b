//! The ways to name a release.

use super::version::{Patch, Version};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    Exact(Version),
    /// Its highest `rke2rN`.
    Patch(Patch),
    Channel(Channel),
    Commit(Commit),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Channel(String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit(String);

impl Selector {
    pub fn stable() -> Self {
        Self::Channel(Channel("stable".into()))
    }

    /// The channel of this release's minor.
    pub fn minor_of(version: &Version) -> Self {
        let (major, minor) = version.minor();
        Self::Channel(Channel(format!("v{major}.{minor}")))
    }

    pub fn commit(text: &str) -> Result<Self, &'static str> {
        text.parse().map(Self::Commit)
    }
}

/// A version, or a channel; either flag takes both.
impl FromStr for Selector {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if let Ok(version) = text.parse() {
            return Ok(Self::Exact(version));
        }
        if let Ok(patch) = text.parse() {
            return Ok(Self::Patch(patch));
        }
        let lower = text.to_ascii_lowercase();
        let number = lower.strip_prefix('v').unwrap_or(&lower);
        let is_numeric = number.starts_with(|c: char| c.is_ascii_digit());
        let is_name = text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        match lower.as_str() {
            "stable" | "latest" | "testing" => Ok(Self::Channel(Channel(lower))),
            _ if is_name && !is_numeric => Ok(Self::Channel(Channel(text.to_owned()))),
            _ if is_name && number.matches('.').count() == 1 => {
                Ok(Self::Channel(Channel(format!("v{number}"))))
            }
            _ => Err("it is neither a release like v1.33.1+rke2r1 nor a channel like stable or \
                     v1.33"),
        }
    }
}

impl FromStr for Commit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let is_hash = text.len() == 40 && text.chars().all(|c| c.is_ascii_hexdigit());
        is_hash.then_some(Self(text)).ok_or("a commit is all 40 hexadecimal digits of its hash")
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(version) => version.fmt(f),
            Self::Patch(patch) => patch.fmt(f),
            Self::Channel(channel) => write!(f, "channel {channel}"),
            Self::Commit(commit) => write!(f, "commit {commit}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_a_release_a_patch_a_channel_or_refused() {
        let shown = |text: &str| text.parse::<Selector>().map(|selector| selector.to_string()).ok();
        for (text, meaning) in [
            ("1.33.1-rke2r2", "v1.33.1+rke2r2"),
            ("1.33.1", "v1.33.1"),
            ("1.33", "channel v1.33"),
            ("Latest", "channel latest"),
            ("Site-A", "channel Site-A"),
        ] {
            assert_eq!(shown(text).as_deref(), Some(meaning));
        }
        for text in ["", "1", "v1.33.x", "v1.33.1+k3s1", "v1.33.1-rc1", "../x", "a/b", "a b"] {
            assert_eq!(shown(text), None, "{text}");
        }
    }
}
