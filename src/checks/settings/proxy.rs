//! The API server gets the service's proxy variables, and calls each kubelet by its Node's address.

use super::{Occasion, Settings, ranges};
use crate::checks::{Check, CheckId, CheckInput};
use crate::config::Variable;
use crate::kube::nodes::{Node, path_of};
use crate::kube::{ApiError, Client};
use crate::net::Proxies;
use std::net::{IpAddr, SocketAddr};

const KUBELET_PORT: u16 = 10250;

pub fn check(settings: &Settings<'_>) -> Option<Check> {
    let CheckInput { root, node, config, .. } = settings.input;
    if !node.proxies(root).is_set() || config.is_on("disable-apiserver") {
        return None;
    }
    let proxies = as_rke2_passes_them_on(settings.input);
    let is_proxied = |ip: &IpAddr| {
        proxies.applies_to(&format!("https://{}", SocketAddr::new(*ip, KUBELET_PORT)))
    };
    let api = settings.cluster.as_ref().map(|cluster| &cluster.api);
    let mut nodes = api.and_then(|api| api.nodes_with("").ok()).unwrap_or_default();
    nodes.retain(|node| node.is_ready() && node.address().as_ref().is_some_and(is_proxied));
    let address =
        nodes.first().and_then(Node::address).or(settings.own_address().filter(is_proxied))?;
    // The running API server shows nothing about the variables of the next start.
    let probe = api.zip(nodes.first()).filter(|_| settings.occasion == Occasion::Diagnosis);
    let id = CheckId::ConfigNoProxy;
    let lacks = format!("the service's NO_PROXY lacks the nodes' network, with {address}");
    let fix = "Add the nodes' network to NO_PROXY in /etc/default/rke2-server on each server, and \
               restart RKE2. It adds only the ranges of pods and Services by itself.";
    match probe.map(|(api, node)| reaches_the_kubelet(api, node)) {
        Some(true) => None,
        Some(false) => {
            let message =
                format!("{lacks}, so `kubectl logs` and `kubectl exec` go to the proxy, and fail");
            Some(Check::fail(id, message, fix))
        }
        None => {
            let message =
                format!("{lacks}, so `kubectl logs` works only if the proxy reaches the nodes");
            Some(Check::warn(id, message, fix))
        }
    }
}

/// It joins both spellings, and adds its own ranges (k3s, `setNoProxyEnv` in pkg/server/server.go).
fn as_rke2_passes_them_on(input: &CheckInput<'_>) -> Proxies {
    let of_the_service = input.node.proxies(input.root);
    let lower = Variable::find(&input.node.launch.variables, "no_proxy");
    let mut exceptions = of_the_service.exceptions();
    exceptions.extend(lower.map(|variable| variable.value.clone()));
    exceptions.extend(ranges::of_pods_and_services(input.config).iter().map(ToString::to_string));
    let joined = Proxies::from(|name| (name == "NO_PROXY").then(|| exceptions.join(",")));
    joined.or(&of_the_service).by_gos_rules()
}

/// This request takes the same way as one for a log. A refusal below 500 comes from the kubelet.
fn reaches_the_kubelet(api: &Client, node: &Node) -> bool {
    let answer = api.get(&format!("{}/proxy/healthz", path_of(node.name())));
    matches!(answer, Ok(_) | Err(ApiError::Refused { status: ..500, .. }))
}
