//! Carries out plans, so that the node ends up whole or untouched.

mod executor;
mod history;
mod journal;
mod lock;
mod staging;
mod transaction;

pub use executor::{Applied, Executor};
pub use history::append_to_log;
pub use journal::{Journal, recover};
pub use lock::Lock;
pub use transaction::{Content, NewFile, Transaction};
