//! The files that the user gives besides the config: manifests, static pods, image archives and others.

use crate::checks::{Check, CheckId};
use crate::config::charts::{ANNOTATION, Rewriting};
use crate::config::{Config, manifests};
use crate::error::{Error, FileContext, Remedy, Result};
use crate::host::files::{self, FileAccess};
use crate::host::{NodePath, Os, Role, Root};
use crate::node::rke2::GivenPaths;
use crate::node::{Layout, Rke2State, StaticPod, stored};
use crate::plan::{Content, FileChange, Reader};
use crate::release::images;
use crate::request::{GivenFiles, Install};
use crate::resolve::destination::Destinations;
use crate::resolve::files::{change_unless_in_place, with_a_diff};
use crate::run::Context;
use crate::text::list;
use std::path::Path;

/// The changes for those that are not in place yet.
pub fn changes(
    given: &GivenFiles,
    node: &Rke2State,
    layout: &Layout,
    config: &Config,
    context: &Context,
) -> Result<Vec<FileChange>> {
    require_fit(given, node.role)?;
    let destinations = Destinations { root: &context.root, layout, config };
    let mut changes = Vec::new();
    let mut add = |path: &NodePath, bytes: &[u8], purpose, reader| -> Result<()> {
        if context.root.locate(path)?.is_dir() {
            let fix = "Give the whole path of the file, with its name.";
            return Err(Error::usage(format!("{path} is a folder"), fix));
        }
        let change =
            change_unless_in_place(&context.root, path, bytes, FileAccess::Secret, purpose)?;
        let Some(change) = change else { return Ok(()) };
        // A manifest with a HelmChart does not stay as it was given, because RKE2 rewrites it.
        if let Some((rewriting, placed)) = placed_manifest(path, node, &context.root)?
            && let Ok(given) = str::from_utf8(bytes)
        {
            if rewriting.has_turned(given, &placed) {
                return Ok(());
            }
            context.enforce(rewriting.drops_values(given, &placed).then(|| lost_values(path)))?;
        }
        if changes.iter().any(|other: &FileChange| other.path == change.path) {
            let message = format!("two of the given files would be written to {}", change.path);
            return Err(Error::usage(message, "Give only one of them."));
        }
        destinations.require_open(&change.path)?;
        let change = with_a_diff(change, rewriting_of(path, node), &context.root)?;
        changes.extend(destinations.keeping_the_old(change.read_by(reader))?);
        Ok(())
    };
    for (path, file) in &given.others {
        add(path, &file.bytes, "a file of yours", Reader::Rke2AtItsStart)?;
    }
    for (name, text) in &given.manifests {
        let path = layout.data_dir.join("server/manifests").join(name);
        add(&path, text.as_bytes(), "a manifest", Reader::Rke2AtAnyTime)?;
    }
    for (name, text) in &given.static_pods {
        let path = layout.data_dir.join("agent/pod-manifests").join(name);
        add(&path, text.as_bytes(), "a static pod", Reader::Rke2AtAnyTime)?;
    }
    for archive in &given.image_archives {
        changes.extend(image_archive(archive, layout, context)?);
    }
    if node.role == Role::Server {
        changes.extend(record(given, context)?);
    }
    Ok(changes)
}

/// `None` if the record has all of their paths, and none of those that are removed.
fn record(given: &GivenFiles, context: &Context) -> Result<Option<FileChange>> {
    if given.others.is_empty() && given.removed.is_empty() {
        return Ok(None);
    }
    let mut record = GivenPaths::read(&context.root)?;
    let known = record.paths.clone();
    record.paths.retain(|path| !given.removed.contains(path));
    // A file that a failed trial puts back must be in the record again.
    let reader = if record.paths == known { Reader::Host } else { Reader::Unknown };
    for (path, _) in &given.others {
        if !record.paths.contains(path) {
            record.paths.push(path.clone());
        }
    }
    if record.paths == known {
        return Ok(None);
    }
    let purpose = "the list of your files, for backups";
    let change = FileChange::public(GivenPaths::path(), stored::to_json(&record)?, purpose);
    Ok(Some(change.read_by(reader)))
}

/// The text of the manifest at `path`, with the way in which this server rewrites it.
fn placed_manifest(
    path: &NodePath,
    node: &Rke2State,
    root: &Root,
) -> Result<Option<(Rewriting, String)>> {
    let Some(rewriting) = rewriting_of(path, node) else { return Ok(None) };
    // A file that cannot be read or compared is written again.
    let Ok(placed) = manifests::read(&root.locate(path)?) else { return Ok(None) };
    let Ok(placed) = String::from_utf8(placed) else { return Ok(None) };
    Ok(Some((rewriting, placed)))
}

/// `None` unless `path` is a manifest on a node that has a release.
pub fn rewriting_of(path: &NodePath, node: &Rke2State) -> Option<Rewriting> {
    let is_a_manifest = path.is_inside(&node.layout.data_dir.join("server/manifests"));
    let version = node.version().filter(|_| is_a_manifest)?;
    Some(Rewriting::of(version.minor(), &node.launch.variables))
}

fn lost_values(path: &NodePath) -> Check {
    Check::warn(
        CheckId::ConfigChart,
        format!(
            "a HelmChart in {path} loses the values spec.set.global.*, such as the default \
             registry, which RKE2 had added and no longer adds"
        ),
        format!(
            "If the chart needs them, give it the annotation `{ANNOTATION}: \"true\"` and restart \
             RKE2, or set them in the chart."
        ),
    )
}

fn require_fit(given: &GivenFiles, role: Role) -> Result<()> {
    if role == Role::Agent && !given.manifests.is_empty() {
        let message = "manifests are for servers, and this node is an agent";
        return Err(Error::usage(message, "Leave it out."));
    }
    for (name, _) in &given.static_pods {
        if StaticPod::ALL.iter().any(|pod| *name == format!("{}.yaml", pod.name())) {
            let message = format!("RKE2 writes the static pod {name} itself, at each start");
            return Err(Error::usage(message, "Change that pod through config.yaml."));
        }
    }
    Ok(())
}

/// Older releases of RKE2 import archives only when they start.
fn image_archive(file: &Path, layout: &Layout, context: &Context) -> Result<Option<FileChange>> {
    let path = layout.images_dir().join(file.file_name().unwrap_or_default().to_string_lossy());
    let place = context.root.locate(&path)?;
    let size = file.metadata().on("read", file)?.len();
    let digest = files::digest(file)?;
    if place.metadata().is_ok_and(|found| found.len() == size) && files::has_digest(&place, digest)?
    {
        return Ok(None);
    }
    context.fetcher().space.require(&place, path.name(), size)?;
    Ok(Some(FileChange {
        path,
        content: Some(Content::Foreign { file: file.into(), digest }),
        access: FileAccess::Public,
        purpose: "an image archive",
        reader: Reader::Rke2AtItsStart,
        diff: None,
    }))
}

/// No checksum list covers the archives that someone has added to a bundle.
pub fn left_out_of(bundle: &Path, request: &Install) -> Option<Check> {
    let given = &request.settings.files.image_archives;
    let mut names = files::list(bundle).ok()?;
    names.retain(|name| images::is_imported(name) && !name.starts_with("rke2"));
    names.retain(|name| !given.iter().any(|archive| archive.ends_with(name)));
    let first = Os::HOST.command_word(&bundle.join(names.first()?).to_string_lossy());
    Some(Check::warn(
        CheckId::ImagesLeftOut,
        format!(
            "these archives in the bundle are not the release's, and are left out: {}",
            list(&names)
        ),
        Remedy::OneNodeFlag
            .worded(format!("To install one, add `--image-archive {first}` to this command.")),
    ))
}
