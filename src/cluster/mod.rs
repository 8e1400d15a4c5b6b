//! Many nodes from one file. Each host runs the one-node commands; this layer decides their order,
//! and carries them there. contributing/architecture.md has a map of it.

mod address;
pub mod adoption;
pub mod advice;
pub mod ahead;
pub mod backups;
pub mod blame;
mod blocked_drains;
pub mod board;
pub mod dry_run;
pub mod engine;
pub mod file;
pub mod findings;
mod forecast;
mod gate;
pub mod host;
pub mod hosts;
mod import;
mod jobs;
mod joining;
mod labels;
mod lock;
pub mod network;
pub mod operator;
mod phases;
pub mod plan;
pub mod probe;
pub mod protocol;
mod reboots;
mod rebuild;
mod reconnection;
mod record;
pub mod remote;
pub mod rotation;
pub mod rules;
#[cfg(test)]
mod samples;
mod secrets;
#[cfg(test)]
#[path = "../../tests/simulation/mod.rs"]
mod simulation;
mod ssh;
mod staging;
mod step;
pub mod survey;
mod tokens;
pub mod verb;
pub mod view;
pub mod workstation;
