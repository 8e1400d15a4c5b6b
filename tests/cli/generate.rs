//! What a server hands out.

use crate::node::*;
use crate::support::pki::{Identity, sha256};
use crate::support::run::Finish;
use crate::support::supervisor::Supervisor;
use serde_json::{Value, json};
use std::os::unix::fs::MetadataExt;
use std::process::Command;

#[test]
fn the_kubeconfig_gets_an_address_that_others_can_reach() {
    let node = Node::installed();
    let ca = Identity::ca("ca", &[]);
    node.refuses(&["generate", "kubeconfig"], 3, "check-failed").says("first starts");
    let original = ca.user("admin", "system:masters").kubeconfig("https://127.0.0.1:6443", &ca);
    node.write("etc/rancher/rke2/rke2.yaml", &original);
    node.write(CONFIG, "tls-san: ['*.example', localhost, api.example]");
    assert_eq!(
        node.for_people(&["generate", "kubeconfig"]).finish().ok().stdout,
        original.replace("127.0.0.1", "api.example")
    );

    let named = node.for_people(&["generate", "kubeconfig", "--context", "0640"]).finish().ok();
    let named: Value = serde_saphyr::from_str(&named.stdout).unwrap();
    let context = &named["contexts"][0];
    let names = [&named["clusters"][0], &named["users"][0], context].map(|item| &item["name"]);
    let uses =
        [&named["current-context"], &context["context"]["cluster"], &context["context"]["user"]];
    assert!(names.iter().chain(&uses).all(|name| *name == "0640"), "{named}");

    let file = node.outside("config");
    let to_a_file =
        ["generate", "kubeconfig", "--address", "2001:db8::1", "--output", file.to_str().unwrap()];
    node.run(&to_a_file).ok().has(json!({"changed": true})).never_says("client-key");
    node.run(&to_a_file).ok().has(json!({"changed": false}));
    let written: Value = serde_saphyr::from_str(&std::fs::read_to_string(&file).unwrap()).unwrap();
    assert_eq!(
        (&written["clusters"][0]["cluster"]["server"], file.metadata().unwrap().mode() & 0o777),
        (&json!("https://[2001:db8::1]:6443"), 0o600)
    );
}

#[test]
fn the_join_command_works_in_a_shell_whatever_the_token_holds() {
    let first = Node::installed();
    let ca = Identity::ca("ca", &[]);
    let of_servers = "it's $HOME `x`";
    let of_agents = "for agents";
    let server = Supervisor {
        server_password: of_servers.into(),
        agent_password: of_agents.into(),
        ..Supervisor::with_ca(&ca)
    }
    .start(0);
    first.write(
        CONFIG,
        format!(
            "server: {}\ncni: [multus, calico]\nagent-token-file: /etc/of-agents\n",
            server.url
        ),
    );
    first.write(
        &format!("{DATA}/server/token"),
        format!("K10{}::server:{of_servers}\n", sha256(&ca.pem)),
    );
    first.write(
        &format!("{DATA}/server/agent-token"),
        format!("K10{}::node:{of_agents}\n", sha256(&ca.pem)),
    );
    first.write("etc/of-agents", of_agents);
    for role in ["agent", "server"] {
        let next = Node::new(&[V1, V2]);
        let line = first.for_people(&["generate", "join", role]).finish().ok().stdout;
        // sudo logs all that follows it.
        let (_, logged) = line.split_once("sudo").unwrap();
        assert!(!logged.contains("K10") && !logged.contains(of_agents), "{line}");
        assert_eq!(line.contains("::server:"), role == "server");
        let inner = next.command(&[]);
        let mut shell = crate::support::run::isolated(Command::new("sh"));
        shell
            .args(["-c", &line.replace("sudo rke2-install", r#""$0" "$@""#)])
            .arg(inner.get_program())
            .args(inner.get_args());
        shell
            .env("INSTALL_RKE2_ARTIFACT_URL", next.mirror.releases_url())
            .finish()
            .ok()
            .check("server.token", "pass");
        next.run(&["status"]).ok().has(json!({"version": V1, "type": role}));
        assert_eq!(next.read(CONFIG).contains("- \"multus\"\n  - \"calico\""), role == "server");
        assert_eq!(next.read(CONFIG).contains("\nagent-token: "), role == "server");
        if role == "agent" {
            next.run(&["generate", "join"]).ok().says(&format!("--version {V1} --server https://"));
            next.refuses(&["generate", "join", "server"], 3, "check-failed").says("on a server");
        }
    }
    let for_windows =
        first.run(&["generate", "join", "--os", "windows", "--address", "lb.example"]).ok().json()
            ["output"]
            .clone();
    assert_eq!(
        for_windows,
        format!(
            "'K10{}::node:{of_agents}' | .\\rke2-install.exe --version {V1} --server https://lb.example:9345 --token-file -\n",
            sha256(&ca.pem)
        )
    );
}
