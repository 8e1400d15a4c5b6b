//! The procedure that takes a cluster back across a minor, with this server's own paths.

use crate::config::keys;
use crate::host::address::default_address;
use crate::host::{NodePath, Os, Root};
use crate::node::layout::{CONFIG_DIR, DEFAULT_DATA_DIR};
use crate::node::{Datastore, Rke2State, SQLITE_DATABASE};
use crate::release::Version;

struct Step {
    text: String,
    commands: Vec<String>,
}

fn step(text: impl Into<String>, commands: impl IntoIterator<Item = String>) -> Step {
    Step { text: text.into(), commands: commands.into_iter().collect() }
}

fn word(text: impl ToString) -> String {
    Os::Linux.command_word(&text.to_string())
}

pub fn procedure(root: &Root, node: &Rke2State, older: &Version) -> String {
    let saved = node.snapshots(root, &older.snapshot_name()).pop().map(|snapshot| snapshot.path);
    let start = || ["rke2-install --start".to_owned()];
    let mut steps = vec![stop_and_go_back(node, older)];
    match node.datastore() {
        Some(Datastore::Etcd) => {
            steps.push(reset_etcd(node, saved.as_ref()));
            steps.push(rejoin(node, older));
        }
        Some(Datastore::Sqlite) => steps.push(put_back_sqlite(node, saved.as_ref(), older)),
        Some(Datastore::External) => {
            let text = format!(
                "Restore the database from a backup made on {older}. Then, on each server:"
            );
            steps.push(step(text, start()));
        }
        None => {
            let text = "Restore etcd. `rke2-install rollback` on an etcd server prints how. Then, on this server:";
            steps.push(step(text, start()));
        }
    }
    steps.push(step("On each agent:", start()));

    let mut text = format!(
        "Upgrade to a release that works, or restore the whole cluster to {older}, which loses all \
         changes since its backup. To restore, drain the nodes if you can, and use the steps that \
         are printed on the server that was upgraded first:"
    );
    for (index, Step { text: heading, commands }) in steps.iter().enumerate() {
        text.push_str(&format!("\n    {}. {heading}", index + 1));
        text.extend(commands.iter().map(|command| format!("\n       $ {command}")));
    }
    text
}

/// Installing the previous release on a stopped node restores its image archives too.
fn stop_and_go_back(node: &Rke2State, older: &Version) -> Step {
    let data_dir = &node.layout.data_dir;
    let mut killall = word(node.layout.prefix.join("bin/rke2-killall.sh"));
    if *data_dir != NodePath::fixed(DEFAULT_DATA_DIR) {
        killall = format!("RKE2_DATA_DIR={} {killall}", word(data_dir));
    }
    let install = format!(
        "rke2-install install --version {older} --no-start --skip-check version.downgrade,etcd.downgrade"
    );
    step("On every node, stop RKE2 and its pods, and put the old release back:", [killall, install])
}

fn reset_etcd(node: &Rke2State, saved: Option<&NodePath>) -> Step {
    let config = &node.config;
    let file = saved.map_or("SNAPSHOT".into(), word);
    let mut reset = format!(
        "{} server --cluster-reset --cluster-reset-restore-path={file}",
        word(node.layout.binary())
    );
    if config.path != NodePath::fixed(CONFIG_DIR).join("config.yaml") {
        reset.push_str(&format!(" --config={}", word(&config.path)));
    }
    if node.layout.data_dir != NodePath::fixed(DEFAULT_DATA_DIR) {
        reset.push_str(&format!(" --data-dir={}", word(&node.layout.data_dir)));
    }
    for argument in &node.launch.arguments {
        let is_given = matches!(argument.key.as_str(), "config" | "data-dir");
        if !is_given && !keys::is_secret(&argument.key) {
            reset.push_str(&format!(" {}", word(format!("--{}={}", argument.key, argument.value))));
        }
    }
    // RKE2 refuses a reset with a server to join, and with S3 it takes the path for an object's name.
    if config.text("server").is_some() {
        reset.push_str(" --server=");
    }
    if config.is_on("etcd-s3") {
        reset.push_str(" --etcd-s3=false");
    }
    let text = match saved {
        Some(_) => "On this server, restore the snapshot, and start:",
        None => "On this server, restore a SNAPSHOT from before the upgrade, and start:",
    };
    step(text, [reset, "rke2-install --start".into()])
}

/// Without a server to join, the one that founded the cluster would found another.
fn rejoin(node: &Rke2State, older: &Version) -> Step {
    let server = node.layout.data_dir.join("server");
    let own = node.config.split_list("node-ip").into_iter().next();
    let own = own.or_else(|| Some(default_address()?.to_string())).unwrap_or("THIS_SERVER".into());
    step(
        "On each other server, move the database aside, with the snapshots in it, and join:",
        [
            format!("mv -T {} {}", word(server.join("db")), word(aside(node, older))),
            format!(
                "rke2-install --server {} --token-file {}",
                word(own),
                word(server.join("token"))
            ),
        ],
    )
}

fn put_back_sqlite(node: &Rke2State, saved: Option<&NodePath>, older: &Version) -> Step {
    let database = node.layout.data_dir.join(SQLITE_DATABASE);
    let aside = word(aside(node, older));
    let backup = saved.map_or("BACKUP".into(), word);
    step(
        "On this server, move the database aside, put its backup in place, and start:",
        [
            format!("mkdir {aside} && mv {}* {aside}", word(&database)),
            format!("cp {backup}/state.db* {}", word(database.parent())),
            "rke2-install --start".into(),
        ],
    )
}

fn aside(node: &Rke2State, older: &Version) -> NodePath {
    node.layout.data_dir.join(format!("server/db.before-restoring-{}", older.with_hyphen()))
}
