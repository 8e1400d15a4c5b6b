//! The release that is on disk, whoever put it there.

use super::templates;
use crate::error::Result;
use crate::host::{Arch, NodePath, Os, Role, Root};
use crate::node::layout::{self, DEFAULT_PREFIX, FALLBACK_PREFIX, RPM_PREFIX};
use crate::node::{FileRecord, Layout, Method, Receipt, ReleaseRecord};
use crate::release::{StoreName, Version, archive, binary};

pub struct Installed {
    pub method: Method,
    /// From the receipt, or made from what was found. `None` if the binary tells no version.
    pub record: Option<ReleaseRecord>,
    /// Files that are missing or are not what the record says.
    pub damaged: Vec<NodePath>,
    /// Files that differ from the receipt, also where that is another release put in by hand.
    pub drift: Vec<NodePath>,
}

/// A unit that the administrator has masked is no damage, and is never replaced.
pub fn is_masked(root: &Root, path: &NodePath) -> bool {
    root.entry(path)
        .is_ok_and(|entry| entry.read_link().is_ok_and(|target| target.as_os_str() == "/dev/null"))
}

/// A file of the release that is the administrator's once it exists: a masked unit, or a unit's
/// environment file, which RKE2's manual invites people to edit.
pub fn is_the_users(root: &Root, path: &NodePath) -> bool {
    let is_an_environment_file =
        Role::POSSIBLE.iter().any(|role| path.name() == format!("{}.env", role.service()));
    is_masked(root, path) || is_an_environment_file && root.exists(path)
}

/// The prefix of the RKE2 on this node: the one that its service runs, else any that we know of.
pub(super) fn find_prefix(
    root: &Root,
    program: Option<&NodePath>,
    receipt: Option<&Receipt>,
    wanted: Option<&NodePath>,
) -> Option<NodePath> {
    let has_binary = |prefix: &NodePath| root.exists(&prefix.join(Os::HOST.binary()));
    if let Some(dir) = program.map(NodePath::parent) {
        return Some(if dir.name().eq_ignore_ascii_case("bin") { dir.parent() } else { dir });
    }
    let mut of_units = Role::POSSIBLE
        .iter()
        .filter_map(|&role| templates::prefix_in_unit(&root.peek(&layout::local_unit(role))?));
    let of_receipt =
        receipt.filter(|receipt| receipt.release.is_some()).map(|receipt| receipt.prefix.clone());
    let usual = [DEFAULT_PREFIX, FALLBACK_PREFIX, RPM_PREFIX].map(NodePath::fixed);
    let mut others = wanted.cloned().into_iter().chain(usual);
    of_units.find(has_binary).or(of_receipt).or_else(|| others.find(has_binary))
}

/// A tarball under that prefix has its units in /etc, for both types.
pub(super) fn is_packaged(root: &Root, layout: &Layout) -> bool {
    Os::HOST == Os::Linux
        && layout.prefix == NodePath::fixed(RPM_PREFIX)
        && !Role::POSSIBLE.iter().all(|&role| root.exists(&layout::local_unit(role)))
}

impl Installed {
    pub(super) fn observe(root: &Root, layout: &Layout, receipt: Option<&Receipt>) -> Result<Self> {
        let recorded = receipt
            .filter(|receipt| receipt.prefix == layout.prefix && !layout.is_packaged)
            .and_then(|receipt| receipt.release.as_ref());
        let files = recorded.into_iter().flat_map(|record| &record.files);
        let drift: Vec<NodePath> = files
            .filter(|file| !file.is_intact(root) && !is_the_users(root, &file.path))
            .map(|file| file.path.clone())
            .collect();
        let method = if layout.is_packaged { Method::Rpm } else { Method::Tar };
        let must_ask = recorded.is_none() || drift.contains(&layout.binary());
        let program = root.locate(&layout.binary())?;
        let told = must_ask.then(|| binary::version_of(&program).ok()).flatten();
        let (record, mut damaged) =
            match told.filter(|told| recorded.is_none_or(|record| record.version != *told)) {
                None => (recorded.cloned(), drift.clone()),
                Some(version) => (Some(adopt(root, layout, version)?), Vec::new()),
            };
        // A unit that was gone before the node was adopted is on no record.
        let expects_units = record.as_ref().is_some_and(|record| has_units(record, layout));
        if Os::HOST == Os::Linux && method == Method::Tar && expects_units {
            for unit in Role::POSSIBLE.iter().map(|&role| layout.unit(role)) {
                if !root.has_entry(&unit) && !damaged.contains(&unit) {
                    damaged.push(unit);
                }
            }
        }
        Ok(Self { method, record, damaged, drift })
    }

    pub fn version(&self) -> Option<&Version> {
        self.record.as_ref().map(|record| &record.version)
    }
}

/// Only a tarball that we unpacked can show that a release came without units.
fn has_units(record: &ReleaseRecord, layout: &Layout) -> bool {
    let is_a_unit =
        |file: &FileRecord| Role::POSSIBLE.iter().any(|&role| file.path == layout.unit(role));
    record.tarball_sha256.is_none() || record.files.iter().any(is_a_unit)
}

fn adopt(root: &Root, layout: &Layout, version: Version) -> Result<ReleaseRecord> {
    let mut files = Vec::new();
    for member in layout::usual_members() {
        let path = layout.destination(&member);
        if root.locate(&path)?.is_file() {
            files.push(FileRecord::of(root, &path, archive::access_of(&member))?);
        }
    }
    // It has just run, so it is of this machine's kind.
    let arch = Arch::host().unwrap_or(Arch::Amd64);
    let store = StoreName::Version(version.clone());
    Ok(ReleaseRecord { version, arch, store, tarball_sha256: None, files, images: Vec::new() })
}
