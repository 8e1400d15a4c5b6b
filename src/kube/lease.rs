//! The Lease that lets one run at a time change a cluster or disturb one of its servers.

use super::client::TOO_MANY_REQUESTS;
use super::{ApiError, Client, text};
use serde_json::json;
use std::time::{Duration, SystemTime};

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
const NAME: &str = "rke2-install";
const HOLDER: &str = "/spec/holderIdentity";
const CONFLICT: u16 = 409;
/// etcd says this to every write once it is full, while the API server may still be ready.
const NO_SPACE: &str = "database space exceeded";
/// Part of the holder's name in a run of `cluster`.
const OF_MANY_NODES: &str = " (cluster ";

/// No clock is compared with another: a Lease is stale once it has been watched, unchanged, for this long.
pub const DURATION: Duration = Duration::from_secs(30);
pub const RENEWAL: Duration = Duration::from_secs(5);

pub enum Lease {
    Ours,
    /// `revision` changes with each renewal.
    Taken {
        holder: String,
        revision: String,
    },
}

/// `operator` is a user at a machine, and `id` tells two of that user's runs apart.
pub fn holder_for_many_nodes(operator: &str, id: &str) -> String {
    format!("{operator}{OF_MANY_NODES}{id})")
}

/// A node has one run at a time, so a run takes over at once what an earlier one there has left.
pub fn holder_for_one_node(node: &str) -> String {
    format!("rke2-install on {node}")
}

pub fn is_for_many_nodes(holder: &str) -> bool {
    holder.contains(OF_MANY_NODES)
}

fn path() -> String {
    format!("{LEASES}/{NAME}")
}

impl ApiError {
    pub fn is_for_lack_of_space(&self) -> bool {
        matches!(self, Self::Refused { reason, .. } if reason.contains(NO_SPACE))
    }
}

impl Client {
    /// An API server is not ready while etcd has no quorum.
    pub fn is_ready(&self) -> bool {
        matches!(
            self.get("/readyz"),
            Ok(_) | Err(ApiError::Refused { status: TOO_MANY_REQUESTS, .. })
        )
    }

    pub fn lease_holder(&self) -> Result<Option<String>, ApiError> {
        Ok(self.find(&path())?.map(|lease| text(&lease, HOLDER).to_owned()))
    }

    /// Takes it, or renews it. `stale` is the revision at which another holder has stopped renewing it.
    pub fn take_the_lease(&self, holder: &str, stale: Option<&str>) -> Result<Lease, ApiError> {
        // After a conflict, the second attempt sees who has been quicker.
        match self.write_the_lease(holder, stale) {
            Err(ApiError::Refused { status: CONFLICT, .. }) => self.write_the_lease(holder, None),
            written => written,
        }
    }

    /// Another holder's Lease stays.
    pub fn release_the_lease(&self, holder: &str) -> Result<(), ApiError> {
        if self.lease_holder()?.as_deref() == Some(holder) {
            self.delete(&path())?;
        }
        Ok(())
    }

    fn write_the_lease(&self, holder: &str, stale: Option<&str>) -> Result<Lease, ApiError> {
        let spec = json!({
            "holderIdentity": holder,
            "leaseDurationSeconds": DURATION.as_secs(),
            "renewTime": humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
        });
        let Some(found) = self.find(&path())? else {
            self.create(LEASES, &json!({"metadata": {"name": NAME}, "spec": spec}))?;
            return Ok(Lease::Ours);
        };
        let revision = text(&found, "/metadata/resourceVersion");
        if text(&found, HOLDER) != holder && stale != Some(revision) {
            return Ok(Lease::Taken {
                holder: text(&found, HOLDER).into(),
                revision: revision.into(),
            });
        }
        self.patch(&path(), &json!({"metadata": {"resourceVersion": revision}, "spec": spec}))?;
        Ok(Lease::Ours)
    }
}
