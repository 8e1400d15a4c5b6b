//! Brings a backup from a server to the operator's machine.

use super::file::ClusterFile;
use super::hosts::{Host, Hosts, Volume};
use super::jobs::Invocation;
use super::protocol::{Reply, Request};
use super::view::Seen;
use crate::backup::Backup;
use crate::error::Result;
use crate::host::files::{self, DirAccess, FileAccess, Writer};
use crate::plan::Chore;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The cluster file is often in git, and a backup must not get there with it.
pub fn place_before_an_upgrade(file: &ClusterFile, server: &Seen<'_>) -> Result<PathBuf> {
    let dir = file.dir.join("backups");
    files::make_dirs(&dir, DirAccess::Private)?;
    if !dir.join(".gitignore").exists() {
        files::write(&dir.join(".gitignore"), b"*\n", FileAccess::Public)?;
    }
    let version = server.facts.as_ref().and_then(|facts| facts.version.as_ref());
    let name = version.map_or("pre-upgrade".into(), |version| version.snapshot_name());
    Ok(dir.join(format!(
        "{name}-{}.tar",
        crate::text::moment(SystemTime::now()).replace([':', '-'], "")
    )))
}

/// The file gets its name only once it has been read back.
pub fn fetch(hosts: &Hosts<'_>, server: &Host<'_>, output: &Path) -> Result<()> {
    const NAME: &str = "backup.tar";
    let connection = server.connection()?;
    let there = format!("--output={}/{NAME}", connection.session.files);
    server.run(Invocation::of("backup").with(there), Volume::Silent)?;
    let part = files::with_suffix(output, "rke2-install-part");
    let fetch = || {
        let mut writer = Writer::create(&part, FileAccess::Secret)?;
        connection.ask_and_listen::<()>(&Request::Fetch(NAME.into()), |frame| {
            match frame.message {
                Reply::Chunk => writer.put(&frame.bytes),
                Reply::Line(_) | Reply::Done(_) => Ok(()),
            }
        })?;
        writer.sync()?;
        drop(writer);
        let header = Backup::read(&part)?.header;
        files::rename(&part, output)?;
        files::sync_parent(output).map(|()| header)
    };
    let header = fetch().inspect_err(|_| drop(files::remove(&part)))?;
    hosts.enforce(crate::checks::restore::left_out(&header.left_out))?;
    hosts.context.report.add_step(&Chore::SaveBackup(output));
    hosts.context.console.alert(format!(
        "The backup is {}. It holds all of the cluster's secrets, so keep it in a safe place.",
        output.display()
    ));
    Ok(())
}
