use crate::node::*;
use crate::support::http::{Response, Server, closed_port};
use crate::support::pki::{Identity, sha256};
use crate::support::run::{Finish, Run};
use crate::support::supervisor::{BOOTSTRAP_TOKEN, PASSWORD, Supervisor};
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::time::Duration;

fn cluster() -> (Node, Identity, Server) {
    let ca = Identity::ca("cluster-ca", &[]);
    let server = Supervisor::with_ca(&ca).start(0);
    (Node::new(&[V1]), ca, server)
}

fn stored(node: &Node, key: &str) -> String {
    serde_saphyr::from_str::<serde_json::Value>(&node.read(CONFIG)).unwrap()[key]
        .as_str()
        .unwrap()
        .into()
}

fn saw_a_secret(server: &Server) -> bool {
    server.take_requests().iter().any(|request| request.header("authorization").is_some())
}

fn silent_url() -> String {
    format!("https://127.0.0.1:{}", closed_port())
}

fn configure(node: &Node, url: &str, token: &str, more: &[&str]) -> Run {
    node.run(&[&["configure", "--server", url, "--token", token], more].concat())
}

#[test]
fn each_kind_of_token_is_checked_and_stored_as_typed() {
    let (node, ca, server) = cluster();
    let hash = sha256(&ca.pem);
    for token in [
        PASSWORD.into(),
        BOOTSTRAP_TOKEN.into(),
        format!("K10{hash}::server:{PASSWORD}"),
        format!("K10{hash}::{BOOTSTRAP_TOKEN}"),
    ] {
        let run = node.run(&["--server", &server.url, "--token", &token, "-v"]).ok();
        run.check("server.token", "pass").never_says(PASSWORD).never_says(BOOTSTRAP_TOKEN);
        assert_eq!((stored(&node, "server"), stored(&node, "token")), (server.url.clone(), token));
    }
    node.run(&["status"]).ok().has(json!({"type": "agent", "version": V1}));
    for name in ["log", "receipt.json"] {
        let text = node.read(&format!("{STATE}/{name}"));
        assert!(text.contains(V1) && !text.contains(PASSWORD) && !text.contains(BOOTSTRAP_TOKEN));
    }
}

#[test]
fn a_token_comes_from_a_file_stdin_or_a_variable() {
    let (node, _, server) = cluster();
    let file = node.users_file("token", utf16(&format!(" \"{PASSWORD}\"\n")));
    let command = |more: &[&str]| {
        node.write(CONFIG, "token-file: /etc/old-token\n");
        node.command(&[&["configure", "--server", &server.url], more].concat())
    };
    let assert_stored = |run: Run| {
        run.ok().check("server.token", "pass");
        assert_eq!(
            node.read(CONFIG),
            format!("server: \"{}\"\ntoken: \"{PASSWORD}\"\n", server.url)
        );
    };
    assert_stored(command(&["--token-file", &file]).env("RKE2_TOKEN", "loses").finish());
    assert_stored(command(&[]).env("RKE2_TOKEN", PASSWORD).finish());
    assert_stored(command(&[]).env("RKE2_TOKEN_FILE", &file).finish());
    let mut child = command(&["--token-file", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(child.stdin.take().unwrap(), "{PASSWORD}").unwrap();
    assert_stored(child.wait_with_output().unwrap().into());
    node.refuses(&["configure", "--token-file", &node.users_file("empty", "\n")], 2, "usage")
        .says("empty");
}

#[test]
fn a_given_ca_reaches_rke2_inside_the_token() {
    let (node, ca, server) = cluster();
    let hash = sha256(&ca.pem);
    let files = [
        node.users_file("a.pem", &ca.pem),
        node.users_file("b.pem", utf16(ca.pem.trim())),
        node.users_file("c.der", ca.der()),
    ];
    let pinned = format!("K10{hash}::node:{PASSWORD}");
    let pins = [
        ["--ca-file", &files[0]],
        ["--ca-file", &files[1]],
        ["--ca-file", &files[2]],
        ["-CaChecksum", &hash.to_uppercase()],
    ];
    for pin in pins {
        node.write(CONFIG, "");
        configure(&node, &server.url, PASSWORD, &[pin[0], pin[1], "--strict-verify"])
            .ok()
            .check("server.ca", "pass");
        assert_eq!(stored(&node, "token"), pinned);
        configure(&node, &server.url, PASSWORD, &pin).ok().has(json!({"changed": false}));
    }
    let mut from_variables = node.command(&["configure", "--token", BOOTSTRAP_TOKEN]);
    from_variables.env("CATTLE_CA_CHECKSUM", &hash).env("STRICT_VERIFY", "true").finish().ok();
    assert_eq!(stored(&node, "token"), format!("K10{hash}::{BOOTSTRAP_TOKEN}"));
    let full = format!("K10{hash}::server:{PASSWORD}");
    configure(&node, &server.url, &full, &["--ca-file", &files[0]]).ok();
    assert_eq!(stored(&node, "token"), full);
}

#[test]
fn a_chain_is_pinned_by_its_root() {
    let node = Node::new(&[]);
    let root = Identity::ca("root", &[]);
    let ca = root.intermediate("cluster-ca");
    let cacerts = format!("{}{}", ca.pem, root.pem);
    let server = Supervisor { cacerts: cacerts.clone(), ..Supervisor::with_ca(&ca) }.start(0);
    let pinned = format!("K10{}::node:{PASSWORD}", sha256(root.der()));
    let whole = node.users_file("chain.pem", &cacerts);
    let only_root = node.users_file("root.pem", &root.pem);
    for (url, pin) in [
        (&server.url, ["--ca-checksum", &sha256(&cacerts)]),
        (&server.url, ["--ca-file", &only_root]),
        (&silent_url(), ["--ca-file", &whole]),
    ] {
        node.write(CONFIG, "");
        configure(&node, url, PASSWORD, &pin).ok();
        assert_eq!(stored(&node, "token"), pinned);
    }
    configure(&node, &server.url, &pinned, &[]).ok().check("server.token", "pass");
}

#[test]
fn another_ca_ends_the_run_before_a_secret_is_sent() {
    let (node, ca, server) = cluster();
    let other = Identity::ca("other", &[]);
    let hash = sha256(&other.pem);
    let file = node.users_file("other.pem", &other.pem);
    let foreign = format!("K10{hash}::server:{PASSWORD}");
    for more in [
        &["--token", PASSWORD, "--ca-checksum", &hash][..],
        &["--token", PASSWORD, "--ca-file", &file],
        &["--token", &foreign],
    ] {
        let run = node.refuses(
            &[&["--server", &server.url, "--skip-check", "server"], more].concat(),
            5,
            "ca-mismatch",
        );
        run.says(&hash).says(&sha256(&ca.pem)).says("cluster-ca").never_says(PASSWORD);
    }
    assert!(!saw_a_secret(&server) && node.mirror.server.take_requests().is_empty());
}

#[test]
fn serving_the_right_ca_without_holding_it_earns_no_secret() {
    let node = Node::new(&[V1]);
    let root = Identity::ca("root", &[]);
    let impostor = Identity::ca("impostor", &[]);
    let ca = root.intermediate("cluster-ca");
    let file = node.users_file("ca.pem", &ca.pem);
    let chain_token = format!("K10{}::node:{PASSWORD}", sha256(root.der()));
    let padded = format!("{}{}{}", ca.pem, root.pem, impostor.pem);
    for (cacerts, more) in [
        (&ca.pem, &["--token", PASSWORD][..]),
        (&ca.pem, &["--token", PASSWORD, "--ca-checksum", &sha256(&ca.pem)]),
        (&padded, &["--token", PASSWORD, "--ca-file", &file]),
        (&padded, &["--token", &chain_token]),
    ] {
        let server =
            Supervisor { cacerts: cacerts.clone(), ..Supervisor::with_ca(&impostor) }.start(0);
        node.refuses(&[&["--server", &server.url], more].concat(), 5, "ca-mismatch")
            .says("does not prove");
        assert!(!saw_a_secret(&server));
    }
}

#[test]
fn strict_needs_a_ca_and_a_ca_needs_a_token_and_a_server() {
    let (node, ca, server) = cluster();
    let hash = sha256(&ca.pem);
    node.refuses(
        &["--server", &server.url, "--token", PASSWORD, "--strict-verify"],
        3,
        "check-failed",
    )
    .says("--ca-file");
    for name in ["STRICT_VERIFY", "CATTLE_AGENT_STRICT_VERIFY"] {
        node.command(&["--server", &server.url, "--token", PASSWORD])
            .env(name, "true")
            .finish()
            .fails(3, "check-failed");
    }
    node.refuses(&["--server", &server.url, "--no-start", "--ca-checksum", &hash], 2, "usage")
        .says("--token");
    node.refuses(&["--ca-checksum", &hash], 2, "usage").says("--download-ca");
    assert!(server.take_requests().is_empty());
    configure(&node, &server.url, &format!("K10{hash}::node:{PASSWORD}"), &["--strict-verify"])
        .ok();
    node.command(&["configure", "--token", PASSWORD, "--strict-verify=false"])
        .env("STRICT_VERIFY", "true")
        .finish()
        .ok();
}

#[test]
fn a_rejected_token_is_a_refusal_or_on_a_member_a_warning() {
    let (node, ca, server) = cluster();
    let arguments = ["--server", &server.url, "--token", "hunter2"];
    node.refuses(&arguments, 3, "token-rejected").never_says("hunter2");
    node.refuses(
        &["--server", &server.url, "--token", "abc123.aaaaaaaaaaaaaaaa"],
        3,
        "token-rejected",
    )
    .says("expire");
    node.refuses(&["--server", &server.url], 3, "config-invalid").says("needs a token");
    node.join(&ca.pem);
    node.run(&arguments).ok().check("server.token", "warn");
}

#[test]
fn a_member_cannot_be_moved_to_another_cluster() {
    let (node, ca, server) = cluster();
    let (_, other_ca, other) = cluster();
    configure(&node, &server.url, PASSWORD, &[]).ok();
    node.join(&ca.pem);
    let hash = sha256(&other_ca.pem);
    for more in [
        ["--ca-checksum", &hash],
        ["--token", &format!("K10{hash}::node:x")],
        ["--server", &other.url],
    ] {
        node.refuses(&[&["configure"], &more[..]].concat(), 3, "check-failed")
            .check("config.cluster-ca", "fail");
    }
}

#[test]
fn what_is_not_a_supervisor_is_named() {
    let (node, ca, _) = cluster();
    let tls = || ca.issue("x", &["127.0.0.1"]).tls(None);
    for (server, cause) in [
        (
            Server::start(0, tls(), |_| Response::new(401, "Unauthorized")),
            "Kubernetes API on port 6443",
        ),
        (
            Server::start(0, tls(), |_| Response::new(200, "<html>It works</html>")),
            "no certificate",
        ),
        (Server::start(0, tls(), |_| Response::redirect("/login")), "302"),
        (Server::plain(|_| Response::new(200, "")), "does not speak TLS"),
    ] {
        let address = server.address.to_string();
        node.refuses(&["--server", &address, "--token", PASSWORD], 3, "wrong-server")
            .says(&address)
            .says(cause)
            .says("https://127.0.0.1:9345");
        assert!(!saw_a_secret(&server));
    }
}

#[test]
fn a_slow_clock_is_given_as_the_cause() {
    let (node, ca, _) = cluster();
    let server = Supervisor {
        certificate: ca.issue_for_later(Duration::from_secs(17 * 60 + 55)),
        ..Supervisor::with_ca(&ca)
    }
    .start(0);
    node.refuses(&["--server", &server.url, "--token", PASSWORD], 3, "check-failed")
        .check("server.clock", "fail")
        .says("clock is 17m");
}

#[test]
fn an_agent_needs_no_name_in_the_certificate() {
    let (node, _, server) = cluster();
    let by_name = format!("localhost:{}", server.address.port());
    configure(&node, &by_name, PASSWORD, &[])
        .ok()
        .check("server.token", "pass")
        .never_says("tls-san");
}

#[test]
fn no_answer_is_a_warning_and_a_ca_file_is_pinned_offline() {
    let (node, ca, _) = cluster();
    let file = node.users_file("ca.pem", utf16(&ca.pem));
    let url = silent_url();
    let foreign = format!("K10{}::node:x", sha256("other"));
    node.refuses(&["--server", &url, "--token", &foreign, "--ca-file", &file], 5, "ca-mismatch");
    node.run(&["--server", &url, "--token", PASSWORD, "--ca-file", &file, "--version", V1])
        .ok()
        .check("server.reachable", "warn");
    assert_eq!(stored(&node, "token"), format!("K10{}::node:{PASSWORD}", sha256(&ca.pem)));
    node.assert_has(V1);
}

#[test]
fn a_checksum_alone_waits_for_the_server() {
    let (node, ca, _) = cluster();
    let port = closed_port();
    let url = format!("https://127.0.0.1:{port}");
    let hash = sha256(&ca.pem);
    let arguments = ["--server", &url, "--token", PASSWORD, "--ca-checksum", &hash];
    node.refuses(&[&arguments[..], &["--timeout", "1s"]].concat(), 4, "server-unreachable")
        .says("does not answer");

    let mut child =
        node.command(&arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(child.stderr.take().unwrap());
    assert!(
        (&mut messages).lines().any(|line| line.unwrap().starts_with("Waiting for the server"))
    );
    let server = Supervisor::with_ca(&ca).start(port);
    messages.read_to_end(&mut Vec::new()).unwrap();
    assert!(child.wait().unwrap().success() && saw_a_secret(&server));
    drop(server);
    node.run(&arguments).ok().has(json!({"changed": false}));
}

#[test]
fn no_start_contacts_no_cluster() {
    let (node, ca, server) = cluster();
    let hash = sha256(&ca.pem);
    node.run(&[
        "--server",
        &server.url,
        "--token",
        "unchecked",
        "--ca-checksum",
        &hash,
        "--no-start",
    ])
    .ok();
    assert_eq!(
        (stored(&node, "token"), server.take_requests().len()),
        (format!("K10{hash}::node:unchecked"), 0)
    );
}
