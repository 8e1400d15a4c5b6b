//! The built program under `--root`, against real servers on loopback. They run on Linux and,
//! built for Windows, under Wine.

#[path = "../support/mod.rs"]
mod support;

mod air_gap;
mod archives;
mod config;
mod doctor;
mod downloads;
mod fleet;
mod formats;
#[cfg(unix)]
mod generate;
mod install;
mod joining;
#[cfg(unix)]
mod linux;
mod manuals;
mod node;
mod rancher;
mod removal;
mod rollout;
mod stages;
mod state;
mod upgrades;
mod usage;
mod userdata;
mod versions;
#[cfg(unix)]
mod wizard;
