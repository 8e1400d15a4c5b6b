//! A client of the API on this node's loopback.

use crate::node::Node;
use crate::support::pki::Identity;
use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::Value;

pub const NODES: &str = "/api/v1/nodes";
pub const SECRETS: &str = "/api/v1/namespaces/kube-system/secrets";

pub struct Api(Client);

impl Api {
    fn as_user(node: &Node, certificate: &str, key: &str) -> Option<Self> {
        let ca = node.read("agent/server-ca.crt")?;
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only(reqwest::Certificate::from_pem(ca.as_bytes()))
            .identity(reqwest::Identity::from_pem(format!("{certificate}{key}").as_bytes()).ok()?);
        client.build().ok().map(Self)
    }

    /// With the certificate `agent/client-USER.crt`.
    pub fn of(node: &Node, user: &str) -> Self {
        let read = |kind: &str| node.read(&format!("agent/client-{user}.{kind}")).unwrap();
        Self::as_user(node, &read("crt"), &read("key")).unwrap()
    }

    /// `None` until this server has joined itself as an agent.
    pub fn of_the_supervisor(node: &Node) -> Option<Self> {
        let read = |kind: &str| node.read(&format!("server/tls/client-ca.{kind}"));
        let ca = Identity { name: String::new(), pem: read("crt")?, key: read("key")? };
        let user = ca.named_by_its_certificate().user("system:rke2-supervisor", "system:masters");
        Self::as_user(node, &user.pem, &user.key)
    }

    /// The body, or `None` for a failure. To create what exists is none.
    fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Option<String> {
        let creates = method == Method::POST;
        let kind = if method == Method::PATCH { "merge-patch+json" } else { "json" };
        let request = self.0.request(method, format!("https://127.0.0.1:6443{path}"));
        let request = request.header("Content-Type", format!("application/{kind}"));
        let reply = request.body(body.map(Value::to_string).unwrap_or_default()).send().ok()?;
        let is_done = reply.status().is_success() || creates && reply.status() == 409;
        reply.text().ok().filter(|_| is_done)
    }

    pub fn is_ready(&self) -> bool {
        self.send(Method::GET, "/readyz", None).is_some()
    }

    pub fn get(&self, path: &str) -> Option<Value> {
        serde_json::from_str(&self.send(Method::GET, path, None)?).ok()
    }

    /// Empty if the API does not answer.
    pub fn list(&self, path: &str) -> Vec<Value> {
        self.try_to_list(path).unwrap_or_default()
    }

    pub fn try_to_list(&self, path: &str) -> Option<Vec<Value>> {
        let list: Value = serde_json::from_str(&self.send(Method::GET, path, None)?).ok()?;
        list["items"].as_array().cloned()
    }

    /// The outer `None` means that the API does not answer.
    pub fn find(&self, path: &str, name: &str) -> Option<Option<Value>> {
        Some(self.try_to_list(&format!("{path}?fieldSelector=metadata.name={name}"))?.pop())
    }

    pub fn create(&self, path: &str, object: &Value) -> bool {
        self.send(Method::POST, path, Some(object)).is_some()
    }

    pub fn patch(&self, path: &str, change: &Value) -> bool {
        self.send(Method::PATCH, path, Some(change)).is_some()
    }

    pub fn delete_at_once(&self, path: &str) {
        self.send(Method::DELETE, &format!("{path}?gracePeriodSeconds=0"), None);
    }
}
