//! One run at a time.

use crate::console::Console;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess, Fingerprint};
use crate::host::{interrupt, system};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(100);

/// Held until it is dropped or the process ends. A run that stored nothing leaves no trace of it.
pub struct Lock {
    file: Option<File>,
    path: PathBuf,
    /// Directories made for the lock, outermost first.
    made: Vec<PathBuf>,
    is_temporary: bool,
}

impl Lock {
    /// The node's lock, whose file stays once the state dir holds anything else.
    pub fn node(path: &Path, timeout: Duration, console: &Console) -> Result<Self> {
        Self::acquire(path, DirAccess::Public, timeout, console)
    }

    /// A lock on a folder of the user's.
    pub fn folder(dir: &Path, timeout: Duration, console: &Console) -> Result<Self> {
        let mut lock =
            Self::acquire(&dir.join(".rke2-install.lock"), DirAccess::Shared, timeout, console)?;
        lock.is_temporary = true;
        Ok(lock)
    }

    pub fn is_held(path: &Path) -> bool {
        match File::open(path) {
            Ok(file) => matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)),
            Err(cause) => {
                cause.kind() == io::ErrorKind::PermissionDenied && system::seems_locked(path)
            }
        }
    }

    fn acquire(
        path: &Path,
        access: DirAccess,
        timeout: Duration,
        console: &Console,
    ) -> Result<Self> {
        let began = Instant::now();
        let mut made = Vec::new();
        let mut announced = false;
        loop {
            made.extend(files::make_dirs(path.parent().unwrap_or(path), access)?);
            if let Some(file) =
                try_lock(path).on("lock", path).inspect_err(|_| files::remove_empty_dirs(&made))?
            {
                return Ok(Self {
                    file: Some(file),
                    path: path.to_owned(),
                    made,
                    is_temporary: false,
                });
            }
            if began.elapsed() >= timeout {
                return Err(Error::new(
                    Code::Locked,
                    format!("another rke2-install held {} for all of --timeout", path.display()),
                    "Let it finish, or end it, and run again. The lock ends with its process.",
                ));
            }
            if !std::mem::replace(&mut announced, true) {
                console.info("Waiting for another rke2-install to finish");
            }
            interrupt::sleep(POLL)?;
        }
    }
}

fn try_lock(path: &Path) -> io::Result<Option<File>> {
    // Anyone who can open the file can hold the lock, so it is private.
    let opened =
        system::create_file(path, FileAccess::Secret).or_else(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => File::options().read(true).write(true).open(path),
            _ => Err(cause),
        });
    let file = match opened {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(None),
        locked => locked?,
    }
    // The holder before us may have removed the file that we locked.
    let inode = system::inode(&file)?;
    Ok(Fingerprint::of(path).is_ok_and(|found| found.inode == inode).then_some(file))
}

impl Drop for Lock {
    fn drop(&mut self) {
        let is_alone = self
            .path
            .parent()
            .and_then(|dir| files::list(dir).ok())
            .is_some_and(|names| names.len() == 1);
        if self.is_temporary || is_alone {
            let _ = fs::remove_file(&self.path);
            // Windows keeps the name until the file is closed.
            self.file = None;
            files::remove_empty_dirs(&self.made);
        }
    }
}
