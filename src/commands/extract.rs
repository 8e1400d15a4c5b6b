//! `extract`: unpacks a verified tarball into its folder in the store, or into any folder.

use crate::apply::Lock;
use crate::error::Result;
use crate::host::files::{self, DirAccess};
use crate::host::system;
use crate::node::Rke2State;
use crate::plan::Chore;
use crate::release::Release;
use crate::release::archive::{Member, Unpacker};
use crate::request::Stage;
use crate::resolve::choose;
use crate::run::{Answer, Context, PathField};
use std::path::Path;

pub fn run(request: &Stage, context: &Context) -> Result<Answer<PathField>> {
    let wish = &request.release;
    let _node_lock = if request.output.is_none() && wish.sources.artifact_path.is_none() {
        context.take_node()?
    } else {
        None
    };
    let folder = match &wish.sources.artifact_path {
        Some(folder) => folder.clone(),
        None => {
            let store = choose::store(request, &Rke2State::observe(&context.root, None, None)?)?;
            let newest = choose::stored(request, context, &store)?.pop();
            let (name, folder) = newest.ok_or_else(|| choose::not_downloaded(request, &store))?;
            context.report.set_version(name.version());
            folder
        }
    };
    let release = Release::in_folder(&folder, wish.platform, &wish.sources.pins)?;
    let tarball = folder.join(&release.tarball.name);
    let target = request.output.clone().unwrap_or_else(|| folder.join("files"));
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

        placed.and_then(|changed| removed.map(|()| changed))?
    };
    if changed {
        context.report.add_step(&Chore::Extract { tarball: &tarball, into: &target });
    }
    let text = if context.dry_run { String::new() } else { target.display().to_string() };
    Ok(Answer::new(text, PathField::of(&target)))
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
