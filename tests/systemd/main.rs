//! The built program as root under real systemd, each test in a throwaway container.
//! `ci/systemd.sh` runs them.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod benchmark;
mod cgroups;
mod cluster_advice;
mod container;
mod diagnosis;
mod doctor;
mod edits;
mod fleet;
mod health;
mod hosts;
mod idle;
mod jobs;
mod kubeconfigs;
mod one_way;
mod packages;
mod plan_job;
mod preparation;
mod provisioning;
mod quick_starts;
mod rancher;
mod readiness;
mod registries;
mod removal;
mod reports;
mod repository;
mod restore;
mod scenes;
mod services;
mod setups;
mod shipped;
mod tight_spots;
mod trials;
mod upgrades;
mod upkeep;
mod userdata;
