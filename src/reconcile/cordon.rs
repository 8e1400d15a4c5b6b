//! A drain, and the end of its cordon, whichever run that falls to.

use crate::apply::drain;
use crate::checks::addresses::node_name;
use crate::error::{Code, Error, Remedy, Result};
use crate::health::Health;
use crate::host::Role;
use crate::kube::pods::Pod;
use crate::kube::{ApiError, Client, Kubeconfig};
use crate::node::Rke2State;
use crate::plan::rke2::{Drain, Uncordon};
use crate::resolve::rke2::drain::require_a_controller_for_each;
use crate::run::Context;

const STAYS: &str = "The Node may still be cordoned.";

pub fn left_cordoned(failure: Error) -> Error {
    let mut failure = failure.followed_by(STAYS);
    // `cluster` reports the cordon by itself.
    let start =
        Remedy::OneNodeFlag.worded("`rke2-install start` uncordons the Node once it is healthy.");
    failure.fix = failure.fix.and(start);
    failure
}

/// If it fails, the Node is uncordoned again.
pub fn drain(plan: &Drain, context: &Context) -> Result<()> {
    context.console.info(format!("Draining the Node {}", plan.node));
    // A pod may have arrived since the plan was made. After the cordon, none is scheduled here.
    let vet = |pods: &[Pod]| require_a_controller_for_each(pods, context);
    let drained =
        drain::cordon(&context.root, plan).and_then(|()| drain::evict(plan, vet, context.console));
    let Err(failure) = drained else {
        context.done(plan);
        return Ok(());
    };
    // Some pods may have been evicted.
    context.report.mark_changed();
    if failure.code == Code::Interrupted {
        return Err(left_cordoned(failure));
    }
    Err(match drain::uncordon(&context.root, &plan.api, &plan.node) {
        Ok(true) => failure.followed_by("The Node was uncordoned, and RKE2 runs as before."),
        Ok(false) => failure,
        Err(_) => left_cordoned(failure),
    })
}

pub fn may_be_ours(context: &Context) -> bool {
    context.root.exists(&drain::note())
}

/// For a node that has just been seen healthy.
pub fn lift(context: &Context) -> Result<()> {
    if !may_be_ours(context) {
        return Ok(());
    }
    let node = Rke2State::observe(&context.root, None, None)?;
    let name = node_name(&context.root, &node).unwrap_or_default();
    if drain::uncordon(&context.root, &own_api(&node, context)?, &name)? {
        context.done(&Uncordon);
    }
    Ok(())
}

/// After a run that drained the node and then failed. It may have been rolled back, or left untouched.
pub fn lift_if_healthy(failure: Error, context: &Context) -> Error {
    if !may_be_ours(context) || failure.message.contains(STAYS) {
        return failure;
    }
    let root = &context.root;
    let is_healthy = Rke2State::observe(root, None, None)
        .is_ok_and(|node| Health::of(root, node.role, &node.layout, &node.config).look().is_ok());
    if is_healthy && lift(context).is_ok() { failure } else { left_cordoned(failure) }
}

/// A kubelet may uncordon its Node, so `start` needs no --kubeconfig.
fn own_api(node: &Rke2State, context: &Context) -> Result<Client> {
    let path = match node.role {
        Role::Server => node.layout.admin_kubeconfig(),
        Role::Agent => node.layout.kubelet_kubeconfig(),
    };
    let loaded = Kubeconfig::load(&context.root, &path).map_err(ApiError::Failed);
    Ok(loaded.map_err(|cause| cause.while_trying_to("uncordon the Node"))?.api)
}
