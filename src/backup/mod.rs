//! Backups of a server: this tool's own file, and the etcd snapshot inside it.

mod bolt;
mod bootstrap;
mod config;
mod encryption;
mod file;
mod keys;
mod members;
mod new_file;
mod objects;
mod part;
mod protobuf;
pub mod s3;
mod snapshot;
mod source;

pub use bootstrap::Bootstrap;
pub use config::{SavedConfig, edited};
pub use encryption::{Encryption, Label, is_encrypted};
pub use file::{Backup, Database, Header, MOST_BYTES_OF_FILES, MOST_FILES};
pub use keys::{PublicKeys, SecretKeys, holds_a_secret_key};
pub use members::{last_applied_on_disk, members_on_disk};
pub use new_file::NewFile;
pub use part::Part;
pub use snapshot::Snapshot;
pub use source::{BackupSource, KeptSnapshot, time_in_the_name, time_of_saving};

use crate::error::{Code, Error};
use std::path::Path;

pub fn of_another_kind(path: &Path) -> Error {
    Error::new(
        Code::CheckFailed,
        format!("{} is neither a backup of rke2-install's nor an etcd snapshot", path.display()),
        "Check the path. If you have compressed the file, or encrypted it with another program \
         than age, undo that first.",
    )
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::ArchiveDamaged,
        format!("{} is damaged: {cause}", path.display()),
        "Copy it again in binary mode, or use another backup.",
    )
}

/// An interruption is passed on as it is, and any other failure to read a database is damage.
fn unreadable(path: &Path, cause: std::io::Error) -> Error {
    Error::carried_by(&cause).unwrap_or(damaged(path, cause))
}
