//! What is on a node: where things go, what we recorded, and what is really there.

pub mod access;
mod applied;
pub mod environment;
pub mod layout;
pub mod pending;
pub mod rancher;
pub mod rke2;
pub mod stored;
pub mod trial;
mod unit;

pub use applied::cluster_name;
pub use layout::Layout;
pub use rke2::{
    Change, ChangeKind, ClusterData, DEFAULT_KUBELET_DIR, Datastore, ETCD_DATABASE, FileRecord,
    Firewall, Footprint, History, Installed, Method, NODE_PASSWORD_DIR, Need, OutdatedProcess,
    Receipt, ReleaseRecord, Rke2Details, Rke2State, Rke2Trial, SQLITE_DATABASE, SavedData, Scope,
    StartedWith, StaticPod, TrialMark, WasReady, data_dir_of, is_masked, is_the_users,
    kubeconfig_of,
};
