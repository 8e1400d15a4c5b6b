//! The commands that take a cluster back across a minor.

use super::addresses::own_address;
use crate::host::Os;
use crate::node::{Datastore, Rke2State};
use crate::release::Version;

pub const STOP_A_PEER: &str = "rke2-install stop --pods --skip-check etcd.quorum";

/// The command that makes another server follow this one.
pub fn rejoin_command(address: Option<String>) -> String {
    let address = address.map_or("THIS_SERVER".into(), |own| Os::Linux.command_word(&own));
    format!("rke2-install rejoin --server {address}")
}

pub fn procedure(node: &Rke2State, older: &Version) -> String {
    let restore = || vec!["rke2-install rollback --restore".to_owned()];
    let mut steps: Vec<(String, Vec<String>)> = Vec::new();
    match node.datastore() {
        Some(Datastore::Sqlite) => steps.push(("On this server:".into(), restore())),
        Some(Datastore::Etcd) => {
            let own = own_address(&node.config).map(|address| address.to_string());
            steps.push(("On each other server:".into(), vec![STOP_A_PEER.into()]));
            steps.push(("On this server:".into(), restore()));
            steps.push(("On each other server, one at a time:".into(), vec![rejoin_command(own)]));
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
            let rejoin = rejoin_command(Some("THAT_SERVER".into()));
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
    text
}
