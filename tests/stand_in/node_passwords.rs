//! A Secret ties each node's name to its first password, as in k3s's `pkg/nodepassword`. They are
//! kept only in the cluster rig.

use crate::api::{Api, NODES, SECRETS};
use crate::datastore;
use crate::node::{Node, has_only_a_real_control_plane, wait_until};
use crate::support::http::{Request, Response};
use crate::support::pki::sha256;
use crate::support::supervisor::Sender;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

const TYPE: &str = "rke2.cattle.io/node-password";
const SUFFIX: &str = ".node-password.rke2";

/// What a server answers in place of a kubelet's certificate, if it gives none.
pub fn refusal(node: &'static Node, request: &Request, sender: &Sender) -> Option<Response> {
    if !has_only_a_real_control_plane() {
        return None;
    }
    let name = request.header("rke2-Node-Name")?.to_owned();
    let password = request.header("rke2-Node-Password")?.to_owned();
    // A server's own request comes before its API is up.
    if name == node.name() {
        store_later(node, name, password, datastore::was_reset(node));
        return None;
    }
    let has_shown_a_certificate = matches!(sender, Sender::Kubelet(_));
    let verdict = Api::of_the_supervisor(node).and_then(|api| {
        if has_shown_a_certificate && api.find(NODES, &name)?.is_none() {
            return Some(Some(Response::new(401, "unable to verify node identity")));
        }
        let matches = ensure(&api, &name, &password)?;
        Some((!matches).then(|| Response::new(403, "unable to verify password for node")))
    });
    match verdict {
        Some(verdict) => verdict,
        None if node.is_on("disable-apiserver") && !has_shown_a_certificate => {
            store_later(node, name, password, false);
            None
        }
        None => Some(Response::new(503, "runtime core not ready")),
    }
}

/// After a reset, RKE2 deletes its own Secret, as the machine may be a new one.
fn store_later(node: &'static Node, name: String, password: String, follows_a_reset: bool) {
    let store = move || {
        let api = Api::of_the_supervisor(node).filter(Api::is_ready)?;
        if follows_a_reset {
            api.delete_at_once(&format!("{SECRETS}/{name}{SUFFIX}"));
        }
        ensure(&api, &name, &password)
    };
    std::thread::spawn(move || wait_until(|| store().is_some()));
}

/// Whether the password is that of the name. `None` if the API does not answer.
fn ensure(api: &Api, name: &str, password: &str) -> Option<bool> {
    follow_the_nodes(api)?;
    let name = format!("{name}{SUFFIX}");
    let hash = BASE64_STANDARD.encode(sha256(password));
    api.create(SECRETS, &json!({"metadata": {"name": name}, "type": TYPE, "data": {"hash": hash}}));
    Some(api.find(SECRETS, &name)??["data"]["hash"] == hash)
}

/// A Node owns its Secret once it has registered, and takes it along when it is deleted.
pub fn follow_the_nodes(api: &Api) -> Option<()> {
    let secrets = api.try_to_list(&format!("{SECRETS}?fieldSelector=type={TYPE}"))?;
    let nodes = api.try_to_list(NODES)?;
    for secret in secrets {
        let metadata = &secret["metadata"];
        let path = format!("{SECRETS}/{}", metadata["name"].as_str()?);
        let name = metadata["name"].as_str()?.trim_end_matches(SUFFIX);
        let node = nodes.iter().find(|node| node["metadata"]["name"] == name);
        let uid = node.map(|node| &node["metadata"]["uid"]);
        match (metadata.pointer("/ownerReferences/0/uid"), uid) {
            (None, Some(uid)) => {
                let owner = json!({"apiVersion": "v1", "kind": "Node", "name": name, "uid": uid});
                api.patch(&path, &json!({"metadata": {"ownerReferences": [owner]}}));
            }
            (Some(owner), uid) if uid != Some(owner) => api.delete_at_once(&path),
            _ => {}
        }
    }
    Some(())
}
