//! What a file that is replaced passes on, and what must not be replaced at all.

use super::files::long_path;
use super::succeeded;
use std::io;
use std::path::Path;
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetFileSecurityW, OWNER_SECURITY_INFORMATION, SetFileSecurityW,
};

/// An access list has at most 64 KiB.
const LONGEST_DESCRIPTOR: u32 = 68 << 10;

/// A security descriptor with the owner and the access list, in words for their alignment.
pub struct Permissions(Vec<u32>);

impl Permissions {
    pub fn of(path: &Path) -> io::Result<Self> {
        let path = long_path(path)?;
        let mut descriptor = vec![0u32; LONGEST_DESCRIPTOR as usize / 4];
        let mut needed = 0;
        // SAFETY: `path` ends in NUL, and `descriptor` has room for the length that is given.
        succeeded(unsafe {
            GetFileSecurityW(
                path.as_ptr(),
                OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                descriptor.as_mut_ptr().cast(),
                LONGEST_DESCRIPTOR,
                &mut needed,
            )
        })?;
        Ok(Self(descriptor))
    }

    /// `None` where a new secret file has those already.
    pub fn for_the_owner_alone(self) -> Option<Self> {
        None
    }

    pub fn give_to(&self, path: &Path) -> io::Result<()> {
        let path = long_path(path)?;
        // SAFETY: `path` ends in NUL, and the call only reads the descriptor, which Windows made.
        let set = |parts| unsafe {
            succeeded(SetFileSecurityW(path.as_ptr(), parts, self.0.as_ptr().cast_mut().cast()))
        };
        // Naming another user as the owner takes a privilege that is off by default.
        set(OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION)
            .or_else(|_| set(DACL_SECURITY_INFORMATION))
    }
}

/// A named pipe, or a device such as NUL. `path` is absolute.
pub fn is_a_stream(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    path.starts_with(r"\\.\pipe\") || path == r"\\.\nul" || path == r"\\.\con"
}

/// Each user has a temporary folder of their own here.
pub fn may_be_planted(_path: &Path) -> bool {
    false
}
