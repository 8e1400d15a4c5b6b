//! A stand-in for an image registry. The systemd rig uses a real one too.

use super::http::{Response, Server};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::sync::Arc;

pub const REGISTRY_PASSWORD: &str = "hunter2registry";

#[derive(Clone, Copy, PartialEq)]
pub enum Login {
    None,
    Basic,
    /// Through a token service, as Docker Hub and Harbor do it.
    Token,
}

/// `image` is `REPOSITORY/manifests/TAG`.
pub fn registry(tls: Option<Arc<rustls::ServerConfig>>, login: Login, image: String) -> Server {
    let scheme = if tls.is_some() { "https" } else { "http" };
    Server::start(0, tls, move |request| {
        let sent = request.header("authorization").unwrap_or_default();
        let has_the_password =
            sent == format!("Basic {}", BASE64_STANDARD.encode(format!("me:{REGISTRY_PASSWORD}")));
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let realm = format!(
            r#"Bearer realm="{scheme}://{}/token",service="stand-in""#,
            request.header("host").unwrap()
        );
        match login {
            Login::Token
                if path == "/token" && has_the_password && query.contains("service=stand-in") =>
            {
                Response::new(
                    200,
                    format!(
                        r#"{{"token": "{}"}}"#,
                        if query.contains("%3Apull") { "may-pull" } else { "no-scope" }
                    ),
                )
            }
            Login::Token if sent != "Bearer may-pull" => {
                Response::new(401, "").with("WWW-Authenticate", realm)
            }
            Login::Basic if !has_the_password => {
                Response::new(401, "").with("WWW-Authenticate", "Basic realm=\"stand-in\"")
            }
            _ if path == "/v2/" || path == format!("/v2/{image}") => Response::new(200, ""),
            _ => Response::new(404, ""),
        }
    })
}
