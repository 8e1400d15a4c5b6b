//! Accepts command lines as the upstream scripts spell them.

pub mod flags;
pub mod route;
pub mod spelling;
