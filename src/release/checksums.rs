//! A release's list of checksums.

use crate::digest::Sha256;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::files;
use crate::text;
use std::path::Path;
use std::str::FromStr;

/// `--sha256 [ASSET=]HEX`; without a name it is the tarball's.
#[derive(Clone, Debug)]
pub struct Pin {
    pub asset: Option<String>,
    pub digest: Sha256,
}

impl FromStr for Pin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (asset, digest) =
            text.split_once('=').map_or((None, text), |(name, hex)| (Some(name), hex));
        Ok(Self { asset: asset.map(str::to_owned), digest: digest.parse()? })
    }
}

#[derive(Clone)]
pub struct ChecksumList {
    /// Where it came from, for messages.
    origin: String,
    /// Kept as published, so that a pin of the list itself matches the stored copy.
    raw: Vec<u8>,
    entries: Vec<(String, Sha256)>,
}

impl ChecksumList {
    pub fn parse(origin: impl ToString, raw: Vec<u8>) -> Self {
        let entries = text::decode(&raw).unwrap_or_default().lines().filter_map(entry).collect();
        Self { origin: origin.to_string(), raw, entries }
    }

    /// The list's bytes, unless the file at `path` has them already.
    pub fn unless_at(&self, path: &Path) -> Option<&[u8]> {
        (files::read_small(path).ok().flatten().as_ref() != Some(&self.raw)).then_some(&self.raw)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(name, _)| name.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|(listed, _)| listed == name)
    }

    pub fn digest_of(&self, name: &str) -> Result<Sha256> {
        let mut digests =
            self.entries.iter().filter(|(listed, _)| listed == name).map(|(_, digest)| *digest);
        let origin = &self.origin;
        let first = digests.next();
        let problem = match first {
            Some(first) if digests.all(|other| other == first) => return Ok(first),
            Some(_) => format!("{origin} has conflicting checksums for {name}"),
            None if text::is_web_page(&self.raw) => {
                format!("{origin} is a web page, not a checksum list")
            }
            None => format!("{origin} has no checksum for {name}"),
        };
        let fix = Fix::from("Get the release's own checksum list,")
            .and(Remedy::OneNodeFlag.worded(format!("or pass --sha256 {name}=HEX.")));
        Err(Error::new(Code::ChecksumMissing, problem, fix))
    }

    /// Adds a checksum from elsewhere, which must agree with what the list says.
    pub fn add(&mut self, name: &str, digest: Sha256) -> Result<()> {
        if self.has(name) {
            return self.agree(name, self.digest_of(name)?, digest);
        }
        let mut text = text::decode(&self.raw).unwrap_or_default();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        self.raw = format!("{text}{digest}  {name}\n").into_bytes();
        self.entries.push((name.to_owned(), digest));
        Ok(())
    }

    pub fn require_own_digest(&self, name: &str, pinned: Sha256) -> Result<()> {
        self.agree(name, Sha256::of(&self.raw), pinned)
    }

    fn agree(&self, name: &str, found: Sha256, pinned: Sha256) -> Result<()> {
        if found == pinned {
            return Ok(());
        }
        Err(Error::new(
            Code::ChecksumMismatch,
            format!("--sha256 wants {pinned} for {name}, but {} gives {found}", self.origin),
            "Check that the checksum belongs to this version and architecture; if so, distrust \
             the source.",
        ))
    }
}

/// `HEX  name`, `HEX *name`, or BSD's `SHA256 (name) = HEX`.
fn entry(line: &str) -> Option<(String, Sha256)> {
    let line = line.trim();
    let (name, hex) = match line.strip_prefix("SHA256 (") {
        Some(rest) => rest.split_once(") = ")?,
        None => line.split_once([' ', '\t']).map(|(hex, name)| (name.trim_start(), hex))?,
    };
    let name = name.strip_prefix('*').unwrap_or(name);
    Some((name.strip_prefix("./").unwrap_or(name).to_owned(), hex.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_names_match_in_every_line_format() {
        let bare = Sha256::of(b"a");
        let tarball = Sha256::of(b"b");
        let upper = tarball.to_string().to_uppercase();
        for line in [
            format!("{tarball}  rke2.linux-amd64.tar.gz"),
            format!("{upper} *rke2.linux-amd64.tar.gz\r"),
            format!("SHA256 (./rke2.linux-amd64.tar.gz) = {tarball}"),
        ] {
            let list = ChecksumList::parse(
                "list",
                format!("{bare}  rke2.linux-amd64\n{line}\n{line}").into(),
            );
            assert_eq!(list.digest_of("rke2.linux-amd64.tar.gz").unwrap(), tarball);
            assert_eq!(list.digest_of("rke2.linux-amd64").unwrap(), bare);
            assert!(list.digest_of("rke2.linux").is_err());
        }
    }
}
