//! From what is wanted and what is there to a list of steps. Nothing here does I/O.

mod converge;
mod step;
mod windows;

pub use converge::{Goal, NewRelease, Security, ServiceWish, converge};
pub use step::{ConfigChange, Plan, Step};
