//! The built program as root under real systemd, each test in a throwaway container.
//! `ci/systemd.sh` runs them.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod container;
mod doctor;
mod downtime;
mod fleet;
mod hosts;
mod packages;
mod preparation;
mod rancher;
mod readiness;
mod registries;
mod removal;
mod services;
mod upgrades;
