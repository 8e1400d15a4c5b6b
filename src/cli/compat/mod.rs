//! Accepts command lines as the upstream scripts spell them.

pub mod spelling;
