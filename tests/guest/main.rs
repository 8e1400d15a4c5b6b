//! The built program in a QEMU guest with real Kubernetes. `ci/guest.sh` runs them.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod ahead;
mod cluster;
mod diagnosis;
mod faults;
mod life;
mod machine;
mod network;
mod power;
mod pulls;
mod reboots;
mod registry;
