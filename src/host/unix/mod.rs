//! Linux.

mod files;
mod mounts;
mod network;
mod process;
mod security;
mod systemd;

pub use files::*;
pub use mounts::*;
pub use network::*;
pub use process::*;
pub use security::*;
pub use systemd::*;

use super::search_path::MachinePath;
use super::service::{Registration, failure};
use crate::error::Result;

pub fn prepare_process() {
    // Every mode is given at creation, so the caller's umask must not narrow it.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
}

pub fn is_privileged() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn machine_path() -> Result<Option<MachinePath>> {
    Ok(None)
}

pub fn edit_machine_path(_edit: impl FnOnce(&str) -> String) -> Result<()> {
    Err(failure("change the machine's Path", "only Windows has one"))
}

pub fn register_service(_: &str, _: Option<&Registration>, _environment: &[String]) -> Result<()> {
    Err(failure("register a Windows service", "this is not Windows"))
}
