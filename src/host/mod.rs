//! The machine: paths, files, processes and services. Only this module knows which system it is
//! compiled for; `unix` and `windows` export the same functions, as [`system`].

mod address;
pub mod command;
pub mod deletion;
pub mod files;
pub mod interrupt;
mod path;
mod platform;
pub mod processes;
pub mod read_ahead;
mod root;
pub mod search_path;
pub mod service;

#[cfg(unix)]
#[path = "unix/mod.rs"]
pub mod system;
#[cfg(windows)]
#[path = "windows/mod.rs"]
pub mod system;

pub use address::default_address;
pub use path::NodePath;
pub use platform::{Arch, Os, Platform, Role};
pub use root::Root;
