//! The built program on several machines, whose servers run the real etcd and API server.
//! `ci/cluster.sh` runs them.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod acceptance;
mod adoption;
mod agreement;
mod ahead;
mod air_gap;
mod backups;
mod benchmark;
#[path = "../systemd/cgroups.rs"]
mod cgroups;
mod charts;
#[path = "../systemd/container.rs"]
#[allow(dead_code, unused_imports)]
mod container;
mod drain_benchmark;
mod drains;
mod end_to_end;
mod etcd_health;
mod example;
mod first_sight;
mod from_a_file;
mod gate;
mod health;
mod helm;
mod interruptions;
mod kills;
mod labels;
mod locks;
mod logins;
mod machines;
mod network;
mod over_ssh;
mod overlay;
mod ownership;
mod packages;
#[path = "../systemd/plan_job.rs"]
mod plan_job;
mod public_reports;
mod quorum;
mod rack;
mod readiness;
mod reboots;
mod rebuilds;
#[path = "../systemd/repository.rs"]
mod repository;
mod restores;
mod roles;
mod rollouts;
mod rotations;
mod secrets;
mod site;
mod splits;
mod status_benchmark;
mod tokens;
mod users;
mod workloads;
mod writer;
