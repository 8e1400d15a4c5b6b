//! Where a backup goes: to the file of `--output`, or under a new name into `--output-dir`.
//!
//! A name in that folder is `CLUSTER_SERVER_TIME.tar`, with `.age` if the file is encrypted.

use super::{Kind, Origin, Output};
use crate::backup::{Encryption, Header};
use crate::error::{Error, FileContext, Result};
use crate::host::{files, interrupt};
use crate::plan::Chore;
use crate::request::{BackupOutput, BackupPlace};
use crate::run::Context;
use crate::text;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const UNFINISHED: &str = ".rke2-install-part";
/// No run still writes to a file that it has begun so long ago.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3600);

/// Whose backup it is.
pub struct Owner {
    pub origin: Origin,
    pub cluster: Option<String>,
    pub server: String,
}

pub struct Destination<'a> {
    pub path: PathBuf,
    request: &'a BackupOutput,
    owner: Owner,
    output: Output<'static>,
}

/// The parts of a name in the folder.
struct Name<'a> {
    cluster: &'a str,
    /// As in `20260131T042300Z`, so that it sorts as text.
    time: &'a str,
}

impl<'a> Destination<'a> {
    /// Refuses what can be refused before any server is asked.
    pub fn vet(request: &BackupOutput) -> Result<()> {
        match &request.place {
            BackupPlace::File(path) => Output::find(path, Kind::Backup).map(drop),
            BackupPlace::Folder { path, .. } if path.is_dir() => Ok(()),
            BackupPlace::Folder { path, .. } => Err(Error::usage(
                format!("there is no folder {}", path.display()),
                "Make it, or check that its disk is mounted.",
            )),
        }
    }

    pub fn find(request: &'a BackupOutput, owner: Owner) -> Result<Self> {
        let path = match &request.place {
            BackupPlace::File(path) => path.clone(),
            BackupPlace::Folder { path, .. } => free_name_in(path, request, &owner)?,
        };
        let output = Output::find(&path, Kind::Backup)?;
        output.require_the_cluster(|| Ok(owner.origin.clone()))?;
        Ok(Self { path, request, owner, output })
    }

    pub fn encryption(&self) -> Option<Encryption<'a>> {
        let to = self.request.encrypt_to.as_ref()?;
        Some(Encryption { to, ca: self.owner.origin.ca_hash() })
    }

    /// `save` puts a proved backup at its path. Only then are older ones deleted.
    pub fn write_with(
        &self,
        context: &Context,
        save: impl FnOnce(&Path) -> Result<Header>,
    ) -> Result<Header> {
        let header = self.output.write_with(context, save)?;
        context.done(&Chore::SaveBackup(&self.path));
        if header.without_a_quorum {
            // The others may have gone on without this server, so older backups may hold more.
            context.console.warn(
                "etcd has no quorum, so this is the data as far as this server has got it. No \
                 older backup is deleted.",
            );
            return Ok(header);
        }
        for path in self.outdated()? {
            files::remove(&path).map_err(|error| {
                error.followed_by(format!("The new backup is whole: {}", self.path.display()))
            })?;
            context.done(&Chore::DeleteBackup(&path));
        }
        Ok(header)
    }

    /// For a dry run.
    pub fn add_the_steps(&self, context: &Context) -> Result<()> {
        context.report.add_step(&Chore::SaveBackup(&self.path));
        for path in self.outdated()? {
            context.report.add_step(&Chore::DeleteBackup(&path));
        }
        Ok(())
    }

    pub fn summary(&self) -> String {
        let advice = match self.encryption() {
            Some(_) => "It is encrypted, and is of no use without the secret key.",
            None => "It holds all of the cluster's secrets, so keep it in a safe place.",
        };
        format!("The backup is {}. {advice}", self.path.display())
    }

    fn outdated(&self) -> Result<Vec<PathBuf>> {
        match &self.request.place {
            BackupPlace::Folder { path, keep: Some(keep) } => self.outdated_in(path, *keep),
            BackupPlace::Folder { keep: None, .. } | BackupPlace::File(_) => Ok(Vec::new()),
        }
    }

    /// A file counts only if both its name and its content show that it is this cluster's.
    fn outdated_in(&self, dir: &Path, keep: NonZeroUsize) -> Result<Vec<PathBuf>> {
        let own_name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let Some(new) = Name::parse(&own_name) else { return Ok(Vec::new()) };
        let long_ago = time_for_a_name(SystemTime::now() - ABANDONED_AFTER);
        let mut older = Vec::new();
        let mut abandoned = Vec::new();
        for entry in files::list(dir).on("list", dir)? {
            let path = dir.join(&entry);
            let Some(name) = Name::parse(entry.trim_end_matches(UNFINISHED)) else { continue };
            let is_a_file = path.symlink_metadata().is_ok_and(|found| found.is_file());
            if name.cluster != new.cluster || name.time >= new.time || !is_a_file {
                continue;
            }
            if !self.owner.origin.has_made(&path, Kind::Backup)? {
                continue;
            }
            if !entry.ends_with(UNFINISHED) {
                older.push((name.time.to_owned(), path));
            } else if *name.time < *long_ago {
                abandoned.push(path);
            }
        }
        older.sort();
        older.truncate(older.len().saturating_sub(keep.get() - 1));
        Ok(older.into_iter().map(|(_, path)| path).chain(abandoned).collect())
    }
}

fn free_name_in(dir: &Path, request: &BackupOutput, owner: &Owner) -> Result<PathBuf> {
    let of_the_ca = || Some(format!("rke2-{}", owner.origin.ca_hash()?.to_string().get(..8)?));
    let cluster = owner.cluster.clone().or_else(of_the_ca).unwrap_or("rke2".into());
    let tidy = |text: &str, allowed: &str| {
        text.replace(|c: char| !c.is_ascii_alphanumeric() && !allowed.contains(c), "-")
    };
    let start = format!("{}_{}", tidy(&cluster, "._"), tidy(&owner.server, "."));
    loop {
        let plain = dir.join(format!("{start}_{}.tar", time_for_a_name(SystemTime::now())));
        let encrypted = files::with_suffix(&plain, "age");
        if plain.symlink_metadata().is_err() && encrypted.symlink_metadata().is_err() {
            return Ok(if request.encrypt_to.is_some() { encrypted } else { plain });
        }
        interrupt::sleep(Duration::from_millis(250))?;
    }
}

fn time_for_a_name(time: SystemTime) -> String {
    text::moment(time).replace([':', '-'], "")
}

impl<'a> Name<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let stem = name.strip_suffix(".age").unwrap_or(name).strip_suffix(".tar")?;
        let (start, time) = stem.rsplit_once('_')?;
        let (cluster, _server) = start.rsplit_once('_')?;
        let shape = time.replace(|c: char| c.is_ascii_digit(), "0");
        (shape == "00000000T000000Z").then_some(Self { cluster, time })
    }
}
