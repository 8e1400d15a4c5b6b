//! File operations that set their own permissions and survive a power cut.

use super::system;
use crate::digest::{Digest, Hashing, Sha256};
use crate::error::{Code, Error, FileContext, Result, free_space};
use crate::text;
use indicatif::HumanBytes;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

pub const BUFFER: usize = 256 << 10;
const WRITEBACK_STEP: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileAccess {
    /// 0644; on Windows, only SYSTEM and Administrators may write.
    Public,
    /// 0755; on Windows, as `Public`.
    Executable,
    /// 0600; on Windows, only SYSTEM and Administrators.
    Secret,
    /// A transaction gives it the owner and mode, or the access list, of the file that it
    /// replaces, or else copies. Until then, and if there is none, it is as `Secret`.
    AsBefore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirAccess {
    /// 0755; on Windows, what its parent gives, as other software shares `C:\var` and `C:\etc`.
    Shared,
    /// 0755; on Windows, only SYSTEM and Administrators may write.
    Public,
    /// 0755; on Windows, only SYSTEM and Administrators, as RKE2 makes its data dir.
    Guarded,
    /// 0700; on Windows, only SYSTEM and Administrators.
    Private,
}

/// What an access list of Windows lets every user do.
#[derive(Clone, Copy, Default)]
pub struct UsersAccess {
    pub may_read: bool,
    pub may_write: bool,
}

/// Enough to tell, without reading it, that a file is still the one we wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub size: u64,
    pub mtime_ns: u64,
    pub inode: u64,
}

impl Fingerprint {
    pub fn of(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).on("inspect", path)?;
        let mtime = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Ok(Self {
            size: metadata.len(),
            mtime_ns: mtime.map_or(0, |time| time.as_nanos() as u64),
            inode: File::open(path).and_then(|file| system::inode(&file)).on("inspect", path)?,
        })
    }
}

/// A file being written. It hands data to the disk as it goes, so the final sync is short.
pub struct Writer {
    file: File,
    path: PathBuf,
    unflushed: u64,
}

impl Writer {
    /// Starts a new file, in place of any that an interrupted run left.
    pub fn create(path: &Path, access: FileAccess) -> Result<Self> {
        remove(path)?;
        let file = system::create_file(path, access).on("create", path)?;
        Ok(Self { file, path: path.to_owned(), unflushed: 0 })
    }

    pub fn append(path: &Path, access: FileAccess) -> Result<Self> {
        match File::options().append(true).open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Self::create(path, access),
            opened => Ok(Self { file: opened.on("open", path)?, path: path.into(), unflushed: 0 }),
        }
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).on("write", &self.path)?;
        self.unflushed += bytes.len() as u64;
        if self.unflushed >= WRITEBACK_STEP {
            system::start_writeback(&self.file);
            self.unflushed = 0;
        }
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_all().on("sync", &self.path)
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.put(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `io::copy` with a buffer that suits large files.
pub fn pump(from: impl Read, mut to: impl Write) -> io::Result<u64> {
    io::copy(&mut BufReader::with_capacity(BUFFER, from), &mut to)
}

pub fn write(path: &Path, bytes: &[u8], access: FileAccess) -> Result<()> {
    let mut writer = Writer::create(path, access)?;
    writer.put(bytes)?;
    writer.sync()
}

pub fn copy(from: &Path, to: &Path, access: FileAccess) -> Result<()> {
    let mut writer = Writer::create(to, access)?;
    pump(File::open(from).on("open", from)?, &mut writer).on("read", from)?;
    writer.sync()
}

/// Copies and syncs a large file, and returns the hash of the copy. The kernel copies while a
/// second thread hashes what has arrived.
pub fn copy_hashed(from: &Path, to: &Path, access: FileAccess) -> Result<Sha256> {
    let source = File::open(from).on("open", from)?;
    let mut writer = Writer::create(to, access)?;
    let (arrived, lengths) = std::sync::mpsc::channel::<u64>();
    let mut copy = Hashing::sha256(File::open(to).on("open", to)?);
    std::thread::scope(|scope| {
        let hash = move || {
            lengths
                .iter()
                .try_for_each(|length| pump_exactly(&mut copy, length))
                .map(|()| copy.finish())
        };
        let hashing = std::thread::Builder::new()
            .spawn_scoped(scope, hash)
            .map_err(super::interrupt::no_thread)?;
        let arrived = arrived;
        while let length @ 1.. =
            io::copy(&mut (&source).take(WRITEBACK_STEP), &mut writer.file).on("copy to", to)?
        {
            super::interrupt::check()?;
            system::start_writeback(&writer.file);
            let _ = arrived.send(length);
        }
        drop(arrived);
        writer.sync()?;
        hashing
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("the hashing thread failed")))
            .on("read", to)
    })
}

fn pump_exactly(from: impl Read, length: u64) -> io::Result<()> {
    if pump(from.take(length), io::sink())? == length {
        Ok(())
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

/// Copies a file, or for a large one makes a second name where it can. Small files are the ones
/// that people edit in place, and Windows ties up every name of a running program.
pub fn duplicate(from: &Path, to: &Path, access: FileAccess) -> Result<()> {
    let is_large =
        from.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > text::SMALL_INPUT);
    remove(to)?;
    if is_large
        && !(cfg!(windows) && access == FileAccess::Executable)
        && fs::hard_link(from, to).is_ok()
    {
        return Ok(());
    }
    copy(from, to, access)
}

/// Replaces one small file: a reader sees the old content or the new, also after a power cut.
pub fn replace(path: &Path, bytes: &[u8], access: FileAccess) -> Result<()> {
    let new = with_suffix(path, "new");
    let replaced = write(&new, bytes, access).and_then(|()| rename(&new, path));
    if replaced.is_err() {
        let _ = remove(&new);
    }
    replaced.and_then(|()| sync_parent(path))
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{suffix}"));
    name.into()
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    system::patiently(|| fs::rename(from, to)).on("replace", to)
}

/// Moves a synced file, by copying it where the two places are on different filesystems.
pub fn transfer(from: &Path, to: &Path, access: FileAccess) -> Result<()> {
    match system::patiently(|| fs::rename(from, to)) {
        Err(cause) if cause.kind() == io::ErrorKind::CrossesDevices => copy(from, to, access),
        moved => moved.on("create", to),
    }
}

pub fn sync_dir(dir: &Path) -> Result<()> {
    system::sync_dir(dir).on("sync", dir)
}

pub fn sync_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), sync_dir)
}

pub fn remove(path: &Path) -> Result<()> {
    match unless_absent(fs::remove_file(path)) {
        // A read-only filesystem refuses before it looks whether there is such a file.
        Err(_) if matches!(unless_absent(path.symlink_metadata()), Ok(None)) => Ok(()),
        removed => removed.on("remove", path).map(drop),
    }
}

pub fn remove_tree(dir: &Path) -> Result<()> {
    system::patiently(|| unless_absent(fs::remove_dir_all(dir)).map(drop)).on("remove", dir)
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// Creates `dir` with `access` and its parents as shared; returns what it made, outermost first.
pub fn make_dirs(dir: &Path, access: DirAccess) -> Result<Vec<PathBuf>> {
    let mut missing: Vec<PathBuf> =
        dir.ancestors().take_while(|dir| !dir.is_dir()).map(Path::to_owned).collect();
    missing.reverse();
    let make = |each: &PathBuf| match system::create_dir(
        each,
        if each == dir { access } else { DirAccess::Shared },
    ) {
        // Another run may be making it at the same moment.
        Err(_) if each.is_dir() => Ok(()),
        created => created.on("create the directory", each).and_then(|()| sync_parent(each)),
    };
    missing.iter().try_for_each(make).inspect_err(|_| remove_empty_dirs(&missing))?;
    Ok(missing)
}

/// Takes back what `make_dirs` made, as far as it is still empty.
pub fn remove_empty_dirs(dirs: &[PathBuf]) {
    for dir in dirs.iter().rev() {
        let _ = fs::remove_dir(dir);
    }
}

pub fn list(dir: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(dir)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names)
}

pub fn read_small(path: &Path) -> Result<Option<Vec<u8>>> {
    unless_absent(File::open(path).and_then(text::read_small)).on("read", path)
}

/// The whole lines within the last `bytes` of a file.
pub fn tail(path: &Path, bytes: u64) -> io::Result<Vec<String>> {
    let mut file = File::open(path)?;
    let mut end = Vec::new();
    let start = file.metadata()?.len().saturating_sub(bytes);
    io::Seek::seek(&mut file, io::SeekFrom::Start(start))?;
    file.take(bytes).read_to_end(&mut end)?;
    // A line that was cut might hold half a secret, which masking would miss.
    Ok(String::from_utf8_lossy(&end)
        .lines()
        .skip(usize::from(start > 0))
        .map(str::to_owned)
        .collect())
}

pub fn hash(path: &Path) -> Result<Sha256> {
    let mut reader = Hashing::sha256(File::open(path).on("open", path)?);
    pump(&mut reader, io::sink()).on("read", path)?;
    Ok(reader.finish())
}

pub fn digest(path: &Path) -> Result<Digest> {
    let mut reader = Hashing::blake3(File::open(path).on("open", path)?);
    pump(&mut reader, io::sink()).on("read", path)?;
    Ok(reader.finish())
}

pub fn has_digest(path: &Path, wanted: Digest) -> Result<bool> {
    Ok(match wanted {
        Digest::Sha256(checksum) => hash(path)? == checksum,
        Digest::Blake3(_) => digest(path)? == wanted,
    })
}

/// The nearest directory at or above `path` that exists.
pub fn existing_ancestor(path: &Path) -> &Path {
    path.ancestors().find(|dir| dir.is_dir()).unwrap_or(path)
}

/// The `host.space` check, made as soon as a size is known, so that a disk is not filled in vain.
#[derive(Clone, Copy)]
pub struct SpaceCheck {
    pub enabled: bool,
}

impl SpaceCheck {
    pub fn require(self, path: &Path, what: &str, bytes: u64) -> Result<()> {
        let dir = existing_ancestor(path);
        match system::free_space(dir) {
            Some(free) if self.enabled && free < bytes => {
                let need = HumanBytes(bytes);
                let free = HumanBytes(free);
                let dir = dir.display();
                let message =
                    format!("not enough space: {what} needs {need}, and {dir} has {free} free");
                Err(Error::new(Code::DiskFull, message, free_space()))
            }
            _ => Ok(()),
        }
    }
}
