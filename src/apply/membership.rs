//! Takes a node out of its cluster. RKE2's own controller removes the etcd member.

use crate::error::{Code, Error, Remedy, Result};
use crate::etcd::Member;
use crate::host::interrupt;
use crate::kube::nodes::{ETCD_ROLE, MEMBER_ADDRESS, MEMBER_NAME, NODES, path_of};
use crate::kube::{ApiError, Client};
use serde_json::json;
use std::time::{Duration, Instant};

const REMOVE: &str = "etcd.rke2.cattle.io/remove";
const REMOVED: &str = "etcd.rke2.cattle.io/removed-node-name";
const POLL: Duration = Duration::from_secs(1);

pub fn password_of(node: &str) -> String {
    format!("/api/v1/namespaces/kube-system/secrets/{node}.node-password.rke2")
}

/// The controller acts only on a Node, so a member that has none gets one for the purpose.
pub fn remove_member(api: &Client, node: &str, member: &Member, limit: Duration) -> Result<()> {
    let request = json!({"metadata": {
        "name": node,
        "labels": {ETCD_ROLE: "true"},
        "annotations": {REMOVE: "true", MEMBER_NAME: member.name, MEMBER_ADDRESS: member.address},
    }});
    until(&format!("remove {node} from etcd"), limit, || {
        match api.node(node)? {
            Some(found) if found.annotation(REMOVED) == Some(&member.name) => return Ok(true),
            Some(found) if found.annotation(REMOVE) == Some("true") => {}
            Some(_) => api.patch(&path_of(node), &request)?,
            None => drop(api.create(NODES, &request)?),
        }
        Ok(false)
    })
}

/// The Node goes only once every controller has let go of it.
pub fn delete_node(api: &Client, node: &str, limit: Duration) -> Result<()> {
    until(&format!("delete the Node {node}"), limit, || {
        api.delete(&path_of(node))?;
        Ok(api.node(node)?.is_none())
    })
}

/// RKE2 deletes it too, but later. Until then no other machine can have the name.
pub fn delete_password(api: &Client, node: &str, limit: Duration) -> Result<()> {
    until(&format!("delete the password of {node}"), limit, || {
        api.delete(&password_of(node)).map(|()| true)
    })
}

/// The API may fail for a moment while etcd elects another leader.
fn until(what: &str, limit: Duration, attempt: impl Fn() -> Result<bool, ApiError>) -> Result<()> {
    let began = Instant::now();
    loop {
        let is_late = began.elapsed() >= limit;
        match attempt() {
            Ok(true) => return Ok(()),
            Err(cause) if is_late || cause.is_a_denial() => return Err(cause.while_trying_to(what)),
            Ok(false) if is_late => {
                let limit = humantime::format_duration(limit);
                return Err(Error::new(
                    Code::ApiFailed,
                    format!("RKE2 was asked to {what}, and has not done it within {limit}"),
                    Remedy::RunElsewhere
                        .worded("Look for the cause with `rke2-install logs` on the servers.")
                        .and("Then run the command again."),
                ));
            }
            Ok(false) | Err(_) => interrupt::sleep(POLL)?,
        }
    }
}
