//! Elevation, and the access lists that files get at creation.

use super::{succeeded, wide};
use std::{io, ptr};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    CheckTokenMembership, CreateWellKnownSid, SECURITY_ATTRIBUTES, SECURITY_MAX_SID_SIZE,
    WinBuiltinAdministratorsSid,
};

/// False for an administrator's unelevated session too: UAC leaves the group there for denying only.
pub fn is_privileged() -> bool {
    let mut sid = [0u32; SECURITY_MAX_SID_SIZE as usize / 4];
    let (mut size, mut member) = (SECURITY_MAX_SID_SIZE, 0);
    let sid = sid.as_mut_ptr().cast();
    // SAFETY: `sid` is aligned and has room for `size` bytes; a null token means this thread's.
    unsafe {
        CreateWellKnownSid(WinBuiltinAdministratorsSid, ptr::null_mut(), sid, &mut size) != 0
            && CheckTokenMembership(ptr::null_mut(), sid, &mut member) != 0
            && member != 0
    }
}

/// A protected access list: nothing is inherited from `C:\`, where any user may create files.
fn sddl(users_may_read: bool, inheritable: bool, elevated: bool) -> String {
    const READ_AND_EXECUTE: &str = "0x1200a9";
    let flags = if inheritable { "OICI" } else { "" };
    let mut grants = vec![("FA", "SY"), ("FA", "BA")];
    if users_may_read {
        grants.push((READ_AND_EXECUTE, "BU"));
    }
    if !elevated {
        // Under --root or --output, the owner must be able to go on using what it made.
        grants.push(("FA", "S-1-3-4"));
    }
    let entries = grants.iter().map(|(rights, who)| format!("(A;{flags};{rights};;;{who})"));
    format!("D:P{}", entries.collect::<String>())
}

pub(super) struct Security(SECURITY_ATTRIBUTES);

impl Security {
    pub fn for_file(users_may_read: bool) -> io::Result<Self> {
        Self::new(&sddl(users_may_read, false, is_privileged()))
    }

    pub fn for_dir(users_may_read: bool) -> io::Result<Self> {
        Self::new(&sddl(users_may_read, true, is_privileged()))
    }

    fn new(sddl: &str) -> io::Result<Self> {
        let (sddl, mut descriptor) = (wide(sddl), ptr::null_mut());
        // SAFETY: `sddl` ends in NUL; the call allocates `descriptor`, which `drop` frees.
        succeeded(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                sddl.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor,
                ptr::null_mut(),
            )
        })?;
        Ok(Self(SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: descriptor,
            bInheritHandle: 0,
        }))
    }

    pub fn attributes(&self) -> &SECURITY_ATTRIBUTES {
        &self.0
    }
}

impl Drop for Security {
    fn drop(&mut self) {
        // SAFETY: the descriptor came from the local heap in `new` and is freed only here.
        unsafe { LocalFree(self.0.lpSecurityDescriptor) };
    }
}

#[cfg(test)]
mod tests {
    use super::sddl;

    #[test]
    fn secrets_are_for_system_and_administrators_only() {
        assert_eq!(sddl(false, false, true), "D:P(A;;FA;;;SY)(A;;FA;;;BA)");
        assert_eq!(sddl(false, true, true), "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)");
        assert_eq!(sddl(true, false, true), "D:P(A;;FA;;;SY)(A;;FA;;;BA)(A;;0x1200a9;;;BU)");
    }
}
