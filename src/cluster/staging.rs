//! Gets the release onto each host that needs it, and verifies it there, before any host changes.

use super::file::Source;
use super::hosts::{Host, Hosts, Volume};
use super::jobs;
use super::protocol::{BundleFile, Request};
use crate::checks::CheckId;
use crate::error::{FileContext, Result};
use crate::host::{Platform, files};
use crate::release::images::{self, WindowsBuild};
use crate::release::{Asset, Release, checksum_name};
use std::fs::File;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

/// In a rehearsal, this folder of the session stands for the bundle.
const REHEARSED: &str = "rehearsed";

pub struct Staging<'a> {
    hosts: &'a Hosts<'a>,
    /// The bundle's image archives that are no part of the release.
    extras: OnceLock<Result<Vec<BundleFile>>>,
    /// Those whose tarball a host has been sent for a rehearsal.
    rehearsed: Mutex<Vec<Platform>>,
}

impl<'a> Staging<'a> {
    pub fn new(hosts: &'a Hosts<'a>) -> Self {
        Self { hosts, extras: Default::default(), rehearsed: Default::default() }
    }

    pub fn is_needed_by(&self, host: &Host<'_>) -> bool {
        let wanted = Some(&self.hosts.file.version);
        host.facts().is_some_and(|facts| facts.version.as_ref() != wanted || facts.is_damaged)
    }

    fn is_the_first_of(&self, platform: Platform) -> bool {
        let mut rehearsed = self.rehearsed.lock().unwrap_or_else(PoisonError::into_inner);
        let is_the_first = !rehearsed.contains(&platform);
        rehearsed.extend(is_the_first.then_some(platform));
        is_the_first
    }

    /// One host of each platform gets the tarball, and so proves which release the bundle has. Of
    /// all other files, a dry run needs only the names and the checksum list.
    pub fn for_a_rehearsal(&self, host: &Host<'_>) -> Result<Vec<String>> {
        let Some(folder) = self.hosts.file.bundle().filter(|_| self.is_needed_by(host)) else {
            return Ok(Vec::new());
        };
        let connection = host.connection()?;
        let mut names = assets(folder, connection.platform, host)?;
        let mut arguments =
            vec![format!("--artifact-path={}/{REHEARSED}", connection.session.files)];
        if !self.is_the_first_of(connection.platform) {
            arguments.push(format!("--skip-check={}", CheckId::VersionBundle));
        } else if let Some(asset) = names.pop() {
            let (name, tarball) = (&asset.name, folder.join(&asset.name));
            // It is verified here too, so that an error names the operator's own file.
            asset.read_from(&tarball, |_| Ok(()))?;
            connection
                .send(&format!("{REHEARSED}/{name}"), File::open(&tarball).on("read", &tarball)?)?;
        }
        for asset in names {
            connection.send(&format!("{REHEARSED}/{}", asset.name), std::io::empty())?;
        }
        let name = checksum_name(connection.platform.arch);
        let list = folder.join(&name);
        connection.send(&format!("{REHEARSED}/{name}"), File::open(&list).on("read", &list)?)?;
        Ok(arguments)
    }

    /// Returns the arguments with which an install finds what was staged.
    pub fn stage(&self, host: &Host<'_>) -> Result<Vec<String>> {
        if !self.is_needed_by(host) {
            return Ok(Vec::new());
        }
        let file = self.hosts.file;
        if let Source::Bundle(folder) = &file.source {
            return self.push(folder, host);
        }
        host.board.info(&format!("Downloading {}", file.version));
        host.run(jobs::download(file, host.spec), Volume::Silent)?;
        Ok(Vec::new())
    }

    fn push(&self, folder: &Path, host: &Host<'_>) -> Result<Vec<String>> {
        let connection = host.connection()?;
        let extras = self.extras.get_or_init(|| extras_in(folder)).clone()?;
        let mut wanted = vec![described(folder, checksum_name(connection.platform.arch))?];
        for Asset { name, digest, .. } in assets(folder, connection.platform, host)? {
            wanted.push(BundleFile { size: size_of(&folder.join(&name))?, name, digest });
        }
        wanted.extend(extras.iter().cloned());

        let lacking: Vec<String> = connection.ask(&Request::Lacks(wanted.clone()))?;
        for file in wanted.into_iter().filter(|file| lacking.contains(&file.name)) {
            host.board.info(&format!(
                "Sending {} ({})",
                file.name,
                indicatif::HumanBytes(file.size)
            ));
            let path = folder.join(&file.name);
            connection.send(&file.name, File::open(&path).on("read", &path)?)?;
            connection.ask::<()>(&Request::Keep(file))?;
        }
        let bundle = &connection.session.bundle;
        let archives =
            extras.iter().map(|extra| format!("--image-archive={bundle}/{}", extra.name));
        Ok(archives.chain([format!("--artifact-path={bundle}")]).collect())
    }
}

/// Once the host has installed the bundle. A copy that stays costs only space.
pub fn clear(hosts: &Hosts<'_>, host: &Host<'_>) {
    if hosts.file.bundle().is_some() {
        let _ = host.ask::<Vec<String>>(&Request::Lacks(Vec::new()));
    }
}

/// The image archives that this host can use, and last the tarball.
fn assets(folder: &Path, platform: Platform, host: &Host<'_>) -> Result<Vec<Asset>> {
    let Release { tarball, mut images, .. } = Release::in_folder(folder, platform, &[])?;
    if let Some(build) =
        host.facts().and_then(|facts| WindowsBuild::of_number(facts.windows_build?))
    {
        let is_of_another =
            |name: &str| name.starts_with("rke2-windows-") && !name.starts_with(&build.stem());
        // With none for its build, the host is shown all of them, and says which it needs.
        if !images.iter().all(|image| is_of_another(&image.name)) {
            images.retain(|image| !is_of_another(&image.name));
        }
    }
    images.push(tarball);
    Ok(images)
}

fn extras_in(folder: &Path) -> Result<Vec<BundleFile>> {
    let names = files::list(folder).on("list", folder)?.into_iter();
    let extras = names.filter(|name| images::is_imported(name) && !name.starts_with("rke2"));
    extras.map(|name| described(folder, name)).collect()
}

fn described(folder: &Path, name: String) -> Result<BundleFile> {
    let path = folder.join(&name);
    Ok(BundleFile { digest: files::hash(&path)?, size: size_of(&path)?, name })
}

fn size_of(path: &Path) -> Result<u64> {
    Ok(path.metadata().on("read", path)?.len())
}
