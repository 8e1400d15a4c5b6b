//! Checks of the configuration. No message holds a secret's value.

use super::Check;
use crate::config::{Config, ServerUrl, Token, Value, keys};
use crate::error::Code;
use crate::host::{Role, Root};
use crate::node::{ClusterData, Layout, Node};

/// Things that RKE2 accepts, but not as they were meant.
pub fn pitfalls(root: &Root, config: &Config) -> Vec<Check> {
    let mut checks = Vec::new();
    let (dir, name) = (config.path.parent(), config.path.name());
    let is_near_miss = |other: &String| {
        let other = other.to_lowercase();
        [
            name,
            &format!("{name}.txt"),
            &name.replace(".yaml", ".yml"),
            &name.replace(".yaml", ".yml.txt"),
        ]
        .contains(&other.as_str())
    };
    if !root.exists(&config.path) {
        checks.extend(root.list(&dir).unwrap_or_default().into_iter().filter(is_near_miss).map(
            |other| {
                let message = format!(
                    "RKE2 does not read {}; it reads only {}",
                    dir.join(other),
                    config.path
                );
                Check::warn(
                    "config.file-name",
                    message,
                    "Rename the file, or pass it with --config-from.",
                )
            },
        ));
    }
    for (file, document) in config.files() {
        for entry in &document.entries {
            let Value::Scalar { text, bare: true } = &entry.value else { continue };
            let (key, read, line) = (&entry.key, entry.value.as_read(), entry.line);
            let cut_by_comment = || {
                let rest = document.text.lines().nth(line - 1).and_then(|all| all.split_once(" #"));
                rest.is_some_and(|(_, comment)| comment.starts_with(|c: char| !c.is_whitespace()))
            };
            if key == "write-kubeconfig-mode" && read != *text && !read.is_empty() {
                let message =
                    format!("{file}, line {line}: RKE2 reads the bare mode {text} as 0{read}");
                checks.push(Check::warn("config.mode", message, format!("Quote it: \"{text}\".")));
            } else if key.ends_with("token")
                && !read.is_empty()
                && (read != *text || cut_by_comment())
            {
                let message = format!(
                    "{file}, line {line}: RKE2 will not read the bare {key} as it is written"
                );
                checks.push(Check::warn("config.bare-token", message, "Put it in quotes."));
            }
        }
    }
    checks
}

pub fn unknown_key(key: &str) -> Option<Check> {
    keys::lookup(key).is_none().then(|| {
        let message = format!(
            "{key} is not a known key; if this release of RKE2 lacks it too, it is ignored"
        );
        Check::warn("config.unknown-key", message, "Check its spelling.")
    })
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
        let problem =
            if config.text("server").is_some() { "is not an https:// URL" } else { "is missing" };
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
