//! This tool's own releases. Where they are and who signs them is fixed when it is built.

use super::{Asset, ChecksumList, Fetcher, Origin};
use crate::error::{Code, Error, Result};
use crate::host::{Os, Platform, files};
use crate::net::{Downloader, WebUrl};
use semver::Version;
use std::path::Path;

const LIST: &str = "SHA256SUMS";
/// In a bundle. It is a file of its own, so that the release's list stays as it was published.
pub const TOOL_CHECKSUM: &str = "rke2-install.sha256";

pub fn tool_name(os: Os) -> &'static str {
    if os == Os::Windows { "rke2-install.exe" } else { "rke2-install" }
}

pub struct ToolSource {
    base: WebUrl,
    keys: Vec<self_update::VerifyingKey>,
}

impl ToolSource {
    pub fn new(mirror: Option<&WebUrl>) -> Result<Self> {
        let lacks = |what: &str, fix: &str| {
            Error::new(Code::CheckFailed, format!("this build of rke2-install has no {what}"), fix)
        };
        let key = |text: &str| hex::decode(text.trim()).ok()?.try_into().ok();
        // With no key at all, every archive would pass.
        let keys: Option<Vec<_>> = option_env!("RKE2_INSTALL_UPDATE_KEY")
            .unwrap_or_default()
            .split(',')
            .map(key)
            .collect();
        let keys = keys.ok_or_else(|| {
            lacks(
                "key to verify an update with",
                "Replace it in the way that you got it, or use a released build.",
            )
        })?;
        let base = mirror.cloned().or_else(|| option_env!("RKE2_INSTALL_UPDATE_URL")?.parse().ok());
        Ok(Self {
            keys,
            base: base.ok_or_else(|| lacks("source of updates", "Name one with --update-url."))?,
        })
    }

    /// That release, or the latest, with its archive for the platform.
    pub fn find(
        &self,
        wanted: Option<&Version>,
        platform: Platform,
        downloader: &Downloader<'_>,
    ) -> Result<(Version, Asset)> {
        let folder = |version: &Version| self.base.join("download").join(&format!("v{version}"));
        let url = wanted.map_or(self.base.join("latest").join("download"), folder).join(LIST);
        let absent = || {
            Error::new(
                Code::UnknownRelease,
                format!("there is no {url}"),
                "Check the version and --update-url.",
            )
        };
        let list = ChecksumList::parse(&url, downloader.small_file(&url)?.ok_or_else(absent)?);
        let kind = if platform.os == Os::Windows { "zip" } else { "tar.gz" };
        let ending = format!("-{platform}.{kind}");
        let versions = list.names().filter_map(|name| {
            name.strip_prefix("rke2-install-")?.strip_suffix(&ending)?.parse().ok()
        });
        let version: Version = versions
            .filter(|listed| wanted.is_none_or(|wanted| wanted == listed))
            .max()
            .ok_or_else(|| {
                Error::new(
                    Code::ChecksumMissing,
                    format!("{url} lists no rke2-install-*{ending} of that release"),
                    "Check the mirror.",
                )
            })?;
        let name = format!("rke2-install-{version}{ending}");
        let origin = Origin::Remote(vec![folder(&version).join(&name)]);
        Ok((version, Asset { digest: list.digest_of(&name)?, name, origin }))
    }

    /// Downloads and verifies the archive, and unpacks its program into the folder.
    pub fn fetch(&self, archive: &Asset, os: Os, into: &Path, fetcher: &Fetcher<'_>) -> Result<()> {
        let path = into.join(&archive.name);
        if let Some(received) = fetcher.copy(archive, &path)? {
            files::rename(&received.0, &path)?;
        }
        self.unpack(&path, tool_name(os), into)
    }

    /// The signature covers the archive's name, so an old release cannot pass for a new one.
    fn unpack(&self, archive: &Path, program: &str, into: &Path) -> Result<()> {
        let name = archive.file_name().unwrap_or_default().display();
        self_update::verify_signature(archive, &self.keys).map_err(|cause| {
            Error::new(
                Code::SignatureInvalid,
                format!("{name} is not signed with this build's key: {cause}"),
                "Do not use it. Check the mirror.",
            )
        })?;
        self_update::Extract::from_source(archive).extract_file(into, program).map_err(|cause| {
            Error::new(
                Code::ArchiveDamaged,
                format!("cannot unpack {program} from {name}: {cause}"),
                "Check the free space, and run the command again.",
            )
        })
    }
}
