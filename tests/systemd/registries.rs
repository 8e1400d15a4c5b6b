//! Against a real registry, Debian's docker-registry.

use crate::container::*;
use crate::support::http::{Request, Response, Server};
use crate::support::pki::{Identity, sha256};
use crate::support::registry::REGISTRY_PASSWORD;
use crate::support::run::eventually;
use crate::support::supervisor::{PASSWORD, Supervisor, cluster_settings};
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::json;
use std::fs;

const HOST: &str = "registry.example:5000";
/// bcrypt, of `REGISTRY_PASSWORD`.
const HTPASSWD: &str = "me:$2y$04$abcdefghijklmnopqrstuuhe2.o4MehBXoyLTdn/aOf6HfO9gx10C";

/// With this release's runtime image. With a CA it has TLS, and wants a password.
fn registry(node: &Container, ca: Option<&Identity>) -> (Daemon, tempfile::TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let mut config =
        json!({"version": 0.1, "storage": {"inmemory": {}}, "http": {"addr": "127.0.0.1:5000"}});
    if let Some(identity) = ca.map(|ca| ca.issue("registry", &["registry.example"])) {
        for (name, content) in
            [("crt", identity.pem.as_str()), ("key", &identity.key), ("htpasswd", HTPASSWD)]
        {
            fs::write(dir.path().join(name), content).unwrap();
        }
        config["http"]["tls"] = json!({"certificate": "crt", "key": "key"});
        config["auth"] = json!({"htpasswd": {"realm": "test", "path": "htpasswd"}});
    }
    fs::write(dir.path().join("config.yml"), config.to_string()).unwrap();
    let daemon =
        Daemon::start("docker-registry/usr/bin/docker-registry", "serve config.yml", dir.path());
    node.sh("echo 127.0.0.1 registry.example >>/etc/hosts; mkdir -p /etc/rancher/rke2");

    let client =
        Client::builder().no_proxy().tls_danger_accept_invalid_certs(true).build().unwrap();
    let base = format!(
        "{}://127.0.0.1:5000/v2/rancher/rke2-runtime",
        if ca.is_some() { "https" } else { "http" }
    );
    let send = |request: RequestBuilder| {
        request
            .basic_auth("me", Some(REGISTRY_PASSWORD))
            .send()
            .unwrap()
            .error_for_status()
            .unwrap()
    };
    eventually("the registry is up", || client.get(&base).send().is_ok());
    let upload = send(client.post(format!("{base}/blobs/uploads/")));
    let digest = format!("sha256:{}", sha256("{}"));
    send(
        client
            .put(format!("{}&digest={digest}", upload.headers()["location"].to_str().unwrap()))
            .body("{}"),
    );
    let kind = "application/vnd.oci.image.manifest.v1+json";
    let manifest = json!({"schemaVersion": 2, "mediaType": kind, "layers": [], "config": {"mediaType": "application/vnd.oci.image.config.v1+json", "size": 2, "digest": digest}});
    send(
        client
            .put(format!("{base}/manifests/v1.33.1-rke2r1"))
            .header("Content-Type", kind)
            .body(manifest.to_string()),
    );
    (daemon, dir)
}

fn write_registries(node: &Container, text: &str) {
    fs::write(node.path("/etc/rancher/rke2/registries.yaml"), text.replace("HOST", HOST)).unwrap();
}

#[test]
fn the_known_fault_is_named_before_the_wait_and_after_it() {
    let node = Container::boot();
    let _registry = registry(&node, None);
    let settings = Some(cluster_settings("canal", HOST));
    let _server =
        Supervisor { settings, ..Supervisor::with_ca(&Identity::ca("ca", &[])) }.start(9345);
    let join = format!("--server 127.0.0.1 --token {PASSWORD}");
    let cause = format!("the registry {HOST} speaks plain HTTP, but RKE2 will ask it over HTTPS");
    let fix = node.run(&join).fails(3, "check-failed").says(&format!("error: {cause}")).json()["error"]["fix"].clone();
    assert!(!node.path("/usr/local/bin/rke2").exists());

    node.publish(V1, "cannot-pull");
    node.run(&format!("{join} --skip-check registry --no-wait")).ok();
    let run = node.run("status --wait --timeout 3s").fails(6, "unhealthy");
    run.says(&format!("Likely cause (registry.scheme): {cause}"))
        .names_first("registry.scheme", "http://");

    // The fix, exactly as it is printed.
    write_registries(
        &node,
        fix.as_str().unwrap().split_once("add: ").unwrap().1.split_once(". insecure").unwrap().0,
    );
    node.run("--restart --no-wait").ok();
    node.run("doctor").check("registry.image", "pass").never_says("registry.scheme");
    node.publish(V2, "sound");
    node.run("upgrade").fails(3, "check-failed").says("has no rancher/rke2-runtime:v1.33.2-rke2r1");
}

#[test]
fn tls_and_passwords() {
    let node = Container::boot();
    let ca = Identity::ca("ca", &[]);
    let _registry = registry(&node, Some(&ca));
    fs::write(node.path("/ca.pem"), &ca.pem).unwrap();
    let doctor = |scheme: &str, settings: &str| {
        write_registries(
            &node,
            &format!(
                "mirrors: {{docker.io: {{endpoint: ['{scheme}HOST']}}}}\nconfigs: {{'HOST': {{{settings}}}}}"
            ),
        );
        node.run(&format!("doctor --version {V1} --skip-check host")).never_says("hunter2")
    };
    let with_password = |password: &str| {
        format!("tls: {{ca_file: /ca.pem}}, auth: {{username: me, password: {password}}}")
    };
    doctor("http://", "").names_first("registry.scheme", "speaks HTTPS");
    doctor("", "").names_first("registry.ca", "not trusted");
    doctor("", "tls: {ca_file: /ca.pem}").names_first("registry.login", "gets none");
    doctor("", &with_password("hunter2")).names_first("registry.login", "rejects");
    assert_eq!(
        doctor("", &with_password(REGISTRY_PASSWORD)).ok().check("registry.image", "pass").faults(),
        [""; 0]
    );
}

#[test]
fn status_asks_no_registry_and_makes_no_login_that_fails() {
    let node = Container::boot();
    let server = Supervisor::for_agents(&Identity::ca("ca", &[])).start(9345);
    node.run(&format!("--server 127.0.0.1 --token {PASSWORD}")).ok();
    let registry = Server::plain(|_| Response::new(200, ""));
    write_registries(&node, &format!("mirrors: {{docker.io: {{endpoint: ['{}']}}}}", registry.url));
    let requests_of = |command: &str| {
        server.take_requests();
        node.run(&format!("{command} --skip-check host"));
        let is_as_a_server = |request: &Request| request.path.contains("/encrypt/");
        (!registry.take_requests().is_empty(), server.take_requests().iter().any(is_as_a_server))
    };
    assert_eq!(requests_of("doctor"), (true, true));
    assert_eq!(requests_of("status --check"), (false, false));
}
