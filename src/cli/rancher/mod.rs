//! `rancher` on the command line, with the flags and variables of Rancher's scripts and jobs.

mod arguments;
mod requests;

pub use arguments::{Command, ROLE_FLAGS};
