//! The prepare phase of a plan: what has to succeed before a file of the node's changes.

use super::Rke2Change;
use crate::apply;
use crate::apply::rke2::backup::Saver;
use crate::apply::rke2::{database, images};
use crate::checks::quorum::Absence;
use crate::checks::{Check, CheckId, Verdict};
use crate::config::masked_line;
use crate::error::Result;
use crate::etcd::Etcd;
use crate::host::interrupt;
use crate::plan::rke2::{Backup, DatabaseChange, ImagePull, Prepare};
use crate::plan::{Activation, Direction};
use crate::reconcile::cluster_lock::ClusterLock;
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
            self.pull(pull)?;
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

    fn pull(&self, pull: &ImagePull) -> Result<()> {
        let Self { context, resolved, .. } = self;
        for image in &pull.images {
            context.console.info(format!("Pulling {image}"));
            let Err(cause) = images::pull(&context.root, pull, image, context.timeout) else {
                continue;
            };
            interrupt::check()?;
            let secrets = resolved.input(&context.root).secrets();
            let lines: Vec<String> =
                cause.to_string().lines().map(|line| masked_line(line, &secrets)).collect();
            return context.enforce([Check::fail(
                CheckId::ImagesPull,
                format!("containerd cannot pull {image}: {}", lines.join("\n")),
                "Put the new release's images into the registry, or upgrade from a bundle that has them.",
            )]);
        }
        context.done(pull);
        Ok(())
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
