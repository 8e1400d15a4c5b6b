//! `verify`: hashes downloaded and installed files anew. It changes nothing.

pub mod backup;

use crate::checks::{Check, CheckId};
use crate::error::{Code, Error, Result};
use crate::host::files;
use crate::node::{ReleaseRecord, Rke2State, is_the_users};
use crate::release::archive::Unpacker;
use crate::release::tool::{TOOL_CHECKSUM, tool_name};
use crate::release::{Asset, ChecksumList, Origin, Release};
use crate::request::Stage;
use crate::resolve::choose;
use crate::run::{Answer, Context, PathField};
use crate::text::list;
use std::path::Path;

pub fn run(request: &Stage, context: &Context) -> Result<Answer<PathField>> {
    let mut last_folder = PathField::default();
    let result = verify_all(request, &mut last_folder, context);
    let passed = context.report.outcome().checks;
    let text: String = passed.iter().map(|check| format!("{}\n", check.message)).collect();
    Ok(Answer::new(text, last_folder).ending_with(result))
}

fn verify_all(request: &Stage, last_folder: &mut PathField, context: &Context) -> Result<()> {
    if let Some(folder) = &request.release.sources.artifact_path {
        *last_folder = PathField::of(folder);
        return verify_folder(request, folder, context);
    }
    let node = Rke2State::observe(&context.root, None, None)?;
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
        context.report.set_version(name.version());
        *last_folder = PathField::of(folder);
        verify_folder(request, folder, context)?;
    }
    installed.map_or(Ok(()), |record| verify_installed(record, context))
}

fn verify_folder(request: &Stage, folder: &Path, context: &Context) -> Result<()> {
    let wish = &request.release;

    let release = Release::in_folder(folder, wish.platform, &wish.sources.pins)?;
    let unpacker = Unpacker { os: wish.platform.os, into: None, space: context.fetcher().space };
    let tarball = folder.join(&release.tarball.name);
    release.tarball.read_from(&tarball, |stream| unpacker.unpack(stream))?;
    passed(context, CheckId::VerifyAsset, format!("{}: OK", tarball.display()));
    for image in &release.images {
        image.read_from(&folder.join(&image.name), |_| Ok(()))?;
        passed(
            context,
            CheckId::VerifyAsset,
            format!("{}: OK", folder.join(&image.name).display()),
        );
    }
    let name = tool_name(wish.platform.os);
    let list = folder.join(TOOL_CHECKSUM);
    if let Some(raw) = files::read_small(&list)? {
        let tool = Asset {
            name: name.into(),
            digest: ChecksumList::parse(list.display(), raw).digest_of(name)?,
            origin: Origin::Local(folder.join(name)),
        };
        tool.read_from(&folder.join(name), |_| Ok(()))?;
        passed(context, CheckId::VerifyAsset, format!("{}: OK", folder.join(name).display()));
    }
    Ok(())
}

fn verify_installed(record: &ReleaseRecord, context: &Context) -> Result<()> {
    let root = &context.root;
    context.report.set_version(Some(&record.version));
    // Image archives may be deleted once RKE2 has imported them.
    let images = record.images.iter().filter(|image| root.exists(&image.path));
    let files: Vec<_> =
        record.files.iter().filter(|file| !is_the_users(root, &file.path)).chain(images).collect();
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
        context,
        CheckId::VerifyInstalled,
        format!("{} installed files of {}: OK", files.len(), record.version),
    );
    Ok(())
}

fn passed(context: &Context, id: CheckId, message: String) {
    context.report.add_checks([Check::pass(id, message)]);
}
