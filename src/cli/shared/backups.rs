//! The flags that say where a backup goes, and those that open one.

use super::inputs::{self, absolute, unusable};
use crate::backup::{self, BackupSource, Part, PublicKeys, SecretKeys};
use crate::error::{Error, Result};
use crate::request::{BackupOutput, BackupPlace};
use crate::text;
use clap::{ArgGroup, Args, ValueHint};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(group(ArgGroup::new("place").required(true).args(["output", "output_dir"])))]
pub struct BackupOutputArgs {
    /// The file to write
    ///
    /// Only its owner can read it. An earlier backup of that name is replaced once the new one is
    /// whole.
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a new file into this folder
    ///
    /// Its name has the cluster, the server and the time.
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output_dir: Option<PathBuf>,
    /// Keep only this many backups in that folder
    ///
    /// Older ones of this cluster are deleted once the new one is proved. Other files stay.
    #[arg(long, value_name = "N", conflicts_with = "output")]
    keep: Option<NonZeroUsize>,
    /// Encrypt it to this public key of age
    ///
    /// It may also be a file of such keys, and may be repeated. Each of the keys opens the backup.
    #[arg(long, value_name = "KEY|FILE")]
    encrypt_to: Vec<String>,
}

#[derive(Args)]
pub struct IdentityArgs {
    /// The file with the age key that opens the backup
    ///
    /// `-` is stdin. It may be repeated.
    #[arg(long, value_name = "FILE")]
    identity: Vec<PathBuf>,
}

impl BackupOutputArgs {
    pub fn request(&self) -> Result<BackupOutput> {
        let place = match (&self.output, &self.output_dir) {
            (_, Some(dir)) => BackupPlace::Folder { path: absolute(dir)?, keep: self.keep },
            (Some(file), None) if file.as_os_str() != "-" => BackupPlace::File(absolute(file)?),
            (_, None) => {
                return Err(unusable("--output", "a backup is read back, so it needs a file"));
            }
        };
        let mut encrypt_to: Option<PublicKeys> = None;
        for given in &self.encrypt_to {
            let is_a_key = ["age1", "ssh-"].iter().any(|start| given.trim().starts_with(start))
                || backup::holds_a_secret_key(given);
            let text = if is_a_key && !Path::new(given).exists() {
                given.clone()
            } else {
                inputs::text_file("--encrypt-to", given.as_ref())?.value
            };
            let keys = encrypt_to.get_or_insert_default();
            keys.add(&text).map_err(|cause| unusable("--encrypt-to", cause))?;
        }
        Ok(BackupOutput { place, encrypt_to })
    }
}

impl IdentityArgs {
    pub fn is_given(&self) -> bool {
        !self.identity.is_empty()
    }

    pub fn keys(&self) -> Result<SecretKeys> {
        let mut keys = SecretKeys::default();
        for path in &self.identity {
            if backup::holds_a_secret_key(&path.to_string_lossy()) {
                return Err(Error::usage(
                    "--identity takes the name of a file, and was given the key itself",
                    "Name the file that has it, or pipe it into `--identity -`.",
                ));
            }
            let bytes = inputs::file("--identity", path)?;
            if backup::is_encrypted(&bytes) {
                return Err(Error::usage(
                    format!("{} for --identity is itself encrypted", path.display()),
                    "If it is a key with a passphrase, pipe `age -d FILE` into `--identity -`.",
                ));
            }
            let what = format!("{} for --identity", path.display());
            let text = text::decode(&bytes).ok_or_else(|| unusable(&what, "it is not text"))?;
            keys.add(&text).map_err(|cause| unusable(&what, cause))?;
        }
        Ok(keys)
    }
}

/// A file that exists comes before a snapshot of that name.
pub fn backup_source(given: &Path, keys: &SecretKeys) -> Result<BackupSource> {
    let text = given.to_str().unwrap_or_default();
    match text.parse() {
        Ok(snapshot) if !given.exists() => return Ok(BackupSource::Kept(snapshot)),
        Err(cause) if text.starts_with("s3://") => return Err(unusable(text, cause)),
        Ok(_) | Err(_) => {}
    }
    // `rke2 etcd-snapshot ls` prints a path so.
    let path = text.strip_prefix("file://").map_or(given, Path::new);
    keys.open(Part::open_given(&absolute(path)?)?).map(BackupSource::File)
}
