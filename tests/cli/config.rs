#[cfg(unix)]
mod charts;
#[cfg(unix)]
mod environment;
mod pasted;
#[cfg(unix)]
mod prime;
mod releases;
#[cfg(unix)]
mod settings;
mod types;

use crate::node::*;
use crate::support::run::Finish;
use serde_json::json;

const DROP_IN: &str = "etc/rancher/rke2/config.yaml.d/50-site.yaml";

#[test]
fn flags_become_typed_and_quoted_values() {
    let node = Node::new(&[V1]);
    let arguments = [
        "--node-name",
        "1.30",
        "--node-ip",
        "10.0.0.1,fd00::1",
        "--node-label",
        "a=b",
        "--node-label",
        "x.io/c=",
        "--node-taint",
        "k=v:NoSchedule",
        "--profile",
        "cis",
        "--set",
        "debug=yes",
        "--set",
        "lb-server-port=6445",
        "--set",
        "kubelet-arg=eviction-hard=a<1%,b<2%",
        "--set",
        "kubelet-arg+=v=2",
        "--data-dir",
        "/data/my rke2",
    ];
    node.run(&arguments).ok();
    let written: serde_json::Value = serde_saphyr::from_str(&node.read(CONFIG)).unwrap();
    let expected = json!({
        "node-name": "1.30", "node-ip": ["10.0.0.1", "fd00::1"], "node-label": ["a=b", "x.io/c="],
        "node-taint": ["k=v:NoSchedule"], "profile": "cis", "debug": true, "lb-server-port": 6445,
        "kubelet-arg": ["eviction-hard=a<1%,b<2%", "v=2"], "data-dir": "/data/my rke2",
    });
    assert_eq!(written, expected);
    assert!(node.path(&format!("data/my rke2/releases/{V1}")).is_dir());
    node.run(&arguments).ok().has(json!({"changed": false}));
}

#[test]
fn comments_order_and_other_keys_stay_and_the_old_file_is_kept() {
    let node = Node::new(&[]);
    let old = "# Ours.\nnode-name: old # why\nfuture-key: {a: 1}\n\nnode-label:\n- a=b # first\ndebug: true\n# The end.\n";
    node.write(CONFIG, old);
    node.run(&["configure", "--node-name", "new", "--set", "node-label+=c=d", "--unset", "debug"])
        .ok();
    let new = "# Ours.\nnode-name: \"new\" # why\nfuture-key: {a: 1}\n\nnode-label:\n- a=b # first\n- \"c=d\"\n# The end.\n";
    assert_eq!(
        (node.read(CONFIG), node.read(&format!("{STATE}/configs/1.yaml"))),
        (new.into(), old.into())
    );
    assert!(!node.path("usr").exists() && node.mirror.server.take_requests().is_empty());
}

#[test]
fn only_the_last_ten_configs_are_kept() {
    let node = Node::new(&[]);
    for number in 0..13 {
        node.run(&["configure", "--node-name", &format!("n{number}")]).ok();
    }
    assert_eq!(std::fs::read_dir(node.path(STATE).join("configs")).unwrap().count(), 10);
    assert_eq!(node.read(&format!("{STATE}/configs/12.yaml")), "node-name: \"n11\"\n");
}

#[test]
fn a_dry_run_shows_a_diff_without_secrets() {
    let node = Node::new(&[]);
    node.write(CONFIG, "# token: hunter1\ntoken: hunter2\nnode-name: a\n");
    let before = node.tree();
    let arguments = ["configure", "--dry-run", "--token", "hunter3", "--node-name", "b"];
    let shown = node.for_people(&arguments).finish().ok().never_says("hunter");
    shown
        .says("-token: ********\n")
        .says("+token: ********\n")
        .says("-node-name: a\n")
        .says("+node-name: \"b\"\n");
    node.run(&arguments).ok().never_says("hunter").says("+node-name");
    assert_eq!(node.tree(), before);
}

#[test]
fn awkward_tokens_are_stored_as_text() {
    let node = Node::new(&[]);
    for token in ["]abc", "12345e3", "0123", "a #b", "yes", "a\": \\ '$(x)` %PATH%", "pässword"] {
        node.run(&["configure", "--token", token]).ok();
        let written: serde_json::Value = serde_saphyr::from_str(&node.read(CONFIG)).unwrap();
        assert_eq!(written, json!({"token": token}));
        assert!(node.read(CONFIG).starts_with("token: \""));
    }
}

#[test]
fn files_from_windows_editors_are_read_and_written_back_plain() {
    for bytes in [
        utf16("# é\ndebug: true\n"),
        "\u{FEFF}# é\r\ndebug: true\r\n".into(),
        "# é\ndebug: true".into(),
    ] {
        let node = Node::new(&[]);
        node.write(CONFIG, bytes);
        node.run(&["configure", "--node-name", "a"]).ok();
        assert_eq!(node.read(CONFIG), "# é\ndebug: true\nnode-name: \"a\"\n");
    }
}

#[test]
fn a_config_that_is_only_null_is_an_empty_one() {
    for (before, kept) in [
        ("null\n", ""),
        ("~", ""),
        ("---\n", "---\n"),
        ("# Ours.\n---\nnull\n", "# Ours.\n---\n"),
        ("--- null\n", "---\n"),
        ("Null # so far\n", "# so far\n"),
    ] {
        let node = Node::new(&[]);
        node.write(CONFIG, before);
        node.run(&["configure", "--unset", "debug"]).ok();
        assert_eq!(node.read(CONFIG), before);
        node.run(&["configure", "--set", "debug=true"]).ok();
        assert_eq!(node.read(CONFIG), format!("{kept}debug: true\n"), "{before:?}");
    }
}

#[test]
fn a_config_that_does_not_parse_stops_everything_but_its_replacement() {
    let node = Node::new(&[V1]);
    let bomb: String = (1..12)
        .map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{},", level - 1).repeat(9)))
        .collect();
    for (text, cause) in [
        (b"debug: true\ntoken: ]hunter2\n".to_vec(), "line 2, column 8"),
        (b"- token: hunter2\n".to_vec(), "key: value"),
        (b"token: hunter2\xFF\n".to_vec(), "UTF-8"),
        (format!("a: {}{}", "[".repeat(65), "]".repeat(65)).into(), "limit of 64"),
        (format!("l0: &l0 x\n{bomb}").into(), "aliases"),
        (vec![b'#'; (1 << 20) + 1], "1 MiB"),
    ] {
        node.write(CONFIG, text);
        node.refuses(&["--version", V1], 3, "config-invalid")
            .says("config.yaml")
            .says(cause)
            .never_says("hunter2");
        node.run(&["status"]).ok().check("config.readable", "warn");
    }
    assert!(node.mirror.server.take_requests().is_empty());

    node.write(CONFIG, "token: ]hunter2\n");
    node.refuses(
        &["configure", "--config-from", &node.users_file("bad.yaml", "a: [")],
        3,
        "config-invalid",
    )
    .says("bad.yaml");
    let replacement = node.users_file("good.yaml", utf16("# New.\nnode-name: a\n"));
    node.run(&["configure", "--config-from", &replacement, "--set", "debug=true"])
        .ok()
        .never_says("hunter2");
    assert_eq!(node.read(CONFIG), "# New.\nnode-name: a\ndebug: true\n");
    assert_eq!(node.read(&format!("{STATE}/configs/1.yaml")), "token: ]hunter2\n");
}

#[test]
fn an_edit_that_a_drop_in_would_shadow_is_refused() {
    let node = Node::new(&[]);
    node.write(DROP_IN, "node-name: theirs\nnode-label+: [x=y]\ntoken-file: /t\n");
    node.write("etc/rancher/rke2/config.yaml.d/ignored.txt", "debug: [");
    for arguments in [
        ["--node-name", "ours"],
        ["--unset", "node-name"],
        ["--unset", "node-label"],
        ["--token", "t"],
    ] {
        node.refuses(&[&["configure"], &arguments[..]].concat(), 3, "config-shadowed")
            .says("50-site.yaml");
    }
    node.run(&["configure", "--node-name", "theirs", "--node-label", "a=b", "--set", "debug=true"])
        .ok();
    node.write(DROP_IN, "a: [");
    node.refuses(&["configure", "--node-name", "a"], 3, "config-invalid").says("50-site.yaml");
}

#[test]
fn pitfalls_get_a_warning() {
    for (file, text, id, message) in [
        ("config.yaml", "write-kubeconfig-mode: 0640", "config.mode", "as 0416"),
        ("config.yaml", "token: 12345e3", "config.bare-token", "line 1"),
        ("config.yaml", "\ntoken: 0123", "config.bare-token", "line 2"),
        ("config.yaml", "token: a #b", "config.bare-token", "quotes"),
        ("config.yml", "debug: true", "config.file-name", "config.yml"),
        ("config.yaml.txt", "debug: true", "config.file-name", "config.yaml.txt"),
    ] {
        // That is a server's option.
        if cfg!(windows) && id == "config.mode" {
            continue;
        }
        let node = Node::new(&[]);
        node.write(&format!("etc/rancher/rke2/{file}"), text);
        node.run(&["configure"]).ok().check(id, "warn").says(message).never_says("12345e3");
    }
    let node = Node::new(&[]);
    let mode = if cfg!(windows) { "" } else { "write-kubeconfig-mode: 644\n" };
    node.write(CONFIG, format!("{mode}token: abc # ours\n"));
    node.run(&["configure"]).ok().never_says("warn");
    node.run(&["configure", "--set", "node-lable=a"]).ok().check("config.unknown-key", "warn");
}

#[test]
fn a_servers_option_on_an_agent_is_a_usage_error() {
    let node = Node::new(&[V1]);
    node.refuses(&["agent", "--tls-san", "a.example"], 2, "usage").says("tls-san");
    node.refuses(
        &["--server", "127.0.0.1", "--token", "t", "--no-start", "--set", "cni=calico"],
        2,
        "usage",
    )
    .says("cni");
}

#[test]
fn a_node_with_cluster_data_keeps_its_data_dir() {
    let node = Node::installed();
    node.write(&format!("{DATA}/agent/client-kubelet.crt"), "");
    node.refuses(&["configure", "--data-dir", "/other"], 3, "check-failed")
        .check("config.data-dir", "fail");
    node.run(&["configure", "--data-dir", "/var/lib/rancher/rke2"]).ok();
    node.run(&["configure", "--data-dir", "/other", "--skip-check", "config.data-dir"])
        .ok()
        .check("config.data-dir", "skip");
}
