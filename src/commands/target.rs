//! The release that an install or upgrade is to put in place.

use super::choose;
use super::request::{Given, Install};
use crate::error::{Code, Error, Result};
use crate::host::{NodePath, Root, files, system};
use crate::node::{Layout, Node, ReleaseRecord};
use crate::plan::NewRelease;
use crate::release::images::{self, WindowsBuild};
use crate::release::{Asset, Fetcher, Origin, Release, Selector, StoreName, Version};
use crate::text::list;
use std::path::Path;

/// What a request that names no release means.
#[derive(Clone, Copy, PartialEq)]
pub enum Unnamed {
    Installed,
    NewestPatch,
}

/// From its methods, `None` means that the node has it, undamaged.
pub struct Target<'a> {
    pub request: &'a Install,
    pub node: &'a Node,
    pub layout: &'a Layout,
    pub root: &'a Root,
    pub fetcher: &'a Fetcher<'a>,
}

impl Target<'_> {
    pub fn of_source(&self, unnamed: Unnamed) -> Result<Option<NewRelease>> {
        let (wish, name) = (&self.request.release, self.name(unnamed)?);
        let pins_agree = |record: &ReleaseRecord| {
            wish.sources
                .pins
                .iter()
                .all(|pin| pin.asset.is_none() && Some(pin.digest) == record.tarball_sha256)
        };
        if self.sound_record().is_some_and(|record| record.store == name && pins_agree(record)) {
            return Ok(None);
        }
        choose::warn_if_plain(self.fetcher, wish.sources.artifact_url.as_ref());
        let stored = self.root.locate(&self.layout.store().folder(&name))?;
        Ok(self.unless_in_place(
            choose::source(wish, self.fetcher).release(&name, Some(&stored))?,
            None,
        ))
    }

    pub fn name(&self, unnamed: Unnamed) -> Result<StoreName> {
        let (wish, record) = (&self.request.release, self.node.record());
        if self.node.installed.is_some() && record.is_none() && wish.selector.is_none() {
            return Err(Error::new(
                Code::CheckFailed,
                format!("{} is there, but does not tell its version", self.layout.binary()),
                "Name the release that this node should have with --version.",
            ));
        }
        // An upgrade that was cut off is finished before another is begun.
        let wants_newest = unnamed == Unnamed::NewestPatch
            && wish.selector.is_none()
            && self.node.trial().is_none();
        let (name, why) = match record {
            Some(record) if wants_newest => choose::newest_patch(wish, self.fetcher, record)?,
            _ => choose::release_name(wish, self.fetcher, record.map(|record| &record.store))?,
        };
        self.announce(&format!("{name} ({why})"));
        Ok(name)
    }

    pub fn of_bundle(&self, folder: &Path) -> Result<Option<NewRelease>> {
        let wish = &self.request.release;
        let mut release = Release::in_folder(folder, wish.platform, &wish.sources.pins)?;
        let known = self
            .node
            .record()
            .filter(|record| record.tarball_sha256 == Some(release.tarball.digest));
        release.name = known.map(|record| record.store.clone());
        self.announce(&format!("the release in {}", folder.display()));
        self.choose_images(&mut release)?;
        let presumed = match &wish.selector {
            Some(Given { value: Selector::Exact(version), .. }) => Some(version.clone()),
            _ => folder
                .file_name()
                .and_then(|name| name.to_str()?.parse::<StoreName>().ok()?.version().cloned()),
        };
        Ok(self.unless_in_place(release, presumed))
    }

    pub fn images_dir(&self) -> NodePath {
        self.request.images_dir.clone().unwrap_or_else(|| self.layout.images_dir())
    }

    /// Only this Windows build's, and also those that the user has put in place already.
    fn choose_images(&self, release: &mut Release) -> Result<()> {
        let is_of_a_build = |image: &Asset| image.name.starts_with("rke2-windows-");
        let build = self.request.release.windows_builds.first().copied().or_else(|| {
            WindowsBuild::of_number(system::windows_facts().build.filter(|_| self.root.is_live())?)
        });
        let offered = list(
            release.images.iter().filter(|image| is_of_a_build(image)).map(|image| &image.name),
        );
        release.images.retain(|image| {
            !is_of_a_build(image) || build.is_none_or(|build| image.name.starts_with(&build.stem()))
        });
        if !offered.is_empty()
            && release.images.iter().filter(|image| is_of_a_build(image)).count() != 1
        {
            let problem = build.map_or("nothing tells which is for this machine".into(), |build| {
                format!("this machine needs {}", build.stem())
            });
            return Err(Error::new(
                Code::CheckFailed,
                format!("the bundle has {offered}, and {problem}"),
                "Name the build with --windows-build, here or when the bundle is made.",
            ));
        }
        let (dir, is_new) =
            (self.images_dir(), release.name.is_none() && self.node.installed.is_some());
        for name in
            images::among(&self.root.list(&dir)?, release.platform).into_iter().filter(|_| is_new)
        {
            let stem = images::stem_of(&name, release.platform);
            let listed = release.checksums.digest_of(&name).ok().filter(|_| {
                release
                    .images
                    .iter()
                    .all(|image| images::stem_of(&image.name, release.platform) != stem)
            });
            let file = self.root.locate(&dir.join(&name))?;
            release.images.extend(
                listed
                    .filter(|&digest| files::hash(&file).ok() == Some(digest))
                    .map(|digest| Asset { name, digest, origin: Origin::Local(file) }),
            );
        }
        Ok(())
    }

    fn announce(&self, target: &str) {
        let installed = self.node.version().map_or("none".into(), ToString::to_string);
        self.fetcher.console.info(format!("Installed: {installed}. Target: {target}"));
    }

    fn sound_record(&self) -> Option<&ReleaseRecord> {
        let installed =
            self.node.installed.as_ref().filter(|installed| installed.damaged.is_empty())?;
        installed.record.as_ref().filter(|record| record.arch == self.request.release.platform.arch)
    }

    fn unless_in_place(
        &self,
        release: Release,
        presumed_version: Option<Version>,
    ) -> Option<NewRelease> {
        let images_dir = self.images_dir();
        let in_place = self.sound_record().is_some_and(|record| {
            record.tarball_sha256 == Some(release.tarball.digest)
                && release.name.as_ref() == Some(&record.store)
                && release.images.iter().all(|image| {
                    let mut placed = record
                        .images
                        .iter()
                        .filter(|placed| placed.path == images_dir.join(&image.name));
                    placed.any(|placed| {
                        placed.digest == image.digest.into() && placed.is_intact(self.root)
                    })
                })
        });
        (!in_place).then(|| NewRelease {
            release,
            prefix: self.layout.prefix.clone(),
            images_dir,
            presumed_version,
        })
    }

    /// install.sh ignores its version variable beside a bundle; a flag is taken at its word.
    pub fn vet_bundle(&self, found: &Version) -> Result<()> {
        let wish = &self.request.release;
        let Some((given, folder)) = wish.selector.as_ref().zip(wish.sources.artifact_path.as_ref())
        else {
            return Ok(());
        };
        let differs = match &given.value {
            Selector::Exact(version) => version != found,
            Selector::Patch(patch) => *patch != found.kubernetes,
            Selector::Channel(_) | Selector::Commit(_) => false,
        };
        let message = format!(
            "{} holds {found}, but {} asks for {}",
            folder.display(),
            given.by,
            given.value
        );
        match differs {
            true if given.is_flag() => {
                return Err(Error::new(
                    Code::CheckFailed,
                    message,
                    "Use the right folder, or leave the flag out.",
                ));
            }
            true => self.fetcher.console.warn(message),
            false => {}
        }
        Ok(())
    }
}
