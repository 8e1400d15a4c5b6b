//! The name and the address by which the cluster will know this node.

use super::{Check, CheckId, CheckInput};
use crate::config::{Config, ConfigFile, Token, Value, forms};
use crate::error::{Fix, Remedy};
use crate::etcd::in_a_url;
use crate::host::Root;
use crate::host::{NodePath, Os, Role, address, system};
use crate::kube::Kubeconfig;
use crate::net::CaBundle;
use crate::node::{NODE_PASSWORD_DIR, Rke2State};
use crate::text::list;
use std::net::IpAddr;

/// The one that etcd listens on and announces.
pub fn own_address(config: &Config) -> Option<IpAddr> {
    match config.split_list("node-ip").first() {
        Some(named) => named.parse().ok(),
        None => address::default_address(),
    }
}

/// The name without the id of `with-node-id`. RKE2 names the etcd member after it, and refuses a
/// second member with it. `None` where a cloud provider has a say in it.
pub fn own_name(config: &Config) -> Option<String> {
    if config.is_on("node-name-from-cloud-provider-metadata")
        || config.text("cloud-provider-name").is_some()
    {
        return None;
    }
    Some(config.text("node-name").or_else(system::host_name)?.to_lowercase())
}

pub fn checks(input: &CheckInput<'_>) -> Vec<Check> {
    [host_name(input), node_ip(input), etcd_address(input), localhost(input)]
        .into_iter()
        .flatten()
        .collect()
}

fn host_name(input: &CheckInput<'_>) -> Option<Check> {
    let name = own_name(input.config).filter(|_| input.config.text("node-name").is_none())?;
    (!forms::is_node_name(&name)).then(|| {
        Check::suspect(
            CheckId::HostName,
            format!("Kubernetes refuses this machine's name, {name}, as the name of a Node"),
            Remedy::set_key("node-name", "a valid name")
                .worded("Choose one with --node-name.")
                .and("A name has only letters, digits, - and dots."),
        )
    })
}

fn node_ip(input: &CheckInput<'_>) -> Option<Check> {
    let own: Vec<IpAddr> = address::interfaces().into_iter().map(|(_, each)| each).collect();
    let named = input.config.split_list("node-ip").into_iter().filter_map(|ip| ip.parse().ok());
    let mut named = named.filter(|ip: &IpAddr| !ip.is_unspecified() && !ip.is_loopback());
    let foreign = named.find(|ip| !own.contains(ip))?;
    let place = input.config.place_of("node-ip")?;
    Some(Check::suspect(
        CheckId::HostAddress,
        format!("{place}: node-ip is {foreign}, and this machine has only {}", list(own)),
        Remedy::set_key("node-ip", "one of those")
            .worded("Name one of those with --node-ip.")
            .and("An address behind NAT belongs in node-external-ip."),
    ))
}

/// RKE2 keeps in etcd's config the address with which the member first joined.
fn etcd_address(input: &CheckInput<'_>) -> Option<Check> {
    let CheckInput { root, node, config, layout, .. } = input;
    if node.role != Role::Server || !node.cluster.has_datastore || !config.runs_etcd() {
        return None;
    }
    let file = ConfigFile::read(root, &layout.data_dir.join("server/db/etcd/config")).ok()??;
    let document = file.parse().ok()?;
    let field = |name: &str| document.get(name).map(|entry| Value::as_read(&entry.value));
    let own = format!("{}=", field("name")?);
    let members = field("initial-cluster")?;
    let known = in_a_url(members.split(',').find_map(|each| each.strip_prefix(&own))?)?.ip();
    let coming = own_address(config).filter(|&coming| coming != known && !known.is_loopback())?;
    Some(Check::suspect(
        CheckId::EtcdAddress,
        format!("etcd knows this server as {known}, and RKE2 would now give it {coming}"),
        Fix::from("Give the machine that address, and")
            .and(Remedy::set_key("node-ip", known).worded(format!("add `--node-ip {known}`.")))
            .and("To keep the new one,")
            .and(Remedy::Replace.worded("delete the node and join it again;"))
            .and("on a single server, stop RKE2 and run `rke2 server --cluster-reset`."),
    ))
}

/// The probes of the static pods use that name, and Go does not resolve it by itself.
fn localhost(input: &CheckInput<'_>) -> Option<Check> {
    let hosts =
        input.root.peek(&NodePath::fixed("/etc/hosts")).filter(|_| Os::HOST == Os::Linux)?;
    let entries = hosts.lines().filter_map(|line| line.split('#').next());
    let mut names = entries.flat_map(str::split_whitespace);
    (!names.any(|name| name.eq_ignore_ascii_case("localhost"))).then(|| {
        Check::warn(
            CheckId::HostName,
            "/etc/hosts has no localhost, so the probes of the static pods depend on DNS",
            "Add the line `127.0.0.1 localhost`.",
        )
    })
}

/// The name of this node's Node. The kubelet's certificate has it, also where a cloud chose it.
pub fn node_name(root: &Root, node: &Rke2State) -> Option<String> {
    let kubeconfig = Kubeconfig::load(root, &node.layout.kubelet_kubeconfig()).ok();
    let named =
        kubeconfig.and_then(|found| Some(found.user.strip_prefix("system:node:")?.to_owned()));
    named.or_else(|| configured_node_name(root, &node.config))
}

/// A server knows an agent by its certificate before it looks at a bootstrap token, and refuses any
/// other name (k3s, pkg/nodepassword/validate.go). The agent drops the certificate only after a 401.
pub fn keeps_the_name_in_its_certificate(
    input: &CheckInput<'_>,
    token: Option<&Token>,
) -> Option<Check> {
    let CheckInput { root, node, config, layout, .. } = input;
    if node.role != Role::Agent || !token?.is_bootstrap {
        return None;
    }
    let path = layout.data_dir.join("agent/client-kubelet.crt");
    let user = CaBundle::parse(&root.read_small(&path).ok()??)?.first_common_name()?;
    let old = user.strip_prefix("system:node:")?;
    // Nothing tells the name that a cloud provider will choose.
    own_name(config)?;
    if configured_node_name(root, config).as_deref() == Some(old) {
        return None;
    }
    Some(Check::fail(
        CheckId::ConfigFixed,
        format!(
            "this agent's certificate is for the Node {old}, so with a bootstrap token its \
             servers would refuse it under another name"
        ),
        Remedy::set_key("node-name", old)
            .worded(format!("Keep the name with --node-name {old}."))
            .and("To rename the agent,")
            .and(Remedy::Replace.worded(format!(
                "run `rke2-install stop`, delete {path}, and start it under the new name, with a \
                 token that is still valid. Then run `rke2-install remove-node {old}` on a \
                 server."
            ))),
    ))
}

/// RKE2 makes up the id at its first start.
fn configured_node_name(root: &Root, config: &Config) -> Option<String> {
    let name = own_name(config)?;
    if !config.is_on("with-node-id") {
        return Some(name);
    }
    Some(format!("{name}-{}", root.peek(&NodePath::fixed(NODE_PASSWORD_DIR).join("id"))?.trim()))
}
