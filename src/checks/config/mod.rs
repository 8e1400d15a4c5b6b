//! Checks of the configuration. No message holds a secret's value.

mod components;
mod named_files;
pub mod tokens;
mod values;

pub use components::{containerd_template, files_of_components};
pub use named_files::of_new_registries;

use super::Check;
use crate::checks::CheckId;
use crate::config::{Config, ServerUrl, Token, ignored_lines};
use crate::error::{Code, Fix, Remedy};
use crate::host::{NodePath, Role, Root};
use crate::node::{ClusterData, Datastore, Layout, Rke2State};
use crate::text::list;
use std::collections::HashSet;

/// All in the files that RKE2 would misread, ignore or die on. A fault is fatal if `matters` for its key.
pub fn lint(
    root: &Root,
    config: &Config,
    role: Role,
    coming: Option<&NodePath>,
    matters: impl Fn(&str) -> bool,
) -> Vec<Check> {
    let of_keys = crate::checks::config::values::faults(config, role).into_iter();
    let of_keys =
        of_keys.map(|(key, check)| check.with_code(Code::ConfigInvalid).fatal_if(matters(&key)));
    of_keys.chain(crate::checks::config::named_files::faults(root, config, role, coming)).collect()
}

/// What RKE2 would exit on. `server` is the parsed value, if it is usable.
pub fn can_start(
    config: &Config,
    role: Role,
    server: Option<&ServerUrl>,
    token: Option<&Token>,
    cluster: &ClusterData,
) -> Vec<Check> {
    let invalid = |id, message: String, fix: Fix| {
        Check::fail(id, message, fix).with_code(Code::ConfigInvalid)
    };
    let joins = role == Role::Agent || config.text("server").is_some();
    let mut checks = Vec::new();
    for error in config.files().filter_map(|(file, document)| ignored_lines(&file, document)) {
        checks.push(invalid(CheckId::ConfigDocuments, error.message, error.fix));
    }
    if joins && server.is_none() {
        let problem = match config.place_of("server") {
            Some(place) if config.text("server").is_some() => {
                format!("({place}) is not an https:// URL")
            }
            _ => "is missing".into(),
        };
        checks.push(invalid(
            CheckId::ConfigServer,
            format!("the address of a server to join {problem}"),
            Remedy::server("a name that leads to the servers")
                .worded("Pass --server https://HOST:9345."),
        ));
    }
    if joins && token.is_none() && config.text("token-file").is_none() && !cluster.exists() {
        let fix = match role {
            Role::Server => Remedy::run("configure --token-file FILE")
                .worded("Pass --token or --token-file;")
                .and("a server has it in /var/lib/rancher/rke2/server/token."),
            Role::Agent => Remedy::AgentToken.worded(
                "Pass --token or --token-file; `rke2-install generate agent-token` on a server \
                 prints one.",
            ),
        };
        checks.push(invalid(
            CheckId::ConfigToken,
            "joining needs a token, and there is none".into(),
            fix,
        ));
    }
    if role == Role::Server && token.is_some_and(|token| token.is_bootstrap) {
        checks.push(tokens::has_the_form_of_a_bootstrap_token(Role::Server));
    }
    if !joins
        && !cluster.has_server_ca
        && config.text("datastore-endpoint").is_none()
        && token.is_some_and(|token| token.ca_hash.is_some())
    {
        let message = "a K10 token belongs to an existing cluster, but without a server this node \
                       would found a new one";
        checks.push(invalid(
            CheckId::ConfigToken,
            message.into(),
            Remedy::token("a plain secret")
                .worded("Add --server to join, or use a plain secret to found a cluster."),
        ));
    }
    checks
}

/// Changes that would cut a node off from the data that it has.
pub fn keeps_its_cluster(node: &Rke2State, config: &Config, layout: &Layout) -> Vec<Check> {
    if !node.cluster.exists() {
        return Vec::new();
    }
    let refuse = |id, what: &str| {
        let message = format!(
            "this node has cluster data in {}, so its {what} cannot change",
            node.layout.data_dir
        );
        Check::fail(
            id,
            message,
            Fix::from("Keep the present value,")
                .and(Remedy::OneNodeFlag.worded("or uninstall RKE2 first.")),
        )
    };
    let mut checks = Vec::new();
    if layout.data_dir != node.layout.data_dir {
        checks.push(refuse(CheckId::ConfigDataDir, "data dir"));
    }
    if node.role == Role::Server && node.config_error.is_none() {
        for (id, name, value_in) in FIXED_SETTINGS {
            if value_in(config) != value_in(&node.config) {
                checks.push(refuse(id, name));
            }
        }
        checks.extend(keeps_its_database(&node.config, config));
        // RKE2 takes such a server out of etcd at its next start, with no regard for the quorum.
        let leaves_etcd = node.datastore() == Some(Datastore::Etcd) && config.is_on("disable-etcd");
        if leaves_etcd && config.text("server").is_some() {
            checks.push(refuse(CheckId::ConfigFixed, "disable-etcd"));
        }
    }
    checks
}

/// RKE2 starts well on an empty database, and the cluster's objects then seem to have gone.
fn keeps_its_database(before: &Config, after: &Config) -> Option<Check> {
    // The login and the options may change. MySQL's form is no URL, so this is cut by hand.
    let place = |config: &Config| {
        let endpoint = config.text("datastore-endpoint")?;
        let after_the_login = endpoint.rsplit('@').next()?.rsplit("://").next()?;
        after_the_login.split('?').next().map(str::to_owned)
    };
    (place(before)? != place(after)?).then(|| {
        Check::fail(
            CheckId::ConfigFixed,
            "datastore-endpoint would lead to another host or database than the one with this cluster's data",
            "Keep the present value. Skip this check only if the data is there already.",
        )
    })
}

/// A new machine has no data of its own yet, but the data in a backup has fixed the same settings.
pub fn fits_the_backup(saved: &Config, config: &Config) -> Vec<Check> {
    let mut checks = Vec::new();
    for (id, name, value_in) in FIXED_SETTINGS {
        if value_in(config) != value_in(saved) {
            checks.push(Check::fail(
                id,
                format!(
                    "the {name} differs from that in the backup, and a cluster cannot change it"
                ),
                "Leave that setting out. The backup's then applies.",
            ));
        }
    }
    checks
}

/// The check's id, what the setting is called, and its value or default.
type FixedSetting = (CheckId, &'static str, fn(&Config) -> String);

const FIXED_SETTINGS: [FixedSetting; 6] = [
    (CheckId::ConfigClusterCidr, "cluster-cidr", |config| {
        value(config, "cluster-cidr", "10.42.0.0/16")
    }),
    (CheckId::ConfigClusterCidr, "service-cidr", |config| {
        value(config, "service-cidr", "10.43.0.0/16")
    }),
    (CheckId::ConfigFixed, "cluster-dns", |config| value(config, "cluster-dns", "10.43.0.10")),
    (CheckId::ConfigFixed, "cluster-domain", |config| {
        value(config, "cluster-domain", "cluster.local")
    }),
    // Multus runs beside the CNI, and may come and go.
    (CheckId::ConfigFixed, "cni", |config| {
        config.split_list("cni").pop().unwrap_or("canal".into())
    }),
    (CheckId::ConfigFixed, "kind of datastore", |config| {
        let is_external = config.text("datastore-endpoint").is_some();
        let is_sqlite = config.is_on("disable-etcd") && config.text("server").is_none();
        format!("{is_external} {is_sqlite}")
    }),
];

fn value(config: &Config, key: &str, default: &str) -> String {
    let items = config.split_list(key);
    if items.is_empty() { default.into() } else { items.join(",") }
}

/// Settings that a node in a cluster has, and that the new config would silently take from it.
pub fn drops_nothing(node: &Rke2State, config: &Config) -> Option<Check> {
    let has_a_token =
        |config: &Config| config.text("token").or(config.text("token-file")).is_some();
    let mut dropped = Vec::new();
    if node.config.text("server").is_some() && config.text("server").is_none() {
        dropped.push("server".to_owned());
    }
    if has_a_token(&node.config) && !has_a_token(config) {
        dropped.push("token".into());
    }
    let kept: HashSet<String> = config.split_list("tls-san").into_iter().collect();
    let names = node.config.split_list("tls-san").into_iter().filter(|name| !kept.contains(name));
    dropped.extend(names.map(|name| format!("the tls-san {name}")));
    if dropped.is_empty() || !node.cluster.exists() {
        return None;
    }
    Some(Check::warn(
        CheckId::ConfigDropped,
        format!("the new config drops {}, which this node or others may depend on", list(dropped)),
        Fix::from("If that is not meant, set it again.").and(
            Remedy::OneNodeFlag.worded("`--set tls-san+=NAME` adds a name and keeps the others."),
        ),
    ))
}
