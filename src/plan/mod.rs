//! From what is wanted and what is there to a list of steps. Nothing here does I/O.

mod converge;
mod step;
pub mod uninstall;
mod windows;

pub use converge::{Goal, NewRelease, ReleaseChange, Security, ServiceWish, converge};
pub use step::{ConfigChange, Plan, Step};
