//! From `--drain` to the Node that is to be drained, and the credentials for that.

use crate::apply::drain::{is_unmanaged, pods_to_evict};
use crate::checks::addresses::node_name;
use crate::checks::{Check, CheckId};
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::{Role, Root};
use crate::kube::pods::Pod;
use crate::kube::{ApiError, Client, Kubeconfig};
use crate::node::Rke2State;
use crate::plan::rke2::Drain;
use crate::request::DrainRequest;
use crate::run::Context;
use crate::text::list;
use std::sync::Arc;

pub fn admin_api(root: &Root, node: &Rke2State) -> Result<Client> {
    let loaded = Kubeconfig::load(root, &node.layout.admin_kubeconfig());
    loaded
        .map(|kubeconfig| kubeconfig.api)
        .map_err(|cause| ApiError::Failed(cause).while_trying_to("use this server's credentials"))
}

/// It asks nothing of the API yet.
pub fn credentials(request: &DrainRequest, node: &Rke2State, root: &Root) -> Result<Drain> {
    if node.service.is_none() {
        let fix =
            Remedy::OneNodeFlag.worded("Leave out --root, or the option that needs the cluster.");
        return Err(Error::usage("there is no service manager here, and so no Node to drain", fix));
    }
    let api = match (&request.api, node.role) {
        (Some(given), _) => given.clone(),
        (None, Role::Server) => Arc::new(admin_api(root, node)?),
        (None, Role::Agent) => {
            return Err(Error::usage(
                "an agent has no administrator's credentials to drain with",
                Remedy::OneNodeFlag.worded(
                    "Add --kubeconfig FILE. `rke2-install generate kubeconfig` on a server makes \
                     one.",
                ),
            ));
        }
    };
    let name = node_name(root, node).ok_or_else(|| {
        let message = "nothing tells the name of this node's Node";
        Error::new(
            Code::CheckFailed,
            message,
            Remedy::run("start").worded("Start the node once, with `rke2-install start`."),
        )
    })?;
    Ok(Drain { api, node: name, limit: request.limit, skip: request.skip.clone() })
}

/// `None` if RKE2 does not run, since only the kubelet can end an evicted pod.
pub fn resolve(
    request: &DrainRequest,
    node: &Rke2State,
    context: &Context,
) -> Result<Option<Drain>> {
    let drain = credentials(request, node, &context.root)?;
    if !node.is_started() {
        context.console.info("RKE2 is not running, so there is nothing to drain");
        return Ok(None);
    }
    require_a_drainable_node(&drain, context)?;
    Ok(Some(drain))
}

pub fn require_a_drainable_node(drain: &Drain, context: &Context) -> Result<()> {
    let Drain { api, node, .. } = drain;
    let failed = |cause: ApiError| cause.while_trying_to(&format!("drain the Node {node}"));
    if api.node(node).map_err(failed)?.is_none() {
        return Err(Error::new(
            Code::ApiFailed,
            format!("the cluster has no Node {node}"),
            "Check that the kubeconfig is for this node's cluster.",
        ));
    }
    let pods = pods_to_evict(drain).map_err(failed)?;
    require_a_controller_for_each(&pods, context)
}

pub fn require_a_controller_for_each(pods: &[Pod], context: &Context) -> Result<()> {
    let names: Vec<String> =
        pods.iter().filter(|pod| is_unmanaged(pod)).map(Pod::full_name).collect();
    context.enforce((!names.is_empty()).then(|| no_controller(&names)))
}

pub fn no_controller(pods: &[String]) -> Check {
    let names = list(pods);
    Check::fail(
        CheckId::DrainUnmanaged,
        format!("these pods have no controller, so a drain would delete them for good: {names}"),
        Fix::from("Move or delete them yourself, or")
            .and(Remedy::DrainSkip.worded("leave them in place with --drain-skip.")),
    )
}
