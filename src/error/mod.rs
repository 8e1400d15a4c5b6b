//! The one error type: a stable code, the cause, and the fix.

mod fix;
mod remedy;

pub use fix::{Clause, Fix};
pub use remedy::Remedy;

use serde::{Deserialize, Serialize};
use std::path::Path;
use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Scripts match on these names, so none may be renamed.
///
/// The comment on a variant is its line in the manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(strum::EnumIter, strum::EnumMessage))]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// A file could not be read or written.
    Io,
    /// systemd, the Windows service manager or another system tool failed.
    ServiceManager,
    /// The run was ended by Ctrl-C or SIGTERM.
    Interrupted,
    /// An uninstall could not remove everything.
    Leftovers,
    /// A flag or a variable is wrong.
    Usage,
    /// The command needs root or Administrator.
    NoPrivilege,
    /// A check failed, or the node is in the wrong state for the command.
    CheckFailed,
    /// A drain ran out of time.
    DrainFailed,
    /// The command of `cluster reboot --run` has failed on a host.
    CommandFailed,
    /// The Kubernetes API refused a request, or did not carry it out.
    ApiFailed,
    /// A disk has too little space.
    DiskFull,
    /// A config file cannot be used or cannot be edited safely.
    ConfigInvalid,
    /// Another file would override the change.
    ConfigShadowed,
    /// A file in the state dir is damaged, or comes from a newer rke2-install.
    StateUnreadable,
    /// The address leads to another kind of server.
    WrongServer,
    /// The server rejects the token.
    TokenRejected,
    /// A backup is encrypted, and no given key opens it.
    WrongKey,
    /// A host's key is unknown or has changed, or the host refuses the login.
    HostRefused,
    /// A download failed after its retries.
    DownloadFailed,
    /// A web page came in place of the file, as from a proxy.
    WebPage,
    /// There is no such channel.
    UnknownChannel,
    /// There is no such release, or it lacks a file.
    UnknownRelease,
    /// The release is not built for this processor.
    MissingArchitecture,
    /// The server or Rancher does not answer.
    ServerUnreachable,
    /// ssh cannot reach a host, or has lost its connection.
    HostUnreachable,
    /// There is no checksum for a file.
    ChecksumMissing,
    /// A file does not match its checksum.
    ChecksumMismatch,
    /// An archive cannot be unpacked.
    ArchiveDamaged,
    /// An archive has a member that would land outside its folder.
    ArchiveUnsafe,
    /// An archive is over a size limit.
    ArchiveTooLarge,
    /// The new binary does not run, or reports another version.
    BinaryUnusable,
    /// The server does not have the CA that you gave.
    CaMismatch,
    /// A signature does not verify.
    SignatureInvalid,
    /// The node or the agent did not become healthy.
    Unhealthy,
    /// Another run, or a plan of Rancher's agent, did not end in time.
    Locked,
    /// `status --check` or `cluster apply --check` has found something that is not well, or not as it was set.
    NotWell,
    /// Windows must reboot before the command can continue.
    RebootRequired,
}

impl Code {
    pub fn exit_code(self) -> i32 {
        use Code::*;
        match self {
            Io | ServiceManager | Interrupted | Leftovers | ApiFailed | DrainFailed
            | CommandFailed => 1,
            Usage => 2,
            NoPrivilege | CheckFailed | DiskFull | ConfigInvalid | ConfigShadowed
            | StateUnreadable | WrongServer | TokenRejected | WrongKey | HostRefused => 3,
            DownloadFailed | WebPage | UnknownChannel | UnknownRelease | MissingArchitecture
            | ServerUnreachable | HostUnreachable => 4,
            ChecksumMissing | ChecksumMismatch | ArchiveDamaged | ArchiveUnsafe
            | ArchiveTooLarge | BinaryUnusable | CaMismatch | SignatureInvalid => 5,
            Unhealthy => 6,
            Locked => 7,
            NotWell => 8,
            RebootRequired => 3010,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub fix: Fix,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self { code, message: message.into(), fix: fix.into() }
    }

    pub fn usage(message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self::new(Code::Usage, message, fix)
    }

    /// The same error, with a line on what happened next.
    pub fn followed_by(self, sequel: impl fmt::Display) -> Self {
        Self { message: format!("{}\n{sequel}", self.message), ..self }
    }

    /// A failed file operation; `action` completes "cannot ... PATH".
    pub fn file(action: &str, path: &Path, cause: &io::Error) -> Self {
        use io::ErrorKind::*;
        let (code, fix) = match cause.kind() {
            StorageFull | QuotaExceeded => (Code::DiskFull, free_space()),
            PermissionDenied => (
                Code::NoPrivilege,
                "Run as root or Administrator, or check who may use that path.".into(),
            ),
            ReadOnlyFilesystem => (
                Code::CheckFailed,
                Fix::from("Mount it writable,").and(
                    Remedy::OneNodeFlag
                        .worded("or choose another place with --prefix or --data-dir."),
                ),
            ),
            _ => (Code::Io, "Check that path and its disk, then run the command again.".into()),
        };
        Self::new(code, format!("cannot {action} {}: {cause}", path.display()), fix)
    }

    /// The error that travelled inside `cause` through a `Read`, if one did.
    pub fn carried_by(cause: &io::Error) -> Option<Self> {
        cause.get_ref()?.downcast_ref::<Self>().cloned()
    }
}

pub fn free_space() -> Fix {
    Fix::from("Free some space there,")
        .and(Remedy::OneNodeFlag.worded("or choose another disk with --prefix or --data-dir."))
}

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
