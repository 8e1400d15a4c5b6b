//! `remove-node`: the cluster forgets a machine that has gone.

use crate::checks::addresses::node_name;
use crate::checks::{Check, CheckId};
use crate::error::{Code, Error, Remedy, Result};
use crate::host::Role;
use crate::node::Rke2State;
use crate::reconcile::cluster_lock::ClusterLock;
use crate::reconcile::leaving::Departure;
use crate::request::RemoveNode;
use crate::resolve::rke2::drain::admin_api;
use crate::run::{Answer, Context};
use std::sync::Arc;

pub fn run(request: &RemoveNode, context: &Context) -> Result<Answer> {
    let root = &context.root;
    let name = &request.name;
    let _lock = context.take_node()?;
    let node = Rke2State::observe(root, None, None)?;
    context.report.set_version(node.version());
    if node.role != Role::Server || !node.cluster.exists() {
        let message = "only a server can remove a node, and this machine is none";
        return Err(Error::new(Code::CheckFailed, message, "Run it on a server of the cluster."));
    }
    if node_name(root, &node).as_ref() == Some(name) {
        let fix = Remedy::OneNodeFlag
            .worded("Run `rke2-install uninstall --leave`, or run this command on another server.");
        return Err(Error::usage(format!("{name} is this server itself"), fix));
    }
    let cluster_lock = ClusterLock::take(&node, context)?;
    let departure = Departure::find(Arc::new(admin_api(root, &node)?), name, &node, context)?;
    let steps = departure.steps();
    if steps.is_empty() {
        return Ok(Answer::saying(format!(
            "The cluster has no node named {name}; nothing to change."
        )));
    }
    context.enforce(departure.is_alive().then(|| {
        Check::fail(
            CheckId::NodeAlive,
            format!("{name} still runs: its Node is Ready, or its etcd answers"),
            Remedy::RunElsewhere
                .worded("Run `rke2-install uninstall --leave` on it.")
                .and("If it has only just gone, wait a minute."),
        )
    }))?;
    if context.dry_run {
        steps.iter().for_each(|step| context.report.add_step(step));
        return Ok(Answer::default());
    }
    if let Some(confirm) = request.confirm {
        confirm(&format!("Remove {name} from the cluster?"))?;
    }
    cluster_lock.confirm(context)?;
    departure.carry_out(context)?;
    Ok(Answer::saying(format!(
        "{name} is removed. If it was a server and comes back, run `rke2-install rejoin` on it."
    )))
}
