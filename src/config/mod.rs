//! RKE2's configuration: reading it as RKE2 does, and editing config.yaml in place.

pub mod addons;
pub mod chart_values;
pub mod charts;
mod diff;
mod edit;
mod effective;
mod environment_file;
mod file_diff;
pub mod forms;
pub mod keys;
mod launch;
mod line_diff;
pub mod manifests;
pub mod objects;
mod outline;
mod passed;
mod proof;
pub mod proxy_login;
pub mod redaction;
pub mod registries;

pub mod rewrite;
pub mod scalar;
pub mod secret_options;
mod server_url;
mod token;
pub mod tunnel;
pub mod typography;
mod variable;
mod yaml;
mod yaml_reader;

pub use diff::{MASK, Mask, masked_diff, masked_line};
pub use edit::{Change, Edit};
pub use effective::{Config, ConfigFile, ignored_lines};
pub use environment_file::EnvironmentFile;
pub use file_diff::FileDiff;
pub use launch::{Argument, Launch};
pub use passed::Passed;
pub use variable::Variable;

pub use server_url::{API_PORT, SUPERVISOR_PORT, ServerUrl};
pub use token::Token;
pub use yaml::{Document, Entry, Value};
pub use yaml_reader::line_of;
