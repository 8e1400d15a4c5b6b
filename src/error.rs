//! The one error type: a stable code, the cause, and the fix.

use serde::{Deserialize, Serialize};
use std::{fmt, io, path::Path};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Scripts match on these names, so none may be renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Io,
    ServiceManager,
    Interrupted,
    Leftovers,
    Usage,
    NoPrivilege,
    CheckFailed,
    DiskFull,
    ConfigInvalid,
    ConfigShadowed,
    StateUnreadable,
    WrongServer,
    TokenRejected,
    DownloadFailed,
    WebPage,
    UnknownChannel,
    UnknownRelease,
    MissingArchitecture,
    ServerUnreachable,
    ChecksumMissing,
    ChecksumMismatch,
    ArchiveDamaged,
    ArchiveUnsafe,
    ArchiveTooLarge,
    BinaryUnusable,
    CaMismatch,
    SignatureInvalid,
    Unhealthy,
    Locked,
    RebootRequired,
}

impl Code {
    pub fn exit_code(self) -> i32 {
        use Code::*;
        match self {
            Io | ServiceManager | Interrupted | Leftovers => 1,
            Usage => 2,
            NoPrivilege | CheckFailed | DiskFull | ConfigInvalid | ConfigShadowed
            | StateUnreadable | WrongServer | TokenRejected => 3,
            DownloadFailed | WebPage | UnknownChannel | UnknownRelease | MissingArchitecture
            | ServerUnreachable => 4,
            ChecksumMissing | ChecksumMismatch | ArchiveDamaged | ArchiveUnsafe
            | ArchiveTooLarge | BinaryUnusable | CaMismatch | SignatureInvalid => 5,
            Unhealthy => 6,
            Locked => 7,
            RebootRequired => 3010,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub fix: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { code, message: message.into(), fix: fix.into() }
    }

    pub fn usage(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Code::Usage, message, fix)
    }

    /// A failed file operation; `action` completes "cannot ... PATH".
    pub fn file(action: &str, path: &Path, cause: &io::Error) -> Self {
        use io::ErrorKind::*;
        let (code, fix) = match cause.kind() {
            StorageFull | QuotaExceeded => (Code::DiskFull, FREE_SPACE),
            PermissionDenied => {
                (Code::NoPrivilege, "Run as root or Administrator, or check who may use that path.")
            }
            ReadOnlyFilesystem => (
                Code::CheckFailed,
                "Mount it writable, or choose another place with --prefix or --data-dir.",
            ),
            _ => (Code::Io, "Check that path and its disk, then run the command again."),
        };
        Self::new(code, format!("cannot {action} {}: {cause}", path.display()), fix)
    }

    /// The error that travelled inside `cause` through a `Read`, if one did.
    pub fn carried_by(cause: &io::Error) -> Option<Self> {
        cause.get_ref()?.downcast_ref::<Self>().cloned()
    }
}

pub const FREE_SPACE: &str =
    "Free some space there, or choose another disk with --prefix or --data-dir.";

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        io::Error::other(error)
    }
}

pub trait FileContext<T> {
    /// Names the action and the path in a failure.
    fn on(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> FileContext<T> for io::Result<T> {
    fn on(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            Error::carried_by(&cause).unwrap_or_else(|| Error::file(action, path, &cause))
        })
    }
}
