use super::*;
use crate::node::{DATA, STATE, V1};
use serde_json::json;

#[test]
fn a_registration_writes_what_the_agent_reads_and_no_token() {
    let setup = Setup::new();
    let plan = setup.register(&["--dry-run"]).ok().has(json!({"changed": true}));
    assert!(
        plan.actions().contains(&"save-identity".into())
            && setup.node.tree().is_empty()
            && !setup.rancher.got_a_secret()
    );
    setup.register(&["-v"]).ok();
    let var = if WINDOWS { "C:/var/lib/rancher/agent" } else { "/var/lib/rancher/agent" };
    let config = setup.agent_config();
    assert_eq!(
        [&config["workDirectory"], &config["connectionInfoFile"], &config["remoteEnabled"]],
        [
            &json!(format!("{var}/work")),
            &json!(format!("{var}/rancher2_connection_info.json")),
            &json!(true)
        ]
    );
    assert_eq!(
        config["interlockDirectory"],
        if WINDOWS { json!(null) } else { json!(format!("{var}/interlock")) }
    );
    assert_eq!(
        setup.node.read(CONNECTION),
        setup.rancher.connection_file(setup.machine().header("x-cattle-id").unwrap())
    );
    if WINDOWS {
        let url = format!("{}/assets/csi-proxy-%[1]s.tar.gz", setup.rancher.server.url);
        assert_eq!(
            setup.config()["csi-proxy"],
            json!({"url": url, "version": "v1.1.1", "kubeletPath": "C:/bin/kubelet.exe"})
        );
        assert_eq!(setup.config()["white_list"]["proxyPorts"], json!([9796]));
        assert_eq!(setup.node.read("etc/rancher/wins/ranchercert"), setup.rancher.ca());
        setup
            .node
            .command(&["rancher", "configure"])
            .env("CSI_PROXY_VERSION", "v2 #x")
            .finish()
            .ok();
        assert_eq!(
            (&setup.config()["csi-proxy"]["version"], &setup.config()["csi-proxy"]["url"]),
            (&json!("v2 #x"), &json!(url))
        );
    }
    for (path, _) in setup
        .node
        .tree()
        .into_iter()
        .filter(|(path, content)| content.len() == 64 && path != CONNECTION)
    {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(setup.node.path(&path)).unwrap())
                .contains("hunter2"),
            "{path}"
        );
    }
    setup
        .node
        .for_people(&["status"])
        .finish()
        .ok()
        .says("strict     on")
        .says(&setup.rancher.checksum());
}

#[test]
fn an_image_gets_the_agent_but_no_identity() {
    let setup = Setup::new();
    let file = setup.node.users_file("agent", agent(A2));
    setup.node.run(&["rancher", "register", "--no-start", "--agent-file", &file]).ok();
    setup.register(&["--no-start"]).ok();
    assert!(!setup.rancher.got_a_secret());
    assert!(!setup.node.tree().keys().any(|path| {
        ["cattle-id", "connection_info", ".wants"].iter().any(|part| path.contains(part))
    }));
    setup.register(&[]).ok();
    assert_eq!(setup.status()["version"], A2);
    setup.machine();
}

#[test]
fn local_plans_need_no_rancher() {
    let mut node = Node::new(&[]);
    let arguments = ["rancher", "register", "--agent-file", &node.users_file("agent", agent(A1))];
    node.variables.push(("CATTLE_REMOTE_ENABLED", "false".into()));
    node.refuses(&arguments, 2, "usage").says("CATTLE_LOCAL_ENABLED");
    node.variables.push(("CATTLE_LOCAL_ENABLED", "true".into()));
    node.run(&arguments).ok();
    let config = node.read(CONFIG);
    assert!(
        config.contains("localEnabled: true")
            && config.contains("/agent/plans")
            && !config.contains("connectionInfoFile")
    );
}

#[test]
fn what_is_not_given_stays_and_a_lost_section_comes_back() {
    let setup = Setup::registered();
    setup.node.write(
        CONFIG,
        format!("# mine\nimagesDirectory: /images # too\n{}", setup.node.read(CONFIG)),
    );
    let mut expected = setup.config();
    let mut configure = setup.node.command(&["rancher", "configure"]);
    configure.env("CATTLE_PRESERVE_WORKDIR", "true").finish().ok();
    let section = if WINDOWS { &mut expected["systemagent"] } else { &mut expected };
    section["preserveWorkDirectory"] = json!(true);
    assert_eq!(setup.config(), expected);
    assert!(setup.node.read(CONFIG).starts_with("# mine\nimagesDirectory: /images # too\n"));
    assert_eq!(setup.status()["strict_verify"], true);

    setup.node.write(CONFIG, "a: [");
    setup.node.refuses(&["rancher", "upgrade"], 3, "config-invalid").says("line 2");
    // What the wins-upgrader chart wrote over the config.
    setup.node.write(CONFIG, "whiteList:\n  processPaths: [a]\n");
    setup.node.run(&["rancher", "configure"]).ok();
    assert!(
        setup.agent_config()["connectionInfoFile"].is_string()
            && setup.agent_config()["remoteEnabled"] == true
    );

    setup.node.write(CONNECTION, "<html>");
    setup.node.refuses(&["rancher", "configure"], 3, "config-invalid").says("--token");
    setup.register(&[]).ok();
    assert_eq!(setup.status()["ca_sha256"], setup.rancher.checksum());
}

#[cfg(unix)]
#[test]
fn a_setting_that_systemd_would_override_is_refused() {
    for (path, text) in [
        ("etc/default/rancher-system-agent", "CATTLE_AGENT_STRICT_VERIFY=\"false\"\n"),
        (
            "etc/systemd/system/rancher-system-agent.service.d/mine.conf",
            "[Service]\nEnvironment=\"CATTLE_AGENT_STRICT_VERIFY=false\"\n",
        ),
    ] {
        let setup = Setup::registered();
        setup.node.write(path, text);
        assert_eq!(setup.status()["strict_verify"], false);
        setup
            .node
            .refuses(&["rancher", "configure", "--strict-verify"], 3, "config-shadowed")
            .says(path);
    }
}

#[cfg(unix)]
#[test]
fn the_agents_proxy_is_kept_and_used_and_a_snapshot_has_its_own_places() {
    let setup = Setup::new();
    setup.node.write("usr/sbin/transactional-update", "");
    let proxy = format!("http://me:hunter2@127.0.0.1:{}", crate::support::http::closed_port());
    setup
        .registering(&[])
        .env("https_proxy", &proxy)
        .env("NO_PROXY", "127.0.0.0/8")
        .finish()
        .ok()
        .never_says("hunter2");
    assert!(
        setup.node.path("usr/bin/rancher-system-agent").exists()
            && setup.node.path("etc/rancher/agent/var/interlock").exists()
    );
    setup.node.run(&["rancher", "upgrade"]).ok();
    let file = "etc/systemd/system/rancher-system-agent.env";
    assert_eq!(setup.node.read(file), format!("HTTPS_PROXY={proxy}\nNO_PROXY=127.0.0.0/8\n"));
    setup.node.write(file, format!("HTTPS_PROXY={proxy}\n"));
    setup
        .node
        .refuses(&["rancher", "upgrade", "--timeout", "1s"], 4, "server-unreachable")
        .says("HTTPS_PROXY is")
        .never_says("hunter2");
}

#[test]
fn rancher_and_a_standalone_rke2_keep_apart() {
    let setup = Setup { node: Node::installed(), rancher: Rancher::start(agent(A1)) };
    let node = &setup.node;
    let certificate = format!("{DATA}/agent/client-kubelet.crt");
    node.write(&certificate, "");
    setup.refuses_to_register(&[], 3, "check-failed").check("rancher.standalone", "fail");
    std::fs::remove_file(node.path(&certificate)).unwrap();
    setup.register(&[]).ok();

    node.write(&certificate, "");
    node.write("etc/rancher/rke2/config.yaml.d/50-rancher.yaml", "{}");
    setup.register(&[]).ok();
    for command in
        [&["install"][..], &["upgrade"], &["rollback"], &["configure"], &["uninstall", "-y"]]
    {
        node.refuses(command, 3, "check-failed").check("rancher.managed", "fail");
    }
    node.run(&["configure", "--skip-check", "rancher.managed"]).ok();
    node.refuses(&["rancher", "uninstall"], 2, "usage").says("--yes");
    let before = node.tree();
    node.run(&["rancher", "uninstall", "--dry-run"]).ok().has(json!({"changed": true}));
    assert_eq!(node.tree(), before);
    node.run(&["rancher", "uninstall", "-y"]).ok();
    node.assert_has(V1);
    node.refuses(&["upgrade"], 3, "check-failed").says("50-rancher.yaml");
    node.run(&["uninstall", "-y"]).ok();
    assert!(node.tree().values().all(|content| content == "dir") && !node.path(STATE).exists());
}

#[test]
fn the_state_files_of_format_1_open() {
    let node = Node::new(&[]);
    node.write(
        &format!("{STATE}/rancher.json"),
        include_str!("../../fixtures/format-1/rancher.json"),
    );
    node.write(
        &format!("{STATE}/rancher-trial/trial.json"),
        include_str!("../../fixtures/format-1/trial.json"),
    );
    for path in [
        "config/cattle-id",
        "data/connection.json",
        "data/work/x",
        "data/mine",
        "programs/bin/wins.exe",
        "programs/bin/rancher-system-agent",
    ] {
        node.write(path, "");
    }
    node.run(&["rancher", "uninstall", "-y"]).ok();
    let left: Vec<String> = node
        .tree()
        .into_iter()
        .filter(|(_, content)| content != "dir")
        .map(|(path, _)| path)
        .collect();
    assert_eq!(
        left,
        [
            "data/mine",
            if WINDOWS { "programs/bin/rancher-system-agent" } else { "programs/bin/wins.exe" }
        ]
    );
}
