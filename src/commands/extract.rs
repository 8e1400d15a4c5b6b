//! `extract`: unpacks a verified tarball into its folder in the store, or into any folder.

use super::output;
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
    request.output.as_deref().map_or(Ok(()), output::require_a_folder)?;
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
    let unpack = |into: Option<&Path>| -> Result<Vec<Member>> {
        let unpacker = Unpacker { os: wish.platform.os, into, space: context.fetcher().space };
        let members = release.tarball.read_from(&tarball, |stream| unpacker.unpack(stream))?;
        if request.output.is_some() {
            require_no_loss(&members, &target)?;
        }
        Ok(members)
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

/// Files are replaced only in a folder that holds an earlier release, which more than one of their
/// names shows. An environment file that differs has the user's settings.
fn require_no_loss(members: &[Member], target: &Path) -> Result<()> {
    let present: Vec<&Member> = members
        .iter()
        .filter(|member| output::holds_something(&target.join(&member.name)))
        .collect();
    let holds_a_release = present.len() > 1 || members.len() == 1;
    for member in present {
        let path = target.join(&member.name);
        let is_replaceable = holds_a_release && !member.name.ends_with(".env") && !path.is_dir();
        if !is_replaceable && !files::has_digest(&path, member.digest).unwrap_or(false) {
            return Err(output::of_another_kind(&path, "unchanged file of an RKE2 release"));
        }
    }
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
