//! The RPM method: whether it applies, and what the package manager is to install.

use super::release::{ReleaseResolver, Unnamed};
use crate::checks::{Check, CheckId};
use crate::error::{Error, Fix, Remedy, Result};
use crate::host::Root;
use crate::host::files::FileAccess;
use crate::host::packages::PackageManager;
use crate::node::{Method, Rke2State};
use crate::plan::rke2::Packages;
use crate::plan::{FileChange, ServiceIntent};
use crate::resolve::files::change_unless_in_place;
use crate::run::Context;

use crate::release::rpm::{self, Repository};
use crate::release::{Release, StoreName};
use crate::request::Install;
use crate::resolve::choose;

/// The package manager, if this node is to have RPMs.
pub fn manager(request: &Install, node: &Rke2State, root: &Root) -> Result<Option<PackageManager>> {
    let sources = &request.release.sources;
    let is_a_commit = request
        .release
        .selector
        .as_ref()
        .is_some_and(|given| matches!(given.value, crate::release::Selector::Commit(_)));
    let needs_a_tarball = sources.artifact_path.is_some()
        || is_a_commit
        || !sources.pins.is_empty()
        || request.settings.prefix_is_a_flag;
    let method = match (&node.installed, request.method) {
        (Some(installed), _)
            if installed.method == Method::Rpm
                && request.method.is_none()
                && sources.artifact_path.is_some() =>
        {
            Some(Method::Tar)
        }
        (Some(installed), None) => Some(installed.method),
        (_, None) if needs_a_tarball => Some(Method::Tar),
        (_, method) => method.or(request.rpm.site.as_ref().map(|_| Method::Rpm)),
    };
    if method == Some(Method::Tar) {
        return Ok(None);
    }
    match PackageManager::detect(root) {
        None if method.is_some() && root.is_live() => Err(Error::usage(
            "the RPM method needs yum, dnf or zypper",
            Remedy::method("tar").worded("Use --method tar."),
        )),
        None if method.is_some() => Err(Error::usage(
            "no package manager is run for another root",
            Remedy::method("tar").worded("Use --method tar,").and("or run this in a chroot."),
        )),
        found => Ok(found.filter(|manager| method.is_some() || manager.is_the_default)),
    }
}

/// The host would get its RPMs from the internet, though the user has named a mirror.
/// install.sh does just that with its variable, so only the flag is refused, on a new host.
pub fn unused_mirror(
    manager: &PackageManager,
    request: &Install,
    node: &Rke2State,
    root: &Root,
) -> Result<Option<Check>> {
    let sources = &request.release.sources;
    if sources.artifact_url.is_none() || request.rpm.site.is_some() {
        return Ok(None);
    }
    let present = manager.repository_files(root)?.first().and_then(|file| root.peek(file));
    if present.as_deref().and_then(rpm::settings_in).is_some_and(|(mirror, _)| mirror.is_some()) {
        return Ok(None);
    }
    if node.installed.is_some() {
        let check = Check::warn(
            CheckId::NodeMirror,
            format!(
                "this node has RKE2 from RPMs, which {} takes from its repositories, and not from \
                 the mirror of the releases",
                manager.name()
            ),
            Remedy::RpmMirror.worded(
                "Name a mirror of the RPMs with --rpm-url, or in a cluster file with `rpm-url`.",
            ),
        );
        return Ok(sources.url_is_a_flag.then_some(check));
    }
    let check = Check::fail(
        CheckId::NodeMirror,
        format!(
            "this host has {}, so it would get RPMs from RKE2's own site, and not from the mirror \
             of the releases",
            manager.name()
        ),
        Remedy::method("tar")
            .worded("Add `--method tar`")
            .and("to install from that mirror, or")
            .and(Remedy::RpmMirror.worded("name a mirror of the RPMs with --rpm-url.")),
    );
    Ok(Some(check.fatal_if(sources.url_is_a_flag)))
}

/// `None` if the node has that release. The repository's file is added to `settings`.
pub fn wanted(
    manager: PackageManager,
    target: &ReleaseResolver<'_>,
    unnamed: Unnamed,
    intent: ServiceIntent,
    settings: &mut Vec<FileChange>,
    context: &Context,
) -> Result<Option<Packages>> {
    let ReleaseResolver { request, node, root, fetcher, .. } = target;
    let wish = &request.release;
    let name = target.name(unnamed)?;
    let is_in_place = node.version().is_some_and(|installed| match &name {
        StoreName::Version(version) => version == installed,
        StoreName::Commit(commit) => installed
            .to_string()
            .split_once("+dev.")
            .is_some_and(|(_, start)| commit.to_string().starts_with(start)),
    });
    let path = manager.repositories.join("rancher-rke2.repo");
    let others = manager.repository_files(root)?;
    let present = others.first().and_then(|file| root.peek(file));
    let (site, stream) = present.as_deref().and_then(rpm::settings_in).unzip();
    let is_a_candidate = name.version().is_some_and(|version| version.to_string().contains('-'));
    let channel = request
        .rpm
        .channel
        .clone()
        .or(is_a_candidate.then(|| "testing".into()))
        .or(stream)
        .unwrap_or("stable".into());
    let site = request.rpm.site.clone().or(site.flatten());
    let repository = Repository {
        site: site.as_ref(),
        channel: &channel,
        distribution: &manager.distribution,
        arch: wish.platform.arch,
        version: name.version(),
    };
    // A run may have died after the packages and before its commit, which takes the file back.
    let is_behind = || {
        present.as_ref().zip(name.version()).is_some_and(|(file, version)| {
            !file.contains(&format!("/{}.{}/", version.minor().0, version.minor().1))
        })
    };
    // A node that has its RPMs from elsewhere keeps that source, unless it mirrors upstream's layout.
    let has_its_own_source = node.installed.is_some()
        && request.rpm.site.is_none()
        && present.as_deref().and_then(rpm::settings_in).is_none_or(|(mirror, _)| {
            mirror.is_some() && !is_behind() && request.rpm.channel.is_none()
        });
    if !has_its_own_source && (!is_in_place || is_behind() || request.rpm.site.is_some()) {
        let text = repository.file();
        let others = others.into_iter().filter(|other| *other != path);
        let access = if text.contains('@') { FileAccess::Secret } else { FileAccess::Public };
        settings.extend(others.map(|other| FileChange::removal(other, "an earlier repository")));
        settings.extend(change_unless_in_place(root, &path, text, access, "RKE2's repositories")?);
    }
    if is_in_place {
        return Ok(None);
    }
    let guard = match node.installed.is_some() {
        true if intent.restarts() || node.service.is_some() && !node.is_started() => None,
        true => Some(Check::fail(
            CheckId::NodeMethod,
            "changing RKE2's RPMs restarts a running service",
            Remedy::OneNodeFlag.worded("Use `rke2-install upgrade`, or add --restart."),
        )),
        false => {
            let message = format!(
                "RKE2 is installed from RPMs with {}, so a system update can upgrade and restart \
                 it",
                manager.name()
            );
            Some(Check::warn(
                CheckId::NodeRpm,
                message,
                Fix::from(format!("Hold it with `{}`, or", manager.lock_command()))
                    .and(Remedy::method("tar").worded("use --method tar.")),
            ))
        }
    };
    context.enforce(guard)?;
    let source = choose::source(wish, fetcher);
    let mut images = wish
        .sources
        .artifact_path
        .as_ref()
        .map(|dir| Release::images_in(dir, wish.platform, &wish.sources.pins))
        .transpose()?
        .unwrap_or_default();
    let mut names = Vec::new();
    let mut files = Vec::new();
    match &name {
        StoreName::Version(version) => {
            let release = request.rpm.release.as_deref();
            names.push(rpm::package(&node.role.to_string(), version, release));
            // zypper and yum downgrade only the packages that are named.
            if node.version() > Some(version) {
                names.push(rpm::package("common", version, release));
            }
        }
        StoreName::Commit(commit) => {
            for kind in ["common".into(), node.role.to_string()] {
                let file =
                    format!("rke2-{kind}-{commit}.{}.rpm", manager.distribution.replace('/', ""));
                let pin = wish.sources.pins.iter().find(|pin| pin.asset.as_ref() == Some(&file));
                files.push((source.commit_bucket()?.join(&file), pin.map(|pin| pin.digest)));
            }
            if images.is_empty() {
                images = source.release(&name, None)?.images;
            }
        }
    }
    let shown =
        if has_its_own_source { "this machine's repositories".into() } else { repository.shown() };
    let is_older = name.version().zip(node.version()).is_some_and(|(new, old)| new < old);
    Ok(Some(Packages {
        manager,
        names,
        files,
        version: name.version().cloned(),
        is_older,
        repository: shown,
        images,
        images_dir: target.images_dir(),
        proxies: context.downloads.proxies.clone(),
    }))
}
