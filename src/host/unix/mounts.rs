//! The mount table.

use crate::host::interrupt;
use rustix::fs::{Access, StatVfsMountFlags, statvfs};
use rustix::mount::UnmountFlags;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

const UNMOUNT_LIMIT: Duration = Duration::from_secs(5);

/// In the order of mounting.
pub fn mount_points() -> io::Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mountinfo")?;
    Ok(table
        .split(|&byte| byte == b'\n')
        .filter_map(|line| line.split(|&byte| byte == b' ').nth(4))
        .map(unescaped)
        .collect())
}

/// The kernel writes a space, tab, line break or backslash as three octal digits.
fn unescaped(mut field: &[u8]) -> PathBuf {
    let mut path = Vec::new();
    loop {
        field = match field {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                path.push((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'));
                rest
            }
            [byte, rest @ ..] => {
                path.push(*byte);
                rest
            }
            [] => return OsString::from_vec(path).into(),
        };
    }
}

/// A mount that is in use stays. One whose server does not answer is cut off.
pub fn unmount(point: &Path) -> io::Result<()> {
    let is_mounted = || mount_points().map(|all| all.iter().any(|mounted| mounted == point));
    for flags in [UnmountFlags::empty(), UnmountFlags::FORCE | UnmountFlags::DETACH] {
        let path = point.to_owned();
        let attempt = interrupt::detach(move || {
            rustix::mount::unmount(path, flags | UnmountFlags::NOFOLLOW)
        })?;
        match attempt.recv_timeout(UNMOUNT_LIMIT) {
            // It may have gone with another one that it was tied to.
            Ok(Err(cause)) if is_mounted()? => {
                return Err(cause.into());
            }
            Ok(_) => return Ok(()),
            Err(_) => {}
        }
    }
    // An attempt that we stopped waiting for may have got through since.
    if is_mounted()? { Err(io::Error::other("it does not answer")) } else { Ok(()) }
}

/// Whether systemd may be unable to load units from `dir` at boot, or we to write them.
pub fn is_mounted_or_read_only(dir: &Path) -> bool {
    let Ok(dir) = dir.canonicalize() else { return false };
    mount_of(&dir).as_ref() == Some(&dir) || is_read_only(&dir)
}

pub fn is_read_only(dir: &Path) -> bool {
    rustix::fs::access(dir, Access::WRITE_OK) == Err(rustix::io::Errno::ROFS)
}

/// The mount that holds `dir`, if programs cannot run from it.
pub fn noexec_mount(dir: &Path) -> Option<PathBuf> {
    let dir = dir.canonicalize().ok()?;
    let noexec = statvfs(&dir).ok()?.f_flag.contains(StatVfsMountFlags::NOEXEC);
    noexec.then(|| mount_of(&dir).unwrap_or(dir))
}

fn mount_of(dir: &Path) -> Option<PathBuf> {
    mount_points()
        .ok()?
        .into_iter()
        .filter(|point| dir.starts_with(point))
        .max_by_key(|point| point.as_os_str().len())
}
