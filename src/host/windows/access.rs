//! Elevation, and the access lists that files get at creation.

use super::{succeeded, wide};
use std::{io, ptr};
use windows_sys::Win32::Foundation::{HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    CheckTokenMembership, CreateWellKnownSid, GetTokenInformation, SECURITY_ATTRIBUTES,
    SECURITY_MAX_SID_SIZE, TOKEN_USER, TokenUser, WinBuiltinAdministratorsSid,
};

/// False for an administrator's unelevated session too: UAC leaves the group there for denying only.
pub fn is_privileged() -> bool {
    let mut sid = [0u32; SECURITY_MAX_SID_SIZE as usize / 4];
    let mut size = SECURITY_MAX_SID_SIZE;
    let mut member = 0;
    let sid = sid.as_mut_ptr().cast();
    // SAFETY: `sid` is aligned and has room for `size` bytes; a null token means this thread's.
    unsafe {
        CreateWellKnownSid(WinBuiltinAdministratorsSid, ptr::null_mut(), sid, &mut size) != 0
            && CheckTokenMembership(ptr::null_mut(), sid, &mut member) != 0
            && member != 0
    }
}

/// The user that this process runs as, in the form `S-1-5-...`.
fn own_sid() -> io::Result<String> {
    // What GetCurrentProcessToken returns; it is a macro, and the handle needs no closing.
    let token = -4_isize as HANDLE;
    let mut buffer = [0usize; 32];
    let mut size = 0;
    let mut text = ptr::null_mut();
    // SAFETY: `buffer` is aligned for a TOKEN_USER and larger than one with the longest SID, which
    // points into it. The string is NUL-terminated, and freed after it has been copied.
    unsafe {
        succeeded(GetTokenInformation(
            token,
            TokenUser,
            buffer.as_mut_ptr().cast(),
            size_of_val(&buffer) as u32,
            &mut size,
        ))?;
        succeeded(ConvertSidToStringSidW(
            (*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid,
            &mut text,
        ))?;
        let sid = super::narrow(text);
        LocalFree(text.cast());
        Ok(sid)
    }
}

/// A protected access list: nothing is inherited from `C:\`, where any user may create files.
fn sddl(users_may_read: bool, inheritable: bool, owner: Option<&str>) -> String {
    const READ_AND_EXECUTE: &str = "0x1200a9";
    let flags = if inheritable { "OICI" } else { "" };
    let mut grants = vec![("FA", "SY"), ("FA", "BA")];
    if users_may_read {
        grants.push((READ_AND_EXECUTE, "BU"));
    }
    grants.extend(owner.map(|owner| ("FA", owner)));
    let entries = grants.iter().map(|(rights, who)| format!("(A;{flags};{rights};;;{who})"));
    // The owner may always change the list, so it is not left to whoever ran the install.
    let owners = if owner.is_none() { "O:BAG:SY" } else { "" };
    format!("{owners}D:P{}", entries.collect::<String>())
}

pub(super) struct Security(SECURITY_ATTRIBUTES);

impl Security {
    pub fn for_file(users_may_read: bool) -> io::Result<Self> {
        Self::new(users_may_read, false)
    }

    pub fn for_dir(users_may_read: bool) -> io::Result<Self> {
        Self::new(users_may_read, true)
    }

    fn new(users_may_read: bool, inheritable: bool) -> io::Result<Self> {
        // Under --root or --output, an ordinary user must be able to use what they made.
        let owner = (!is_privileged()).then(own_sid).transpose()?;
        let sddl = wide(sddl(users_may_read, inheritable, owner.as_deref()));
        let mut descriptor = ptr::null_mut();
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
        assert_eq!(sddl(false, false, None), "O:BAG:SYD:P(A;;FA;;;SY)(A;;FA;;;BA)");
        assert_eq!(sddl(false, true, None), "O:BAG:SYD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)");
        assert_eq!(
            sddl(true, false, None),
            "O:BAG:SYD:P(A;;FA;;;SY)(A;;FA;;;BA)(A;;0x1200a9;;;BU)"
        );
    }
}
