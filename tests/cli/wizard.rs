//! The wizard, on a real pseudo-terminal.

use crate::node::*;
use crate::support::http::closed_port;
use crate::support::pki::{Identity, sha256};
use crate::support::rancher::{A1, Rancher};
use crate::support::release::{example, labelled};
use crate::support::run::Finish;
use crate::support::supervisor::{PASSWORD, Supervisor};
use crate::support::terminal::*;
use serde_json::json;

const MENU: &str = "Diagnose this machine";

fn wizard(node: &Node) -> Terminal {
    Terminal::run(node.for_people(&["--interactive"]))
}

fn choose(index: usize) -> String {
    DOWN.repeat(index) + ENTER
}

/// Runs the command that the wizard printed on another node, which must end up the same.
fn assert_is_equivalent(screen: &str, node: &Node, token: &str) {
    let (_, summary) = screen.split_once("The same without questions:").unwrap();
    let printed = summary.split_once("sudo rke2-install").unwrap().1.split("\n\n").next().unwrap();
    let other = node.outside("other");
    let line = format!(
        "\"$0\"{}",
        printed
            .replace(node.root.to_str().unwrap(), other.to_str().unwrap())
            .replace("TOKEN", token)
    );
    let mut shell = crate::support::run::isolated(std::process::Command::new("sh"));
    shell
        .args(["-c", &line])
        .arg(program().get_program())
        .env("INSTALL_RKE2_ARTIFACT_URL", node.mirror.releases_url())
        .finish()
        .ok();
    let without_state = |mut tree: std::collections::BTreeMap<String, String>| {
        tree.retain(|path, _| !path.starts_with(STATE));
        tree
    };
    assert_eq!(without_state(crate::support::run::tree(&other)), without_state(node.tree()));
}

#[test]
fn a_new_cluster_for_windows_nodes_gets_a_cni_that_they_can_use() {
    let node = Node::new(&["v1.32.5+rke2r1", V2]);
    let mut terminal = wizard(&node);
    terminal
        .answer(MENU, ENTER)
        .shows(&format!("stable  {V2}"))
        .answer("v1.32   v1.32.5", &choose(2))
        .answer("Will Windows nodes join", "y\r");
    assert!(!terminal.shows("flannel").screen().contains("canal"));
    terminal
        .answer("network plugin", ENTER)
        .answer("several servers", ENTER)
        .answer("A DNS name", "https://a\r")
        .shows("no scheme")
        .answer("A DNS name", "api.example\r")
        .answer("CIS benchmark", ENTER);
    assert!(
        terminal
            .shows("install RKE2 v1.32.5+rke2r1")
            .shows("+  - \"calico\"")
            .shows("Go ahead?")
            .screen()
            .contains("This would:")
            && node.tree().is_empty()
    );
    let screen = terminal.answer("[Y/n]", ENTER).ends_with(0);
    assert!(
        screen.contains("--kubeconfig /etc/rancher/rke2/rke2.yaml get nodes")
            && screen.contains("rke2-install generate join")
    );
    assert_eq!(
        screen
            .lines()
            .filter(|line| line.len() > 80 && !line.contains("http://"))
            .collect::<Vec<_>>(),
        [""; 0]
    );
    assert_eq!(node.read(CONFIG), "tls-san:\n  - \"api.example\"\ncni:\n  - \"calico\"\n");
    assert_is_equivalent(&screen, &node, "");
}

#[test]
fn each_answer_of_a_join_is_checked_as_it_is_given() {
    let node = Node::new(&[V1]);
    let ca = Identity::ca("cluster-ca", &[]);
    let server = Supervisor::with_ca(&ca).start(0);
    let mut terminal = wizard(&node);
    let address = format!("{}\r", server.address);
    terminal.answer(MENU, &choose(1)).answer("Another server", ENTER);
    terminal
        .answer("Address of a server", &format!("127.0.0.1:{}\r", closed_port()))
        .shows("does not answer");
    terminal
        .answer("Address of a server", &address)
        .shows(&sha256(&ca.pem))
        .answer("your cluster's CA?", ENTER);
    terminal.answer("Address of a server", &address).answer("your cluster's CA?", "y\r");
    assert!(server.take_requests().iter().all(|request| request.header("authorization").is_none()));
    terminal
        .shows("rke2-install generate agent-token")
        .answer("Token (hidden)", "hunter2\r")
        .answer("rejects the token", &format!(" '{PASSWORD}' \r"));
    let screen = terminal
        .shows("The cluster runs v1.33.1")
        .answer("CIS benchmark", ENTER)
        .answer("Go ahead?", ENTER)
        .ends_with(0);
    assert!(!screen.contains("hunter2") && !screen.contains(PASSWORD));
    assert!(node.read(CONFIG).contains(&format!("K10{}::node:{PASSWORD}", sha256(&ca.pem))));
    assert_is_equivalent(&screen, &node, PASSWORD);
}

#[test]
fn ranchers_command_is_pasted_whole() {
    let node = Node::new(&[]);
    let rancher = Rancher::start(labelled(&example("stand-in-agent"), A1, "sound"));
    let command = format!(
        "curl -fL {}/system-agent-install.sh | sudo CATTLE_NODE_NAME=\"pasted\" sh -s - {}\r",
        rancher.server.url,
        rancher.arguments(false).join(" ")
    );
    let mut terminal = wizard(&node);
    terminal
        .answer(MENU, &choose(2))
        .answer("Paste it", "hello\r")
        .answer("not a registration command", &command.replace(" --worker", ""));
    terminal.answer("needs a role", &command).shows("Go ahead?");
    assert!(!rancher.got_a_secret());
    assert!(!terminal.answer("[Y/n]", ENTER).ends_with(0).contains("hunter2"));
    assert_eq!(
        rancher.state().machines.values().next().unwrap().header("x-cattle-node-name"),
        Some("pasted")
    );
    wizard(&node)
        .shows("Upgrade Rancher's agent")
        .answer(MENU, &choose(2))
        .answer("Go ahead?", "y\r")
        .ends_with(0);
    node.run(&["status"]).ok().has(json!({"agent": null}));
}

#[test]
fn an_installed_node_is_upgraded_diagnosed_or_removed() {
    let node = Node::installed();
    node.write(&format!("{DATA}/agent/client-kubelet.crt"), "");
    node.mirror.set_channel("v1.35", "v1.35.0+rke2r1");
    let mut terminal = wizard(&node);
    assert!(!terminal.answer(MENU, ENTER).shows("another release").screen().contains("v1.35"));
    terminal.answer("Which release", ENTER).answer("Go ahead?", ENTER).ends_with(0);
    node.assert_has(V2);
    node.write(CONFIG, "debug: perhaps");
    wizard(&node).answer(MENU, &choose(1)).shows("FAIL config.type").ends_with(3);
    for (answer, code) in [(ENTER, 3), ("y\r", 0)] {
        node.assert_has(V2);
        wizard(&node)
            .choose("Remove RKE2")
            .answer("Delete it", &choose(1))
            .answer("[y/N]", answer)
            .ends_with(code);
    }
    node.run(&["status"]).ok().has(json!({"installed": false}));
}

#[test]
fn a_cluster_of_several_servers_needs_a_name_and_may_be_hardened() {
    let node = Node::new(&[V1]);
    let mut terminal = wizard(&node);
    terminal.choose("Start a new cluster").answer("another release", ENTER);
    terminal.answer("Will Windows", ENTER).answer("network plugin", ENTER);
    terminal.answer("several servers", "y\r").answer("That fixed name", "\r");
    terminal.answer("That fixed name", "lb.example\r").answer("CIS benchmark", "y\r");
    terminal.answer("Go ahead?", ENTER).ends_with(0);
    let config = node.read(CONFIG);
    assert!(config.contains("lb.example") && config.contains("profile: \"cis\""), "{config}");
}

#[test]
fn a_server_is_backed_up_and_another_machine_restored_from_that() {
    let server = crate::backups::sqlite_server();
    let file = format!("{}\r", server.outside("the backup").display());
    let mut terminal = wizard(&server);
    terminal.choose("Back up the cluster").answer("The file to write", &file);
    assert!(!terminal.answer("Go ahead?", ENTER).ends_with(0).contains("Start a new cluster"));

    let bare = Node::new(&[V1]);
    let mut terminal = wizard(&bare);
    assert!(!terminal.choose("Restore a backup").screen().contains("Back up the cluster"));
    terminal.answer("The backup's file", "absent\r").answer("will not do", &file);
    terminal.answer("Go ahead?", ENTER).ends_with(0);
    assert_eq!(bare.read(crate::backups::SQLITE), server.read(crate::backups::SQLITE));
}

#[test]
fn ctrl_c_at_any_question_changes_nothing() {
    let node = Node::new(&[V1]);
    // A cluster that does not tell its release leaves one more question.
    let server =
        Supervisor { version: None, ..Supervisor::with_ca(&Identity::ca("ca", &[])) }.start(0);
    let answers = [
        (MENU, choose(1)),
        ("Another server", ENTER.into()),
        ("Address of a server", format!("{}\r", server.address)),
        ("your cluster's CA?", "y\r".into()),
        ("Token (hidden)", format!("{PASSWORD}\r")),
        ("another release", ENTER.into()),
        ("CIS benchmark", ENTER.into()),
        ("Go ahead?", ENTER.into()),
    ];
    for stop in 0..answers.len() {
        let mut terminal = wizard(&node);
        answers[..stop].iter().for_each(|(prompt, keys)| _ = terminal.answer(prompt, keys));
        assert!(
            terminal.answer(answers[stop].0, CTRL_C).ends_with(1).contains("nothing was changed")
                && node.tree().is_empty()
        );
    }
    node.refuses(&["--interactive"], 2, "usage").says("terminal");
}
