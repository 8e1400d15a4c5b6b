//! The Windows build against Wine's registry and service manager. These tests run on Linux and
//! start Wine themselves, so that they can "reboot" it. `ci/windows.sh rig` runs them.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod doctor;
mod health;
mod install;
mod jobs;
mod machine;
mod mounts;
mod network;
mod preparation;
mod provisioning;
mod rancher;
mod removal;
mod services;
mod shipped;
mod tool;
mod trials;
mod upgrades;
mod upkeep;
mod userdata;
