//! Checks of the configuration. No message holds a secret's value.

use super::Check;
use crate::config::{Config, ServerUrl, Token};
use crate::error::Code;
use crate::host::{Role, Root};
use crate::node::{ClusterData, Layout, Node};

/// All in the files that RKE2 would misread, ignore or die on. A fault is fatal if `matters` for its key.
pub fn lint(
    root: &Root,
    config: &Config,
    role: Role,
    matters: impl Fn(&str) -> bool,
) -> Vec<Check> {
    let of_keys = super::config_values::faults(config, role).into_iter();
    let of_keys =
        of_keys.map(|(key, check)| check.with_code(Code::ConfigInvalid).fatal_if(matters(&key)));
    of_keys.chain(super::config_files::faults(root, config)).collect()
}

/// What RKE2 would exit on. `server` is the parsed value, if it is usable.
pub fn can_start(
    config: &Config,
    role: Role,
    server: Option<&ServerUrl>,
    token: Option<&Token>,
    cluster: &ClusterData,
) -> Vec<Check> {
    let invalid = |id, message: String, fix: &str| {
        Check::fail(id, message, fix).with_code(Code::ConfigInvalid)
    };
    let joins = role == Role::Agent || config.text("server").is_some();
    let mut checks = Vec::new();
    if joins && server.is_none() {
        let problem = match config.place_of("server").filter(|_| config.text("server").is_some()) {
            Some(place) => format!("({place}) is not an https:// URL"),
            None => "is missing".into(),
        };
        checks.push(invalid(
            "config.server",
            format!("the address of a server to join {problem}"),
            "Pass --server https://HOST:9345.",
        ));
    }
    if joins && token.is_none() && config.text("token-file").is_none() && !cluster.exists() {
        let fix =
            "Pass --token or --token-file; a server has it in /var/lib/rancher/rke2/server/token.";
        checks.push(invalid(
            "config.token",
            "joining needs a token, and there is none".into(),
            fix,
        ));
    }
    if role == Role::Server && token.is_some_and(|token| token.is_bootstrap) {
        checks.push(invalid(
            "config.token",
            "a bootstrap token admits agents only".into(),
            "Use the cluster's server token.",
        ));
    }
    if !joins
        && !cluster.has_server_ca
        && config.text("datastore-endpoint").is_none()
        && token.is_some_and(|token| token.ca_hash.is_some())
    {
        let message = "a K10 token belongs to an existing cluster, but without a server this node \
                       would found a new one";
        checks.push(invalid(
            "config.token",
            message.into(),
            "Add --server to join, or use a plain secret to found a cluster.",
        ));
    }
    checks
}

/// Changes that would cut a node off from the data that it has.
pub fn keeps_its_cluster(node: &Node, config: &Config, layout: &Layout) -> Vec<Check> {
    if !node.cluster.exists() {
        return Vec::new();
    }
    let refuse = |id, what: &str| {
        let message = format!(
            "this node has cluster data in {}, so its {what} cannot change",
            node.layout.data_dir
        );
        Check::fail(id, message, "Keep the present value, or uninstall RKE2 first.")
    };
    let mut checks = Vec::new();
    if layout.data_dir != node.layout.data_dir {
        checks.push(refuse("config.data-dir", "data dir"));
    }
    if node.role == Role::Server && node.config_error.is_none() {
        for (key, default) in [("cluster-cidr", "10.42.0.0/16"), ("service-cidr", "10.43.0.0/16")] {
            let range = |config: &Config| {
                Some(config.list(key).join(",").replace(' ', "")).filter(|list| !list.is_empty())
            };
            if range(config).as_deref().unwrap_or(default)
                != range(&node.config).as_deref().unwrap_or(default)
            {
                checks.push(refuse("config.cluster-cidr", key));
            }
        }
    }
    let secret = |config: &Config| {
        Some(config.text("token")?.parse::<Token>().ok()?.expose_secret_part().to_owned())
    };
    let in_use =
        node.cluster.server_token.as_ref().map(|token| token.expose_secret_part().to_owned());
    let (old, new) = (secret(&node.config), secret(config));
    if node.role == Role::Server
        && new.is_some()
        && new != old
        && in_use.or(old).is_some_and(|in_use| Some(in_use) != new)
    {
        checks.push(refuse("config.server-token", "server token"));
    }
    checks
}
