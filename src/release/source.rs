//! From a request for a release to its files and their checksums.

use super::asset::{Asset, Origin};
use super::selector::Commit;
use super::version::Patch;
use super::{ChecksumList, Pin, Selector, StoreName, Version, channel, images};
use crate::error::{Code, Error, FileContext, Remedy, Result};
use crate::host::{Arch, Os, Platform, files};
use crate::net::{Downloader, WebUrl};
use std::path::{Path, PathBuf};

const RELEASES: &str = "https://github.com/rancher/rke2/releases/download";
const CHANNELS: &str = "https://update.rke2.io/v1-release/channels";
const COMMIT_BUILDS: &str = "https://rke2-ci-builds.s3.dualstack.us-east-1.amazonaws.com";
/// Revisions have gaps, and a mirror may hold only a late one. None has passed `r4` so far.
const REVISIONS_ALWAYS_TRIED: u32 = 6;
const REVISIONS_AT_MOST: u32 = 30;

pub fn tarball_name(platform: Platform) -> String {
    format!("rke2.{platform}.tar.gz")
}

pub fn checksum_name(arch: Arch) -> String {
    format!("sha256sum-{arch}.txt")
}

/// Where the user wants releases to come from.
#[derive(Clone, Default)]
pub struct Sources {
    pub artifact_url: Option<WebUrl>,
    /// `artifact_url` is from the flag, and not from the variable of the upstream scripts.
    pub url_is_a_flag: bool,
    pub artifact_path: Option<PathBuf>,
    pub channel_url: Option<WebUrl>,
    pub pins: Vec<Pin>,
}

#[derive(Clone)]
pub struct Release {
    pub platform: Platform,
    /// Unknown for a bundle, until its binary has been asked.
    pub name: Option<StoreName>,
    pub checksums: ChecksumList,
    pub tarball: Asset,
    pub images: Vec<Asset>,
}

impl Release {
    pub fn version(&self) -> Option<&Version> {
        self.name.as_ref()?.version()
    }

    /// A folder with the tarball and the checksum list, and perhaps image archives.
    pub fn in_folder(dir: &Path, platform: Platform, pins: &[Pin]) -> Result<Self> {
        let tarball = tarball_name(platform);
        let list = dir.join(checksum_name(platform.arch));
        if !dir.join(&tarball).is_file() {
            return Err(Error::new(
                Code::UnknownRelease,
                format!("there is no {tarball} in {}", dir.display()),
                Remedy::RunElsewhere.worded(format!(
                    "The folder needs that file and {}; `rke2-install download --output DIR` \
                     makes one.",
                    checksum_name(platform.arch)
                )),
            ));
        }
        let checksums = match files::read_small(&list) {
            Ok(Some(raw)) => ChecksumList::parse(list.display(), raw),
            Ok(None) => {
                ChecksumList::parse(format!("{} is missing, so it", list.display()), Vec::new())
            }
            Err(error) => return Err(Error { code: Code::ChecksumMissing, ..error }),
        };
        let images = images::among(&files::list(dir).on("list", dir)?, platform);
        Self::new(platform, None, checksums, pins, &images, |name| Origin::Local(dir.join(name)))
    }

    /// The image archives of a folder that need not have the tarball.
    pub fn images_in(dir: &Path, platform: Platform, pins: &[Pin]) -> Result<Vec<Asset>> {
        let list = dir.join(checksum_name(platform.arch));
        let mut checksums =
            ChecksumList::parse(list.display(), files::read_small(&list)?.unwrap_or_default());
        pins.iter()
            .filter_map(|pin| Some((pin.asset.as_ref()?, pin.digest)))
            .try_for_each(|(name, digest)| checksums.add(name, digest))?;
        let asset = |name: String| {
            Ok(Asset {
                digest: checksums.digest_of(&name)?,
                origin: Origin::Local(dir.join(&name)),
                name,
            })
        };
        images::among(&files::list(dir).on("list", dir)?, platform).into_iter().map(asset).collect()
    }

    fn new(
        platform: Platform,
        name: Option<StoreName>,
        mut checksums: ChecksumList,
        pins: &[Pin],
        images: &[String],
        origin: impl Fn(&str) -> Origin,
    ) -> Result<Self> {
        let tarball = tarball_name(platform);
        let list = checksum_name(platform.arch);
        let (of_list, of_assets): (Vec<&Pin>, Vec<&Pin>) =
            pins.iter().partition(|pin| pin.asset.as_ref() == Some(&list));
        for pin in of_list {
            checksums.require_own_digest(&list, pin.digest)?;
        }
        for pin in of_assets {
            let asset = pin.asset.as_ref().unwrap_or(&tarball);
            let is_unlisted = images::stem_of(asset, platform).is_some() || asset.ends_with(".rpm");
            if asset != &tarball && !is_unlisted && !images.contains(asset) && !checksums.has(asset)
            {
                return Err(Error::usage(
                    format!("--sha256 names {asset}, which is no file of this release"),
                    format!("Use upstream's name for it, such as {tarball}."),
                ));
            }
            checksums.add(asset, pin.digest)?;
        }
        let asset = |name: &String| -> Result<Asset> {
            Ok(Asset {
                name: name.clone(),
                digest: checksums.digest_of(name)?,
                origin: origin(name),
            })
        };
        let tarball = asset(&tarball)?;
        let images = images.iter().map(asset).collect::<Result<_>>()?;
        Ok(Self { platform, name, checksums, tarball, images })
    }
}

/// RKE2's downloads, or a mirror of them.
pub struct Source<'a> {
    pub sources: &'a Sources,
    pub platform: Platform,
    pub downloader: &'a Downloader<'a>,
}

impl Source<'_> {
    /// Turns a channel or a bare patch into one release.
    pub fn pin_down(&self, selector: &Selector) -> Result<StoreName> {
        match selector {
            Selector::Exact(version) => Ok(StoreName::Version(version.clone())),
            Selector::Commit(commit) => Ok(StoreName::Commit(commit.clone())),
            Selector::Patch(patch) => self.highest_revision(*patch).map(StoreName::Version),
            Selector::Channel(name) => {
                let server = base(self.sources.channel_url.as_ref(), CHANNELS)?;
                channel::resolve(self.downloader, &server, name).map(StoreName::Version)
            }
        }
    }

    /// None if the channel server does not say.
    pub fn channels(&self) -> Vec<(String, Version)> {
        let listing = base(self.sources.channel_url.as_ref(), CHANNELS)
            .ok()
            .and_then(|server| channel::listing(self.downloader, &server));
        listing.into_iter().flatten().filter_map(|(name, version)| Some((name, version?))).collect()
    }

    /// `stored` is the release's folder in the store, whose checksum list saves asking the network.
    pub fn release(&self, name: &StoreName, stored: Option<&Path>) -> Result<Release> {
        let version = match name {
            StoreName::Version(version) => version,
            StoreName::Commit(commit) => return self.commit_build(commit),
        };
        let checksums = match stored.and_then(|folder| self.stored_checksums(folder)) {
            Some(checksums) => checksums,
            None => match self.checksums(version, self.platform.arch)? {
                Some(checksums) => checksums,
                None if self.pins_the_tarball() => ChecksumList::parse("the source", Vec::new()),
                None => return Err(self.explain_absence(version)?),
            },
        };
        let folders = self.folders(version)?;
        let origin =
            |name: &str| Origin::Remote(folders.iter().map(|folder| folder.join(name)).collect());
        Release::new(self.platform, Some(name.clone()), checksums, &self.sources.pins, &[], origin)
    }

    fn pins_the_tarball(&self) -> bool {
        let tarball = tarball_name(self.platform);
        self.sources.pins.iter().any(|pin| pin.asset.as_ref().is_none_or(|asset| *asset == tarball))
    }

    /// Only a list that matches the tarball beside it; if either was damaged, both are fetched.
    fn stored_checksums(&self, folder: &Path) -> Option<ChecksumList> {
        let tarball = tarball_name(self.platform);
        let list = folder.join(checksum_name(self.platform.arch));
        let checksums = ChecksumList::parse(list.display(), files::read_small(&list).ok()??);
        (checksums.digest_of(&tarball).ok()? == files::hash(&folder.join(tarball)).ok()?)
            .then_some(checksums)
    }

    /// A release's folder under each spelling that the source may use.
    pub fn folders(&self, version: &Version) -> Result<Vec<WebUrl>> {
        let mirror = self.sources.artifact_url.as_ref();
        let usual = base(mirror, RELEASES)?.join(&version.to_string());
        Ok([usual]
            .into_iter()
            .chain(mirror.map(|mirror| mirror.join(&version.with_hyphen())))
            .collect())
    }

    fn checksums(&self, version: &Version, arch: Arch) -> Result<Option<ChecksumList>> {
        for folder in self.folders(version)? {
            let url = folder.join(&checksum_name(arch));
            if let Some(raw) = self.downloader.small_file(&url)? {
                return Ok(Some(ChecksumList::parse(url, raw)));
            }
        }
        Ok(None)
    }

    fn highest_revision(&self, patch: Patch) -> Result<Version> {
        let mut highest = None;
        for revision in 1..=REVISIONS_AT_MOST {
            if self.checksums(&patch.revision(revision), self.platform.arch)?.is_some() {
                highest = Some(patch.revision(revision));
            } else if revision >= REVISIONS_ALWAYS_TRIED {
                break;
            }
        }
        highest.map_or_else(|| Err(self.explain_absence(&patch.revision(1))?), Ok)
    }

    fn explain_absence(&self, version: &Version) -> Result<Error> {
        let arch = self.platform.arch;
        let source = base(self.sources.artifact_url.as_ref(), RELEASES)?;
        let other = if arch == Arch::Amd64 { Arch::Arm64 } else { Arch::Amd64 };
        if self.checksums(version, other).is_ok_and(|found| found.is_some()) {
            let first_arm64 = Patch { major: 1, minor: 27, patch: 3 };
            let fix = if arch == Arch::Arm64 && version.kubernetes < first_arm64 {
                format!("Choose a later release: arm64 files start at {}.", first_arm64.revision(1))
            } else {
                format!("Choose a release or a source that has {arch} files.")
            };
            let message = format!("{source} has {version} for {other}, but no {arch} files");
            return Ok(Error::new(Code::MissingArchitecture, message, fix));
        }
        let Patch { major, minor, .. } = version.kubernetes;
        Ok(Error::new(
            Code::UnknownRelease,
            format!("{source} has no release {version}: there is no {}", checksum_name(arch)),
            Remedy::release(format!("a release of v{major}.{minor} that exists"))
                .worded(format!(
                    "Check the version, or take the newest patch with --channel v{major}.{minor}."
                ))
                .and("Late patches of an old minor may be for Rancher Prime only;")
                .and(Remedy::Mirror.worded("give its address with --artifact-url.")),
        ))
    }

    pub fn commit_bucket(&self) -> Result<WebUrl> {
        base(self.sources.artifact_url.as_ref(), COMMIT_BUILDS)
    }

    /// Each file has the commit in its name and a checksum file of its own, which names it without.
    fn commit_build(&self, commit: &Commit) -> Result<Release> {
        let bucket = self.commit_bucket()?;
        let published = |name: &str| name.replacen(".tar.", &format!("-{commit}.tar."), 1);
        let checksum = |name: &str| -> Result<Option<ChecksumList>> {
            let url = bucket.join(&format!("{}.sha256sum", published(name)));
            Ok(self.downloader.small_file(&url)?.map(|raw| ChecksumList::parse(url, raw)))
        };
        let mut checksums = checksum(&tarball_name(self.platform))?.ok_or_else(|| {
            let message = format!("{bucket} has no {} build of commit {commit}", self.platform);
            Error::new(
                Code::UnknownRelease,
                message,
                "Check the hash; such builds are kept only for a while.",
            )
        })?;
        let mut images = Vec::new();
        for name in images::FORMATS.map(|format| format!("rke2-images.{}{format}", self.platform)) {
            if let Some(list) = checksum(&name)? {
                checksums.add(&name, list.digest_of(&name)?)?;
                images.push(name);
                break;
            }
        }
        if images.is_empty() && self.platform.os == Os::Linux {
            let message =
                format!("{bucket} has no images for commit {commit}, and no registry has them");
            return Err(Error::new(
                Code::UnknownRelease,
                message,
                "Choose a commit whose build has finished.",
            ));
        }
        let origin = |name: &str| Origin::Remote(vec![bucket.join(&published(name))]);
        Release::new(
            self.platform,
            Some(StoreName::Commit(commit.clone())),
            checksums,
            &self.sources.pins,
            &images,
            origin,
        )
    }
}

fn base(given: Option<&WebUrl>, default: &str) -> Result<WebUrl> {
    given
        .cloned()
        .map_or_else(|| default.parse(), Ok)
        .map_err(|cause| Error::usage(cause, Remedy::Mirror.worded("Pass --artifact-url.")))
}
