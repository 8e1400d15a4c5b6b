//! Has the running RKE2 import the next release's image archives, and sees whether it has.
//!
//! k3s's `pkg/agent/containerd/watcher.go` imports each file that appears in the folder of images
//! with an archive's ending, and `containerd.go` pins and retags its images as at a start. The old
//! archives stay, so the installed release still starts. Each start imports the early copies again.
//! The result is only logged, since the watcher writes its cache file only if somebody has made one.

use crate::checks::CheckInput;
use crate::cluster::protocol::facts::{Imported, milliseconds};
use crate::cluster::protocol::{ImageOffer, ImportState};
use crate::config::Mask;
use crate::error::Result;
use crate::host::files::{self, DirAccess, FileAccess, SpaceCheck};
use crate::host::{NodePath, Root, system};
use crate::logs::line;
use crate::node::{Rke2State, layout, stored};
use crate::release::images;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::SystemTime;

const SEARCHED_LINES: usize = 2000;
const SEARCHED_BYTES: u64 = 1 << 20;
/// An estimate of how much larger the images are in containerd than in a compressed archive.
const GROWTH: u64 = 3;
/// RKE2's kubelet evicts pods once less than this share of the disk is free.
const EVICTION_PERCENT: u64 = 5;

#[derive(Default, Serialize, Deserialize)]
struct Record {
    copies: Vec<EarlyCopy>,
}

#[derive(Serialize, Deserialize)]
struct EarlyCopy {
    /// Its name in the folder of images.
    name: String,
    archive: Imported,
    is_imported: bool,
}

impl Record {
    fn path() -> NodePath {
        layout::state_dir().join(layout::CLUSTER).join("images.json")
    }

    fn read(root: &Root) -> Result<Self> {
        let if_damaged = "Delete it, and run the command again.";
        Ok(stored::read(root, &Self::path(), if_damaged)?.unwrap_or_default())
    }

    fn write(&self, root: &Root) -> Result<()> {
        files::replace(&root.locate(&Self::path())?, &stored::to_json(self)?, FileAccess::Secret)
    }

    /// A copy that has gone no longer keeps its images pinned across a start.
    fn keep_the_imported(&mut self, root: &Root, node: &Rke2State) {
        let dir = node.layout.images_dir();
        self.copies.retain(|copy| copy.is_imported && root.exists(&dir.join(&copy.name)));
    }
}

pub fn imported(root: &Root, node: &Rke2State) -> Result<Vec<Imported>> {
    let mut record = Record::read(root)?;
    record.keep_the_imported(root, node);
    Ok(record.copies.into_iter().map(|copy| copy.archive).collect())
}

/// Keeps the copies that an earlier run has got imported, and replaces all others.
pub fn offer(root: &Root, node: &Rke2State, bundle: &Path, offer: &ImageOffer) -> Result<()> {
    follow(root, node)?;
    let of_the_offer = |digest| Imported { version: offer.version.clone(), digest };
    let mut record = Record::read(root)?;
    record.keep_the_imported(root, node);
    record
        .copies
        .retain(|copy| offer.archives.iter().any(|file| of_the_offer(file.digest) == copy.archive));
    let dir = root.locate(&node.layout.images_dir())?;
    for name in root.list(&node.layout.images_dir())? {
        let is_kept = record.copies.iter().any(|copy| copy.name == name);
        if images::release_of_an_early_copy(&name).is_some() && !is_kept {
            files::remove(&dir.join(name))?;
        }
    }

    let mut due = offer.archives.clone();
    due.retain(|file| record.copies.iter().all(|copy| copy.archive.digest != file.digest));
    let space = SpaceCheck { enabled: offer.checks_the_space };
    let store = root.locate(&node.layout.data_dir.join("agent/containerd"))?;
    let room = room_for(due.iter().map(|file| file.size).sum(), &store);
    space.require(&store, "the import of the images", room)?;

    // Each attempt has new names. RKE2 may not try a file twice, and no earlier line of its log
    // must pass for the result.
    let attempt = milliseconds(SystemTime::now());
    let name_for =
        |name: &str| images::name_of_an_early_copy(&offer.version, &format!("{attempt}_{name}"));
    record.copies.extend(due.iter().map(|file| EarlyCopy {
        name: name_for(&file.name),
        archive: of_the_offer(file.digest),
        is_imported: false,
    }));
    record.write(root)?;
    files::make_dirs(&dir, DirAccess::Shared)?;
    for file in &due {
        let (from, to) = (bundle.join(&file.name), dir.join(name_for(&file.name)));
        if std::fs::hard_link(&from, &to).is_err() {
            space.require(&dir, &file.name, file.size.saturating_add(room))?;
            copy_whole(&from, &to)?;
        }
    }
    files::sync_dir(&dir)
}

fn room_for(archives: u64, store: &Path) -> u64 {
    let disk = system::disk_size(files::existing_ancestor(store)).unwrap_or_default();
    archives.saturating_mul(GROWTH).saturating_add(disk / 100 * EVICTION_PERCENT)
}

/// RKE2 would begin to read a half-written archive, so the copy gets its ending last.
fn copy_whole(from: &Path, to: &Path) -> Result<()> {
    let partial = files::with_suffix(to, "partial");
    let copied =
        files::copy(from, &partial, FileAccess::Public).and_then(|()| files::rename(&partial, to));
    if copied.is_err() {
        let _ = files::remove(&partial);
    }
    copied
}

/// Records each import that RKE2's log shows, since the log does not keep it for ever.
pub fn follow(root: &Root, node: &Rke2State) -> Result<ImportState> {
    let mut record = Record::read(root)?;
    let log = log_of(root, node);
    let (mut state, mut has_news) = (ImportState::Done, false);
    for copy in record.copies.iter_mut().filter(|copy| !copy.is_imported) {
        match state_in(&log, &copy.name) {
            ImportState::Done => (copy.is_imported, has_news) = (true, true),
            ImportState::Failed(said) => {
                let mask = Mask::of(&CheckInput::of(root, node).secrets());
                state = ImportState::Failed(line::readable(&mask.line(&said)));
            }
            waiting if state == ImportState::Done => state = waiting,
            ImportState::Waiting(_) => {}
        }
    }
    if has_news {
        record.write(root)?;
    }
    Ok(state)
}

/// With `log` in its config, RKE2 writes to that file instead of the journal.
fn log_of(root: &Root, node: &Rke2State) -> Vec<String> {
    let mut lines = system::service_log(node.role.service(), SEARCHED_LINES);
    let file = node.config.text("log").and_then(|path| root.locate(&path.parse().ok()?).ok());
    if let Some(file) = file.filter(|file| file.is_file()) {
        lines.extend(files::tail(&file, SEARCHED_BYTES).unwrap_or_default());
    }
    lines
}

/// The wording differs between releases. All name the file, and only a success says "Imported".
fn state_in(log: &[String], name: &str) -> ImportState {
    for line in log.iter().rev().filter(|line| line.contains(name)) {
        if let Some((_, message)) = line.split_once("level=error msg=") {
            return ImportState::Failed(message.into());
        }
        if line.contains("Imported ") {
            return ImportState::Done;
        }
    }
    ImportState::Waiting(name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_releases_wording_gives_the_result() {
        let state = |level: &str, message: &str| {
            state_in(&[format!("time=\"x\" level={level} msg=\"{message}\"")], "a.tar")
        };
        for done in ["Imported images from /a.tar in 3s", "Imported 9 images from /a.tar in 3s"] {
            assert_eq!(state("info", done), ImportState::Done);
        }
        for open in ["Importing images from /a.tar", "Imported images from /b.tar in 3s"] {
            assert_eq!(state("info", open), ImportState::Waiting("a.tar".into()));
        }
        for failed in [
            "Failed to import /a.tar: EOF",
            "Error encountered while importing /a.tar: EOF",
            "Failed to process image event: failed to import /a.tar: EOF",
        ] {
            assert_eq!(state("error", failed), ImportState::Failed(format!("\"{failed}\"")));
        }
    }
}
