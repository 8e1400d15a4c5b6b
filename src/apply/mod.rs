//! Carries out plans, so that the node ends up whole or untouched.

mod containers;
pub mod drain;
mod history;
mod journal;
mod lock;
pub mod membership;
pub mod pods;
pub mod preparation;
pub mod rancher;
mod removal;
pub mod reserve;
pub mod rke2;
mod transaction;
pub mod trial;

pub use history::append_to_log;
pub use journal::{Journal, recover};
pub use lock::Lock;

pub use removal::{RemovalTarget, Remover};

pub use transaction::Transaction;

use crate::host::Root;
use crate::node::{Rke2State, layout};

/// Whether a change to RKE2 has begun and is not finished. Its run may have died, or be at work.
pub fn is_under_way(root: &Root, node: &Rke2State) -> bool {
    root.exists(&Journal::path()) || root.exists(&layout::hold()) || node.trial_mark().is_some()
}
