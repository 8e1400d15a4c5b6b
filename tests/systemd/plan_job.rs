//! The job of a generated Plan, in a container of its own whose host is at `/host`.

use crate::container::Container;
use serde_json::Value;
use std::process::Command;

/// As the controller makes it: the host's processes and network, and other files. Only the C
/// library comes along, which a released program does not need.
const POD: &str = r#"
    mount -t tmpfs tmpfs /mnt; cd /mnt; mkdir host proc lib lib64 dev old
    mount --rbind / host; mount --bind /proc proc; mount --rbind /dev dev; mount --bind /lib lib; mount --bind /lib64 lib64
    cp /usr/bin/rke2-install .; pivot_root . old; exec /rke2-install "$@"
"#;

pub fn job(node: &Container, options: &str) -> Command {
    let plans = node.sh(&format!("rke2-install generate upgrade-plan --image tool:1 {options}"));
    let documents: Vec<Value> =
        plans.split("\n---\n").map(|text| serde_saphyr::from_str(text).unwrap()).collect();
    let plan = documents.iter().find(|document| document["kind"] == "Plan").unwrap();
    let mut command =
        node.command(&format!("echo $$ >/tmp/pod; exec unshare -m sh -ec '{POD}' sh \"$@\""));
    command.arg("sh").args(
        plan["spec"]["upgrade"]["args"]
            .as_array()
            .unwrap()
            .iter()
            .map(|word| word.as_str().unwrap()),
    );
    if let Some(secret) = documents[0]["stringData"]["options"].as_str() {
        command.env(plan["spec"]["upgrade"]["envs"][0]["name"].as_str().unwrap(), secret);
    }
    command.env("SYSTEM_UPGRADE_PLAN_LATEST_HASH", options);
    command
}
