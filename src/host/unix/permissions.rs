//! What a file that is replaced passes on, and what must not be replaced at all.

use rustix::fs::{Mode, OFlags, XattrFlags, fsetxattr, lgetxattr, open};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, fchown};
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
    /// The caller has followed the links to `path`, so one that is there now is not trusted.
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = fs::symlink_metadata(path)?;
        if !file.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let attribute = |name: &str| {
            let mut value = vec![0; LONGEST_ATTRIBUTE];
            let length = lgetxattr(path, name, value.as_mut_slice()).ok()?;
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

    /// `path` is a file that this run has just written. The owner of its folder can put something
    /// else there at any time, so it is opened once, checked, and changed through the descriptor.
    pub fn give_to(&self, path: &Path) -> io::Result<()> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = fs::File::from(open(path, flags, Mode::empty())?);
        let found = file.metadata()?;
        // Some filesystems, such as FAT and NFS with root_squash, choose a new file's owner.
        let has_the_owner = (found.uid(), found.gid()) == (self.owner, self.group);
        let is_ours = found.uid() == rustix::process::geteuid().as_raw() || has_the_owner;
        if !found.is_file() || found.nlink() != 1 || !is_ours {
            return Err(io::Error::other("another program has replaced or linked the new file"));
        }
        if !has_the_owner {
            fchown(&file, Some(self.owner), Some(self.group))?;
        }
        if let Some(list) = &self.access_list {
            fsetxattr(&file, ACCESS_LIST, list, XattrFlags::empty())?;
        }
        // A filesystem that is mounted with one label for all files refuses this, and needs none.
        if let Some(label) = &self.label {
            let _ = fsetxattr(&file, LABEL, label, XattrFlags::empty());
        }
        file.set_permissions(fs::Permissions::from_mode(self.mode))?;
        file.sync_all()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn permissions_are_not_given_through_a_link() {
        let dir = tempfile::tempdir().unwrap();
        let [old, other, soft, hard] =
            ["old", "other", "soft", "hard"].map(|name| dir.path().join(name));
        for (path, mode) in [(&old, 0o666), (&other, 0o600)] {
            fs::write(path, "").unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        }
        let permissions = Permissions::of(&old).unwrap();
        std::os::unix::fs::symlink(&other, &soft).unwrap();
        assert!(permissions.give_to(&soft).is_err());
        fs::hard_link(&other, &hard).unwrap();
        assert!(permissions.give_to(&hard).is_err());
        assert_eq!(other.metadata().unwrap().mode() & 0o777, 0o600);

        fs::remove_file(&hard).unwrap();
        permissions.give_to(&other).unwrap();
        assert_eq!(other.metadata().unwrap().mode() & 0o777, 0o666);
    }
}
