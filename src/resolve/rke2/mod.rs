//! The goal for RKE2.

mod founder;
pub mod guards;
mod join;
pub mod node;
mod packages;
mod preflight;
pub mod previous_release;
mod release;
mod support_files;
pub mod target;

pub use release::Unnamed;
