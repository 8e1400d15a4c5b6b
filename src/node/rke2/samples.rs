//! Made-up nodes, for the unit tests of planners and checks.

use super::{Installed, Method, ReleaseRecord, Rke2State};
use crate::host::service::{State, Status};
use crate::host::{Arch, Role, Root};
use crate::release::{StoreName, Version};

pub const OLD: &str = "v1.34.1+rke2r1";
pub const NEW: &str = "v1.34.2+rke2r1";

pub fn record(version: &str) -> ReleaseRecord {
    let version: Version = version.parse().unwrap();
    let store = StoreName::Version(version.clone());
    ReleaseRecord {
        version,
        arch: Arch::Amd64,
        store,
        tarball_sha256: None,
        files: Vec::new(),
        images: Vec::new(),
    }
}

/// It has no files, for as long as the folder is kept.
pub fn empty_root() -> (Root, tempfile::TempDir) {
    let dir = tempfile::tempdir().unwrap();
    (Root::new(Some(dir.path().into())).unwrap(), dir)
}

/// An enabled etcd member.
pub fn running_server(version: &str) -> Rke2State {
    let (root, _dir) = empty_root();
    let mut node = Rke2State::observe(&root, None, None).unwrap();
    node.installed = Some(Installed {
        method: Method::Tar,
        record: Some(record(version)),
        damaged: Vec::new(),
        drift: Vec::new(),
    });
    node.role = Role::Server;
    node.service = Some(Status { state: State::Running, ..Status::default() });
    node.is_enabled = true;
    node.cluster.has_joined = true;
    node.cluster.has_datastore = true;
    // So that no plan has the profile script.
    node.profile_is_read_only = true;
    node
}
