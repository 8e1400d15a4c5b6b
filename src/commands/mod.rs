//! The commands. Each takes its request and the context, and returns its own answer.

pub mod backup;
pub mod cluster;
pub mod configure;
pub mod doctor;
pub mod download;
mod examination;
pub mod extract;
pub mod generate;
pub mod install;
pub mod job;
pub mod logs;
mod output;
pub mod rancher;
pub mod reboot;
pub mod rejoin;
pub mod remove_node;
pub mod restore;
pub mod rollback;
pub mod self_install;
pub mod self_update;
pub mod service;
pub mod status;
mod survey;
pub mod uninstall;
pub mod upgrade;
pub mod verify;
pub mod versions;
