//! Carries out plans, so that the node ends up whole or untouched.

mod containers;
mod executor;
mod history;
mod journal;
mod keeping;
mod lock;
mod removal;
mod snapshot;
mod staging;
mod transaction;

pub use executor::{Applied, Executor, end_trial};
pub use history::append_to_log;
pub use journal::{Journal, recover};
pub use lock::Lock;
pub use removal::Remover;
pub use transaction::{Content, NewFile, Transaction};
