//! `extract`: unpacks a verified tarball into its folder in the store, or into any folder.

use super::request::Stage;
use super::{Context, Outcome, choose};
use crate::apply::Lock;
use crate::error::Result;
use crate::host::files::{self, DirAccess};
use crate::host::system;
use crate::node::Node;
use crate::release::Release;
use crate::release::archive::{Member, Unpacker};
use std::path::Path;

pub fn run(request: &Stage, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let wish = &request.release;
    let _node_lock = if request.output.is_none() && wish.sources.artifact_path.is_none() {
        context.take_node(outcome)?
    } else {
        None
    };
    let folder = match &wish.sources.artifact_path {
        Some(folder) => folder.clone(),
        None => {
            let store = choose::store(request, &Node::observe(&context.root, None, None)?)?;
            let newest = choose::stored(request, context, &store)?.pop();
            let (name, folder) = newest.ok_or_else(|| choose::not_downloaded(request, &store))?;
            outcome.version = name.version().cloned();
            folder
        }
    };
    let release = Release::in_folder(&folder, wish.platform, &wish.sources.pins)?;
    let (tarball, target) = (
        folder.join(&release.tarball.name),
        request.output.clone().unwrap_or_else(|| folder.join("files")),
    );
    let unpack = |into: Option<&Path>| {
        let unpacker = Unpacker { os: wish.platform.os, into, space: context.fetcher().space };
        release.tarball.read_from(&tarball, |stream| unpacker.unpack(stream))
    };

    let changed = if context.dry_run {
        unpack(None)?.iter().any(|member| !is_in_place(member, &target))
    } else {
        let _lock = Lock::folder(&target, context.timeout, context.console)?;
        let scratch = target.join(".rke2-install-staging");
        files::make_dirs(&scratch, DirAccess::Private)?;
        let placed = unpack(Some(&scratch)).and_then(|members| place(&members, &target));
        let removed = files::remove_tree(&scratch);
        outcome.summary = target.display().to_string();
        placed.and_then(|changed| removed.map(|()| changed))?
    };
    if changed {
        outcome
            .add_step("extract", format!("unpack {} into {}", tarball.display(), target.display()));
    }
    outcome.path = Some(target.display().to_string());
    Ok(())
}

fn is_in_place(member: &Member, target: &Path) -> bool {
    let path = target.join(&member.name);
    files::has_digest(&path, member.digest).unwrap_or(false)
        && (member.access != files::FileAccess::Executable || system::is_executable(&path))
}

/// Each file is replaced whole; others in the folder stay. True if any was.
fn place(members: &[Member], target: &Path) -> Result<bool> {
    let mut changed = false;
    for member in members.iter().filter(|member| !is_in_place(member, target)) {
        let path = target.join(&member.name);
        files::make_dirs(path.parent().unwrap_or(target), DirAccess::Shared)?;
        files::rename(&member.staged, &path)?;
        files::sync_parent(&path)?;
        changed = true;
    }
    Ok(changed)
}
