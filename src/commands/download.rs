//! `download`: a verified tarball and its checksum list, in the store or in a folder.

use super::request::Stage;
use super::{Context, Outcome, choose};
use crate::apply::{Lock, Transaction};
use crate::error::Result;
use crate::host::files::{self, DirAccess, FileAccess};
use crate::node::Node;
use crate::release::{Fetcher, Release, checksum_name};
use std::path::Path;

pub fn run(request: &Stage, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let (wish, fetcher) = (&request.release, context.fetcher());
    let resolve = |node: Option<&Node>, outcome: &mut Outcome| -> Result<_> {
        let installed = node.and_then(Node::record).map(|record| &record.store);
        let (name, why) = choose::release_name(wish, &fetcher, installed)?;
        context.console.info(format!("Release: {name} ({why})"));
        choose::warn_if_plain(&fetcher, wish.sources.artifact_url.as_ref());
        outcome.version = name.version().cloned();
        Ok(name)
    };
    let source = choose::source(wish, &fetcher);

    if let Some(folder) = &request.output {
        let release = source.release(&resolve(None, outcome)?, None)?;
        let _lock = (!context.dry_run)
            .then(|| Lock::folder(folder, context.timeout, context.console))
            .transpose()?;
        return fetch(&release, folder, &fetcher, context, outcome);
    }
    let _lock = context.take_node(outcome)?;
    let node = Node::observe(&context.root, None, None)?;
    let (store, name) = (choose::store(request, &node)?, resolve(Some(&node), outcome)?);
    let folder = context.root.locate(&store.folder(&name))?;
    let release = source.release(&name, Some(&folder))?;
    if context.dry_run || folder.is_dir() {
        return fetch(&release, &folder, &fetcher, context, outcome);
    }
    Transaction::run(&context.root, |transaction| {
        transaction.declare_dir(&store.dir.parent(), DirAccess::Guarded);
        transaction.declare_dir(&store.folder(&name), DirAccess::Shared);
        transaction.begin()?;
        fetch(&release, &folder, &fetcher, context, outcome)
    })
}

fn fetch(
    release: &Release,
    folder: &Path,
    fetcher: &Fetcher<'_>,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<()> {
    for asset in [&release.tarball].into_iter().chain(&release.images) {
        let path = folder.join(&asset.name);
        let is_new = if context.dry_run {
            asset.read_from(&path, |_| Ok(())).is_err()
        } else if let Some(received) = fetcher.fetch(asset, &path, |_| Ok(()))?.received {
            files::rename(&received.0, &path)?;
            files::sync_dir(folder)?;
            true
        } else {
            false
        };
        if is_new {
            outcome.add_step("download", format!("download {}", path.display()));
        }
    }
    let list = folder.join(checksum_name(release.platform.arch));
    if let Some(bytes) = release.checksums.unless_at(&list) {
        if !context.dry_run {
            files::replace(&list, bytes, FileAccess::Public)?;
        }
        outcome.add_step("download", format!("download {}", list.display()));
    }
    if !context.dry_run {
        outcome.summary = folder.display().to_string();
    }
    outcome.path = Some(folder.display().to_string());
    Ok(())
}
