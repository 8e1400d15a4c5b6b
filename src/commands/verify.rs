//! `verify`: hashes downloaded and installed files anew. It changes nothing.

use super::bundle::{TOOL_CHECKSUM, tool_name};
use super::request::Stage;
use super::{Context, Outcome, choose};
use crate::checks::Check;
use crate::error::{Code, Error, Result};
use crate::host::files;
use crate::node::{Node, ReleaseRecord, is_masked};
use crate::release::archive::Unpacker;
use crate::release::{Asset, ChecksumList, Origin, Release};
use crate::text::list;
use std::path::Path;

pub fn run(request: &Stage, context: &Context, outcome: &mut Outcome) -> Result<()> {
    if let Some(folder) = &request.release.sources.artifact_path {
        return verify_folder(request, folder, context, outcome);
    }
    let node = Node::observe(&context.root, None, None)?;
    let store = choose::store(request, &node)?;
    let stored = choose::stored(request, context, &store)?;
    let recorded = node.receipt.as_ref().and_then(|receipt| receipt.release.as_ref());
    let installed = recorded.filter(|record| {
        request.release.selector.is_none() || stored.iter().any(|(name, _)| *name == record.store)
    });
    if stored.is_empty() && installed.is_none() {
        return Err(choose::not_downloaded(request, &store));
    }
    for (name, folder) in &stored {
        outcome.version = name.version().cloned();
        verify_folder(request, folder, context, outcome)?;
    }
    installed.map_or(Ok(()), |record| verify_installed(record, context, outcome))
}

fn verify_folder(
    request: &Stage,
    folder: &Path,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<()> {
    let wish = &request.release;
    outcome.path = Some(folder.display().to_string());
    let release = Release::in_folder(folder, wish.platform, &wish.sources.pins)?;
    let unpacker = Unpacker { os: wish.platform.os, into: None, space: context.fetcher().space };
    let tarball = folder.join(&release.tarball.name);
    release.tarball.read_from(&tarball, |stream| unpacker.unpack(stream))?;
    passed(outcome, "verify.asset", format!("{}: OK", tarball.display()));
    for image in &release.images {
        image.read_from(&folder.join(&image.name), |_| Ok(()))?;
        passed(outcome, "verify.asset", format!("{}: OK", folder.join(&image.name).display()));
    }
    let (name, list) = (tool_name(wish.platform.os), folder.join(TOOL_CHECKSUM));
    if let Some(raw) = files::read_small(&list)? {
        let tool = Asset {
            name: name.into(),
            digest: ChecksumList::parse(list.display(), raw).digest_of(name)?,
            origin: Origin::Local(folder.join(name)),
        };
        tool.read_from(&folder.join(name), |_| Ok(()))?;
        passed(outcome, "verify.asset", format!("{}: OK", folder.join(name).display()));
    }
    Ok(())
}

fn verify_installed(
    record: &ReleaseRecord,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<()> {
    let root = &context.root;
    outcome.version = Some(record.version.clone());
    // Image archives may be deleted once RKE2 has imported them.
    let images = record.images.iter().filter(|image| root.exists(&image.path));
    let files: Vec<_> =
        record.files.iter().filter(|file| !is_masked(root, &file.path)).chain(images).collect();
    let changed =
        list(files.iter().filter(|file| !file.has_its_content(root)).map(|file| &file.path));
    if !changed.is_empty() {
        return Err(Error::new(
            Code::ChecksumMismatch,
            format!("these files of RKE2 {} are missing or changed: {changed}", record.version),
            "Find out what changed them. To put them back, delete them and run `rke2-install \
             install`.",
        ));
    }
    passed(
        outcome,
        "verify.installed",
        format!("{} installed files of {}: OK", files.len(), record.version),
    );
    Ok(())
}

fn passed(outcome: &mut Outcome, id: &'static str, message: String) {
    outcome.summary.push_str(&format!("{message}\n"));
    outcome.checks.push(Check::pass(id, message));
}
