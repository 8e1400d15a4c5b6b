//! Servers and releases for the tests. Each test program uses its own part of them.
#![allow(dead_code)]

pub mod http;
pub mod mirror;
pub mod pki;
pub mod release;
pub mod run;
pub mod supervisor;
