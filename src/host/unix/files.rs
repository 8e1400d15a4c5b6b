//! Modes and syncs.

use crate::host::files::{DirAccess, FileAccess};
use rustix::fs::statvfs;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

pub fn create_file(path: &Path, access: FileAccess) -> io::Result<File> {
    let mode = match access {
        FileAccess::Public => 0o644,
        FileAccess::Executable => 0o755,
        FileAccess::Secret | FileAccess::AsBefore => 0o600,
    };
    File::options().write(true).create_new(true).mode(mode).open(path)
}

pub fn create_dir(path: &Path, access: DirAccess) -> io::Result<()> {
    fs::DirBuilder::new()
        .mode(if access == DirAccess::Private { 0o700 } else { 0o755 })
        .create(path)
}

pub fn create_link(path: &Path, target: &str) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Nothing holds on to a file here, so one attempt tells.
pub fn patiently(attempt: impl Fn() -> io::Result<()>) -> io::Result<()> {
    attempt()
}

pub fn sync_dir(dir: &Path) -> io::Result<()> {
    match File::open(dir)?.sync_all() {
        // Some network and shared-folder filesystems cannot sync a directory.
        Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => Ok(()),
        synced => synced,
    }
}

/// A hint; the sync that follows reports any failure.
pub fn start_writeback(file: &File) {
    // SAFETY: the call takes no pointers, and `file` keeps the descriptor open. No safe wrapper exists.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

pub fn inode(file: &File) -> io::Result<u64> {
    Ok(file.metadata()?.ino())
}

/// For a lock file that we may not open. The kernel lists each lock with `MAJOR:MINOR:INODE`.
pub fn seems_locked(path: &Path) -> bool {
    let (Ok(file), Ok(locks)) = (fs::metadata(path), fs::read_to_string("/proc/locks")) else {
        return false;
    };
    locks.lines().any(|lock| lock.contains("FLOCK") && lock.contains(&format!(":{} ", file.ino())))
}

pub fn is_reparse_point(_path: &Path) -> bool {
    false
}

/// Exactly 0600, and our own.
pub fn is_private(path: &Path) -> bool {
    use rustix::process::{getegid, geteuid};
    fs::metadata(path).is_ok_and(|file| {
        (file.mode() & 0o777, file.uid(), file.gid())
            == (0o600, geteuid().as_raw(), getegid().as_raw())
    })
}

pub fn is_world_readable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.mode() & 0o004 != 0)
}

/// Tells one filesystem from another.
pub fn disk_id(dir: &Path) -> Option<String> {
    Some(fs::metadata(dir).ok()?.dev().to_string())
}

/// The time of the inode's last change, which no copy or rename can set back.
pub fn changed_at(path: &Path) -> Option<SystemTime> {
    let file = fs::metadata(path).ok()?;
    let since_1970 =
        Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_1970)
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.mode() & 0o100 != 0)
}

/// A running program can be renamed over here.
pub fn must_move_aside(_path: &Path) -> bool {
    false
}

pub fn disk_size(dir: &Path) -> Option<u64> {
    statvfs(dir).ok().map(|stats| stats.f_blocks.saturating_mul(stats.f_frsize))
}

pub fn free_space(dir: &Path) -> Option<u64> {
    // A filesystem that reports no blocks at all, such as ramfs, has no fixed size.
    let stats = statvfs(dir).ok().filter(|stats| stats.f_blocks > 0)?;
    let blocks = if super::is_privileged() { stats.f_bfree } else { stats.f_bavail };
    Some(blocks.saturating_mul(stats.f_frsize))
}

/// It does not use the file's own position, so threads can share the file.
pub fn read_at(file: &std::fs::File, buffer: &mut [u8], offset: u64) -> std::io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, offset)
}
