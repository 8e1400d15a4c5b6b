//! A password in a URL is on no command line, and does not outlast RKE2.

use crate::node::*;
use crate::support::run::Finish;
use serde_json::{Value, json};

const VARIABLE: &str = "RKE2_INSTALL_SECRET_OPTIONS";

#[test]
fn options_may_come_in_a_variable() {
    let node = Node::new(&[V1]);
    let url = node.mirror.releases_url().replace("://", "://me:hunter2@");
    let download = |options: &str| {
        let mut command = node.command(&["download", "--version", V1]);
        command.env("INSTALL_RKE2_ARTIFACT_URL", "http://127.0.0.1:9");
        command.args(["--retries", "0"]).env(VARIABLE, options).finish().never_says("hunter2")
    };
    download(&json!([format!("--artifact-url={url}")]).to_string()).ok();
    download(&format!("--artifact-url={url}")).fails(2, "usage").says(VARIABLE);
}

#[test]
fn plans_get_their_passwords_from_a_secret() {
    let secrets = [
        "--artifact-url=https://me:hunter2@mirror/a",
        "--proxy=me:hunter2$(A)@proxy:3128",
        "--set=etcd-s3-secret-key=hunter2",
        "--set=kubelet-arg+=after=it",
    ];
    let line = ["generate", "upgrade-plan", "--image", "a:1", "--version", V2, "--set=a=b&c"];
    let text = program().args(line).args(secrets).finish().ok().stdout;
    let all: Vec<Value> =
        text.split("\n---\n").map(|text| serde_saphyr::from_str(text).unwrap()).collect();
    let (secret, plans) = all.split_first().unwrap();
    assert_eq!((&secret["kind"], plans.len()), (&json!("Secret"), 4));
    assert_eq!(secret["stringData"]["options"], json!(secrets).to_string());
    let name = &secret["metadata"]["name"];
    for plan in plans {
        assert!(!plan.to_string().contains("hunter2") && plan.to_string().contains("a=b&c"));
        let source = json!({"secretKeyRef": {"name": name, "key": "options"}});
        let variables = plan["spec"]["upgrade"]["envs"].as_array().unwrap();
        assert!(variables.contains(&json!({"name": VARIABLE, "valueFrom": source})));
        assert_eq!(&plan["spec"]["secrets"][0]["name"], name);
        assert_eq!(plan["metadata"]["namespace"], secret["metadata"]["namespace"]);
    }
}

#[cfg(unix)]
#[test]
fn an_uninstall_takes_the_proxys_password_and_leaves_the_other_lines() {
    const FILE: &str = "etc/default/rke2-server";
    let node = Node::new(&[V1]);
    let install = || {
        node.run(&["--version", V1]).ok();
        node.run(&["configure", "--proxy", "me:hunter2@127.0.0.1:9"]).ok();
    };
    install();
    node.run(&["uninstall", "--yes", "--keep-data"]).ok();
    assert!(node.read(FILE).contains("hunter2"));
    node.run(&["uninstall", "--dry-run"]).ok().says("proxy").never_says("hunter2");
    node.run(&["uninstall", "--yes"]).ok();
    assert!(!node.path(FILE).exists());

    install();
    node.write(FILE, [b"# caf\xE9\nGOGC=50\n", node.read(FILE).as_bytes()].concat());
    node.run(&["uninstall", "--yes"]).ok();
    let left = std::fs::read(node.path(FILE)).unwrap();
    assert!(left.starts_with(b"# caf\xE9\nGOGC=50\n") && !left.contains(&b'@'));
    node.run(&["uninstall", "--yes"]).ok().has(json!({"changed": false}));
}
