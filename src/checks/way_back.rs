//! The commands that take a cluster back across a minor.

use super::addresses::own_address;
use crate::config::Config;
use crate::error::{Fix, Remedy};
use crate::host::Os;
use crate::node::{Datastore, Rke2State, SavedData};
use crate::release::Version;

pub const STOP_A_PEER: &str = "rke2-install stop --pods --skip-check etcd.quorum";

/// The command that makes another server follow the one that has this config and this release.
pub fn rejoin_command(config: &Config, version: &Version) -> String {
    let address = own_address(config).map(|own| Os::Linux.command_word(&own.to_string()));
    let command =
        format!("rke2-install rejoin --server {}", address.as_deref().unwrap_or("THIS_SERVER"));
    // Only an API server tells a cluster's release, and none runs until one has rejoined.
    if config.is_on("disable-apiserver") {
        format!("{command} --version {version}")
    } else {
        command
    }
}

pub fn restore_command(backup: &SavedData) -> String {
    format!("rke2-install restore {}", Os::Linux.command_word(&backup.path.to_string()))
}

/// `rollback --restore` undoes only the last upgrade, so the backup of an earlier one is named.
fn command_to_reach(node: &Rke2State, older: &Version) -> String {
    let history = node.history();
    let mut backups = history.upgrades().map(|upgrade| upgrade.backup.as_ref());
    let is_of_it = |backup: &&SavedData| backup.version == *older;
    let of_the_last = backups.next().flatten().filter(is_of_it);
    match backups.flatten().find(is_of_it) {
        Some(backup) if of_the_last.is_none() => restore_command(backup),
        Some(_) | None => "rke2-install rollback --restore".into(),
    }
}

pub fn procedure(node: &Rke2State, older: &Version) -> Fix {
    let restore = || vec![command_to_reach(node, older)];
    let mut steps: Vec<(String, Vec<String>)> = Vec::new();
    match node.datastore() {
        Some(Datastore::Sqlite) => steps.push(("On this server:".into(), restore())),
        Some(Datastore::Etcd) => {
            steps.push(("On each other server:".into(), vec![STOP_A_PEER.into()]));
            steps.push(("On this server:".into(), restore()));
            steps.push((
                "On each other server, one at a time:".into(),
                vec![rejoin_command(&node.config, older)],
            ));
        }
        Some(Datastore::External) => {
            let install = format!(
                "rke2-install install --version {older} --no-start --skip-check version.downgrade,etcd.downgrade"
            );
            let text = "On every server, stop RKE2 and its pods, and put the old release back:";
            steps.push((text.into(), vec!["rke2-install stop --pods".into(), install]));
            let text = format!(
                "Restore the database from a backup made on {older}. Then, on each server:"
            );
            steps.push((text, vec!["rke2-install start".into()]));
        }
        None => {
            steps.push(("On the etcd server that was upgraded first:".into(), restore()));
            let rejoin = format!("rke2-install rejoin --server THAT_SERVER --version {older}");
            steps.push(("On each other server, one at a time:".into(), vec![rejoin]));
        }
    }
    steps.push(("On each agent that was upgraded:".into(), vec!["rke2-install rollback".into()]));

    let mut text = format!(
        "Upgrade to a release that works, or restore the whole cluster to {older}, which loses all \
         changes since its backup. To restore, use the steps that are printed on the server that \
         was upgraded first:"
    );
    for (number, (heading, commands)) in (1..).zip(steps) {
        text.push_str(&format!("\n    {number}. {heading}"));
        text.extend(commands.iter().map(|command| format!("\n       $ {command}")));
    }
    let undo = Remedy::UndoMinor { older: older.to_string() };
    match node.datastore() {
        Some(Datastore::External) => Remedy::RunElsewhere.worded(text),
        Some(Datastore::Etcd) => undo.worded(format!("{} {text}", replacement(older))),
        Some(Datastore::Sqlite) | None => undo.worded(text),
    }
}

/// The other members have all the data, so the first server of an upgrade needs no restore.
fn replacement(older: &Version) -> String {
    format!(
        "If other servers still run the cluster on {older}, replace this one, which loses no \
         data: run `rke2-install stop --pods` here, `rke2-install remove-node NAME` on one of \
         them, and then `rke2-install rejoin --server THAT_SERVER --version {older}` here. \
         Otherwise there are two ways."
    )
}
