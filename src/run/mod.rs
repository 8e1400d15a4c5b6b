//! One run of a command: its options, what it has found and done, and its answer.

mod answer;
pub mod context;
pub mod handover;
mod report;

pub use answer::{Answer, PathField, Shown};
pub use context::Context;
pub use report::{Outcome, Report};
