//! Many nodes from one file. Each host runs the one-node commands; this layer only decides their
//! order, and carries them there over ssh.

#[allow(dead_code, reason = "the engine is about to use it")]
pub mod advice;
pub mod apply;
pub mod backups;
pub mod board;
mod dry_run;
pub mod engine;
pub mod file;
mod head_start;
pub mod hosts;
pub mod jobs;
pub mod lock;
pub mod phases;
pub mod protocol;
pub mod rebuild;
pub mod remote;
pub mod rules;
#[cfg(test)]
mod samples;
mod ssh;
pub mod staging;
pub mod survey;
pub mod tokens;
pub mod view;
