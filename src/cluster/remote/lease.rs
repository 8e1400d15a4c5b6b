//! A server's part in the cluster's lock: a Lease in the API, and a claim on the server itself,
//! which is all that there can be while no API runs.

use super::node::Node;
use super::session::try_lock;
use crate::apply::Lock;
use crate::cluster::connection::locked;
use crate::cluster::lock::{DURATION, LEASE, LEASES};
use crate::cluster::protocol::Locking;
use crate::error::Result;
use crate::kube::{ApiError, Client, text};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Instant, SystemTime};

const CONFLICT: u16 = 409;
const HOLDER: &str = "/spec/holderIdentity";

pub struct Lease {
    dir: PathBuf,
    claim: Mutex<Option<Claim>>,
}

struct Claim {
    _lock: Lock,
    holder: String,
    renewed: Instant,
}

fn path() -> String {
    format!("{LEASES}/{LEASE}")
}

pub fn holder(node: &Node) -> Result<Option<String>> {
    let found =
        node.api()?.find(&path()).map_err(|cause| cause.while_trying_to("read the lock"))?;
    Ok(found.map(|lease| text(&lease, HOLDER).to_owned()))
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
        // After a conflict, the second attempt sees who has been quicker.
        let written = match write(&api, holder, stale) {
            Err(ApiError::Refused { status: CONFLICT, .. }) => write(&api, holder, None),
            written => written,
        };
        Ok(written.unwrap_or(Locking::WithoutTheApi))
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
    let Ok(api) = node.api() else { return false };
    match api.find(&path()) {
        Ok(Some(lease)) if text(&lease, HOLDER) == holder => api.delete(&path()).is_ok(),
        found => found.is_ok(),
    }
}

fn write(api: &Client, holder: &str, stale: Option<String>) -> Result<Locking, ApiError> {
    let spec: Value = json!({
        "holderIdentity": holder,
        "leaseDurationSeconds": DURATION.as_secs(),
        "renewTime": humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
    });
    let Some(found) = api.find(&path())? else {
        api.create(LEASES, &json!({"metadata": {"name": LEASE}, "spec": spec}))?;
        return Ok(Locking::Held);
    };
    let revision = text(&found, "/metadata/resourceVersion");
    if text(&found, HOLDER) != holder && stale.as_deref() != Some(revision) {
        let holder = text(&found, HOLDER).into();
        return Ok(Locking::Taken { holder, revision: Some(revision.into()) });
    }
    api.patch(&path(), &json!({"metadata": {"resourceVersion": revision}, "spec": spec}))?;
    Ok(Locking::Held)
}
