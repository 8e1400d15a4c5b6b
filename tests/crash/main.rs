//! Faults injected into the real program from outside, by strace. `ci/crash.sh` runs these.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod databases;
#[path = "../cli/node.rs"]
#[allow(dead_code)]
mod node;
mod power_loss;
mod rancher;
mod scenario;
mod self_update;
mod sweep;
mod trace;
