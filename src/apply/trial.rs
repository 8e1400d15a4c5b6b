//! Opens, advances and ends a trial, for RKE2 and for Rancher's agent alike.

use crate::config::charts;
use crate::error::Result;
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{NodePath, Root};
use crate::node::stored;
use crate::node::trial::{Kept, Trial, TrialDetails};
use crate::plan::{Content, NewFile, Restoration};

/// A file that a run writes or removes, and that a failed trial puts back.
pub struct OnTrial<'a> {
    pub path: &'a NodePath,
    /// `None` if the file is removed.
    pub content: Option<&'a Content>,
    pub access: FileAccess,
}

impl<'a> From<&'a NewFile> for OnTrial<'a> {
    fn from(file: &'a NewFile) -> Self {
        Self { path: &file.path, content: Some(&file.content), access: file.access }
    }
}

/// The files that store a trial of `changes`. They go into the same transaction as those.
///
/// A trial that is still `open` keeps the content that it has, because that is what last worked.
pub fn open<'a, D: TrialDetails>(
    root: &Root,
    open: Option<&Trial<D>>,
    details: D,
    changes: impl IntoIterator<Item = impl Into<OnTrial<'a>>>,
) -> Result<Vec<NewFile>> {
    let mut kept = open.map(|trial| trial.kept.clone()).unwrap_or_default();
    let mut to_write = Vec::new();
    for change in changes {
        let OnTrial { path, content, access } = change.into();
        let written_objects = match content {
            Some(Content::Link(_)) => continue,
            Some(Content::Bytes(bytes)) => charts::lasting_digest(bytes),
            _ => None,
        };
        let written = content.and_then(Content::digest);
        let is_removed = content.is_none();
        let index = kept.iter().position(|known| known.path == *path).unwrap_or(kept.len());
        if let Some(known) = kept.get_mut(index)
            && known.is_still_on_trial(root)
        {
            *known = Kept { written, written_objects, is_removed, ..known.clone() };
            continue;
        }
        let file = root.locate(path)?;
        let digest = if file.is_file() { Some(files::digest(&file)?) } else { None };
        if let Some(digest) = digest {
            let content = Content::Copy { file, digest };
            to_write.push(private(Trial::<D>::kept_file(index), content, access));
        }
        let entry =
            Kept { path: path.clone(), access, digest, written, written_objects, is_removed };
        match kept.get_mut(index) {
            Some(outdated) => *outdated = entry,
            None => kept.push(entry),
        }
    }
    let json = stored::to_json(&Trial { details, kept, has_restarted: false })?;
    to_write.push(private(Trial::<D>::path(), Content::Bytes(json), FileAccess::Secret));
    Ok(to_write)
}

fn private(path: NodePath, content: Content, access: FileAccess) -> NewFile {
    NewFile { path, content, access, dir_access: DirAccess::Private }
}

/// Best effort. Without this note, the next run starts a service that it finds stopped.
pub fn note_restart<D: TrialDetails>(root: &Root) {
    let note = || {
        let Some(trial) = Trial::<D>::read(root)? else { return Ok(()) };
        let json = stored::to_json(&Trial { has_restarted: true, ..trial })?;
        files::replace(&root.locate(&Trial::<D>::path())?, &json, FileAccess::Secret)
    };
    let _ = note();
}

/// What it takes to undo the trial. A file that someone else has changed since stays as it is.
pub fn restorations<D: TrialDetails>(root: &Root, trial: &Trial<D>) -> Result<Vec<Restoration>> {
    let mut restorations = Vec::new();
    for (index, kept) in trial.kept.iter().enumerate() {
        if !kept.is_still_on_trial(root) {
            continue;
        }
        match kept.digest {
            Some(digest) if !kept.has_content(root, digest) => {
                let file = root.locate(&Trial::<D>::kept_file(index))?;
                let content = Content::Copy { file, digest };
                restorations.push(Restoration::Write(private(
                    kept.path.clone(),
                    content,
                    kept.access,
                )));
            }
            None if root.has_entry(&kept.path) => {
                restorations.push(Restoration::Remove(kept.path.clone()))
            }
            Some(_) | None => {}
        }
    }
    Ok(restorations)
}

pub fn end<D: TrialDetails>(root: &Root) -> Result<()> {
    if !root.exists(&Trial::<D>::dir()) {
        return Ok(());
    }
    // The record goes first, so that it never names a file that has gone.
    files::remove(&root.entry(&Trial::<D>::path())?)?;
    files::remove_tree(&root.entry(&Trial::<D>::dir())?)
}
