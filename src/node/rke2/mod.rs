//! RKE2 on a node, whoever installed it.

mod cluster;
mod datastore;
mod firewall;
mod footprint;
mod given_files;
mod history;
mod inputs;
mod installed;
mod launch;
mod observe;
pub mod ownership;
mod receipt;
mod receipt_format_1;
mod release_history;
#[cfg(test)]
pub mod samples;
mod saved_files;
mod scope;
mod services;
mod static_pods;
pub mod supervised;
pub mod templates;
pub mod windows_firewall;
mod windows_firewall_rule;

pub use cluster::{ClusterData, written_at_the_start};
pub use datastore::{Datastore, ETCD_DATABASE, SQLITE_DATABASE};
pub use firewall::Firewall;
pub use footprint::{Footprint, NODE_PASSWORD_DIR};
pub use given_files::GivenPaths;
pub use history::{KeptEnvironment, Rke2Details, Rke2Trial, WasReady};
pub use inputs::{Digests, StartedWith};
pub use installed::{Installed, is_masked, is_the_users};
pub use observe::{Rke2State, data_dir_of, kubeconfig_of};
pub use receipt::{FileRecord, Method, OutdatedProcess, Receipt, ReleaseRecord, TrialMark};
pub use release_history::{Change, ChangeKind, History, SavedData};
pub use saved_files::packaged_charts;
pub use scope::{DEFAULT_KUBELET_DIR, Scope};
pub use static_pods::{Need, StaticPod};
