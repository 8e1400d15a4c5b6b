//! Takes a Linux or Windows machine to a healthy RKE2 node.
//!
//! The command line is the interface; [`run`] is the only public item.

#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::unreachable)]
#![deny(clippy::indexing_slicing, clippy::string_slice, clippy::print_stdout, clippy::print_stderr)]

mod apply;
mod backup;
mod bug_report;
mod checks;
mod cli;
mod cluster;
mod cluster_health;
mod commands;
mod config;
mod console;
mod diagnosis;
mod digest;
mod error;
mod etcd;
#[cfg(any(test, fuzzing))]
#[path = "../tests/fuzz/readers.rs"]
pub mod fuzzing;
mod health;
#[allow(unsafe_code)]
mod host;
mod kube;
mod logs;
mod net;
mod node;
mod plan;
mod rancher;
mod reconcile;
mod release;
mod request;
mod resolve;
mod run;
mod secrets;
mod text;
mod waiting;

use std::ffi::OsString;

/// Runs `rke2-install` with these arguments (without the program name) and returns its exit code.
///
/// It reads the process's environment, writes to its standard streams and sets its umask.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> i32 {
    host::system::prepare_process();
    cli::run(arguments.into_iter().map(Into::into).collect())
}
