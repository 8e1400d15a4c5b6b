//! Fetching an agent's binary, and telling that it is one.

use super::AgentVersion;
use crate::digest::{Hashing, Sha256};
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, FileAccess, Writer};
use crate::host::{Arch, Os};
use crate::net::{Downloader, WebUrl};
use crate::release::ChecksumList;
use crate::text;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 1 << 30;
const HEAD: u64 = 4096;

/// What the scripts take from a Rancher that serves no agent.
pub const FALLBACK_VERSION: &str = match Os::HOST {
    Os::Linux => "v0.3.16",
    Os::Windows => "v0.5.5",
};
const RELEASES: &str = match Os::HOST {
    Os::Linux => "https://github.com/rancher/system-agent/releases/download",
    Os::Windows => "https://github.com/rancher/wins/releases/download",
};

pub fn asset_name(arch: Arch) -> String {
    match Os::HOST {
        Os::Linux => format!("rancher-system-agent-{arch}"),
        Os::Windows => "wins.exe".into(),
    }
}

#[derive(Clone)]
pub enum Origin {
    File(PathBuf),
    Url(WebUrl),
}

#[derive(Clone)]
pub struct Download {
    pub origin: Origin,
    pub checksum: Option<Sha256>,
}

impl Download {
    /// A release's binary, with the checksum that it publishes unless one is given.
    pub fn of_release(
        version: &AgentVersion,
        mirror: Option<&WebUrl>,
        name: &str,
        given: Option<Sha256>,
        downloader: &Downloader<'_>,
    ) -> Result<Self> {
        let releases = mirror
            .cloned()
            .map_or_else(|| RELEASES.parse(), Ok)
            .map_err(|cause| Error::usage(cause, "Pass --agent-release-url."))?;
        let folder = releases.join(&version.to_string());
        let published = || {
            let url =
                folder.join(if Os::HOST == Os::Linux { "sha256sum.txt" } else { "sha256.txt" });
            let absent = || {
                Error::new(
                    Code::UnknownRelease,
                    format!("there is no {url}"),
                    "Check the agent's version. For a release without checksums, pass --sha256.",
                )
            };
            match downloader.small_file(&url)?.ok_or_else(absent)? {
                // wins up to v0.5.5 published the digest's own bytes.
                raw if raw.len() == 32 => hex::encode(raw).parse().map_err(|_| absent()),
                raw => ChecksumList::parse(&url, raw).digest_of(name),
            }
        };
        Ok(Self {
            checksum: Some(given.map_or_else(published, Ok)?),
            origin: Origin::Url(folder.join(name)),
        })
    }

    /// Why it may be trusted.
    pub fn proof(&self) -> Result<&'static str> {
        match (&self.origin, self.checksum) {
            (_, Some(_)) => Ok("verified by its SHA-256"),
            (Origin::File(_), None) => Ok("your own file, with no checksum given"),
            (Origin::Url(url), None) if url.is_plain_http() => Err(Error::new(
                Code::ChecksumMissing,
                format!("{url} is plain HTTP and has no checksum"),
                "Use HTTPS, or give its SHA-256.",
            )),
            (Origin::Url(_), None) => Ok("verified by TLS, as it has no checksum"),
        }
    }

    /// Hashes it, and with `into` stores it. `vet` judges its first bytes.
    pub fn fetch(
        &self,
        downloader: &Downloader<'_>,
        into: Option<&Path>,
        vet: impl FnOnce(&[u8]) -> Result<(), String>,
    ) -> Result<Sha256> {
        let origin = &self.origin;
        let name = PathBuf::from(self.origin.to_string());
        let source: Box<dyn Read> = match origin {
            Origin::File(path) => Box::new(File::open(path).map_err(|cause| {
                Error::usage(format!("cannot read {origin}: {cause}"), "Check the path.")
            })?),
            Origin::Url(url) => Box::new(downloader.large_file(url, 0)?.ok_or_else(|| {
                Error::new(
                    Code::UnknownRelease,
                    format!("there is no {url}"),
                    "Check the address, or name a release with --agent-version.",
                )
            })?),
        };
        let mut source = Hashing::sha256(source.take(MAX_BYTES + 1));
        let mut head = Vec::new();
        source.by_ref().take(HEAD).read_to_end(&mut head).on("read", &name)?;
        // PowerShell scripts open with a comment in angle brackets.
        if text::is_web_page(&head) && !head.windows(2).take(8).any(|pair| pair == b"<#") {
            let fix = "Rancher answers so for a file that it lacks; name a release with \
                       --agent-version. Or a proxy or a login page is in the way.";
            return Err(Error::new(Code::WebPage, format!("{origin} is a web page"), fix));
        }
        let unusable = |why: String| {
            Error::new(
                Code::BinaryUnusable,
                format!("{origin} {why}"),
                "Use the agent's own program for this system and processor.",
            )
        };
        vet(&head).map_err(unusable)?;
        let mut writer =
            into.map(|path| Writer::create(path, FileAccess::Executable)).transpose()?;
        let whole = head.as_slice().chain(&mut source);
        let size = match &mut writer {
            Some(writer) => files::pump(whole, writer),
            None => files::pump(whole, io::sink()),
        };
        if size.on("read", &name)? > MAX_BYTES {
            return Err(unusable("is over the limit of 1 GiB".into()));
        }
        writer.map_or(Ok(()), |writer| writer.sync())?;
        match (source.finish(), self.checksum) {
            (found, Some(expected)) if found != expected => Err(Error::new(
                Code::ChecksumMismatch,
                format!(
                    "{origin} does not match its checksum\n  expected {expected}\n  found    \
                     {found}"
                ),
                "The file is damaged or of another release. Check the checksum, or use another \
                 source.",
            )),
            (found, _) => Ok(found),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Url(url) => url.fmt(f),
        }
    }
}

/// By the header of an ELF or PE file.
pub fn require_a_program(head: &[u8], arch: Arch) -> Result<(), String> {
    let number = |at: usize| Some(u16::from_le_bytes(*head.get(at..)?.first_chunk()?));
    let (os, found) = if head.starts_with(b"\x7fELF") {
        let machines = [(0x3E, Arch::Amd64), (0xB7, Arch::Arm64), (0x1600, Arch::S390x)];
        (
            Os::Linux,
            machines
                .into_iter()
                .find(|(machine, _)| number(18) == Some(*machine))
                .map(|(_, arch)| arch),
        )
    } else if head.starts_with(b"MZ") {
        let machine = number(0x3C).and_then(|header| number(usize::from(header) + 4));
        (Os::Windows, (machine == Some(0x8664)).then_some(Arch::Amd64))
    } else {
        return Err("is not a program".into());
    };
    match found {
        _ if os != Os::HOST => Err(format!("is a program for {os}")),
        Some(found) if found == arch => Ok(()),
        _ => Err(format!("is not built for {arch}")),
    }
}
