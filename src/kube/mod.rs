//! The one client of the Kubernetes API.
//!
//! Objects are plain JSON. This tool reads about a dozen fields, from clusters of many versions,
//! and typed crates such as k8s-openapi are generated for one version at a time.

mod client;
mod kubeconfig;
pub mod nodes;
mod service_account;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod user_kubeconfig;
mod writes;

pub use client::{ApiError, Client, items, text};
pub use kubeconfig::Kubeconfig;
pub use service_account::ServiceAccount;
pub use writes::Eviction;
