use super::*;
use crate::support::http::{Delivery, Response, Server, closed_port};
use crate::support::pki::Identity;
use crate::support::release::OS;
use serde_json::json;

#[test]
fn the_pasted_arguments_work_in_both_spellings() {
    for line in [
        "--server URL/ --token TOKEN --ca-checksum HEX --worker --label a=1 --label b=2,c= --taints k=v:NoSchedule --taint bare:NoExecute --node-name n1 --address 192.0.2.1 --internal-address 2001:db8::1",
        "-Server URL -token TOKEN -CACHECKSUM HEX -Worker -Label 'a=1' -Label b=2,c= -Taint k=v:NoSchedule -Taint:bare=:NoExecute -NodeName n1 -Address 192.0.2.1 -InternalAddress 2001:db8::1",
        "rancher register -s URL -t TOKEN -c HEX -w -l a=1 -l b=2 -l c= -l a=1 --taints k=v:NoSchedule,bare:NoExecute -n n1 --address 192.0.2.1 -i 2001:db8::1",
    ] {
        let setup = Setup::new();
        let line = line.replace("HEX", &setup.rancher.checksum().to_uppercase());
        let line = line.replace("URL", &setup.rancher.server.url).replace("TOKEN", TOKEN);
        setup.node.run(&line.split(' ').collect::<Vec<_>>()).ok().never_says("hunter2");
        let machine = setup.machine();
        let sent = [
            "role-worker",
            "role-etcd",
            "role-control-plane",
            "labels",
            "taints",
            "node-name",
            "address",
            "internal-address",
        ]
        .map(|name| machine.header(&format!("x-cattle-{name}")).unwrap());
        assert_eq!(
            sent.join(" "),
            format!(
                "true false false cattle.io/os={OS},a=1,b=2,c= k=v:NoSchedule,bare=:NoExecute n1 192.0.2.1 2001:db8::1"
            )
        );
        assert_eq!(
            machine.header("x-cattle-id"),
            Some(setup.node.read(&format!("{CONFIG_DIR}/cattle-id")).trim())
        );
    }
}

#[test]
fn the_variables_alone_work_and_flags_add_to_their_lists() {
    let Setup { mut node, rancher } = Setup::new();
    let role = if WINDOWS { "CATTLE_ROLE_NONE" } else { "CATTLE_ROLE_ETCD" };
    let url = rancher.server.url.clone();
    let checksum = rancher.checksum();
    node.variables = [
        ("CATTLE_SERVER", url.as_str()),
        ("CATTLE_TOKEN", TOKEN),
        ("CATTLE_CA_CHECKSUM", &checksum),
        (role, "True"),
        ("CATTLE_ID", "given-id"),
        ("CATTLE_LABELS", "a=1"),
        ("CATTLE_TAINTS", "k=v:NoSchedule"),
        ("CATTLE_NODE_NAME", "n2"),
        ("CATTLE_ADDRESS", "node.example"),
        ("CATTLE_INTERNAL_ADDRESS", "192.0.2.2"),
        ("CATTLE_PRESERVE_WORKDIR", "true"),
        ("CATTLE_AGENT_VAR_DIR", "/data/var"),
        ("CATTLE_AGENT_CONFIG_DIR", "/data/config"),
        ("CATTLE_AGENT_BIN_PREFIX", "/data"),
        ("CATTLE_AGENT_LOGLEVEL", "WARN"),
    ]
    .map(|(name, value)| (name, value.to_owned()))
    .into();
    node.run(&["rancher", "register", "--label", "b=2"]).ok();
    let machine = rancher.state().machines["given-id"].clone();
    let sent = ["role-etcd", "labels", "taints", "node-name", "address", "internal-address"]
        .map(|name| machine.header(&format!("x-cattle-{name}")).unwrap());
    assert_eq!(
        sent.join(" "),
        format!("{} cattle.io/os={OS},a=1,b=2 k=v:NoSchedule n2 node.example 192.0.2.2", !WINDOWS)
    );
    assert_eq!(node.read("data/config/cattle-id"), "given-id\n");
    assert!(
        node.read(&CONFIG.replace(CONFIG_DIR, "data/config"))
            .contains("preserveWorkDirectory: true")
    );
    assert!(
        node.path("data/var/rancher2_connection_info.json").exists()
            && node.path(&PROGRAM.replace("usr/local", "data")).exists()
    );
    assert!(
        WINDOWS
            || node
                .read("etc/systemd/system/rancher-system-agent.service")
                .contains("CATTLE_LOGLEVEL=warn\n")
    );

    node.command(&["rancher", "register"])
        .env("CATTLE_ID", "another")
        .finish()
        .fails(3, "check-failed")
        .says("second machine");
    node.variables.clear();
    node.run(&["rancher", "configure"]).ok().has(json!({"changed": false}));
    assert!(
        WINDOWS
            || node
                .refuses(&["rancher", "register", "--prefix", "/opt"], 3, "check-failed")
                .stderr
                .contains("/data")
    );
}

#[test]
fn bad_arguments_are_refused_before_any_request() {
    let setup = Setup::new();
    let other_os = format!("cattle.io/os={}", if WINDOWS { "linux" } else { "windows" });
    let for_the_other_system: &[&str] = if WINDOWS { &["--etcd"] } else { &["--delayed-start"] };
    for (more, cause) in [
        (&["--label", "a b=c"][..], "KEY=VALUE"),
        (&["--label", "a=b\r\nX-Evil: 1"], "KEY=VALUE"),
        (&["--label", &other_os], "another system"),
        (&["--taints", "a=b"], "NoSchedule"),
        (&["--node-name", &"n".repeat(64)], "63"),
        (&["--address", "eth99"], "awspublic"),
        (&["--address", "10.0.0"], "no address"),
        (&["--server", "http://127.0.0.1"], "https://"),
        (&["--token", "hunter2 and more"], "one word"),
        (&["--agent-version", "../x"], "v0.3.16"),
        (for_the_other_system, "Windows"),
    ] {
        setup.refuses_to_register(more, 2, "usage").says(cause);
    }
    let url = &setup.rancher.server.url;
    setup.node.refuses(&["rancher", "register", "-s", url, "-t", TOKEN], 2, "usage").says("a role");
    setup.node.refuses(&["-w", "-s", url], 2, "usage").says("--token");
    setup.node.refuses(&["--worker"], 2, "usage").says("--server");
    setup.node.refuses(&["rancher"], 2, "usage").says("register");
    setup.node.refuses(&["rancher", "configure"], 3, "check-failed").says("not installed");
}

#[test]
fn no_secret_goes_to_a_server_that_has_not_proved_the_ca() {
    let setup = Setup::new();
    let other = Identity::ca("other-ca", &[]);
    let wrong = "0".repeat(64);
    setup
        .refuses_to_register(&["--ca-checksum", &wrong], 5, "ca-mismatch")
        .says(&wrong)
        .says(&setup.rancher.checksum())
        .says("CN=rancher-ca");
    let url = &setup.rancher.server.url;
    let file = setup.node.users_file("ca.pem", &other.pem);
    setup.refuses_to_register(&["--ca-file", &file], 5, "ca-mismatch");
    for more in [&[][..], &["--ca-file", &file]] {
        setup
            .node
            .refuses(&[&["-w", "-s", url, "-t", TOKEN], more].concat(), 5, "ca-mismatch")
            .says("--ca-checksum");
    }
    for (body, exit, code, cause) in [
        ("", 5, "ca-mismatch", "is empty"),
        ("<html>Log in</html>", 4, "web-page", "web page"),
        ("{}", 3, "wrong-server", "something else"),
    ] {
        setup.rancher.tamper("/cacerts", move |_| Response::new(200, body));
        setup.refuses_to_register(&[], exit, code).says(cause);
    }
    setup.rancher.mend();
    // It serves the right CA, but holds no certificate from it.
    setup.rancher.state().certificate = other.issue("rancher", &["127.0.0.1"]);
    for strict in ["--strict-verify", "--strict-verify=false"] {
        setup.refuses_to_register(&[strict], 5, "ca-mismatch").says("not trusted");
    }
}

#[test]
fn strict_mode_comes_from_a_flag_a_variable_or_the_script_and_needs_a_ca() {
    for (served, variables, more, expected) in [
        ([Some(true); 2], &[][..], &[][..], true),
        ([Some(false); 2], &[], &[], false),
        ([None; 2], &[], &[], false),
        // Rancher 2.9.0-rc7 told only its Linux nodes.
        ([Some(true), None], &[], &[], true),
        ([Some(false); 2], &[("STRICT_VERIFY", "TRUE")], &[], true),
        (
            [Some(true); 2],
            &[("STRICT_VERIFY", "true"), ("CATTLE_AGENT_STRICT_VERIFY", "false")],
            &[],
            false,
        ),
        ([None; 2], &[("STRICT_VERIFY", "false")], &["-StrictTlsVerification"], true),
    ] {
        let setup = Setup::new();
        setup.rancher.state().strict = served;
        setup.registering(more).envs(variables.iter().copied()).finish().ok();
        let status = setup.status();
        assert_eq!(
            [&status["strict_verify"], &status["ca_sha256"]],
            [&json!(expected), &json!(setup.rancher.checksum())],
            "{served:?} {variables:?}"
        );
    }
    let setup = Setup::new();
    let mut without_a_checksum =
        setup.node.command(&["-Server", &setup.rancher.server.url, "-Token", TOKEN, "-Worker"]);
    without_a_checksum
        .env("STRICT_VERIFY", "true")
        .finish()
        .fails(3, "check-failed")
        .check("rancher.strict", "fail");
    assert!(setup.rancher.server.take_requests().is_empty() && setup.node.tree().is_empty());
}

#[cfg(unix)]
#[test]
fn the_systems_trust_serves_only_without_strict_mode() {
    let Setup { mut node, rancher } = Setup::new();
    let public = Identity::ca("public-ca", &[]);
    node.variables.push(("SSL_CERT_FILE", node.users_file("system.pem", &public.pem)));
    rancher.state().certificate = public.issue("rancher", &["127.0.0.1"]);
    let unpinned = ["-w", "-s", &rancher.server.url, "-t", TOKEN];
    // The script names the CA, which did not sign the certificate.
    node.refuses(&unpinned, 5, "ca-mismatch");
    node.refuses(
        &[&unpinned[..], &["--strict-verify=false", "-c", &"0".repeat(64)]].concat(),
        5,
        "ca-mismatch",
    );
    rancher.state().cacerts.clear();
    node.refuses(&unpinned, 3, "check-failed").says("no CA");
    assert!(!rancher.got_a_secret());
    rancher.state().strict = [Some(false); 2];
    node.run(&unpinned).ok();
    node.refuses(&["rancher", "configure", "--strict-verify"], 3, "check-failed")
        .check("rancher.strict", "fail");
}

#[test]
fn a_wrong_token_fails_at_once_and_the_id_stays() {
    let setup = Setup::new();
    let run = setup.register(&["--token", "hunter2wrong"]).fails(3, "token-rejected");
    assert_eq!(run.actions(), ["save-identity"]);
    assert_eq!(
        setup
            .rancher
            .server
            .take_requests()
            .iter()
            .filter(|request| request.path == CONNECT)
            .count(),
        1
    );
    let files: Vec<String> = setup
        .node
        .tree()
        .into_iter()
        .filter(|(_, content)| content != "dir")
        .map(|(path, _)| path)
        .collect();
    assert_eq!(files, [format!("{CONFIG_DIR}/cattle-id")]);
    let id = setup.node.read(&files[0]);
    setup.register(&[]).ok();
    assert_eq!(setup.machine().header("x-cattle-id"), Some(id.trim()));
}

#[test]
fn passing_troubles_are_waited_out_within_the_timeout() {
    let setup = Setup::new();
    let mut answers = vec![
        Response::new(401, ""),
        Response::new(500, "timeout waiting for plan"),
        Response::new(503, ""),
        Response::new(200, "").delivered(Delivery::Reset),
    ];
    setup.rancher.tamper(CONNECT, move |response| answers.pop().unwrap_or(response));
    setup.register(&[]).ok().says("timeout waiting for plan");
    setup.machine();

    setup.rancher.tamper(CONNECT, |_| Response::new(500, format!("no plan for {TOKEN}")));
    setup.register(&["--timeout", "3s"]).fails(4, "server-unreachable").says("no plan for");
    let nowhere = format!("127.0.0.1:{}", closed_port());
    setup
        .node
        .refuses(
            &["rancher", "upgrade", "-s", &nowhere, "--timeout", "1s"],
            4,
            "server-unreachable",
        )
        .says(&nowhere);
    setup.rancher.tamper("/assets", |response| response.delivered(Delivery::Stall(5000)));
    setup
        .node
        .refuses(&["rancher", "upgrade", "--timeout", "3s"], 4, "download-failed")
        .says("--agent-file");
}

#[test]
fn a_redirect_or_an_unusable_answer_replaces_no_connection_file() {
    let setup = Setup::registered();
    let elsewhere = Server::plain(|_| Response::new(200, ""));
    let refresh = ["rancher", "configure", "--token", TOKEN];
    let target = elsewhere.url.clone();
    setup.rancher.tamper(CONNECT, move |_| Response::redirect(&target));
    setup.node.refuses(&refresh, 3, "wrong-server").says("not followed");
    assert!(elsewhere.take_requests().is_empty());
    for (body, code) in [
        ("<html>", "web-page"),
        (r#"{"kubeConfig": "hunter2"#, "download-failed"),
        (r#"{"kubeConfig": "a: hunter2", "namespace": "n", "secretName": "s"}"#, "download-failed"),
    ] {
        setup.rancher.tamper(CONNECT, move |_| Response::new(200, body));
        setup.node.refuses(&refresh, 4, code).never_says("hunter2");
    }
    setup.rancher.tamper("-install.", |_| Response::new(200, "<html>"));
    setup.node.refuses(&["rancher", "upgrade"], 4, "web-page");
}

#[test]
fn a_new_ca_needs_a_token_and_keeps_the_id() {
    let setup = Setup::registered();
    setup
        .node
        .run(&["rancher", "configure", "-c", &setup.rancher.checksum()])
        .ok()
        .has(json!({"changed": false}));
    setup.rancher.rotate();
    let checksum = setup.rancher.checksum();
    setup.node.refuses(&["rancher", "configure", "-c", &checksum], 2, "usage").says("--token");
    setup.node.refuses(&["rancher", "configure", "-t", TOKEN], 5, "ca-mismatch").says("new CA");
    assert!(!setup.rancher.got_a_secret());
    let ca = setup.node.users_file("ca", crate::node::utf16(&setup.rancher.ca()));
    let token = setup.node.users_file("token", crate::node::utf16(&format!("{TOKEN}\n")));
    setup.node.run(&["rancher", "configure", "--ca-file", &ca, "--token-file", &token]).ok();
    assert_eq!(setup.status()["ca_sha256"], checksum);
    setup.machine();

    std::fs::remove_file(setup.node.path(CONFIG_DIR).join("cattle-id")).unwrap();
    setup.node.refuses(&["rancher", "configure", "-t", TOKEN], 3, "check-failed").says("CATTLE_ID");
}

#[test]
fn cloud_keywords_are_asked_of_the_metadata_service() {
    let metadata = Server::plain(|request| {
        let has = |name: &str, value: &str| request.header(name) == Some(value);
        let is_public = ["public", "external"].iter().any(|word| request.path.contains(word));
        let is_allowed = match request.path.split('/').nth(1).unwrap() {
            "latest"
                if request.method == "PUT" && has("x-aws-ec2-metadata-token-ttl-seconds", "60") =>
            {
                return Response::new(200, "session");
            }
            "latest" => has("x-aws-ec2-metadata-token", "session"),
            "computeMetadata" => has("metadata-flavor", "Google"),
            "metadata" => request.path.starts_with("/metadata/v1/") || has("metadata", "true"),
            "2009-04-04" | "" => true,
            _ => return Response::new(200, "<html>"),
        };
        if is_allowed {
            Response::new(200, if is_public { "198.51.100.1\n" } else { "192.0.2.1" })
        } else {
            Response::new(401, "")
        }
    });
    for (public, private) in [
        ("awspublic", "awslocal"),
        ("dopublic", "doprivate"),
        ("azpublic", "azprivate"),
        ("gceexternal", "gceinternal"),
        ("packetpublic", "ipify"),
    ] {
        let setup = Setup::new();
        setup.register(&["--metadata-url", &metadata.url, "--address", public, "-i", private]).ok();
        assert_eq!(
            ["address", "internal-address"].map(|name| setup
                .machine()
                .header(&format!("x-cattle-{name}"))
                .unwrap()
                .to_owned()),
            ["198.51.100.1", "192.0.2.1"]
        );
    }
    Setup::new()
        .refuses_to_register(
            &["--metadata-url", &format!("{}/portal", metadata.url), "--address", "packetlocal"],
            4,
            "server-unreachable",
        )
        .says("no IP address");
}

#[test]
fn an_interface_stands_for_its_address() {
    let setup = Setup::new();
    let interfaces = if_addrs::get_if_addrs().unwrap();
    setup
        .register(&["--address", &interfaces.iter().find(|each| each.is_loopback()).unwrap().name])
        .ok();
    assert_eq!(setup.machine().header("x-cattle-address"), Some("127.0.0.1"));
}
