//! Carries out plans, so that the node ends up whole or untouched.

pub mod agent;
mod containers;
mod executor;
mod history;
mod interlock;
mod journal;
mod keeping;
mod lock;
mod packages;
pub mod preparation;
mod removal;
mod snapshot;
mod staging;
mod transaction;

pub use executor::{Applied, Executor, end_trial};
pub use history::append_to_log;
pub use interlock::Interlock;
pub use journal::{Journal, recover};
pub use lock::Lock;
pub use removal::{Remover, Subject};
pub use transaction::Transaction;
