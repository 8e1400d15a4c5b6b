//! From what is wanted and what is there to a list of steps. Nothing here does I/O.

pub mod agent;
mod converge;
mod file;
pub mod preparation;
mod setting;
mod step;
pub mod uninstall;
pub mod windows;

pub use converge::{Goal, NewRelease, Packages, ReleaseChange, Security, ServiceWish, converge};
pub use file::{Content, NewFile};
pub use setting::Setting;
pub use step::{ConfigChange, Plan, Step};
