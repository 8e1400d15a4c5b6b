//! Clusters for the unit tests.

use super::file::{self, ClusterFile};
use super::protocol::facts::{Condition, Facts, Membership};
use crate::config::ConfigFile;
use crate::error::Result;

pub const OLD: &str = "v1.34.1+rke2r1";
pub const NEW: &str = "v1.35.1+rke2r1";

pub fn read(text: &str) -> Result<ClusterFile> {
    file::read(&ConfigFile { name: "cluster.yaml".into(), bytes: text.into() }, "".as_ref())
}

/// With the version `NEW`.
pub fn file(rest: &str) -> ClusterFile {
    read(&format!("format: 1\nversion: {NEW}\n{rest}")).unwrap_or_else(|error| panic!("{error}"))
}

/// A healthy host that has joined 192.0.2.1.
pub fn member(file: &ClusterFile, index: usize, version: &str) -> Facts {
    let spec = &file.hosts[index];
    Facts {
        role: Some(spec.role),
        version: Some(version.parse().unwrap()),
        condition: Condition::Healthy,
        membership: Some(Membership {
            node_name: spec.name.clone(),
            server: Some("https://192.0.2.1:9345".into()),
            ..Membership::default()
        }),
        ..Facts::default()
    }
}
