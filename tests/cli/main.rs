//! The built program under `--root`, against real servers on loopback. They run on Linux and,
//! built for Windows, under Wine.

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod air_gap;
mod archives;
#[cfg(unix)]
mod backup_routine;
#[cfg(unix)]
mod backups;
mod before_a_start;
mod certificates;
mod cluster_file;
mod cluster_user;
mod config;
mod diffs;
mod doctor;
mod downloads;
mod edits;
mod fleet;
mod formats;
#[cfg(unix)]
mod generate;
mod given_files;
#[cfg(unix)]
mod history;
mod install;
mod joining;
#[cfg(unix)]
mod kept_snapshots;
mod layers;
#[cfg(unix)]
mod linux;
mod manuals;
mod members;
mod mistakes;
mod node;
#[cfg(unix)]
mod one_way;
mod outputs;
mod ownership;
mod rancher;
#[cfg(unix)]
mod rebuild;
mod references;
mod removal;
mod removed_files;
mod rollout;
mod stages;
mod state;
mod tokens;
#[cfg(unix)]
mod units;
mod upgrades;
mod upkeep;
mod url_passwords;
mod usage;
mod userdata;
mod verified_backups;
mod versions;
mod walk;
#[cfg(unix)]
mod wizard;
