//! Reaches the hosts with the system's ssh.

pub mod command_line;
pub mod connection;
pub mod tool;
