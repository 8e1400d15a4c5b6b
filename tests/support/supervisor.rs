//! A stand-in for the port on which nodes join an RKE2 server.

use super::http::{Request, Response, Server};
use super::pki::Identity;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

pub const PASSWORD: &str = "cluster-password";
pub const BOOTSTRAP_TOKEN: &str = "abc123.0123456789abcdef";

#[derive(Clone)]
pub struct Supervisor {
    pub cacerts: String,
    pub certificate: Identity,
    pub server_ca: Identity,
    pub client_ca: Identity,
    /// Node names that the cluster knows with another password.
    pub taken_names: Vec<String>,
    /// Each as `ADDRESS:PORT`.
    pub api_servers: Vec<String>,
    /// etcd's, as `/db/info` lists them.
    pub members: Vec<serde_json::Value>,
    pub server_password: String,
    pub agent_password: String,
    pub bootstrap_tokens: Vec<String>,
    /// What `/v1-rke2/config` answers; with none, the server is not that far yet.
    pub settings: Option<serde_json::Value>,
    /// An etcd-only server has none, and cannot answer what takes a client of the API.
    pub has_api_server: bool,
}

impl Supervisor {
    pub fn with_ca(ca: &Identity) -> Self {
        let certificate = ca.issue("rke2", &["127.0.0.1"]);
        Self {
            cacerts: ca.pem.clone(),
            certificate,
            server_ca: ca.clone(),
            client_ca: ca.clone(),
            taken_names: Vec::new(),
            api_servers: Vec::new(),
            members: Vec::new(),
            server_password: PASSWORD.into(),
            agent_password: PASSWORD.into(),
            bootstrap_tokens: vec![BOOTSTRAP_TOKEN.into()],
            settings: None,
            has_api_server: true,
        }
    }

    pub fn start(self, port: u16) -> Server {
        self.start_on("127.0.0.1", port)
    }

    pub fn start_on(self, address: &str, port: u16) -> Server {
        Server::start_on(address, port, self.certificate.tls(None), move |request| {
            self.answer(request)
        })
    }

    pub fn answer(&self, request: &Request) -> Response {
        let needed = match request.path.as_str() {
            "/ping" => return Response::new(200, "pong"),
            "/cacerts" => return Response::new(200, self.cacerts.as_str()),
            "/v1-rke2/encrypt/status" | "/v1-rke2/server-bootstrap" | "/db/info" => "server",
            path if path.starts_with("/v1-rke2/") => "node",
            _ => return Response::new(404, ""),
        };
        let basic = |user: &str, password: &str| {
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
        };
        let role = match request.header("authorization").unwrap_or_default() {
            sent if sent == basic("node", &self.agent_password) => "node",
            sent if self.bootstrap_tokens.iter().any(|token| sent == format!("Bearer {token}")) => {
                "node"
            }
            sent if sent == basic("server", &self.server_password) => "server",
            _ => return Response::new(401, "not authorized"),
        };
        if role != needed {
            return Response::new(403, "forbidden");
        }
        let node = request.header("rke2-Node-Name").unwrap_or_default();
        // To a request without a CSR, RKE2 sends a key along with the certificate.
        let pair = |user: &str, group: &str| {
            let issued = self.client_ca.user(user, group);
            Response::new(200, issued.pem + &issued.key)
        };
        match request.path.trim_start_matches("/v1-rke2/") {
            "encrypt/status" if !self.has_api_server => Response::new(500, "secret-encrypt error"),
            "readyz" | "encrypt/status" => Response::new(200, "ok"),
            "config" => match &self.settings {
                Some(settings) => Response::new(200, settings.to_string()),
                None => Response::new(503, "starting"),
            },
            "/db/info" => Response::new(200, json!({"members": self.members}).to_string()),
            "apiservers" => Response::new(200, json!(self.api_servers).to_string()),
            "client-ca.crt" => Response::new(200, self.client_ca.pem.as_str()),
            "client-kubelet.crt" if self.taken_names.iter().any(|name| name == node) => {
                Response::new(403, "unable to verify password for node")
            }
            "client-kubelet.crt" => pair(&format!("system:node:{node}"), "system:nodes"),
            "client-kube-proxy.crt" => pair("system:kube-proxy", "none"),
            "client-rke2-controller.crt" => pair("system:rke2-controller", "none"),
            "server-bootstrap" => {
                let files = json!([
                    ["server-ca.key", self.server_ca.key],
                    ["server-ca.crt", self.server_ca.pem],
                    ["client-ca.key", self.client_ca.key],
                    ["client-ca.crt", self.client_ca.pem],
                ]);
                Response::new(200, files.to_string())
            }
            _ => Response::new(404, ""),
        }
    }
}

/// As RKE2 tells them: it disables the chart of every CNI but the cluster's.
pub fn cluster_settings(cni: &str, registry: &str) -> serde_json::Value {
    let others = ["canal", "calico", "cilium", "flannel"].into_iter().filter(|other| *other != cni);
    let disabled: serde_json::Map<_, _> =
        others.map(|other| (format!("rke2-{other}"), true.into())).collect();
    json!({
        "Disables": disabled, "SystemDefaultRegistry": registry, "ClusterDomain": "cluster.local",
        "ClusterIPRange": {"IP": "10.42.0.0", "Mask": "//8AAA=="}, "ServiceIPRange": {"IP": "10.43.0.0", "Mask": "//8AAA=="},
    })
}
