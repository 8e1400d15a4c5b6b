//! The release that an install or upgrade is to put in place.

use crate::error::{Code, Error, Remedy, Result};
use crate::host::{NodePath, Root, files, system};
use crate::node::{Layout, ReleaseRecord, Rke2State};
use crate::plan::rke2::NewRelease;

use crate::release::images::{self, WindowsBuild};
use crate::release::{Asset, Fetcher, Origin, Patch, Release, Selector, StoreName, Version};
use crate::request::{Given, Install};
use crate::resolve::choose;
use crate::text::list;
use std::path::Path;

/// What a request that names no release means.
#[derive(Clone, Copy, PartialEq)]
pub enum Unnamed {
    Installed,
    NewestPatch,
}

/// From its methods, `None` means that the node has it, undamaged.
pub struct ReleaseResolver<'a> {
    pub request: &'a Install,
    pub node: &'a Rke2State,
    pub layout: &'a Layout,
    pub root: &'a Root,
    pub fetcher: &'a Fetcher<'a>,
    /// The version of the cluster that a new node joins.
    pub of_the_cluster: Option<Patch>,
}

impl ReleaseResolver<'_> {
    /// A kept release, where a stopped node is taken back to it by name. That is a step of
    /// restoring a cluster, and needs the image archives that were kept with it.
    pub fn kept_release(&self) -> Option<ReleaseRecord> {
        let wish = &self.request.release;
        let Selector::Exact(named) = &wish.selector.as_ref()?.value else { return None };
        let kept = self.node.kept_releases().into_iter().find(|kept| kept.version == *named)?;
        let is_plain = wish.sources.artifact_path.is_none() && wish.sources.pins.is_empty();
        let goes_back = Some(named) < self.node.version();
        let is_stopped = self.node.cluster.exists() && !self.node.is_started();
        let will_be_stopped = self.request.settings.maintenance.database.is_some();
        let is_wanted = is_plain && goes_back && (is_stopped || will_be_stopped);
        (is_wanted && self.is_whole(&kept)).then_some(kept)
    }

    /// A kept release with a damaged file is fetched anew.
    fn is_whole(&self, kept: &ReleaseRecord) -> bool {
        kept.files.iter().filter(|file| !file.path.name().ends_with(".env")).all(|file| {
            let copy = self.layout.store().replaced_file(&kept.store, &file.path);
            [&copy, &file.path].into_iter().any(|path| {
                let found = self.root.locate(path);
                found.is_ok_and(|found| files::has_digest(&found, file.digest).unwrap_or(false))
            })
        })
    }

    pub fn of_source(&self, unnamed: Unnamed) -> Result<Option<NewRelease>> {
        let wish = &self.request.release;
        let name = self.name(unnamed)?;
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
        let wish = &self.request.release;
        let record = self.node.record();
        if self.node.installed.is_some() && record.is_none() && wish.selector.is_none() {
            return Err(Error::new(
                Code::CheckFailed,
                format!("{} is there, but does not tell its version", self.layout.binary()),
                Remedy::release("the release that this node should have")
                    .worded("Name the release that this node should have with --version."),
            ));
        }
        let wants_newest = unnamed == Unnamed::NewestPatch && wish.selector.is_none();
        let (name, why) = match (record, self.of_the_cluster) {
            (Some(record), _) if wants_newest => choose::newest_patch(wish, self.fetcher, record)?,
            (None, Some(patch)) if wish.selector.is_none() => {
                let name = choose::source(wish, self.fetcher).pin_down(&Selector::Patch(patch))?;
                (name, format!("the cluster runs {patch}"))
            }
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
            if self.root.is_live() {
                WindowsBuild::of_number(system::windows_facts().build?)
            } else {
                None
            }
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
                Remedy::Bundle.worded(
                    "Name the build with --windows-build, here or when the bundle is made.",
                ),
            ));
        }
        let dir = self.images_dir();
        let is_new = release.name.is_none() && self.node.installed.is_some();
        if is_new {
            for name in images::among(&self.root.list(&dir)?, release.platform) {
                let stem = images::stem_of(&name, release.platform);
                let listed = if release
                    .images
                    .iter()
                    .all(|image| images::stem_of(&image.name, release.platform) != stem)
                {
                    release.checksums.digest_of(&name).ok()
                } else {
                    None
                };
                let file = self.root.locate(&dir.join(&name))?;
                release.images.extend(
                    listed
                        .filter(|&digest| files::hash(&file).ok() == Some(digest))
                        .map(|digest| Asset { name, digest, origin: Origin::Local(file) }),
                );
            }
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
}
