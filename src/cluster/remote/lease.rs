//! A server's part in the cluster's lock: the claim on the server itself, and the Lease in its API.

use super::cluster::api;
use super::observe;
use super::session::try_lock;
use crate::apply::Lock;
use crate::cluster::protocol::LeaseState;
use crate::error::Result;
use crate::host::Root;
use crate::host::threads::locked;
use crate::kube::lease::{DURATION, Lease};
use crate::resolve::rke2::drain::admin_api;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

/// A file lock, which this session keeps for as long as its run renews it.
pub struct Claim {
    dir: PathBuf,
    held: Mutex<Option<Held>>,
}

struct Held {
    _lock: Lock,
    holder: String,
    renewed: Instant,
}

impl Claim {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, held: Mutex::default() }
    }

    /// False if another run has the server.
    pub fn take(&self, holder: String) -> Result<bool> {
        let mut held = locked(&self.held);
        if held.is_none() {
            *held =
                try_lock(&self.dir)?.map(|_lock| Held { _lock, holder, renewed: Instant::now() });
        }
        Ok(held.is_some())
    }

    /// False if the claim has run out. It is not taken again, since another run may have had it.
    pub fn renew(&self) -> bool {
        locked(&self.held).as_mut().map(|held| held.renewed = Instant::now()).is_some()
    }

    /// sshd may take hours to notice that the operator's network has gone.
    pub fn lapse_if_forgotten(&self) {
        locked(&self.held).take_if(|held| held.renewed.elapsed() >= DURATION);
    }

    pub fn give_up(&self) {
        *locked(&self.held) = None;
    }

    pub fn holder(&self) -> Option<String> {
        locked(&self.held).as_ref().map(|held| held.holder.clone())
    }
}

/// Takes the Lease, or renews it.
pub fn take(root: &Root, holder: &str, stale: Option<String>) -> Result<LeaseState> {
    let node = observe(root)?;
    if !node.cluster.exists() || !root.exists(&node.layout.admin_kubeconfig()) {
        return Ok(LeaseState::NoApi);
    }
    let api = admin_api(root, &node)?;
    match api.take_the_lease(holder, stale.as_deref()) {
        Ok(Lease::Ours) => Ok(LeaseState::Held),
        Ok(Lease::Taken { holder, revision }) => Ok(LeaseState::Taken { holder, revision }),
        Err(cause) if cause.is_for_lack_of_space() || !api.is_ready() => Ok(LeaseState::NoApi),
        Err(cause) => Err(cause.while_trying_to("take the lock")),
    }
}

pub fn holder(root: &Root) -> Result<Option<String>> {
    api(root)?.lease_holder().map_err(|cause| cause.while_trying_to("read the lock"))
}

pub fn release(root: &Root, holder: &str) -> Result<()> {
    api(root)?.release_the_lease(holder).map_err(|cause| cause.while_trying_to("release the lock"))
}
