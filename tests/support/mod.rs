//! Servers and releases for the tests. Each test program uses its own part of them.
#![allow(dead_code)]

pub mod advice;
pub mod agent_life;
pub mod air_gap;
pub mod api_server;
pub mod bootstrap;
pub mod daemon;
pub mod http;
pub mod mirror;
pub mod pki;
pub mod provisioning;
pub mod rancher;
pub mod registry;
pub mod release;
pub mod run;
pub mod signing;
pub mod snapshot;
pub mod supervisor;
#[cfg(unix)]
pub mod terminal;
pub mod tool;
