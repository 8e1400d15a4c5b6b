//! `start`, `restart` and `stop`. None of them changes whether the service starts at boot.

use crate::apply::pods;
use crate::checks::quorum::Absence;
use crate::error::{Code, Error, Remedy, Result};
use crate::etcd::Etcd;
use crate::host::service::State;
use crate::host::system;
use crate::node::Rke2State;
use crate::plan::Step;
use crate::plan::rke2::StopPods;
use crate::plan::uninstall::Removal;
use crate::reconcile::cluster_lock::ClusterLock;
use crate::reconcile::{self, cordon};
use crate::request::{NodeSpec, Stop};
use crate::resolve::rke2::drain;
use crate::resolve::rke2::target::Target;
use crate::run::{Answer, Context};

/// `start` or `restart`, as the request's intent says.
pub fn start(request: &NodeSpec, context: &Context) -> Result<Answer> {
    let _lock = context.take_node()?;
    let mut node = with_a_service(context)?;
    reconcile::rke2::end_if_passed(&mut node, request.service, context)?;
    reconcile::rke2::run(Target::keeping_the_release(request, node, context)?, context)
}

pub fn stop(request: &Stop, context: &Context) -> Result<Answer> {
    let root = &context.root;
    let _lock = context.take_node_to_leave()?;
    let node = with_a_service(context)?;
    let name = node.role.service();
    let is_up = node.service.as_ref().is_some_and(|service| service.state == State::Stopping)
        || node.is_started();
    let stop = is_up.then_some(Removal::StopService(name));
    let stop_pods =
        (request.ends_the_pods && (is_up || pods::are_left(root, &node)?)).then_some(StopPods);
    let quorum = || {
        let etcd = Etcd::of_this_server(root, &node.layout);
        context.enforce(etcd.and_then(|etcd| etcd.can_spare_this_server(Absence::Stop)))
    };
    let mut cluster_lock = ClusterLock::default();
    if stop.is_some() || stop_pods.is_some() {
        cluster_lock = ClusterLock::take(&node, context)?;
        quorum()?;
    }
    let drain = match &request.drain {
        Some(request) => drain::resolve(request, &node, context)?,
        None => None,
    };
    if context.dry_run {
        let steps = drain.iter().map(Step::describe).chain(stop.iter().map(Step::describe));
        steps
            .chain(stop_pods.iter().map(Step::describe))
            .for_each(|step| context.report.add_step(&step));
        return Ok(Answer::default());
    }

    if let Some(drain) = &drain {
        cordon::drain(drain, context)?;
        // Another server may have gone down meanwhile.
        cluster_lock
            .confirm(context)
            .and_then(|()| quorum())
            .map_err(|failure| cordon::lift_if_healthy(failure, context))?;
    }
    // On Windows the containers can be deleted only while the service still runs containerd.
    if stop_pods.is_some() {
        cluster_lock.release_unless_another_server_can();
        pods::stop(root, &node, context.timeout)?
            .into_iter()
            .for_each(|left| context.console.warn(left));
    } else if stop.is_some() {
        system::stop_service(name, context.timeout)?;
    }
    stop.iter().for_each(|step| context.done(step));
    stop_pods.iter().for_each(|step| context.done(step));
    let pods = if request.ends_the_pods { "and so are its pods" } else { "and its pods go on" };
    Ok(Answer::saying(format!("{name} is stopped, {pods}. `rke2-install start` starts it again.")))
}

fn with_a_service(context: &Context) -> Result<Rke2State> {
    let node = Rke2State::observe(&context.root, None, None)?;
    context.report.set_version(node.version());
    if node.installed.is_none() {
        return Err(Error::new(
            Code::CheckFailed,
            "RKE2 is not installed here",
            Remedy::Install.worded("Use `rke2-install install`."),
        ));
    }
    if node.service.is_none() {
        return Err(Error::usage(
            "there is no service manager to ask",
            Remedy::OneNodeFlag.worded("Leave out --root."),
        ));
    }
    Ok(node)
}
