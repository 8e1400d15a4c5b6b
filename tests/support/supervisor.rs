//! A stand-in for the port on which nodes join an RKE2 server.

use super::http::{Request, Response, Server};
use super::pki::Identity;
use base64::prelude::{BASE64_STANDARD, Engine};

pub const PASSWORD: &str = "cluster-password";
pub const BOOTSTRAP_TOKEN: &str = "abc123.0123456789abcdef";

#[derive(Clone)]
pub struct Supervisor {
    pub cacerts: String,
    pub certificate: Identity,
    pub server_password: String,
    pub agent_password: String,
    /// What `/v1-rke2/config` answers; with none, the server is not that far yet.
    pub settings: Option<serde_json::Value>,
}

impl Supervisor {
    pub fn with_ca(ca: &Identity) -> Self {
        let certificate = ca.issue("rke2", &["127.0.0.1"]);
        Self {
            cacerts: ca.pem.clone(),
            certificate,
            server_password: PASSWORD.into(),
            agent_password: PASSWORD.into(),
            settings: None,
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

    fn answer(&self, request: &Request) -> Response {
        let needed = match request.path.as_str() {
            "/ping" => return Response::new(200, "pong"),
            "/cacerts" => return Response::new(200, self.cacerts.as_str()),
            "/v1-rke2/readyz" | "/v1-rke2/config" => "node",
            "/v1-rke2/encrypt/status" => "server",
            _ => return Response::new(404, ""),
        };
        let basic = |user: &str, password: &str| {
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
        };
        let role = match request.header("authorization").unwrap_or_default() {
            sent if sent == basic("node", &self.agent_password)
                || sent == format!("Bearer {BOOTSTRAP_TOKEN}") =>
            {
                "node"
            }
            sent if sent == basic("server", &self.server_password) => "server",
            _ => return Response::new(401, "not authorized"),
        };
        match (request.path.as_str(), &self.settings) {
            _ if role != needed => Response::new(403, "forbidden"),
            ("/v1-rke2/config", Some(settings)) => Response::new(200, settings.to_string()),
            ("/v1-rke2/config", None) => Response::new(503, "starting"),
            _ => Response::new(200, "ok"),
        }
    }
}

/// As RKE2 tells them: it disables the chart of every CNI but the cluster's.
pub fn cluster_settings(cni: &str, registry: &str) -> serde_json::Value {
    let others = ["canal", "calico", "cilium", "flannel"].into_iter().filter(|other| *other != cni);
    let disabled: serde_json::Map<_, _> =
        others.map(|other| (format!("rke2-{other}"), true.into())).collect();
    serde_json::json!({
        "Disables": disabled, "SystemDefaultRegistry": registry, "ClusterDomain": "cluster.local",
        "ClusterIPRange": {"IP": "10.42.0.0", "Mask": "//8AAA=="}, "ServiceIPRange": {"IP": "10.43.0.0", "Mask": "//8AAA=="},
    })
}
