//! A kill, a SIGTERM, a full disk and an I/O error at each call that changes the node.

use crate::node::{CONFIG, DATA, Node};
use crate::scenario::*;
use crate::support::air_gap;
use crate::support::release::Tarball;
use crate::trace::{FAULTS, points, with_a_fault};
use std::collections::BTreeMap;
use std::fs;

/// The program, then the config and whatever else must be whole.
pub type Essentials = &'static [&'static str];
const OF_RKE2: Essentials = &["usr/local/bin/rke2", CONFIG];

/// A download that was interrupted stays, with its directories, to be resumed.
fn without_a_partial(
    node: &Node,
    untouched: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let mut tree = comparable(node);
    let partial = tree.keys().find(|path| path.ends_with(".partial")).cloned().unwrap_or_default();
    tree.retain(|path, _| untouched.contains_key(path) || !partial.starts_with(path));
    tree
}

fn sweep_rke2(scenario: &Scenario, allowance: Allowance) {
    sweep(scenario.name, scenario.node(), scenario.arguments, OF_RKE2, allowance);
}

pub fn sweep(title: &str, node: Node, arguments: &[&str], whole: Essentials, allowance: Allowance) {
    sweep_at(|_| true, title, node, arguments, whole, allowance);
}

fn sweep_at(
    is_meant: fn(&str) -> bool,
    title: &str,
    node: Node,
    arguments: &[&str],
    whole: Essentials,
    allowance: Allowance,
) {
    let essentials = |node: &Node| -> Vec<_> {
        whole.iter().map(|path| fs::read(node.path(path)).ok()).collect()
    };
    let is_one_way = allowance == Allowance::OneWay;
    let comparable = |node: &Node| {
        let mut tree = comparable(node);
        // An uninstall tries to remove empty directories once, and may leave its lock.
        tree.retain(|path, content| {
            allowance != Allowance::Remains
                || !content.starts_with("dir") && !path.ends_with("/lock")
        });
        tree
    };
    reset(&node);
    let old = essentials(&node);
    let untouched = comparable(&node);
    let mut points = points(&node, arguments);
    points.retain(|(_, path, _)| is_meant(path));
    let new = essentials(&node);
    let clean = comparable(&node);
    assert!(old != new && points.len() > 10);

    for ((name, path, number), fault) in
        points.iter().flat_map(|point| FAULTS.map(|fault| (point, fault)))
    {
        let case = format!("{}: {fault} at {name} {number} of {path}", title);
        reset(&node);
        let run = with_a_fault(&node, arguments, (name, path, *number), fault);
        let found = essentials(&node);
        assert!(
            (0..whole.len()).all(|index| found[index] == old[index] || found[index] == new[index]),
            "{case} left a broken file"
        );
        match run.code {
            None => assert_eq!(fault, "signal=KILL", "{case} ended the process"),
            Some(0) if fault == "signal=TERM" => assert_eq!(comparable(&node), clean, "{case}"),
            Some(1 | 3) if allowance == Allowance::Remains => {}
            Some(1 | 3) if allowance == Allowance::Identity => {
                let is_the_id =
                    |path: &String| "etc/rancher/agent/cattle-id".starts_with(path.as_str());
                assert!(
                    comparable(&node).keys().all(is_the_id),
                    "{case} left more than the id: {}",
                    run.stderr
                )
            }
            Some(1) if fault == "signal=TERM" => {
                assert_eq!(without_a_partial(&node, &untouched), untouched, "{case}")
            }
            Some(0) => assert!(found == new, "{case} was reported as done"),
            Some(1 | 3) if run.json()["changed"] == true => {
                assert!(is_one_way && found == new, "{case}: {}", run.stderr)
            }
            Some(1 | 3) => assert_eq!(
                comparable(&node),
                untouched,
                "{case} was reported as no change: {}",
                run.stderr
            ),
            Some(code) => panic!("{case} exited with {code}: {}", run.stderr),
        }
        if is_one_way && found[0] == new[0] {
            // Any command recovers first, and must not put the old binary back.
            node.run(&["configure"]).ok();
            assert!(essentials(&node) == new, "{case} was undone");
        }
        let rerun = node.run(arguments);
        assert_eq!(rerun.code, Some(0), "{case}: {}", rerun.stderr);
        assert_eq!(comparable(&node), clean, "{case}");
    }
    println!("sweep of {}: {} calls, {} faults", title, points.len(), points.len() * FAULTS.len());
}

#[test]
fn install() {
    sweep_rke2(&INSTALL, Allowance::Nothing);
}

#[test]
fn upgrade() {
    sweep_rke2(&UPGRADE, Allowance::Nothing);
}

#[test]
fn upgrade_of_a_servers_minor() {
    sweep_rke2(&SERVER_MINOR, Allowance::OneWay);
}

#[test]
fn rollback() {
    sweep_rke2(&ROLLBACK, Allowance::Nothing);
}

#[test]
fn configure() {
    sweep_rke2(&CONFIGURE, Allowance::Nothing);
}

#[test]
fn offline_upgrade_with_images_and_settings() {
    let node = Node::new(&[]);
    let [old, new] = [OLD, PATCH].map(|version| {
        air_gap::publish(&node.mirror, version, &Tarball::for_this_system(version).bytes());
        let folder = node.outside(version).display().to_string();
        node.run(&["download", "--version", version, "--images=canal", "--output", &folder]).ok();
        folder
    });
    node.run(&["--artifact-path", &old, "--node-name", "old"]).ok();
    save(&node);
    let manifest = node.users_file("app.yaml", "kind: Namespace\n");
    let registries = node.users_file("r.yaml", "mirrors: {}\n");
    let arguments = [
        "upgrade",
        "--artifact-path",
        &new,
        "--manifest",
        &manifest,
        "--registries-from",
        &registries,
        "--proxy",
        "127.0.0.1:9",
        "--prepare-host",
    ];
    let images = ["core", "canal"]
        .map(|name| &*format!("{DATA}/agent/images/{}", air_gap::archive(name)).leak());
    let whole = [
        &["usr/local/bin/rke2", "etc/default/rke2-server", "etc/rancher/rke2/registries.yaml"],
        &images[..],
    ]
    .concat();
    // The other calls are those of any upgrade.
    let is_new = |path: &str| {
        ["images", "manifests", "registries", "etc/default", "modules-load", "journal"]
            .iter()
            .any(|part| path.contains(part))
    };
    sweep_at(is_new, "an offline upgrade", node, &arguments, whole.leak(), Allowance::Nothing);
}
