//! Joining, and the programs that an agent starts.

use crate::node::Node;
use crate::support::pki::sha256;
use reqwest::blocking::Client;
use std::env::{self, consts::EXE_SUFFIX};
use std::error::Error;
use std::process::{ChildStdin, Command, Stdio};

/// Like RKE2, it never gives up on a server or a token.
pub fn join(node: &Node, user: &str, path: &str) {
    let server = node.text("server").unwrap_or_else(|| node.fatal("--server is required"));
    let token = node.text("token").unwrap_or_else(|| node.fatal("--token is required"));
    while let Err(cause) = try_to_join(node, &server, &token, user, path) {
        // RKE2 does not log the token; this does, so that the tests can see it masked.
        node.log(&format!(
            "Waiting to retrieve agent configuration with {token} from {server} - {cause}"
        ));
        std::thread::sleep(std::time::Duration::from_millis(500));
    }
}

fn try_to_join(
    node: &Node,
    server: &str,
    token: &str,
    user: &str,
    path: &str,
) -> Result<(), Box<dyn Error>> {
    let anyone = Client::builder().no_proxy().tls_danger_accept_invalid_certs(true).build()?;
    let ca = anyone
        .get(format!("{server}/cacerts"))
        .send()
        .map_err(|_| "failed to get CA certs")?
        .bytes()?;
    let secret = match token
        .strip_prefix("K10")
        .map(|rest| rest.split_once("::").expect("invalid token format"))
    {
        Some((hash, _)) if hash != sha256(&ca) => return Err("token CA hash does not match".into()),
        Some((_, credentials)) => {
            credentials.split_once(':').map_or(credentials, |(_, password)| password)
        }
        None => token,
    };
    let client = Client::builder()
        .no_proxy()
        .tls_certs_only(reqwest::Certificate::from_pem_bundle(&ca)?)
        .build()?;
    let request = client.get(format!("{server}{path}"));
    let is_bootstrap = secret.len() == 23 && secret.find('.') == Some(6);
    if is_bootstrap { request.bearer_auth(secret) } else { request.basic_auth(user, Some(secret)) }
        .send()?
        .error_for_status()?;
    node.write("agent/server-ca.crt", ca);
    Ok(())
}

/// RKE2 unpacks its programs into the data dir. On Windows, releases before April 2024 then look
/// for containerd on the PATH that they were started with.
pub fn start_kubelet(node: &Node) -> ChildStdin {
    let bin = node.data_dir.join("bin");
    node.write(format!("bin/containerd{EXE_SUFFIX}"), "");
    if cfg!(windows)
        && !env::split_paths(&search_path()).any(|dir| dir.join("containerd.exe").exists())
    {
        node.fatal("exec: \"containerd\": executable file not found in %PATH%");
    }
    let kubelet = bin.join(format!("kubelet{EXE_SUFFIX}"));
    if !kubelet.exists() {
        std::fs::copy(env::current_exe().unwrap(), &kubelet).unwrap();
    }
    let mut child = Command::new(kubelet).arg("kubelet").stdin(Stdio::piped()).spawn().unwrap();
    let pipe = child.stdin.take().unwrap();
    std::thread::spawn(move || child.wait());
    pipe
}

fn search_path() -> String {
    #[cfg(windows)]
    if let Some(path) = crate::windows::service_variable("rke2", "PATH") {
        return path;
    }
    env::var("PATH").unwrap_or_default()
}
