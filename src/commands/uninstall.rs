//! `uninstall`: stops everything and removes what is RKE2's.

use crate::apply::{RemovalTarget, Remover};
use crate::checks::quorum::Absence;
use crate::checks::{self, CheckId};
use crate::error::{Code, Result};
use crate::etcd::Etcd;
use crate::node::{Rke2State, Scope};
use crate::plan::uninstall::{self as plan, Removal};
use crate::reconcile::cluster_lock::ClusterLock;
use crate::reconcile::leaving::Leaving;
use crate::reconcile::removal::{Leftovers, carry_out, conclude, remove_empty};
use crate::request::Uninstall;
use crate::run::context::lock_path;
use crate::run::{Answer, Context};

pub fn run(request: &Uninstall, context: &Context) -> Result<Answer<Leftovers>> {
    let root = &context.root;
    let keep_data = request.keep_data;
    let lock = match context.take_node_to_leave() {
        // There is no room for a first lock file, so no other run can have one either.
        Err(error) if error.code == Code::DiskFull && !root.exists(&lock_path()) => None,
        taken => taken?,
    };
    let node = Rke2State::observe(root, None, request.prefix.as_ref())?;
    context.enforce(checks::rancher::may_remove_rke2(root, &node)?)?;
    let scope = Scope::observe(root, &node, request.data_dir.as_ref())?;
    let found = scope.footprint(root)?;
    context.enforce(checks::node::keeps_its_data_dir(root, &node, &scope.layout.data_dir))?;
    context.enforce(checks::node::keeps_its_identity(&node, None, request.prefix.as_ref()))?;
    let mut findings =
        checks::node::may_be_removed(&node, &scope, &found, keep_data, request.delete_datastore);
    findings.retain(|check| check.id != CheckId::NodePassword || request.leave.is_none());
    context.enforce(findings)?;

    let mut cluster_lock = ClusterLock::take(&node, context)?;
    let leaving = leaving(request, &node, context)?;

    let mut stopping = plan::stopping(&found, keep_data);
    let removing = plan::removing(found, keep_data);
    if leaving.is_some() {
        stopping.retain(|step| !matches!(step, Removal::StopService(_)));
    }
    if context.dry_run {
        leaving.iter().flat_map(Leaving::steps).for_each(|step| context.report.add_step(&step));
        stopping.iter().chain(&removing).for_each(|step| context.report.add_step(step));
        return Ok(Answer::default());
    }
    let remover = Remover { root, target: RemovalTarget::Rke2(&scope), timeout: context.timeout };
    let mut leftovers = Vec::new();
    let mut text = String::from("Nothing of RKE2's is left to remove.");
    let is_gone = stopping.is_empty()
        && removing.is_empty()
        && node.receipt.is_none()
        && !root.exists(&Scope::path());
    if !is_gone {
        let what = if keep_data {
            "keeping its data"
        } else {
            &format!("with its data in {}", scope.layout.data_dir)
        };
        if let Some(confirm) = request.confirm {
            let first = if leaving.is_some() { "Leave the cluster, stop" } else { "Stop" };
            confirm(&format!("{first} all pods and remove RKE2, {what}?"))?;
        }
        cluster_lock.confirm(context)?;
        if let Some(leaving) = &leaving {
            leaving.carry_out(&node, &cluster_lock, context)?;
        }
        cluster_lock.release_unless_another_server_can();
        leftovers = remove(&remover, &scope, &stopping, keep_data, context)?;
        text = format!("RKE2 is removed, {what}.");
    }
    let result = conclude(&remover, "RKE2", &leftovers, keep_data, context);
    if result.is_ok() && context.report.has_changed() {
        remove_empty(&plan::directories(&scope), lock, context);
    }
    Ok(Answer::new(text, Leftovers { leftovers: Some(leftovers) }).ending_with(result))
}

/// `None` also where an earlier run has left the cluster, and begun to remove RKE2.
fn leaving(request: &Uninstall, node: &Rke2State, context: &Context) -> Result<Option<Leaving>> {
    let root = &context.root;
    match &request.leave {
        Some(_) if !node.cluster.exists() || root.exists(&Scope::path()) => Ok(None),
        Some(drain) => Leaving::plan(drain, node, context).map(Some),
        None => {
            let etcd = Etcd::of_this_server(root, &node.layout);
            context
                .enforce(etcd.and_then(|etcd| etcd.can_spare_this_server(Absence::Uninstall)))?;
            Ok(None)
        }
    }
}

/// Returns what is left.
fn remove(
    remover: &Remover<'_>,
    scope: &Scope,
    stopping: &[Removal],
    keep_data: bool,
    context: &Context,
) -> Result<Vec<String>> {
    let is_noted = match remover.begin() {
        Ok(()) => true,
        Err(error) if error.code == Code::DiskFull => false,
        Err(error) => return Err(error),
    };
    context.report.mark_changed();
    // A service that will not stop is ended with its processes, so only that must succeed.
    for problem in carry_out(stopping, remover, context)? {
        context.console.warn(problem);
    }
    if context.root.is_live() {
        remover.kill()?;
    }

    // Pods may have mounted more until then.
    let found = scope.footprint(&context.root)?;
    let mut steps = plan::stopping(&found, keep_data);
    steps.retain(|step| !matches!(step, Removal::Containers { .. }));
    steps.extend(plan::removing(found, keep_data));
    let leftovers = carry_out(&steps, remover, context)?;
    // The removal has made room by now.
    if !is_noted && let Err(error) = remover.begin() {
        context.console.detail(error.message);
    }
    Ok(leftovers)
}
