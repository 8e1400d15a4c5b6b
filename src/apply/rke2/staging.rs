//! The slow and fallible part of installing a release, done while the node is still untouched.

use crate::apply::Transaction;
use crate::digest::Digest;
use crate::error::{Code, Error, FileContext, Fix, Remedy, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{NodePath, Os, Root, system};
use crate::node::rke2::templates;
use crate::node::{FileRecord, Layout, ReleaseRecord, Rke2State, is_the_users};
use crate::plan::rke2::NewRelease;
use crate::plan::{Content, NewFile};
use crate::release::archive::{Member, Unpacker};
use crate::release::{Asset, Fetcher, Received, StoreName, Version, binary, checksum_name};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub struct Staged {
    /// It lists only the files that are in place already; the executor adds the others.
    pub record: ReleaseRecord,
    pub files: Vec<NewFile>,
    pub images: Vec<NewFile>,
    /// They join the store with the commit, so that a release which is refused is not kept.
    pub for_store: Vec<NewFile>,
    received: Vec<Received>,
    /// Files of the old release that the new one lacks.
    pub removed: Vec<NodePath>,
    /// The old release, if its files are being kept.
    pub replaced: Option<ReleaseRecord>,
}

impl Staged {
    pub fn of(record: ReleaseRecord) -> Self {
        let (files, images, for_store, received, removed, replaced) = Default::default();
        Self { record, files, images, for_store, received, removed, replaced }
    }

    /// Where the new release has files.
    pub fn paths(&self) -> HashSet<NodePath> {
        let in_place = self.record.files.iter().chain(&self.record.images).map(|file| &file.path);
        let new = self.files.iter().chain(&self.images).map(|file| &file.path);
        in_place.chain(new).cloned().collect()
    }
}

#[derive(Default)]
pub struct Images {
    in_place: Vec<FileRecord>,
    pub new: Vec<NewFile>,
    received: Vec<Received>,
}

pub struct Stager<'a> {
    pub root: &'a Root,
    pub fetcher: &'a Fetcher<'a>,
    pub node: &'a Rke2State,
    pub layout: &'a Layout,
    /// The installed release's files, by path.
    recorded: HashMap<&'a NodePath, &'a FileRecord>,
}

impl<'a> Stager<'a> {
    pub fn new(
        root: &'a Root,
        fetcher: &'a Fetcher<'a>,
        node: &'a Rke2State,
        layout: &'a Layout,
    ) -> Self {
        let files =
            node.record().into_iter().flat_map(|record| record.files.iter().chain(&record.images));
        Self {
            root,
            fetcher,
            node,
            layout,
            recorded: files.map(|file| (&file.path, file)).collect(),
        }
    }

    pub fn stage(&self, transaction: &mut Transaction<'_>, new: &NewRelease) -> Result<Staged> {
        let release = &new.release;
        let store = self.layout.store();
        transaction.declare_dir(&self.layout.data_dir, DirAccess::Guarded);
        transaction.declare_dir(&self.layout.prefix, DirAccess::Public);
        let unpacked = transaction.declare_scratch(&self.layout.prefix)?;
        // A bundle's folder in the store has no name until its binary has been asked.
        let folder = match &release.name {
            Some(name) => {
                transaction.declare_dir(&store.folder(name), DirAccess::Shared);
                self.root.locate(&store.folder(name))?
            }
            None => transaction.declare_scratch(&store.dir)?,
        };
        let incoming = self.incoming(transaction, &release.images, &new.images_dir)?;
        transaction.begin()?;

        let unpacker = Unpacker { os: Os::HOST, into: Some(&unpacked), space: self.fetcher.space };
        let tarball = folder.join(&release.tarball.name);
        let fetched =
            self.fetcher.fetch(&release.tarball, &tarball, |stream| unpacker.unpack(stream))?;
        let version = self.version(new, &fetched.value)?;
        let name = release.name.clone().unwrap_or_else(|| StoreName::Version(version.clone()));
        let list = store.folder(&name).join(checksum_name(release.platform.arch));
        let mut for_store = Vec::new();
        if let Some(bytes) = release.checksums.unless_at(&self.root.locate(&list)?) {
            for_store.push(NewFile::public(list, Content::Bytes(bytes.to_vec())));
        }
        if let Some(Received(file)) = &fetched.received {
            let content =
                Content::Staged { file: file.clone(), digest: release.tarball.digest.into() };
            for_store
                .push(NewFile::public(store.folder(&name).join(&release.tarball.name), content));
        }

        let record = ReleaseRecord {
            version,
            arch: release.platform.arch,
            store: name,
            tarball_sha256: Some(release.tarball.digest),
            files: Vec::new(),
            images: Vec::new(),
        };
        let received = fetched.received.into_iter().collect();
        let mut staged = Staged { for_store, received, ..Staged::of(record) };
        for member in fetched.value {
            let file = self.adapted(member)?;
            match self.already_in_place(&file.path, file.access, file.content.digest()) {
                Some(record) => staged.record.files.push(record),
                None if is_the_users(self.root, &file.path) => {
                    staged.record.files.extend(self.as_found(&file.path, file.access));
                }
                None => staged.files.push(file),
            }
        }
        let images = self.images(&release.images, &new.images_dir, incoming.as_deref())?;
        (staged.record.images, staged.images) = (images.in_place, images.new);
        staged.received.extend(images.received);
        Ok(staged)
    }

    /// On the filesystem of the images dir, so that an archive is written once.
    pub fn incoming(
        &self,
        transaction: &mut Transaction<'_>,
        images: &[Asset],
        images_dir: &NodePath,
    ) -> Result<Option<PathBuf>> {
        let dir = self.root.follow(images_dir)?;
        let is_a_disk = system::is_mounted_or_read_only(&self.root.locate(&dir)?);
        (!images.is_empty())
            .then(|| transaction.declare_scratch(&if is_a_disk { dir } else { dir.parent() }))
            .transpose()
    }

    pub fn images(
        &self,
        images: &[Asset],
        images_dir: &NodePath,
        incoming: Option<&Path>,
    ) -> Result<Images> {
        let mut staged = Images::default();
        for (image, incoming) in images.iter().zip(incoming.iter().cycle()) {
            let path = images_dir.join(&image.name);
            if let Some(record) =
                self.already_in_place(&path, FileAccess::Public, Some(image.digest.into()))
            {
                staged.in_place.push(record);
            } else if let Some(received) = self.fetcher.copy(image, &incoming.join(&image.name))? {
                staged.new.push(NewFile::public(
                    path,
                    Content::Staged { file: received.0.clone(), digest: image.digest.into() },
                ));
                staged.received.push(received);
            }
        }
        Ok(staged)
    }

    /// For a dry run: what `stage` would find a bundle's version to be. The tarball is verified and
    /// unpacked in a temporary folder.
    pub fn version_of_a_bundle(&self, new: &NewRelease, tarball: &Path) -> Result<Version> {
        let prefix = self.root.locate(&self.layout.prefix)?;
        let usual = std::env::temp_dir();
        // A hardened host runs nothing from /tmp, but it must run RKE2 from the prefix.
        let place = match system::noexec_mount(&usual) {
            Some(_) => files::existing_ancestor(&prefix),
            None => &usual,
        };
        let folder = tempfile::Builder::new().prefix(".rke2-install-").tempdir_in(place);
        let folder = folder.on("create a folder in", place)?;
        let into = folder.path().join("bundle");
        files::make_dirs(&into, DirAccess::Private)?;
        let unpacker = Unpacker { os: Os::HOST, into: Some(&into), space: self.fetcher.space };
        let members = new.release.tarball.read_from(tarball, |stream| unpacker.unpack(stream))?;
        self.version(new, &members)
    }

    /// Asks the verified binary where nothing else tells its version, or it replaces another.
    fn version(&self, new: &NewRelease, members: &[Member]) -> Result<Version> {
        let named = new.release.version();
        let replaces = self.node.installed.is_some();
        if let Some(named) = named
            && (!replaces || !new.release.platform.runs_here())
        {
            return Ok(named.clone());
        }
        let program = members
            .iter()
            .find(|member| member.name == Os::HOST.binary())
            .map(|member| &member.staged);
        let told = match program {
            Some(program) if new.release.platform.runs_here() => binary::version_of(program),
            _ => Err("it is for another architecture".into()),
        };
        let may_presume = !replaces || !new.release.platform.runs_here();
        let (problem, fix) = match (told, named, &new.presumed_version) {
            (Ok(told), Some(named), _) if told != *named => (
                format!("the binary of {named} says that it is {told}"),
                "The source has it under the wrong name; use another.".into(),
            ),
            (Ok(told), ..) => return Ok(told),
            (Err(_), _, Some(presumed)) if may_presume => return Ok(presumed.clone()),
            (Err(cause), ..) => (
                format!("the new binary does not tell its version: {cause}"),
                self.why_it_cannot_run(may_presume),
            ),
        };
        Err(Error::new(Code::BinaryUnusable, problem, fix))
    }

    fn why_it_cannot_run(&self, may_presume: bool) -> Fix {
        match self
            .root
            .locate(&self.layout.prefix)
            .ok()
            .and_then(|prefix| system::noexec_mount(&prefix))
        {
            Some(mount) => {
                format!("{} is mounted noexec; mount it with exec.", mount.display()).into()
            }
            None if may_presume => Remedy::release("the release that is there")
                .worded("Name the release with --version."),
            None => "Check that the release is built for this machine.".into(),
        }
    }

    fn adapted(&self, member: Member) -> Result<NewFile> {
        let content =
            if !self.layout.has_default_prefix() && templates::names_the_prefix(&member.name) {
                Content::Bytes(
                    templates::with_prefix(
                        &member.name,
                        &read_text(&member.staged)?,
                        &self.layout.prefix,
                    )
                    .into(),
                )
            } else {
                Content::Staged { file: member.staged, digest: member.digest }
            };
        let path = self.layout.destination(&member.name);
        let access = member.access;
        Ok(NewFile { path, content, access, dir_access: DirAccess::Public })
    }

    /// Leaving such a file alone spares the service a restart.
    pub fn already_in_place(
        &self,
        path: &NodePath,
        access: FileAccess,
        digest: Option<Digest>,
    ) -> Option<FileRecord> {
        let digest = digest?;
        let found = self.as_found(path, access)?;
        let wanted = FileRecord { digest, ..found.clone() };
        let is_the_same = if found.digest.is_comparable_with(digest) {
            found.digest == digest
        } else {
            wanted.has_its_content(self.root)
        };
        (is_the_same && wanted.is_intact(self.root)).then_some(wanted)
    }

    /// What is at `path` now, hashed only if the receipt cannot tell.
    pub fn as_found(&self, path: &NodePath, access: FileAccess) -> Option<FileRecord> {
        let intact = self.recorded.get(path).copied().filter(|known| known.is_intact(self.root));
        let is_a_file = self.root.locate(path).is_ok_and(|file| file.is_file());
        intact
            .cloned()
            .or_else(|| is_a_file.then(|| FileRecord::of(self.root, path, access).ok())?)
    }
}

fn read_text(file: &Path) -> Result<String> {
    let bytes = files::read_small(file)?.unwrap_or_default();
    String::from_utf8(bytes).map_err(std::io::Error::other).on("read", file)
}
