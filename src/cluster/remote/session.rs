//! The private folders on a host: one for each session's files, and one for a bundle.

use crate::apply::Lock;
use crate::cluster::protocol::{BundleFile, Session, in_chunks};
use crate::cluster::ssh::tool;
use crate::console::{Console, Verbosity};
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess, SpaceCheck, Writer};
use crate::host::{Os, Root, system};
use crate::node::layout;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

const SESSION: &str = "session-";
/// Another session is setting up its folder, which takes a moment.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Folders {
    base: PathBuf,
    own: PathBuf,
    /// It tells other sessions that this one is alive.
    lock: Option<Lock>,
    /// The first write that has failed.
    failure: OnceLock<Error>,
}

/// `None` if another process has it.
pub fn try_lock(dir: &Path) -> Result<Option<Lock>> {
    match Lock::folder(dir, Duration::ZERO, &Console::new(Verbosity::Quiet)) {
        Err(error) if error.code == Code::Locked => Ok(None),
        taken => taken.map(Some),
    }
}

impl Folders {
    /// `program` is the copy of the tool that runs.
    pub fn open(root: &Root, session: &str, host: &str, program: &Path) -> Result<Self> {
        if !system::is_privileged() {
            let (who, fix) = match Os::HOST {
                Os::Linux => ("root", "Log in as root, or allow sudo."),
                Os::Windows => ("an Administrator", "Log in as one, with `ssh: {user: NAME}`."),
            };
            return Err(Error::new(Code::NoPrivilege, format!("the user is not {who}"), fix));
        }
        files::make_dirs(&root.locate(&layout::state_dir())?, DirAccess::Public)?;
        let base = root.locate(&layout::state_dir().join(layout::CLUSTER))?;
        files::make_dirs(&base, DirAccess::Private)?;
        let _turn = Lock::folder(&base, PATIENCE, &Console::new(Verbosity::Quiet))?;
        tidy(&base, program)?;

        let own = base.join(format!("{SESSION}{session}"));
        if let Some(other) = files::read_small(&own.join("host"))? {
            let message = format!("it is the same machine as {}", String::from_utf8_lossy(&other));
            return Err(Error::usage(message, "List each machine once."));
        }
        files::make_dirs(&own, DirAccess::Private)?;
        let folders = Self { lock: try_lock(&own)?, base, own, failure: OnceLock::new() };
        Writer::create(&folders.own.join("host"), FileAccess::Secret)?.put(host.as_bytes())?;
        Ok(folders)
    }

    pub fn paths(&self) -> Session {
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        Session { files: text(self.own.clone()), bundle: text(self.bundle()) }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.own.join(name)
    }

    /// It outlasts the session, so that a rerun sends only what is missing.
    pub fn bundle(&self) -> PathBuf {
        self.base.join("bundle")
    }

    /// Whoever locks it has this server to itself.
    pub fn claim(&self) -> PathBuf {
        self.base.join("claim")
    }

    pub fn append(&self, name: &str, bytes: &[u8]) {
        let path = self.file(name);
        let written = files::make_dirs(path.parent().unwrap_or(&path), DirAccess::Private)
            .and_then(|_| Writer::append(&path, FileAccess::Secret)?.put(bytes));
        if let Err(error) = written {
            self.failure.get_or_init(|| error);
        }
    }

    pub fn require_whole_files(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub fn lacks(&self, wanted: &[BundleFile]) -> Result<Vec<String>> {
        let dir = self.bundle();
        let mut lacking: Vec<&BundleFile> = wanted.iter().collect();
        for name in files::list(&dir).unwrap_or_default() {
            let path = dir.join(&name);
            let is_it = |file: &&BundleFile| {
                file.name == name && files::hash(&path).ok() == Some(file.digest)
            };
            match lacking.iter().position(is_it) {
                Some(index) => drop(lacking.remove(index)),
                None => files::remove(&path)?,
            }
        }
        let _ = std::fs::remove_dir(&dir);
        let size = lacking.iter().map(|file| file.size).sum();
        SpaceCheck { enabled: true }.require(&dir, "the bundle", size)?;
        Ok(lacking.into_iter().map(|file| file.name.clone()).collect())
    }

    pub fn keep(&self, file: &BundleFile) -> Result<()> {
        self.require_whole_files()?;
        let received = self.file(&file.name);
        if files::hash(&received)? != file.digest {
            return Err(Error::new(
                Code::ChecksumMismatch,
                format!("the bundle's {} does not match its checksum", file.name),
                "Make the bundle again, with `rke2-install download --output DIR`.",
            ));
        }
        files::make_dirs(&self.bundle(), DirAccess::Private)?;
        files::rename(&received, &self.bundle().join(&file.name))
    }

    pub fn fetch(&self, name: &str, send: impl FnMut(&[u8]) -> io::Result<()>) -> Result<()> {
        let path = self.file(name);
        File::open(&path).and_then(|file| in_chunks(file, send)).on("send", &path)?;
        files::remove(&path)
    }
}

/// Removes the files of sessions that were killed, and other versions of the tool if none is in use.
fn tidy(base: &Path, program: &Path) -> Result<()> {
    let mut is_alone = true;
    for name in files::list(base).on("list", base)?.iter().filter(|name| name.starts_with(SESSION))
    {
        let dir = base.join(name);
        if try_lock(&dir).is_ok_and(|lock| lock.is_some()) {
            let _ = files::remove_tree(&dir);
        } else {
            is_alone = false;
        }
    }
    let dir = program.parent().unwrap_or(program);
    for name in files::list(dir).unwrap_or_default() {
        if is_alone && tool::is_a_copy(&name) && !program.ends_with(&name) {
            let _ = files::remove(&dir.join(name));
        }
    }
    Ok(())
}

impl Drop for Folders {
    fn drop(&mut self) {
        self.lock = None;
        let _ = files::remove_tree(&self.own);
        // Both are empty after an uninstall.
        let _ = std::fs::remove_dir(&self.base);
        let _ = self.base.parent().map(std::fs::remove_dir);
    }
}
