//! Carries out a plan for RKE2.

mod activation;
pub mod backup;
pub mod database;
mod executor;
mod files;
mod history;
pub mod images;
mod packages;
mod previous_release;
pub mod sandbox;
mod snapshot;
mod staging;
mod system;
mod upgrade_backup;

pub use activation::{activate, clean_up, end_trial, note_start};
pub use executor::{Applied, Executor};
