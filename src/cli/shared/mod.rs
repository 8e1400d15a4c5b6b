//! The groups of flags that several commands share, each with the request that it makes.
//!
//! A flag beats a variable. Variables are read by hand, so that help never shows their values.

mod backups;
mod common;
mod config;
mod downloads;
mod drain;
pub mod files;
mod host;
pub mod inputs;
mod join;
mod node;
mod placement;
mod release;
mod service;
mod stage;
pub mod values;

pub use backups::{BackupOutputArgs, IdentityArgs, backup_source};
pub use common::CommonArgs;
pub use config::ConfigArgs;
pub use downloads::{DownloadArgs, ProxyArgs};
pub use drain::{DrainArgs, EvictionArgs};
pub use host::HostArgs;
pub use join::{JoinArgs, TrustArgs};
pub use node::{NodeArgs, data_dir, prefix};
pub use placement::PlacementArgs;
pub use release::{ReleaseArgs, arch};
pub use service::{ServiceArgs, WaitArgs};
pub use stage::StageArgs;
