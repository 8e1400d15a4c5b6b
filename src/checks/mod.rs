//! Checks and guards. Each finding has an id from the catalogue, a message and a fix.

pub mod addresses;
mod catalogue;
pub mod causes;
pub mod config;
pub mod files;
mod finding;
pub mod host;
pub mod images;
mod input;
pub mod next_minor;
pub mod node;
pub mod pod_network;
pub mod programs;
pub mod quorum;
pub mod rancher;
pub mod rancher_plan;
pub mod registry;
pub mod release;
pub mod restore;
pub mod route;
pub mod server;
pub mod settings;
mod skip;
pub mod survey;
pub mod upgrade_plans;
pub mod version;
pub mod way_back;

pub use catalogue::CheckId;
pub use finding::{Check, Finding, Verdict};
pub use input::CheckInput;
pub use skip::Skip;
