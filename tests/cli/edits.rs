//! Changes of the config that would lose something, and text that must not be shown.

use crate::node::*;
use crate::support::run::Finish;
use std::process::Stdio;

const JOINED: &str = "server: https://127.0.0.1:9\ntoken: secret\nnode-name: one\n";

#[test]
fn lines_below_an_indented_first_line_are_named_and_kept() {
    let node = Node::installed();
    node.write(CONFIG, " node-name: one\ndebug: true\nnode-label: [a=b]\n");
    for edit in [["--node-name", "two"], ["--unset", "node-name"], ["--set", "v=2"]] {
        node.refuses(&[&["configure"], &edit[..]].concat(), 3, "config-invalid").says("line 2");
    }
    let doctor = node.run(&["doctor"]);
    assert_eq!(doctor.code, Some(3));
    doctor.check("config.documents", "fail");
}

#[test]
fn a_line_with_only_a_tab_is_refused_as_go_refuses_it() {
    let node = Node::installed();
    node.write(CONFIG, "node-name: \"one\"\n\t\ndebug: true\n");
    node.refuses(&["configure", "--node-name", "two"], 3, "config-invalid").says("line 2");
}

#[test]
fn an_empty_pipe_replaces_no_file() {
    let node = Node::member(V1, &[]);
    node.write(CONFIG, JOINED);
    node.write("etc/rancher/rke2/registries.yaml", "mirrors: {}\n");
    let before = node.tree();
    for flag in ["--config-from", "--registries-from"] {
        let run = node.command(&["configure", flag, "-"]).stdin(Stdio::null()).finish();
        assert_ne!(run.says("empty").code, Some(0));
        assert_eq!(node.tree(), before);
    }
}

#[cfg(unix)]
#[test]
fn a_dropped_server_token_or_name_is_named() {
    let node = Node::etcd_server(V1, &[]);
    node.write(CONFIG, JOINED);
    node.run(&["configure", "--tls-san", "lb.example"]).ok().never_says("config.dropped");
    let run = node.run(&["configure", "--tls-san", "new.example"]).ok();
    let fix = run.says("drops the tls-san lb.example").fix_of("config.dropped");
    node.follow(&fix.replace("NAME", "lb.example"), &["configure"]).ok();
    assert!(["lb.example", "new.example"].iter().all(|name| node.read(CONFIG).contains(name)));

    let file = node.users_file("new.yaml", "node-name: one\n");
    node.run(&["configure", "--config-from", &file, "--dry-run"]).says("drops server, token");
}

#[cfg(unix)]
#[test]
fn what_a_cluster_was_founded_with_cannot_change() {
    let node = Node::etcd_server(V1, &[]);
    for setting in [
        "cni=cilium",
        "cluster-dns=10.43.0.53",
        "cluster-domain=corp.local",
        "datastore-endpoint=postgres://db",
    ] {
        node.refuses(&["configure", "--set", setting], 3, "check-failed")
            .check("config.fixed", "fail");
    }
    node.run(&["configure", "--cni", "multus,canal"]).ok();
}

#[test]
fn a_label_needs_no_value() {
    let node = Node::member(V1, &[V2]);
    node.write(CONFIG, "node-label: [gpu]\n");
    node.run(&["upgrade"]).ok().never_says("config.value");
    node.run(&["configure", "--set", "node-label+=fast"]).ok();
}

#[test]
fn a_registries_file_that_is_being_written_is_not_missing() {
    let node = Node::new(&[V1]);
    let file = node.users_file("registries.yaml", "mirrors: {}\n");
    node.run(&["--set", "private-registry=/etc/mirrors.yaml", "--registries-from", &file])
        .ok()
        .never_says("config.missing-file");
    assert_eq!(node.read("etc/mirrors.yaml"), "mirrors: {}\n");
}

#[test]
fn a_token_in_the_place_of_a_file_name_is_not_shown() {
    let node = Node::installed();
    let token = format!("K10{}::server:hunter2", "ab".repeat(32));
    for flag in ["--token-file", "--config-from", "--registries-from", "--ca-file"] {
        let run = node.run(&["configure", "--server", "127.0.0.1:9", flag, &token]);
        assert_ne!(run.never_says("hunter2").code, Some(0), "{flag}");
    }
    node.run(&["configure", "--token-file", "hunter2"]).never_says("hunter2");
}

#[test]
fn a_password_in_an_address_without_a_scheme_stays_out_of_the_report() {
    let node = Node::installed();
    node.write(CONFIG, "system-default-registry: me:hunter2@127.0.0.1:9\n");
    let report = node.outside("report.zip");
    node.run(&["doctor", "--report", report.to_str().unwrap()]).never_says("hunter2");
    let mut zip = zip::ZipArchive::new(std::fs::File::open(report).unwrap()).unwrap();
    let count = zip.len();
    let read = |index| std::io::read_to_string(zip.by_index(index).unwrap()).unwrap();
    let all: String = (0..count).map(read).collect();
    assert!(all.contains("127.0.0.1:9") && !all.contains("hunter2"), "{all}");
}

#[cfg(unix)]
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let node = Node::etcd_server(V1, &[]);
    node.write("etc/rancher/rke2/rke2.yaml", "server: https://127.0.0.1:6443\n");
    for arguments in [&["generate", "kubeconfig", "--address", "a"][..], &["status", "--json"]] {
        node.for_people(arguments).finish().ok();
        let full = std::fs::File::create("/dev/full").unwrap();
        let run = node.for_people(arguments).stdout(full).finish();
        assert_eq!(run.says("No space left").code, Some(1));
    }
}

#[cfg(unix)]
#[test]
fn a_manifest_of_several_megabytes_is_taken_whole() {
    let node = Node::new(&[V1]);
    let crd = format!("---\nkind: CustomResourceDefinition\nnote: {}\n", "x".repeat(1000));
    let file = node.users_file("crds.yaml", crd.repeat(4000));
    node.run(&["--manifest", &file]).ok();
    assert_eq!(node.read(&format!("{DATA}/server/manifests/crds.yaml")), crd.repeat(4000));
    let file = node.users_file("crds.yaml", crd.repeat(17_000));
    assert_ne!(node.run(&["--manifest", &file]).says("16 MiB").code, Some(0));
}
