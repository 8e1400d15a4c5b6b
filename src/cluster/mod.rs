//! Many nodes from one file. Each host runs the one-node commands; this layer only decides their
//! order, and carries them there over ssh.

pub mod apply;
pub mod backups;
pub mod board;
mod connection;
pub mod facts;
pub mod file;
mod head_start;
pub mod hosts;
pub mod invocation;
pub mod lock;
pub mod order;
pub mod protocol;
pub mod rebuild;
mod rehearsal;
pub mod remote;
pub mod rollout;
pub mod rules;
#[cfg(test)]
mod samples;
mod ssh;
pub mod staging;
pub mod survey;
pub mod tokens;
mod tool;
pub mod view;
