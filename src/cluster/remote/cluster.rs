//! What a server tells of its cluster, and does to it, as its administrator.

use super::{labels, observe};
use crate::apply::{drain, membership};
use crate::checks::{Check, Finding};
use crate::cluster::protocol::Tokens;
use crate::cluster::protocol::facts::{ClusterFacts, NodeFacts};
use crate::cluster_health::{ClusterHealth, Source, Topic};
use crate::digest::Sha256;
use crate::error::Result;
use crate::host::{Os, Role, Root};
use crate::kube::nodes::{CONTROL_PLANE_ROLE, ETCD_ROLE, Node};
use crate::kube::{ApiError, Client};
use crate::resolve::rke2::drain::admin_api;
use crate::resolve::rke2::drain_forecast::{self, Drains};
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

const API_LIMIT: Duration = Duration::from_secs(60);

pub fn api(root: &Root) -> Result<Client> {
    admin_api(root, &observe(root)?)
}

pub fn facts(root: &Root) -> Result<ClusterFacts> {
    let api = api(root)?;
    let nodes = api.nodes_with("").map_err(|cause| cause.while_trying_to("list the Nodes"))?;
    let own = api.own_config_map();
    let own = own.map_err(|cause| cause.while_trying_to("read the cluster's name"))?;
    Ok(ClusterFacts {
        name: own.cluster_name,
        gate_note: own.gate_note,
        bootstrap_tokens: api
            .bootstrap_tokens()
            .ok()
            .map(|all| all.iter().map(|own| Sha256::of(own.token.as_bytes())).collect()),
        nodes: nodes.iter().map(|node| (node.name().to_owned(), node_facts(node))).collect(),
    })
}

pub fn health(root: &Root, topics: &[Topic]) -> Result<ClusterHealth> {
    let node = observe(root)?;
    let source = Source::of_the_cluster(root, &node).map_err(|cause| {
        ApiError::Failed(cause).while_trying_to("use this server's credentials")
    })?;
    Ok(ClusterHealth::read(&source, topics))
}

pub fn flapping_pods(root: &Root) -> Result<BTreeMap<String, u32>> {
    api(root)?
        .flapping_pods()
        .map_err(|cause| cause.while_trying_to("look for pods that keep crashing"))
}

fn node_facts(node: &Node) -> NodeFacts {
    let is_a_server = node.has_the_label(CONTROL_PLANE_ROLE) || node.has_the_label(ETCD_ROLE);
    NodeFacts {
        name: node.name().into(),
        address: node.address(),
        role: if is_a_server { Role::Server } else { Role::Agent },
        os: if node.is_windows() { Os::Windows } else { Os::Linux },
        version: node.version().map(|patch| patch.revision(1)),
        boot_id: node.boot_id().map(Into::into),
        is_ready: node.is_ready(),
        is_cordoned: node.is_cordoned(),
        is_cordoned_by_us: node.is_cordoned() && node.annotation(drain::OURS).is_some(),
        live: labels::live(node),
        applied: labels::applied(node),
    }
}

pub fn blocked_drains(root: &Root, drains: &Drains) -> Result<BTreeMap<String, Vec<Finding>>> {
    let blocked = drain_forecast::of(&api(root)?, drains)
        .map_err(|cause| cause.while_trying_to("list the pods and their budgets"))?;
    let findings = |checks: Vec<Check>| checks.into_iter().map(Finding::from).collect();
    Ok(blocked.into_iter().map(|(node, checks)| (node, findings(checks))).collect())
}

pub fn name(root: &Root, name: &str) -> Result<()> {
    api(root)?.name_the_cluster(name).map_err(|cause| cause.while_trying_to("name the cluster"))
}

pub fn set_the_gates_note(root: &Root, note: Option<&str>) -> Result<()> {
    let written = api(root)?.set_the_gates_note(note);
    written.map_err(|cause| cause.while_trying_to("write the gate's note"))
}

pub fn stored_members(root: &Root) -> Result<Vec<IpAddr>> {
    let database = observe(root)?.layout.data_dir.join(crate::node::ETCD_DATABASE);
    crate::backup::members_on_disk(&root.locate(&database)?)
}

pub fn tokens(root: &Root) -> Result<Tokens> {
    let node = observe(root)?;
    Ok(Tokens {
        server: node.server_token(root)?.expose().into(),
        agent: node.own_agent_token(root)?.map(|token| token.expose().into()),
    })
}

pub fn forget_passwords(root: &Root, names: &[String]) -> Result<()> {
    let api = api(root)?;
    names.iter().try_for_each(|name| membership::delete_password(&api, name, API_LIMIT))
}
