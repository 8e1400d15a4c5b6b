use super::*;
use crate::support::advice;
use crate::support::pki::sha256;
use crate::support::release::{ARCH, version_only};
use serde_json::json;

const FALLBACK: &str = if WINDOWS { "v0.5.5" } else { "v0.3.16" };

fn asset() -> String {
    if WINDOWS { "wins.exe".into() } else { format!("rancher-system-agent-{ARCH}") }
}

fn publish(setup: &Setup, tag: &str, program: Vec<u8>, list: Vec<u8>) {
    let list_name = if WINDOWS { "sha256.txt" } else { "sha256sum.txt" };
    setup.node.mirror.put(&format!("{tag}/{}", asset()), program);
    setup.node.mirror.put(&format!("{tag}/{list_name}"), list);
}

fn checksum_line(version: &str) -> Vec<u8> {
    format!("{}  {}\n", sha256(agent(version)), asset()).into_bytes()
}

#[track_caller]
fn assert_has(setup: &Setup, version: &str) {
    assert!(std::fs::read(setup.node.path(PROGRAM)).unwrap() == agent(version));
    assert_eq!(setup.status()["version"], version);
}

#[test]
fn an_upgrade_takes_ranchers_agent_a_url_or_a_file_and_keeps_the_rest() {
    let setup = Setup::registered();
    let mirror_path = format!("any/{}", asset());
    let node = &setup.node;
    let kept = || {
        [CONFIG, CONNECTION, &format!("{CONFIG_DIR}/cattle-id")].map(|path| setup.node.read(path))
    };
    let before = kept();
    node.run(&["rancher", "upgrade"]).ok().has(json!({"changed": false}));
    setup.rancher.serve(agent(A2));
    setup.register(&[]).ok().has(json!({"changed": false}));
    let untouched = node.tree();
    node.run(&["rancher", "upgrade", "--dry-run"]).ok().has(json!({"changed": true}));
    assert_eq!(node.tree(), untouched);
    node.run(&["rancher", "upgrade"]).ok().says("verified by TLS");
    assert_has(&setup, A2);

    node.mirror.put(&mirror_path, agent(A1));
    let url = format!("{}/{mirror_path}", node.mirror.releases_url());
    node.refuses(&["rancher", "upgrade", "--agent-url", &url], 5, "checksum-missing")
        .says("plain HTTP");
    node.refuses(
        &["rancher", "upgrade", "--agent-url", &url, "--sha256", &sha256("other")],
        5,
        "checksum-mismatch",
    );
    let mut from_base = node.command(&["rancher", "upgrade"]);
    from_base
        .env("CATTLE_AGENT_BINARY_BASE_URL", format!("{}/any", node.mirror.releases_url()))
        .env("CATTLE_AGENT_BINARY_CHECKSUM", sha256(agent(A1)));
    from_base.finish().ok().says("verified by its SHA-256");
    assert_has(&setup, A1);
    node.mirror.server.take_requests();
    from_base.env("CATTLE_AGENT_BINARY_URL", &url).finish().ok().has(json!({"changed": false}));
    assert!(node.mirror.server.take_requests().is_empty());

    let file = node.users_file("agent", agent(A2));
    node.refuses(
        &["rancher", "upgrade", "--agent-file", &file, "--sha256", &sha256("other")],
        5,
        "checksum-mismatch",
    );
    node.run(&["rancher", "upgrade", "--agent-file", &file]).ok();
    assert_has(&setup, A2);
    assert_eq!(kept(), before);
}

#[test]
fn a_release_comes_with_its_checksum_in_either_form() {
    let setup = Setup::new();
    let node = &setup.node;
    let mirror = setup.node.mirror.releases_url();
    publish(&setup, FALLBACK, agent(FALLBACK), hex::decode(sha256(agent(FALLBACK))).unwrap());
    publish(&setup, A2, agent(A2), checksum_line(A2));
    publish(&setup, "v0.6.0", agent(A1), checksum_line(A2));
    publish(&setup, "v0.7.0", agent(A1), checksum_line(A1));
    setup.rancher.state().serves_assets = false;
    setup.register(&["--agent-release-url", &mirror]).ok();
    assert_has(&setup, FALLBACK);

    node.refuses(&["rancher", "upgrade"], 4, "unknown-release").says("--agent-version");
    let to = |version| {
        ["rancher", "upgrade", "--agent-release-url", &mirror, "--agent-version", version]
    };
    node.refuses(&to("v0.6.0"), 5, "checksum-mismatch");
    node.refuses(&to("v0.7.0"), 5, "binary-unusable").says(A1);
    node.refuses(&to("v0.8.0"), 4, "unknown-release");
    node.run(&to("0.15.0")).ok();
    assert_has(&setup, A2);
}

#[test]
fn the_fix_for_an_agent_that_cannot_be_strict_installs_one_that_can() {
    let offered_an_old_agent = |setup: Setup| {
        setup.rancher.serve(agent(ANCIENT));
        publish(&setup, FALLBACK, agent(FALLBACK), checksum_line(FALLBACK));
        setup
    };
    let setup = offered_an_old_agent(Setup::registered());
    let fix = setup.node.refuses(&["rancher", "upgrade"], 3, "check-failed").fix();
    // The releases on GitHub are out of a test's reach.
    let command = advice::commands(&fix).remove(0);
    let mirror = setup.node.mirror.releases_url();
    setup.node.follow(&format!("`{command} --agent-release-url {mirror}`"), &[]).ok();
    assert_has(&setup, FALLBACK);

    let setup = offered_an_old_agent(Setup::new());
    setup.refuses_to_register(&["--skip-check", "rancher"], 3, "check-failed").says(&fix);
    let version = command.rsplit(' ').next().unwrap();
    let mirror = setup.node.mirror.releases_url();
    setup.register(&["--agent-version", version, "--agent-release-url", &mirror]).ok();
    assert_has(&setup, FALLBACK);
}

#[test]
fn what_is_not_the_agent_is_refused_before_rancher_makes_a_machine() {
    let setup = Setup::new();
    let mut foreign = agent(A1);
    let machine = if WINDOWS { usize::from(foreign[0x3C]) + 4 } else { 18 };
    foreign[machine] ^= 0x40;
    let for_the_other_system = if WINDOWS { b"\x7fELF".to_vec() } else { b"MZ".to_vec() };
    for (served, cause) in [
        (Vec::new(), "not a program"),
        (b"#!/bin/sh\n".to_vec(), "not a program"),
        (for_the_other_system, "is a program for"),
        (foreign, "not built for"),
    ] {
        setup.rancher.serve(served);
        setup.refuses_to_register(&[], 5, "binary-unusable").says(cause);
    }
    if WINDOWS {
        setup.rancher.serve(version_only("v1.33.1+rke2r1"));
        setup.refuses_to_register(&[], 5, "binary-unusable").says("does not call itself");
    }
    setup.rancher.state().files.clear();
    setup.refuses_to_register(&[], 4, "web-page").says("--agent-version");
    setup.rancher.serve(agent(ANCIENT));
    setup.refuses_to_register(&["--skip-check", "rancher"], 3, "check-failed").says(if WINDOWS {
        "v0.4.18"
    } else {
        "v0.3.7"
    });
    setup.register(&["--strict-verify=false"]).ok().check("rancher.strict", "warn");

    // A later registration replaces an agent that is too old for what Rancher asks.
    setup.rancher.serve(agent(A2));
    setup.register(&[]).ok();
    assert_has(&setup, A2);
    setup.rancher.serve(agent("dev"));
    setup.node.run(&["rancher", "upgrade"]).ok().check("rancher.strict", "warn");
}

#[test]
fn the_scripts_uninstaller_is_placed_only_where_it_is_named() {
    let setup = Setup::registered();
    let path = if WINDOWS {
        "usr/local/bin/wins-agent-uninstall.ps1"
    } else {
        "usr/local/bin/rancher-system-agent-uninstall.sh"
    };
    assert!(!setup.node.path(path).exists());
    let mut upgrade = setup.node.command(&["rancher", "upgrade"]);
    upgrade
        .env("CATTLE_AGENT_UNINSTALL_LOCAL", "true")
        .finish()
        .fails(2, "usage")
        .says("_LOCATION");
    upgrade.env(
        "CATTLE_AGENT_UNINSTALL_LOCAL_LOCATION",
        setup.node.users_file("script", "<# mine #>"),
    );
    upgrade
        .env("CATTLE_AGENT_UNINSTALL_CHECKSUM", sha256("other"))
        .finish()
        .fails(5, "checksum-mismatch");
    upgrade.env_remove("CATTLE_AGENT_UNINSTALL_CHECKSUM").finish().ok();
    assert_eq!(setup.node.read(path), "<# mine #>");
    setup.rancher.state().files.insert("/script".into(), "theirs".into());
    upgrade
        .env_remove("CATTLE_AGENT_UNINSTALL_LOCAL")
        .env("CATTLE_AGENT_UNINSTALL_URL", format!("{}/script", setup.rancher.server.url))
        .finish()
        .ok();
    assert_eq!(setup.node.read(path), "theirs");
}
