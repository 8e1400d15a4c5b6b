//! Fills a folder with all that an install needs offline.

use crate::digest::Sha256;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, FileAccess};
use crate::host::threads::side_by_side;
use crate::host::{Os, system};
use crate::net::WebUrl;
use crate::plan::Chore;
use crate::release::images::{self, ImageList, WindowsBuild};
use crate::release::tool::{TOOL_CHECKSUM, tool_name};
use crate::release::{Asset, ChecksumList, Fetcher, Origin, Release, checksum_name};
use crate::request::Stage;
use crate::resolve::choose;
use crate::run::{Answer, Context, PathField};
use std::path::Path;

pub struct Bundle<'a> {
    pub request: &'a Stage,
    pub folder: &'a Path,
    pub fetcher: &'a Fetcher<'a>,
    pub context: &'a Context<'a>,
}

enum Wanted {
    Listed(Asset),
    /// Newer releases build their Windows archives after their checksum list.
    Unlisted(String, Vec<WebUrl>),
}

impl Bundle<'_> {
    pub fn fill(&self, mut release: Release) -> Result<Answer<PathField>> {
        let list = self.folder.join(checksum_name(release.platform.arch));
        let mut wanted: Vec<Wanted> = [&release.tarball]
            .into_iter()
            .chain(&release.images)
            .cloned()
            .map(Wanted::Listed)
            .collect();
        wanted.extend(self.images(&mut release, &list)?);
        wanted.extend(self.lists_of_images(&release)?);
        let mut failure = None;
        for result in side_by_side(&wanted, |wanted| self.fetch(wanted)) {
            match result {
                Ok(Some((name, digest))) => {
                    digest.map_or(Ok(()), |digest| release.checksums.add(&name, digest))?;
                    self.context.report.add_step(&Chore::Download(&self.folder.join(name)));
                }
                Ok(None) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map_or(Ok(()), Err)?;
        if let Some(bytes) = release.checksums.unless_at(&list) {
            if !self.context.dry_run {
                files::replace(&list, bytes, FileAccess::Public)?;
            }
            self.context.report.add_step(&Chore::Download(&list));
        }
        if self.request.output.is_some() && release.platform.runs_here() {
            self.add_this_tool()?;
        }
        let text =
            if self.context.dry_run { String::new() } else { self.folder.display().to_string() };
        Ok(Answer::new(text, PathField::of(self.folder)))
    }

    fn stems(&self, components: &[String]) -> Result<Vec<String>> {
        let wish = &self.request.release;
        let of_this_machine = system::windows_facts().build.and_then(WindowsBuild::of_number);
        match (wish.platform.os, wish.windows_builds.as_slice(), of_this_machine) {
            (Os::Linux, ..) => Ok(images::linux_stems(components, wish.platform)),
            (Os::Windows, [], None) => Err(Error::usage(
                "Windows has an image archive for each build",
                "Add --windows-build 2019, 2022 or 2025.",
            )),
            (Os::Windows, [], Some(build)) => Ok(vec![build.stem()]),
            (Os::Windows, builds, _) => Ok(builds.iter().map(|build| build.stem()).collect()),
        }
    }

    /// A commit's build brings its one archive by itself.
    fn images(&self, release: &mut Release, list: &Path) -> Result<Vec<Wanted>> {
        let Some((components, version)) =
            self.request.images.as_ref().zip(release.version().cloned())
        else {
            return Ok(Vec::new());
        };
        let folders = choose::source(&self.request.release, self.fetcher).folders(&version)?;
        let urls = |name: &str| folders.iter().map(|folder| folder.join(name)).collect();
        let earlier =
            ChecksumList::parse(list.display(), files::read_small(list)?.unwrap_or_default());
        let is_of_this_release =
            earlier.digest_of(&release.tarball.name).ok() == Some(release.tarball.digest);
        if is_of_this_release {
            for name in
                images::among(&files::list(self.folder).unwrap_or_default(), release.platform)
                    .iter()
            {
                if let Ok(digest) = earlier.digest_of(name)
                    && !release.checksums.has(name)
                {
                    release.checksums.add(name, digest)?;
                }
            }
        }
        let one = |stem: String| {
            let [best, other] = images::FORMATS.map(|format| format!("{stem}{format}"));
            match [&best, &other].into_iter().find(|name| release.checksums.has(name)) {
                Some(name) => Ok(Wanted::Listed(Asset {
                    name: name.clone(),
                    digest: release.checksums.digest_of(name)?,
                    origin: Origin::Remote(urls(name)),
                })),
                None if release.platform.os == Os::Windows => {
                    Ok(Wanted::Unlisted(best.clone(), urls(&best)))
                }
                None => Err(Error::new(
                    Code::UnknownRelease,
                    format!("{version} has no {best}"),
                    "Leave that component out; the default ingress is in the core archive.",
                )),
            }
        };
        self.stems(components)?.into_iter().map(one).collect()
    }

    /// Without archives, an upgrade needs these to know what its registry must have.
    fn lists_of_images(&self, release: &Release) -> Result<Vec<Wanted>> {
        let is_needed = self.request.output.is_some() && self.request.images.is_none();
        let Some(version) = release.version().filter(|_| is_needed) else { return Ok(Vec::new()) };
        let folders = choose::source(&self.request.release, self.fetcher).folders(version)?;
        let mut wanted = Vec::new();
        for list in ImageList::BOTH {
            let name = list.published_name(release.platform);
            if release.checksums.has(&name) {
                wanted.push(Wanted::Listed(Asset {
                    name: list.name_in_a_bundle(release.platform),
                    digest: release.checksums.digest_of(&name)?,
                    origin: Origin::Remote(folders.iter().map(|url| url.join(&name)).collect()),
                }));
            }
        }
        Ok(wanted)
    }

    /// The name of a file that was not there, with its hash if that is news.
    fn fetch(&self, wanted: &Wanted) -> Result<Option<(String, Option<Sha256>)>> {
        let (Wanted::Listed(Asset { name, .. }) | Wanted::Unlisted(name, _)) = wanted;
        let path = self.folder.join(name);
        let (received, digest) = match wanted {
            Wanted::Listed(asset) if self.context.dry_run => {
                return Ok(asset.read_from(&path, |_| Ok(())).err().map(|_| (name.clone(), None)));
            }
            Wanted::Unlisted(..) if self.context.dry_run => return Ok(Some((name.clone(), None))),
            Wanted::Listed(asset) => (self.fetcher.fetch(asset, &path, |_| Ok(()))?.received, None),
            Wanted::Unlisted(_, urls) => {
                let absent = || {
                    Error::new(
                        Code::UnknownRelease,
                        format!("this release has no {name}"),
                        "Choose a later release, or another --windows-build.",
                    )
                };
                self.fetcher
                    .fetch_unlisted(urls, &path)?
                    .map(|(received, digest)| (Some(received), Some(digest)))
                    .ok_or_else(absent)?
            }
        };
        let Some(received) = received else { return Ok(None) };
        files::rename(&received.0, &path)?;
        files::sync_dir(self.folder)?;
        Ok(Some((name.clone(), digest)))
    }

    fn add_this_tool(&self) -> Result<()> {
        let name = tool_name(Os::HOST);
        let own = std::env::current_exe().on("find", "rke2-install".as_ref())?;
        let path = self.folder.join(name);
        let list = self.folder.join(TOOL_CHECKSUM);
        let digest = files::hash(&own)?;
        let line = format!("{digest}  {name}\n").into_bytes();
        let has_it = files::hash(&path).ok() == Some(digest);
        if has_it && files::read_small(&list)?.as_ref() == Some(&line) {
            return Ok(());
        }
        if !self.context.dry_run {
            let new = files::with_suffix(&path, "partial");
            if !has_it {
                files::copy(&own, &new, FileAccess::Executable)
                    .and_then(|()| files::rename(&new, &path))?;
            }
            files::replace(&list, &line, FileAccess::Public)?;
        }
        self.context.report.add_step(&Chore::CopyInstaller(&path));
        Ok(())
    }
}
