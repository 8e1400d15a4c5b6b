//! What a restore is given: a file, or the name of a snapshot that RKE2 keeps.

use super::{Backup, Part};
use crate::error::Result;
use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

#[derive(Debug, PartialEq)]
pub enum BackupSource {
    /// Its content, if it is encrypted.
    File(Part),
    Kept(KeptSnapshot),
}

/// A snapshot in a server's folder or in S3, as `rke2 etcd-snapshot ls` names it.
#[derive(Clone, Debug, PartialEq)]
pub enum KeptSnapshot {
    /// It is looked for in the folder, and then in S3 if the config has that on.
    Named(String),
    /// `s3://NAME`, in the config's bucket and folder.
    InTheBucket(String),
    /// `s3://BUCKET/KEY`.
    At { bucket: String, key: String },
}

impl BackupSource {
    /// `None` for a snapshot, which has no config and no token.
    pub fn backup(&self) -> Result<Option<Backup>> {
        match self {
            Self::File(file) if Backup::is_one(file)? => Backup::read(file).map(Some),
            Self::File(_) | Self::Kept(_) => Ok(None),
        }
    }

    pub fn is_a_backup(&self) -> Result<bool> {
        match self {
            Self::File(file) => Backup::is_one(file),
            Self::Kept(_) => Ok(false),
        }
    }
}

impl KeptSnapshot {
    /// Whether RKE2 would have given it this name on that node.
    pub fn is_named_after(&self, node: &str) -> bool {
        let Self::Named(name) = self else { return false };
        name.rsplit_once('-').is_some_and(|(start, _)| start.ends_with(&format!("-{node}")))
    }
}

impl FromStr for KeptSnapshot {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let Some(place) = text.strip_prefix("s3://") else {
            let is_bare = !text.contains(['/', '\\']) && !text.starts_with('-');
            if is_bare && time_in_the_name(text).is_some() {
                return Ok(Self::Named(text.into()));
            }
            return Err("it is no snapshot's name");
        };
        if place.split('/').any(|name| matches!(name, "" | "." | "..")) {
            return Err("it must be s3://BUCKET/FOLDER/NAME or s3://NAME");
        }
        Ok(match place.split_once('/') {
            Some((bucket, key)) => Self::At { bucket: bucket.into(), key: key.into() },
            None => Self::InTheBucket(place.into()),
        })
    }
}

impl fmt::Display for KeptSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::InTheBucket(name) => write!(f, "s3://{name}"),
            Self::At { bucket, key } => write!(f, "s3://{bucket}/{key}"),
        }
    }
}

/// RKE2 names a snapshot `PREFIX-NODE-SECONDS`, and adds `.zip` if it has compressed it.
pub fn time_in_the_name(name: &str) -> Option<SystemTime> {
    const DIGITS: usize = 10;
    let (_, seconds) = name.strip_suffix(".zip").unwrap_or(name).rsplit_once('-')?;
    let seconds = seconds.parse().ok().filter(|_| seconds.len() == DIGITS)?;
    Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
}

/// A copy of a snapshot has a later time than RKE2 has put into the name.
pub fn time_of_saving(Part { path, modified, .. }: &Part) -> SystemTime {
    let named = path.file_name().and_then(|name| time_in_the_name(name.to_str()?));
    named.map_or(*modified, |named| named.min(*modified))
}
