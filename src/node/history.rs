//! Which releases a node has run, and may go back to.

use super::{Node, ReleaseRecord, Trial};
use crate::host::Role;
use crate::release::{Version, etcd};

impl Node {
    /// The newest release that may have touched the node's data. One that was put in place counts
    /// as soon as the process from before it has gone, since anything may have started it.
    pub fn last_run_version(&self) -> Option<&Version> {
        let still_running = self.running_version.as_ref().filter(|_| self.restart_is_due);
        still_running.or(self.version()).or(self.cluster.version.as_ref())
    }

    pub fn last_good_version(&self) -> Option<&Version> {
        self.trial().and_then(|trial| trial.from.as_ref()).or(self.last_run_version())
    }

    pub fn trial(&self) -> Option<&Trial> {
        self.receipt.as_ref()?.trial.as_ref()
    }

    /// Where something else has replaced our release, that release is the previous one.
    pub fn previous(&self) -> Option<&ReleaseRecord> {
        let receipt = self.receipt.as_ref()?;
        receipt
            .release
            .as_ref()
            .filter(|ours| Some(&ours.version) != self.version())
            .or(receipt.previous.as_ref())
    }

    pub fn has_etcd(&self) -> bool {
        let is_elsewhere =
            self.config.is_on("disable-etcd") || self.config.text("datastore-endpoint").is_some();
        self.role == Role::Server && self.cluster.has_datastore && !is_elsewhere
    }

    /// Whether a server cannot safely move between what it has run and `other` in both directions.
    pub fn is_one_way(&self, other: &Version) -> bool {
        let crosses = self.last_run_version().is_some_and(|run| etcd::crosses_a_minor(run, other));
        self.role == Role::Server && self.cluster.exists() && crosses
    }
}
