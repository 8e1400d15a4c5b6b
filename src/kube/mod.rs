//! The one client of the Kubernetes API.
//!
//! Nodes and Pods, which come in long lists, are structs of the few fields that this tool reads. Other
//! objects are plain JSON. Crates such as k8s-openapi keep every field, of one version at a time.

pub mod apps;
pub mod bootstrap_tokens;
pub mod budgets;
mod client;
pub mod deprecated;
mod flapping;
mod kubeconfig;
pub mod labels;
pub mod lease;
mod lists;
pub mod metadata;
pub mod nodes;
mod own_config_map;
pub mod pods;
mod service_account;
pub mod signing;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod user_kubeconfig;
mod writes;

pub use client::{ApiError, Client, items, text};
pub use kubeconfig::Kubeconfig;
pub use service_account::ServiceAccount;
pub use writes::Eviction;
