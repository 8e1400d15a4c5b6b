//! Keeps the files of a release that is replaced, and restores them.
//!
//! They are kept as they were found, whoever installed them, so a rollback needs no download.

use super::staging::{Staged, Stager};
use crate::error::{Code, Error, Remedy, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{NodePath, Os, Platform};
use crate::node::{FileRecord, Installed, ReleaseRecord, is_the_users};
use crate::plan::{Content, Direction, NewFile};
use crate::release::images;

impl Stager<'_> {
    /// Adds to `staged` what becomes of the installed release.
    pub fn retire(&self, staged: &mut Staged, direction: Direction) -> Result<()> {
        let Some(old) = self.node.record() else { return Ok(()) };
        let is_rollback = direction == Direction::Back;
        let is_another = old.store != staged.record.store;
        let old = &if is_another && !is_rollback {
            self.with_its_archives(old, staged)?
        } else {
            old.clone()
        };
        let in_use = staged.paths();
        let brings_images = !staged.images.is_empty() || !staged.record.images.is_empty();
        let is_there = |file: &&FileRecord| {
            self.root.exists(&file.path) && !is_the_users(self.root, &file.path)
        };
        let (unused_files, unused_images): (Vec<_>, Vec<_>) = (
            old.files
                .iter()
                .filter(is_there)
                .filter(|file| !in_use.contains(&file.path))
                .cloned()
                .collect(),
            old.images
                .iter()
                .filter(is_there)
                .filter(|image| !in_use.contains(&image.path))
                .cloned()
                .collect(),
        );
        // Without new archives, the old ones may be all that the node has.
        if is_another && (brings_images || is_rollback) {
            staged.removed.extend(unused_images.into_iter().map(|image| image.path));
        } else {
            staged.record.images.extend(unused_images);
        }
        if is_another {
            staged.removed.extend(unused_files.into_iter().map(|file| file.path));
        }
        if is_another && !is_rollback && self.is_worth_keeping() {
            staged.replaced = Some(self.keep(old, staged)?);
        }
        Ok(())
    }

    /// The scripts place archives that are on no record. They go with the release that they are of.
    fn with_its_archives(&self, old: &ReleaseRecord, staged: &Staged) -> Result<ReleaseRecord> {
        let mut old = old.clone();
        let new = staged
            .images
            .iter()
            .map(|image| &image.path)
            .chain(staged.record.images.iter().map(|image| &image.path));
        let Some(dir) = new.map(NodePath::parent).next() else { return Ok(old) };
        let platform = Platform { os: Os::HOST, arch: old.arch };
        let paths = self
            .root
            .list(&dir)?
            .into_iter()
            .filter(|name| images::stem_of(name, platform).is_some())
            .map(|name| dir.join(name));
        let in_use = staged.paths();
        let unrecorded: Vec<NodePath> = paths
            .filter(|path| {
                !in_use.contains(path) && old.images.iter().all(|image| image.path != *path)
            })
            .collect();
        old.images
            .extend(unrecorded.iter().filter_map(|path| self.as_found(path, FileAccess::Public)));
        Ok(old)
    }

    /// A damaged release, or one that never proved itself, must not displace the one before it.
    fn is_worth_keeping(&self) -> bool {
        let is_whole = |installed: &Installed| !installed.damaged.contains(&self.layout.binary());
        !self.node.has_an_unproven_release() && self.node.installed.as_ref().is_some_and(is_whole)
    }

    fn keep(&self, old: &ReleaseRecord, staged: &mut Staged) -> Result<ReleaseRecord> {
        let files = old.files.iter().filter_map(|file| self.as_found(&file.path, file.access));
        let mut kept = ReleaseRecord { files: files.collect(), images: Vec::new(), ..old.clone() };
        // An archive that the scripts placed is on no record, and may be about to be overwritten.
        let unrecorded = staged
            .images
            .iter()
            .map(|new| &new.path)
            .filter(|&path| old.images.iter().all(|image| image.path != *path));
        let images = old.images.iter().map(|image| &image.path).chain(unrecorded);
        kept.images = images.filter_map(|path| self.as_found(path, FileAccess::Public)).collect();

        let leaves = |image: &&FileRecord| {
            !staged.record.images.iter().any(|stays| stays.path == image.path)
        };
        // An environment file stays in place, and a copy might show its secrets.
        let replaced = kept.files.iter().filter(|file| !is_the_users(self.root, &file.path));
        for file in replaced.chain(kept.images.iter().filter(leaves)) {
            let content =
                Content::Copy { file: self.root.locate(&file.path)?, digest: file.digest };
            let path = self.layout.store().replaced_file(&old.store, &file.path);
            staged.for_store.push(NewFile {
                path,
                content,
                access: file.access,
                dir_access: DirAccess::Shared,
            });
        }
        Ok(kept)
    }

    /// Stages a kept release, after hashing each file.
    pub fn restore(&self, previous: &ReleaseRecord) -> Result<Staged> {
        let mut staged =
            Staged::of(ReleaseRecord { files: Vec::new(), images: Vec::new(), ..previous.clone() });
        let groups = [
            (&previous.files, &mut staged.record.files, &mut staged.files, true),
            (&previous.images, &mut staged.record.images, &mut staged.images, false),
        ];
        for (wanted, in_place, to_write, is_needed) in groups {
            for file in wanted {
                if file.path.name().ends_with(".env") || is_the_users(self.root, &file.path) {
                    in_place.extend(self.as_found(&file.path, file.access));
                    continue;
                }
                let kept = self
                    .root
                    .locate(&self.layout.store().replaced_file(&previous.store, &file.path))?;
                if let Some(found) =
                    self.already_in_place(&file.path, file.access, Some(file.digest))
                {
                    in_place.push(found);
                } else if is_needed || kept.exists() {
                    if !files::has_digest(&kept, file.digest).unwrap_or(false) {
                        let version = &previous.version;
                        let fix = Remedy::run(format!(
                            "install --version {version} --restart --skip-check version.downgrade"
                        ))
                        .worded(format!(
                            "Install it anew: `rke2-install --version {version} --restart \
                             --skip-check version.downgrade`."
                        ));
                        return Err(Error::new(
                            Code::ChecksumMismatch,
                            format!("the kept file {} is missing or changed", kept.display()),
                            fix,
                        ));
                    }
                    let content = Content::Copy { file: kept, digest: file.digest };
                    to_write.push(NewFile {
                        path: file.path.clone(),
                        content,
                        access: file.access,
                        dir_access: DirAccess::Public,
                    });
                }
            }
        }
        Ok(staged)
    }
}
