//! Gets the release onto each host that needs it, and verifies it there, before any host changes.

use super::dry_run::DryRuns;
use super::file::Source;
use super::host::{Host, Volume};
use super::hosts::Hosts;
use super::operator::Upload;
use super::plan::Plan;
use super::protocol::job::Staged;
use super::protocol::{BundleFile, Request};
use super::step::{Action, Step};
use super::verb::Verb;
use super::view::{Seen, View};
use super::{ahead, jobs, probe};
use crate::checks::{CheckId, Skip};
use crate::error::{FileContext, Result};
use crate::host::threads::locked;
use crate::host::{Os, Platform, files};
use crate::node::Method;
use crate::plan::StepKind;
use crate::release::images::{self, ImageList, WindowsBuild};
use crate::release::{Asset, Release, checksum_name};
use crate::request::Pulling;
use crate::resolve::choose::warn_if_plain;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, OnceLock};

/// In a dry run, this folder of the session stands for the bundle.
const REHEARSED: &str = "rehearsed";

pub struct Staging<'a> {
    hosts: &'a Hosts<'a>,
    verb: Verb<'a>,
    /// The bundle's image archives that are no part of the release.
    extras: OnceLock<Result<Vec<BundleFile>>>,
    /// The platforms whose tarball a host has been sent for its dry run.
    proved: Mutex<Vec<Platform>>,
}

impl<'a> Staging<'a> {
    pub fn new(hosts: &'a Hosts<'a>, verb: Verb<'a>) -> Self {
        Self { hosts, verb, extras: OnceLock::new(), proved: Mutex::default() }
    }

    fn needs_the_release(&self, host: &Host<'_>, seen: &Seen<'_>) -> Result<bool> {
        let Some(facts) = &seen.facts else { return Ok(false) };
        let wanted = &self.hosts.file.version;
        // A restore may go back to a release that the node has kept, and that needs no source.
        if self.verb.is_a_restore() && facts.kept_versions.contains(wanted) {
            return Ok(false);
        }
        if facts.version.as_ref() != Some(wanted) || facts.is_damaged {
            return Ok(true);
        }
        // One of the release's image archives may have been added to the bundle since.
        let Some(folder) = self.hosts.file.bundle() else { return Ok(false) };
        let is_lacking =
            |name: &String| images::is_imported(name) && !facts.image_archives.contains(name);
        let names = files::list(folder).on("list", folder)?;
        if !names.iter().any(|name| is_of_the_release(name) && is_lacking(name)) {
            return Ok(false);
        }
        let assets = assets(folder, host.link()?.platform(), seen)?;
        Ok(assets.images.iter().any(|image| is_lacking(&image.name)))
    }

    /// Tells the view which archives the members are to import ahead of their upgrade.
    pub fn note_the_new_archives(&self, view: &mut View<'_>) -> Result<()> {
        let Some(folder) = self.hosts.file.bundle() else { return Ok(()) };
        if !matches!(self.verb, Verb::Apply(_)) || Skip::covers(&view.skips, CheckId::ImagesImport)
        {
            return Ok(());
        }
        let wanted = &self.hosts.file.version;
        for seen in view.hosts.iter_mut().filter(|seen| seen.is_a_member()) {
            // No DaemonSet of RKE2's charts has a pod on Windows.
            if seen.spec.os == Os::Linux && seen.running_version().is_some_and(|own| own != wanted)
            {
                let platform = self.hosts.at(seen.index)?.link()?.platform();
                let archives = Release::images_in(folder, platform, &[])?.into_iter();
                seen.new_archives =
                    archives.map(|asset| as_a_file(folder, asset)).collect::<Result<_>>()?;
            }
        }
        Ok(())
    }

    fn extras(&self) -> Result<Vec<BundleFile>> {
        let Some(folder) = self.hosts.file.bundle() else { return Ok(Vec::new()) };
        self.extras.get_or_init(|| extras_in(folder)).clone()
    }

    /// The names of the user's own archives that the host lacks, or has with another content.
    pub fn lacking_archives(&self, host: &Host<'_>) -> Result<Vec<String>> {
        let extras = self.extras()?;
        if extras.is_empty() { Ok(Vec::new()) } else { host.lacks(Request::LacksImages, &extras) }
    }

    fn is_the_first_of(&self, platform: Platform) -> bool {
        let mut proved = locked(&self.proved);
        let is_the_first = !proved.contains(&platform);
        proved.extend(is_the_first.then_some(platform));
        is_the_first
    }

    /// One host of each platform gets the tarball, and so proves which release the bundle has. Of
    /// all other files, a dry run needs only the names and the checksum list.
    pub fn for_a_dry_run(&self, host: &Host<'_>, seen: &Seen<'_>) -> Result<Staged> {
        let Some(folder) = self.hosts.file.bundle() else { return Ok(Staged::default()) };
        if !self.needs_the_release(host, seen)? {
            return Ok(Staged::default());
        }
        let link = host.link()?;
        let send = |name: &str, content| link.upload(&format!("{REHEARSED}/{name}"), content);
        let Assets { tarball, images } = assets(folder, link.platform(), seen)?;
        let path = folder.join(&tarball.name);
        let proves_it = self.is_the_first_of(link.platform());
        if proves_it {
            // The tarball is verified here too, so that an error names the operator's own file.
            tarball.read_from(&path, |_| Ok(()))?;
        }
        send(&tarball.name, if proves_it { Upload::File(&path) } else { Upload::Bytes(&[]) })?;
        for image in images {
            send(&image.name, Upload::Bytes(&[]))?;
        }
        let name = checksum_name(link.platform().arch);
        let list = folder.join(&name);
        send(&name, Upload::File(&list))?;
        for name in lists_of_images(folder, link.platform()) {
            link.upload(&format!("{REHEARSED}/{name}"), Upload::File(&folder.join(&name)))?;
        }
        Ok(Staged {
            folder: Some(format!("{}/{REHEARSED}", link.session().files)),
            is_hollow: !proves_it,
            image_archives: Vec::new(),
        })
    }

    /// Returns what each host's job is to find, by the host's place in the file.
    pub fn stage_for(
        &self,
        plan: &Plan,
        dry_runs: &DryRuns,
        view: &mut View<'a>,
    ) -> Result<BTreeMap<usize, Staged>> {
        let steps = plan.steps.iter().map(|planned| planned.step);
        let needs_files =
            |step: &Step| step.action.reaches_the_goal() || step.action == Action::Import;
        let installing: BTreeSet<usize> = steps.filter(needs_files).map(|step| step.host).collect();
        if let Source::Mirror(url) = &self.hosts.file.source
            && !installing.is_empty()
        {
            warn_if_plain(&self.hosts.context.fetcher(), url.parse().ok().as_ref());
        }
        let staged = probe::each_that_can(
            self.hosts,
            view,
            &Vec::from_iter(installing),
            |host, seen, _| {
                let staged = self.stage(host, seen, dry_runs)?;
                self.ask_the_programs(host, seen, &staged)?;
                Ok(staged)
            },
        )?;
        Ok(staged.into_iter().collect())
    }

    /// A bundle's images are in containerd only if an earlier run has got them imported.
    fn ask_the_programs(&self, host: &Host<'_>, seen: &Seen<'_>, staged: &Staged) -> Result<()> {
        if !matches!(self.verb, Verb::Apply(_)) {
            return Ok(());
        }
        let pulling = if self.brings_images(host)? { Pulling::Never } else { Pulling::Allowed };
        ahead::ask_the_programs(host, seen, self.hosts.file, staged.clone(), pulling)
    }

    /// Whether the file names a bundle with image archives for this host.
    pub fn brings_images(&self, host: &Host<'_>) -> Result<bool> {
        let Some(folder) = self.hosts.file.bundle() else { return Ok(false) };
        Ok(!Release::images_in(folder, host.link()?.platform(), &[])?.is_empty())
    }

    fn stage(&self, host: &Host<'_>, seen: &Seen<'_>, dry_runs: &DryRuns) -> Result<Staged> {
        let file = self.hosts.file;
        if let Some(folder) = file.bundle() {
            return self.push(folder, host, seen);
        }
        // A package manager fetches its packages itself.
        let ran = dry_runs.runs.get(&host.index);
        let gets_packages = ran.is_some_and(|ran| ran.has_the_step(StepKind::InstallPackages))
            || seen.facts.as_ref().is_some_and(|facts| facts.method == Some(Method::Rpm));
        if !gets_packages && self.needs_the_release(host, seen)? {
            host.board.info(&format!("Downloading {}", file.version));
            host.run(jobs::download(file, host.spec), Volume::Silent)?;
        }
        Ok(Staged::default())
    }

    fn push(&self, folder: &Path, host: &Host<'_>, seen: &Seen<'_>) -> Result<Staged> {
        let link = host.link()?;
        let bundle = &link.session().bundle;
        let lacking = self.lacking_archives(host)?;
        let mut wanted = self.extras()?;
        wanted.retain(|extra| lacking.contains(&extra.name));
        let mut staged = Staged {
            image_archives: wanted.iter().map(|extra| format!("{bundle}/{}", extra.name)).collect(),
            ..Staged::default()
        };
        if seen.spec.stays() && self.needs_the_release(host, seen)? {
            staged.folder = Some(bundle.clone());
            wanted.push(described(folder, checksum_name(link.platform().arch))?);
            for name in lists_of_images(folder, link.platform()) {
                wanted.push(described(folder, name)?);
            }
            let Assets { tarball, images } = assets(folder, link.platform(), seen)?;
            for asset in images.into_iter().chain([tarball]) {
                wanted.push(as_a_file(folder, asset)?);
            }
        } else {
            wanted.extend(seen.new_archives.iter().cloned());
        }
        let lacking = host.lacks(Request::Lacks, &wanted)?;
        for file in wanted.into_iter().filter(|file| lacking.contains(&file.name)) {
            let size = indicatif::HumanBytes(file.size);
            host.board.info(&format!("Sending {} ({size})", file.name));
            link.upload(&file.name, Upload::File(&folder.join(&file.name)))?;
            host.order(Request::Keep(file))?;
        }
        Ok(staged)
    }
}

/// Comes once the host has installed the bundle. A copy that stays costs only space.
pub fn clear(hosts: &Hosts<'_>, host: &Host<'_>) {
    if hosts.file.bundle().is_some() {
        let _ = host.lacks(Request::Lacks, &[]);
    }
}

/// The files of the release that one host can use.
struct Assets {
    tarball: Asset,
    images: Vec<Asset>,
}

fn assets(folder: &Path, platform: Platform, host: &Seen<'_>) -> Result<Assets> {
    let Release { tarball, mut images, .. } = Release::in_folder(folder, platform, &[])?;
    let build = host.facts.as_ref().and_then(|facts| WindowsBuild::of_number(facts.windows_build?));
    if let Some(build) = build {
        let is_of_another =
            |name: &str| name.starts_with("rke2-windows-") && !name.starts_with(&build.stem());
        // With none for its build, the host is shown all of them, and says which it needs.
        if !images.iter().all(|image| is_of_another(&image.name)) {
            images.retain(|image| !is_of_another(&image.name));
        }
    }
    Ok(Assets { tarball, images })
}

fn lists_of_images(folder: &Path, platform: Platform) -> impl Iterator<Item = String> {
    let names = ImageList::BOTH.map(|list| list.name_in_a_bundle(platform));
    names.into_iter().filter(|name| folder.join(name).is_file())
}

fn is_of_the_release(name: &str) -> bool {
    name.starts_with("rke2")
}

fn extras_in(folder: &Path) -> Result<Vec<BundleFile>> {
    let names = files::list(folder).on("list", folder)?.into_iter();
    let extras = names.filter(|name| images::is_imported(name) && !is_of_the_release(name));
    extras.map(|name| described(folder, name)).collect()
}

fn described(folder: &Path, name: String) -> Result<BundleFile> {
    let path = folder.join(&name);
    Ok(BundleFile { digest: files::hash(&path)?, size: size_of(&path)?, name })
}

fn as_a_file(folder: &Path, Asset { name, digest, .. }: Asset) -> Result<BundleFile> {
    Ok(BundleFile { size: size_of(&folder.join(&name))?, name, digest })
}

fn size_of(path: &Path) -> Result<u64> {
    Ok(path.metadata().on("read", path)?.len())
}
