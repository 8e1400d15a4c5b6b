//! Brings a backup from a server to the operator's machine.

use super::file::ClusterFile;
use super::hosts::Hosts;
use super::operator::{KeptBackup, Link};
use super::protocol::job::{Job, Task};
use super::protocol::{Event, Request};
use crate::backup::{Backup, Encryption, Header, NewFile};
use crate::error::{FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use crate::plan::Chore;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The backup's name among the files of the server's session.
const NAME: &str = "backup.tar";

/// The job that saves what `fetch` then takes.
pub fn job() -> Job {
    Job::new(Task::Backup(NAME.into()))
}

/// The cluster file is often in git, and a backup must not get there with it.
pub fn place_beside(file: &ClusterFile, name: &str) -> Result<PathBuf> {
    let dir = file.dir.join("backups");
    files::make_dirs(&dir, DirAccess::Private)?;
    if !dir.join(".gitignore").exists() {
        files::write(&dir.join(".gitignore"), b"*\n", FileAccess::Public)?;
    }
    let time = crate::text::moment(SystemTime::now()).replace([':', '-'], "");
    Ok(dir.join(format!("{name}-{time}.tar")))
}

/// The file gets its name only once it has been read back.
pub fn fetch(
    server: &dyn Link,
    output: &Path,
    encryption: Option<Encryption<'_>>,
) -> Result<Header> {
    let part = files::with_suffix(output, "rke2-install-part");
    let fetch = || {
        let mut file = NewFile::create(&part, encryption)?;
        server.ask(Request::Fetch(NAME.into()), &mut |event| match event {
            Event::Chunk(bytes) => file.write_all(&bytes).on("write", &part),
            Event::Detail(_) | Event::Progress(_) | Event::Alert(_) => Ok(()),
        })?;
        let header = file.finish(|written| Ok(Backup::read(written)?.header))?;
        files::rename(&part, output)?;
        files::sync_parent(output).map(|()| header)
    };
    fetch().inspect_err(|_| drop(files::remove(&part)))
}

pub fn report(backup: &KeptBackup, hosts: &Hosts<'_>) -> Result<()> {
    hosts.enforce(crate::checks::restore::left_out(&backup.left_out))?;
    hosts.context.report.add_step(&Chore::SaveBackup(&backup.path));
    hosts.context.console.alert(format!(
        "The backup is {}. It holds all of the cluster's secrets, so keep it in a safe place.",
        backup.path.display()
    ));
    Ok(())
}
