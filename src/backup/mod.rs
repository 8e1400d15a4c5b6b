//! Backups of a server: this tool's own file, and the etcd snapshot inside it.

mod bolt;
mod bootstrap;
mod config;
mod file;
mod members;
mod part;
mod protobuf;
mod snapshot;

pub use bootstrap::Bootstrap;
pub use config::{SavedConfig, edited};
pub use file::{Backup, Database, Header, MOST_BYTES_OF_FILES, MOST_FILES};
pub use members::members_on_disk;
pub use part::Part;
pub use snapshot::Snapshot;

use crate::error::{Code, Error};
use std::path::Path;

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
