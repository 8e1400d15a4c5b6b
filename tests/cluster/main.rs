//! The built program on several machines, whose servers run the real etcd and API server.
//! `ci/cluster.sh` runs them.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

#[path = "../systemd/cgroups.rs"]
mod cgroups;
#[path = "../systemd/container.rs"]
#[allow(dead_code, unused_imports)]
mod container;
mod drains;
mod kills;
mod machines;
mod quorum;
mod restores;
