//! What a file that is replaced passes on, and what must not be replaced at all.

use rustix::fs::{XattrFlags, getxattr, setxattr};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown};
use std::path::Path;
use std::{fs, io};

const ACCESS_LIST: &str = "system.posix_acl_access";
const LABEL: &str = "security.selinux";
const LONGEST_ATTRIBUTE: usize = 64 << 10;

pub struct Permissions {
    owner: u32,
    group: u32,
    mode: u32,
    access_list: Option<Vec<u8>>,
    label: Option<Vec<u8>>,
}

impl Permissions {
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = fs::metadata(path)?;
        let attribute = |name: &str| {
            let mut value = vec![0; LONGEST_ATTRIBUTE];
            let length = getxattr(path, name, value.as_mut_slice()).ok()?;
            value.truncate(length);
            Some(value)
        };
        Ok(Self {
            owner: file.uid(),
            group: file.gid(),
            mode: file.mode() & 0o7777,
            access_list: attribute(ACCESS_LIST),
            label: attribute(LABEL),
        })
    }

    /// `None` where a new secret file has those already.
    pub fn for_the_owner_alone(self) -> Option<Self> {
        Some(Self { mode: self.mode & 0o700, access_list: None, ..self })
    }

    pub fn give_to(&self, path: &Path) -> io::Result<()> {
        let file = fs::metadata(path)?;
        if (file.uid(), file.gid()) != (self.owner, self.group) {
            chown(path, Some(self.owner), Some(self.group))?;
        }
        if let Some(list) = &self.access_list {
            setxattr(path, ACCESS_LIST, list, XattrFlags::empty())?;
        }
        // A filesystem that is mounted with one label for all files refuses this, and needs none.
        if let Some(label) = &self.label {
            let _ = setxattr(path, LABEL, label, XattrFlags::empty());
        }
        fs::set_permissions(path, fs::Permissions::from_mode(self.mode))?;
        fs::File::open(path)?.sync_all()
    }
}

/// A pipe, a terminal, or an open file of this process, as /dev/stdout is whatever it leads to.
pub fn is_a_stream(path: &Path) -> bool {
    let Ok(kind) = fs::metadata(path).map(|file| file.file_type()) else { return false };
    let mut chain = std::iter::successors(Some(path.to_owned()), |link| {
        Some(link.parent()?.join(link.read_link().ok()?))
    });
    kind.is_fifo()
        || kind.is_char_device()
        || chain.any(|link| link.starts_with("/proc/self/fd") || link.starts_with("/dev/fd"))
}

/// Anyone can put a file of their own into a folder such as /tmp, and wait for it to be filled.
pub fn may_be_planted(path: &Path) -> bool {
    let (Ok(file), Some(Ok(folder))) = (fs::metadata(path), path.parent().map(fs::metadata)) else {
        return false;
    };
    let caller = std::env::var("SUDO_UID").ok().and_then(|id| id.parse().ok());
    let trusted = [Some(0), Some(rustix::process::geteuid().as_raw()), caller];
    folder.mode() & 0o002 != 0 && !trusted.contains(&Some(file.uid()))
}
