//! The prepare phase of a plan: what has to succeed before a file of the node's changes.

use super::Rke2Change;
use crate::apply;
use crate::apply::rke2::backup::Saver;
use crate::apply::rke2::database;
use crate::checks::quorum::Absence;
use crate::checks::{Check, Verdict};
use crate::error::Result;
use crate::etcd::Etcd;
use crate::host::interrupt;
use crate::plan::rke2::{Backup, DatabaseChange, Prepare};
use crate::plan::{Activation, Direction};
use crate::reconcile::cluster_lock::ClusterLock;
use crate::reconcile::coming_release::{self, ComingRelease};
use crate::reconcile::cordon;
use crate::release::Version;

impl Rke2Change<'_> {
    /// A plain start, or a change that waits for the next one, disturbs nothing and needs no lock.
    pub fn take_the_clusters_lock(&mut self) -> Result<()> {
        let activate = &self.plan.activate;
        if matches!(activate.service, Some(Activation::Restart(_))) || activate.database.is_some() {
            self.cluster_lock = ClusterLock::take(&self.resolved.node, self.context)?;
        }
        Ok(())
    }

    /// `None` unless the plan restarts a member of etcd that has peers.
    pub fn quorum(&self) -> Option<Check> {
        if !matches!(self.plan.activate.service, Some(Activation::Restart(_))) {
            return None;
        }
        let etcd = Etcd::of_this_server(&self.context.root, &self.resolved.node.layout)?;
        etcd.can_spare_this_server(Absence::Restart)
    }

    /// `staged` is the version that the new binary has told.
    pub(super) fn prepare(&self, staged: Option<&Version>) -> Result<()> {
        let Self { context, resolved, plan, .. } = self;
        let root = &context.root;
        let Prepare { pull, backup, drain, stop } = &plan.prepare;
        if let Some(pull) = pull {
            context.enforce(coming_release::pull(pull, resolved, context)?)?;
        }
        if let Some(coming) = self.coming_release(staged) {
            context.enforce(coming.ask()?)?;
        }
        // Images that lie unused in containerd are no change to a node that has been refused.
        if let Some(pull) = pull {
            context.done(pull);
        }
        // Staging may show that a bundle has the release that runs already.
        if let Some(backup) = backup
            && (staged.is_none() || staged != resolved.node.last_run_version())
        {
            self.back_up(backup)?;
        }
        if let Some(drain) = drain {
            cordon::drain(drain, context)?;
        }
        self.cluster_lock.confirm(context)?;
        // Another server may have gone down during all this. Going back is never refused.
        if plan.direction == Direction::Forward {
            context.enforce(self.quorum().filter(|check| check.verdict == Verdict::Fail))?;
        }
        if let Some(DatabaseChange::Restore { database, .. }) = &plan.activate.database {
            database::stage(root, &plan.layout, database, context.fetcher().space)?;
        }
        if let Some(stop) = stop {
            interrupt::check()?;
            database::hold(root)?;
            for left in apply::pods::stop(root, &resolved.node, context.timeout)? {
                context.console.warn(left);
            }
            context.done(stop);
        }
        Ok(())
    }

    /// `None` unless the plan takes a member of a cluster forward to another release.
    pub(super) fn coming_release<'b>(
        &'b self,
        staged: Option<&'b Version>,
    ) -> Option<ComingRelease<'b>> {
        let Self { context, resolved, plan, .. } = self;
        let version = match &plan.swap.release {
            Some(release) => staged.or(release.version())?,
            // The files may have been replaced earlier, with no restart.
            None if plan.activate.service.is_some() => resolved.node.version()?,
            None => return None,
        };
        let is_an_upgrade = plan.direction == Direction::Forward
            && plan.activate.database.is_none()
            && resolved.node.cluster.exists()
            && resolved.node.last_run_version().is_some_and(|own| own != version);
        is_an_upgrade.then_some(ComingRelease { resolved, version, context })
    }

    fn back_up(&self, backup: &Backup) -> Result<()> {
        let Self { context, resolved, .. } = self;
        let (Backup::EtcdSnapshot(version) | Backup::SqliteCopy(version)) = backup;
        let saver = Saver {
            encryption: None,
            root: &context.root,
            node: &resolved.node,
            version,
            config: &resolved.goal.config,
            console: context.console,
            space: context.fetcher().space,
            timeout: context.timeout,
        };
        saver.before_an_upgrade(backup)?;
        context.done(backup);
        Ok(())
    }
}
