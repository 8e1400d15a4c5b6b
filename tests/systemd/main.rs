//! The built program as root under real systemd, each test in a throwaway container.
//! `ci/systemd.sh` runs them.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod benchmark;
mod container;
mod doctor;
mod fleet;
mod hosts;
mod jobs;
mod packages;
mod preparation;
mod rancher;
mod readiness;
mod registries;
mod removal;
mod services;
mod shipped;
mod upgrades;
mod userdata;
