//! What is on a node: where things go, what we recorded, and what is really there.

pub mod agent;
mod cluster;
mod firewall;
mod footprint;
mod history;
mod installed;
pub mod layout;
mod observe;
pub mod pending;
mod receipt;
mod scope;
mod service_environment;
mod services;
pub mod stored;
pub mod templates;

pub use cluster::ClusterData;
pub use firewall::Firewall;
pub use footprint::{Footprint, NODE_PASSWORD_DIR};
pub use installed::{Installed, is_masked};
pub use layout::Layout;
pub use observe::{Node, data_dir_of, kubeconfig_of};
pub use receipt::{FileRecord, Method, OutdatedProcess, Receipt, ReleaseRecord, Trial};
pub use scope::{DEFAULT_KUBELET_DIR, Scope};
