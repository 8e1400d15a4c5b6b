//! Gathers what a host reports of itself.

use super::goal::read_the_record;
use crate::apply::{self, Lock, drain};
use crate::backup::last_applied_on_disk;
use crate::checks::addresses::{node_name, own_address, own_name};
use crate::cluster::protocol::facts::{
    Condition, EtcdFacts, Facts, Membership, Parts, milliseconds,
};
use crate::config::{Config, keys};
use crate::error::Result;
use crate::etcd::Etcd;
use crate::health::{Health, NotYet, Steadiness};
use crate::host::service::{State, Status};
use crate::host::{NodePath, Role, Root, interrupt, system};
use crate::node::{Datastore, ETCD_DATABASE, Rke2State, Scope, layout};
use crate::resolve::rke2::recovery::has_a_cluster;
use crate::run::context::lock_path;
use std::collections::BTreeMap;
use std::time::SystemTime;

pub fn observe(root: &Root) -> Result<Facts> {
    // The lock is tried first and last, so that a run that ends or begins in between is not missed.
    let is_busy = || root.locate(&lock_path()).is_ok_and(|lock| Lock::is_held(&lock));
    let was_busy = is_busy();
    let node = super::observe(root)?;
    let installed = node.installed.as_ref();
    let is_a_member = has_a_cluster(root, &node);
    let machine_id = root.peek(&NodePath::fixed("/etc/machine-id"));
    Ok(Facts {
        host_name: system::host_name().map(|name| name.to_lowercase()),
        machine_id: machine_id.map(|id| id.trim().to_owned()).filter(|id| !id.is_empty()),
        boot_id: system::boot_id(),
        windows_build: system::windows_facts().build,
        address: own_address(&node.config),
        role: node.settled_role,
        version: node.version().cloned(),
        running_version: node.running_version.clone(),
        method: installed.map(|installed| installed.method),
        kept_versions: node.kept_releases().into_iter().map(|kept| kept.version).collect(),
        image_archives: root.list(&node.layout.images_dir())?,
        imported: super::images::imported(root, &node)?,
        has_another_runtime: node.config.text("container-runtime-endpoint").is_some(),
        is_damaged: installed.is_some_and(|installed| !installed.damaged.is_empty()),
        has_a_config: node.config_file.is_some(),
        has_a_receipt: node.receipt.is_some(),
        condition: condition(root, &node),
        process: node.process(),
        restart_required: node.needs_a_restart(),
        is_interrupted: apply::is_under_way(root, &node),
        is_half_uninstalled: root.exists(&Scope::path()),
        is_held: root.exists(&layout::hold()),
        is_drained: root.exists(&drain::note()),
        notes: read_the_record(root)?.notes,
        membership: is_a_member.then(|| membership(root, &node)),
        tokens: if is_a_member { super::tokens::facts(root, &node)? } else { Default::default() },
        is_busy: was_busy || is_busy(),
        clock: milliseconds(SystemTime::now()),
    })
}

fn condition(root: &Root, node: &Rke2State) -> Condition {
    let is_up = |service: &&Status| !matches!(service.state, State::Absent | State::Stopped);
    let Some(service) = node.service.as_ref().filter(is_up).filter(|_| node.installed.is_some())
    else {
        return Condition::Stopped;
    };
    let health = Health::as_it_runs(root, node);
    let mut look = Steadiness::of_a_running_node(root).judge(health.look_with(service));
    // A node that has only just started must not be taken for a broken one, which gets no drain.
    if let Err(NotYet { settles_in: Some(left), .. }) = look
        && interrupt::sleep(left).is_ok()
    {
        look = health.look_once();
    }
    match look {
        Ok(()) => Condition::Healthy,
        Err(not_yet) => Condition::Unwell(not_yet.reason),
    }
}

fn membership(root: &Root, node: &Rke2State) -> Membership {
    let config = &node.config;
    let token = match node.role {
        Role::Server => node.cluster.server_token.clone(),
        Role::Agent => config.token(root).ok().flatten(),
    };
    // A config that does not parse must not hide a server's etcd from the rules that guard it.
    let has_etcd = node.datastore() == Some(Datastore::Etcd)
        || (node.config_error.is_some() && node.cluster.has_datastore);
    let etcd = has_etcd.then(|| etcd_facts(root, node));
    Membership {
        node_name: node_name(root, node).unwrap_or_default(),
        name_without_id: own_name(config),
        has_an_id: config.is_on("with-node-id"),
        ca: node.ca_of_its_data(root).map(|ca| ca.token_hash()),
        token_hash: token.map(|token| token.hash()),
        server: config.text("server"),
        has_a_token: config.text("token").or(config.text("token-file")).is_some(),
        drop_in_with_the_server: drop_in_with(config, "server"),
        drop_in_with_the_token: drop_in_with(config, "token"),
        data_version: node.cluster.version.clone(),
        parts: Parts::of(|key| config.is_on(key)),
        holds_data: matches!(node.datastore(), Some(Datastore::Etcd | Datastore::Sqlite)),
        lacks_its_database: node.role == Role::Server
            && config.runs_etcd()
            && !node.cluster.has_datastore,
        etcd,
        shared_settings: if node.role == Role::Server { shared(config) } else { BTreeMap::new() },
    }
}

fn etcd_facts(root: &Root, node: &Rke2State) -> EtcdFacts {
    let data_dir = &node.layout.data_dir;
    let etcd = Etcd::of_this_server(root, &node.layout);
    let mut last_applied = None;
    if !etcd.as_ref().is_some_and(Etcd::has_a_quorum) {
        // A member whose database cannot be read comes last among those that may give a backup.
        let database = root.locate(&data_dir.join(ETCD_DATABASE));
        last_applied = database.and_then(|file| last_applied_on_disk(&file)).ok();
    }
    EtcdFacts {
        name: root.peek(&data_dir.join("server/db/etcd/name")),
        members: etcd.map(|etcd| etcd.members),
        last_applied,
    }
}

fn drop_in_with(config: &Config, key: &str) -> Option<String> {
    config.files().skip(1).filter(|(_, file)| file.get(key).is_some()).map(|(name, _)| name).last()
}

fn shared(config: &Config) -> BTreeMap<String, String> {
    let keys = keys::SHARED_BY_SERVERS.split(' ').filter(|key| !keys::is_secret(key));
    let value = |key: &str| {
        let mut items = config.split_list(key);
        if key == "disable" {
            items.sort();
        }
        items.join(",")
    };
    keys.map(|key| (key.into(), value(key))).collect()
}
