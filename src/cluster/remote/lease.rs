//! A server's part in the cluster's lock: a Lease in the API, and a claim on the server itself,
//! which is all that there can be while no API runs.

use super::node::Node;
use super::session::try_lock;
use crate::apply::Lock;
use crate::cluster::protocol::Locking;
use crate::cluster::ssh::connection::locked;
use crate::error::Result;
use crate::kube::lease::{self, DURATION};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

pub struct Lease {
    dir: PathBuf,
    claim: Mutex<Option<Claim>>,
}

struct Claim {
    _lock: Lock,
    holder: String,
    renewed: Instant,
}

pub fn holder(node: &Node) -> Result<Option<String>> {
    node.api()?.lease_holder().map_err(|cause| cause.while_trying_to("read the lock"))
}

impl Lease {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, claim: Mutex::default() }
    }

    /// Takes it, or renews it.
    pub fn take(&self, node: &Node, holder: &str, stale: Option<String>) -> Result<Locking> {
        if !self.renew_the_claim(holder)? {
            let holder = self::holder(node).ok().flatten().unwrap_or("another run".into());
            return Ok(Locking::Taken { holder, revision: None });
        }
        let Ok(api) = node.api() else { return Ok(Locking::WithoutTheApi) };
        Ok(match api.take_the_lease(holder, stale.as_deref()) {
            Ok(lease::Lease::Ours) => Locking::Held,
            Ok(lease::Lease::Taken { holder, revision }) => {
                Locking::Taken { holder, revision: Some(revision) }
            }
            Err(_) => Locking::WithoutTheApi,
        })
    }

    fn renew_the_claim(&self, holder: &str) -> Result<bool> {
        let mut claim = locked(&self.claim);
        let lock = match claim.take() {
            Some(Claim { _lock: lock, .. }) => Some(lock),
            None => try_lock(&self.dir)?,
        };
        *claim = lock.map(|_lock| Claim { _lock, holder: holder.into(), renewed: Instant::now() });
        Ok(claim.is_some())
    }

    /// sshd may take hours to notice that the operator's network has gone.
    pub fn lapse_if_forgotten(&self) {
        locked(&self.claim).take_if(|claim| claim.renewed.elapsed() >= DURATION);
    }

    pub fn unclaim(&self) {
        *locked(&self.claim) = None;
    }

    /// For a session that ends without a word.
    pub fn release_any(&self, node: &Node) {
        let claim = locked(&self.claim).take();
        if let Some(claim) = claim {
            delete(node, &claim.holder);
        }
    }
}

/// True if `holder` has the Lease no longer. One that cannot be deleted now runs out by itself.
pub fn delete(node: &Node, holder: &str) -> bool {
    node.api().is_ok_and(|api| api.release_the_lease(holder).is_ok())
}
