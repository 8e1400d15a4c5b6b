//! The goal for RKE2.

mod agent_token;
mod cluster_version;
pub mod drain;
pub mod drain_forecast;
mod founder;
mod given_files;
pub mod guards;
pub mod hop;
mod image_lists;
mod join;
pub mod kept_snapshot;
pub mod node;
mod packages;
mod preflight;
pub mod previous_release;
pub mod pull;
mod rebuild;
pub mod recovery;
mod release;
mod removed_files;
mod support_files;
pub mod target;

pub use release::Unnamed;
