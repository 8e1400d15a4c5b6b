//! Unpacks a release tarball that has not been verified yet.
//!
//! Members are written under numbers, so nothing that the archive says can choose a path.

use crate::digest::{Digest, Hashing};
use crate::error::{Code, Error, Result};
use crate::host::Os;
use crate::host::files::{self, FileAccess, SpaceCheck, Writer};
use crate::host::read_ahead::{Ahead, read_ahead};
use flate2::bufread::GzDecoder;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use tar::EntryType;

const MAX_MEMBERS: usize = 10_000;
const MAX_BYTES: u64 = 4 << 30;
/// For what lies between two members' contents; the tar crate holds long names in memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;
const MAX_NAME_BYTES: usize = 512;

pub struct Member {
    /// Relative to the prefix, with forward slashes.
    pub name: String,
    pub staged: PathBuf,
    pub digest: Digest,
    pub access: FileAccess,
}

pub struct Unpacker<'a> {
    pub os: Os,
    /// An empty private folder; with none, the archive is only checked.
    pub into: Option<&'a Path>,
    pub space: SpaceCheck,
}

/// Modes come from a file's place, never from the archive.
pub fn access_of(name: &str) -> FileAccess {
    if name.starts_with("bin/") { FileAccess::Executable } else { FileAccess::Public }
}

impl Unpacker<'_> {
    pub fn unpack(&self, tarball: &mut Ahead) -> Result<Vec<Member>> {
        let members = read_ahead(Gunzip(Some(GzDecoder::new(tarball))), |tar| self.walk(tar))?;
        if !members.iter().any(|member| member.name == self.os.binary()) {
            return Err(refusal(Code::ArchiveDamaged, format!("has no {}", self.os.binary())));
        }
        Ok(members)
    }

    fn walk(&self, tar: &mut Ahead) -> Result<Vec<Member>> {
        let allowance = Cell::new(MAX_HEADER_BYTES);
        let mut archive = tar::Archive::new(Rationed { inner: tar, allowance: &allowance });
        let mut members = Vec::new();
        let mut names = Names::default();
        let mut total = 0u64;
        for (index, entry) in archive.entries().map_err(damaged)?.enumerate() {
            let mut entry = entry.map_err(damaged)?;
            total = total.saturating_add(entry.size());
            if index >= MAX_MEMBERS || total > MAX_BYTES {
                return Err(too_large("10,000 members or 4 GiB unpacked"));
            }
            let name = file_name(&mut entry, self.os)?;
            allowance.set(entry.size() + MAX_HEADER_BYTES);
            match name.filter(|name| !is_linux_leftover(name, self.os)) {
                Some(name) => {
                    names.add(&name)?;
                    members.push(self.write(index, name, entry.size(), &mut entry)?);
                }
                None => drop(files::pump(&mut entry, io::sink()).map_err(damaged)?),
            }
            allowance.set(MAX_HEADER_BYTES);
        }
        // Only at its very end does gzip check its own CRC.
        allowance.set(MAX_BYTES - total);
        files::pump(archive.into_inner(), io::sink()).map_err(damaged)?;
        Ok(members)
    }

    fn write(&self, index: usize, name: String, size: u64, content: impl Read) -> Result<Member> {
        let access = access_of(&name);
        let mut content = Hashing::blake3(content);
        // Windows runs only what ends in .exe.
        let file = if name.ends_with(".exe") { format!("{index}.exe") } else { index.to_string() };
        let staged = self.into.map(|dir| dir.join(file));
        let written = match &staged {
            Some(path) => {
                self.space.require(path, &name, size)?;
                let mut writer = Writer::create(path, access)?;
                let written = files::pump(&mut content, &mut writer).map_err(damaged)?;
                writer.sync()?;
                written
            }
            None => files::pump(&mut content, io::sink()).map_err(damaged)?,
        };
        if written != size {
            return Err(refusal(Code::ArchiveDamaged, format!("ends in the middle of {name}")));
        }
        Ok(Member { name, staged: staged.unwrap_or_default(), digest: content.finish(), access })
    }
}

/// The safe name of a regular file; `None` for a member with nothing to install.
fn file_name(entry: &mut tar::Entry<'_, impl Read>, os: Os) -> Result<Option<String>> {
    let kind = entry.header().entry_type();
    if kind == EntryType::XGlobalHeader {
        return Ok(None);
    }
    let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
    if name.len() > MAX_NAME_BYTES {
        return Err(too_large("512 bytes in a name"));
    }
    let unsafe_member =
        |why: &str| refusal(Code::ArchiveUnsafe, format!("has a member {name:?} that {why}"));
    let parts: Vec<&str> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if name.starts_with('/') || parts.contains(&"..") || name.contains(['\\', ':']) {
        return Err(unsafe_member("leaves the prefix"));
    }
    if !parts.iter().all(|part| is_plain_name(part, os)) {
        return Err(unsafe_member("has a name that cannot be written safely"));
    }
    let mut extensions = entry.pax_extensions().map_err(damaged)?.into_iter().flatten().flatten();
    match kind {
        _ if extensions.any(|each| each.key_bytes().starts_with(b"GNU.sparse")) => {
            Err(unsafe_member("is sparse"))
        }
        EntryType::Directory => Ok(None),
        EntryType::Regular if !parts.is_empty() => Ok(Some(parts.join("/"))),
        EntryType::Symlink | EntryType::Link => Err(unsafe_member("is a link")),
        EntryType::Char | EntryType::Block => Err(unsafe_member("is a device")),
        _ => Err(unsafe_member("is not a plain file")),
    }
}

fn is_plain_name(name: &str, os: Os) -> bool {
    let stem = name.split('.').next().unwrap_or_default().to_ascii_uppercase();
    let is_device = matches!(
        stem.trim_end_matches(|c: char| c.is_ascii_digit()),
        "CON" | "PRN" | "AUX" | "NUL" | "COM" | "LPT"
    );
    let misread_by_windows =
        is_device || name.ends_with(['.', ' ']) || name.contains(['"', '<', '>', '|', '*', '?']);
    let unreadable = name.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER);
    // Our own temporary files carry this mark.
    !(unreadable || name.contains(".rke2-install") || os == Os::Windows && misread_by_windows)
}

/// Most Windows tarballs also hold the Linux release, 100 MB that cannot run there.
fn is_linux_leftover(name: &str, os: Os) -> bool {
    os == Os::Windows
        && (name == Os::Linux.binary() || name.ends_with(".sh") || name.starts_with("lib/systemd/"))
}

/// Finds two members that would land on one path, also where case is ignored.
#[derive(Default)]
struct Names(BTreeSet<String>);

impl Names {
    fn add(&mut self, name: &str) -> Result<()> {
        let key = format!("{}/", name.to_lowercase());
        let inside = self.0.range(key.clone()..).next().is_some_and(|next| next.starts_with(&key));
        let above =
            self.0.range(..key.clone()).next_back().is_some_and(|last| key.starts_with(last));
        if inside || above {
            return Err(refusal(
                Code::ArchiveUnsafe,
                format!("has more than one member at {name:?}"),
            ));
        }
        self.0.insert(key);
        Ok(())
    }
}

/// Reads every gzip member, and like `gzip` stops at padding after the last one.
struct Gunzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.0 {
            let count = decoder.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let more = decoder.get_mut().fill_buf()?.first().is_some_and(|&byte| byte != 0);
            self.0 = if more {
                self.0.take().map(|done| GzDecoder::new(done.into_inner()))
            } else {
                None
            };
        }
        Ok(0)
    }
}

struct Rationed<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance
            .set(left.ok_or_else(|| too_large("1 MiB for a member's headers, or 4 GiB in all"))?);
        Ok(count)
    }
}

fn refusal(code: Code, what: String) -> Error {
    let fix =
        "Do not use this file. Fetch the release from RKE2's own downloads or a mirror of them.";
    Error::new(code, format!("the tarball {what}"), fix)
}

fn too_large(limit: &str) -> Error {
    refusal(Code::ArchiveTooLarge, format!("is over the limit of {limit}"))
}

fn damaged(cause: io::Error) -> Error {
    Error::carried_by(&cause)
        .unwrap_or_else(|| refusal(Code::ArchiveDamaged, format!("is damaged: {cause}")))
}
