//! Takes a Linux or Windows machine to a healthy RKE2 node.
//!
//! The command line is the interface; [`run`] is the only public item.

#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::unreachable)]
#![deny(clippy::indexing_slicing, clippy::string_slice, clippy::print_stdout, clippy::print_stderr)]

mod apply;
mod backup;
mod checks;
mod cli;
mod cluster;
mod commands;
mod config;
mod console;
mod digest;
mod error;
#[allow(unsafe_code)]
mod host;
mod kube;
mod net;
mod node;
mod plan;
mod rancher;
mod reconcile;
mod release;
mod request;
mod resolve;
mod run;
mod text;

use std::ffi::OsString;

/// Runs `rke2-install` with these arguments (without the program name) and returns its exit code.
///
/// It reads the process's environment, writes to its standard streams and sets its umask.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> i32 {
    host::system::prepare_process();
    cli::run(arguments.into_iter().map(Into::into).collect())
}
