//! The repository in `examples/repository`, through a year's tasks, with real SOPS.

use crate::acceptance::run_the_controllers_with_rke2;
use crate::machines::{NEW, binds, kubectl, write, written};
use crate::rack::Rack;
use crate::site::{HOME, Site, deeds, row};
use crate::support::run::{Finish, Run};
use crate::workloads::await_output;
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

const EXAMPLE: &str = "examples/repository";
const STAGING: [&str; 2] = ["staging-s1", "staging-w1"];
const PRODUCTION: [&str; 4] = ["prod-s1", "prod-s2", "prod-s3", "prod-g1"];
const IN_STAGING: &str = "-f shop/staging/cluster.yaml";
const IN_PRODUCTION: &str = "-f shop/production/cluster.yaml";
/// Each of the two passwords has it.
const SECRET: &str = "hunter2";
const SUDO_PASSWORD: &str = "hunter2 #sudo: $x";
const DATA_DIR: &str = "/var/lib/rancher/rke2";

#[test]
fn the_example_repository_serves_a_years_tasks() {
    let tools = ["sops/bin/sops:/usr/bin/sops", "age/usr/bin/age-keygen:/usr/bin/age-keygen"];
    let binds = [&binds()[..], &tools.map(String::from)].concat();
    let mut rack = Rack::boot(&[&STAGING[..], &PRODUCTION].concat(), &binds);
    let site = &rack.site;
    let home = site.operator.path(HOME);
    Command::new("cp").args(["-r", EXAMPLE]).arg(home.join("shop")).finish().ok();
    site.operator.sh(&format!("chown -R ops {HOME}"));

    validate_without_secrets(site);
    fit_it_to_the_rig(site);
    make_the_secrets(site);
    found_both(site);
    change_a_label(site);
    leave_a_host_in_maintenance(site);
    give_a_developer_access(site);
    back_up_at_night(site);
    restore_staging_without_the_key(site);
    rotate_the_token(site);
    patch_and_reboot(&mut rack);

    job(&rack.site, "nightly", "production").ok();
    let in_the_clear = format!("grep -rl {SECRET} shop --exclude '*.tar' || true");
    assert_eq!(rack.site.as_ops(&in_the_clear).finish().ok().stdout, "");
    import_staging(&rack.site);
}

/// Runs a workflow's steps that call the tool, as they are written.
fn job(site: &Site, workflow: &str, cluster: &str) -> Run {
    let text = fs::read_to_string(format!("{EXAMPLE}/.github/workflows/{workflow}.yml")).unwrap();
    let commands =
        Vec::from_iter(text.lines().filter_map(|line| line.trim().strip_prefix("- run: ")));
    assert!(!commands.is_empty());
    let script = format!("cd shop; CLUSTER={cluster} BACKUP_DIR=~/kept\n{}", commands.join("\n"));
    site.as_ops(&script).finish().never_says(SECRET)
}

#[track_caller]
fn edit(site: &Site, file: &str, old: &str, new: &str) {
    let path = site.operator.path(&format!("{HOME}/shop/{file}"));
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains(old), "no {old:?} in:\n{text}");
    fs::write(path, text.replace(old, new)).unwrap();
}

fn label_of(site: &Site, node: &str, key: &str) -> Value {
    let server = site.host(if node.starts_with("prod") { "prod-s1" } else { "staging-s1" });
    let node: Value =
        serde_json::from_str(&kubectl(server, &format!("get node {node} -o json"))).unwrap();
    node["metadata"]["labels"][key].clone()
}

fn validate_without_secrets(site: &Site) {
    job(site, "pull-request", "staging").ok();
    job(site, "pull-request", "production").ok();
    edit(site, "base.yaml", "static-pods:", "static-pod:");
    let refused = job(site, "pull-request", "production").says("base.yaml").says("static-pod");
    assert_eq!(refused.code, Some(2));
    edit(site, "base.yaml", "static-pod:", "static-pods:");
}

/// Only the releases and their source differ from the example.
fn fit_it_to_the_rig(site: &Site) {
    let source = format!("format: 1\nsource: {{url: '{}'}}", site.mirror.releases_url());
    edit(site, "base.yaml", "format: 1", &source);
    for file in ["staging/cluster.yaml", "production/cluster.yaml"] {
        edit(site, file, "\nversion:", &format!("\nversion: {NEW} #"));
    }
    for name in PRODUCTION {
        site.host(name).sh(&format!(
            "echo 'ops:{SUDO_PASSWORD}' | chpasswd; echo 'ops ALL=(ALL) ALL' >/etc/sudoers.d/ops"
        ));
    }
    run_the_controllers_with_rke2(site.host("prod-s1"));
}

/// With the README's own commands.
fn make_the_secrets(site: &Site) {
    let early = site.run(&format!("apply --new {IN_STAGING}")).says("sops");
    assert_eq!(early.code, Some(2));
    site.host("staging-s1").sh("! test -e /etc/rancher");

    let readme = fs::read_to_string(format!("{EXAMPLE}/README.md")).unwrap();
    let blocks = readme.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let mut commands = site.as_ops(&format!("cd shop\n{}", String::from_iter(blocks)));
    commands.env("REGISTRY_PASSWORD", "hunter2-registry").env("SUDO_PASSWORD", SUDO_PASSWORD);
    commands.finish().ok();
}

fn found_both(site: &Site) {
    for file in [IN_STAGING, IN_PRODUCTION] {
        site.run(&format!("apply --new -v {file}")).ok().never_says(SECRET);
    }
    for (names, stage) in [(&STAGING[..], "staging"), (&PRODUCTION, "production")] {
        job(site, "nightly", stage).ok();
        for name in names {
            assert_eq!(label_of(site, name, "example.com/stage"), stage);
            assert_eq!(label_of(site, name, "example.com/team"), "shop");
            site.host(name).sh(&format!(
                "grep hunter2-registry /etc/rancher/rke2/registries.yaml
                 grep node-exporter {DATA_DIR}/agent/pod-manifests/node-exporter.yaml"
            ));
        }
    }
    assert_eq!(label_of(site, "prod-g1", "node-role.kubernetes.io/worker"), "true");
    let taints = "get node prod-g1 -o jsonpath='{.spec.taints[*].key}'";
    await_output(site.host("prod-s1"), taints, "example.com/gpu");
}

fn change_a_label(site: &Site) {
    edit(site, "production/cluster.yaml", "gpu: small", "gpu: large");
    assert_eq!(job(site, "nightly", "production").says("prod-g1").code, Some(8));
    assert_eq!(label_of(site, "prod-g1", "example.com/gpu"), "small");
    site.run(&format!("apply {IN_PRODUCTION}")).ok();
    assert_eq!(label_of(site, "prod-g1", "example.com/gpu"), "large");
    assert_eq!(site.starts(&PRODUCTION), [1; 4]);
}

fn leave_a_host_in_maintenance(site: &Site) {
    let (in_service, away) = ("[staging-w1]", "[{host: staging-w1, state: maintenance}]");
    edit(site, "staging/cluster.yaml", in_service, away);
    edit(site, "staging/cluster.yaml", "stage: staging", "stage: test");
    site.host("staging-w1").sh("mv /etc/sudoers.d/ops /srv");
    site.run(&format!("apply {IN_STAGING}")).ok();
    let stages = || STAGING.map(|name| label_of(site, name, "example.com/stage"));
    assert_eq!(stages(), ["test", "staging"]);
    let status = site.run(&format!("status {IN_STAGING}")).ok();
    assert_eq!(row(&status, "staging-w1")["maintenance"], true);

    site.host("staging-w1").sh("mv /srv/ops /etc/sudoers.d");
    edit(site, "staging/cluster.yaml", away, in_service);
    site.run(&format!("apply {IN_STAGING}")).ok();
    assert_eq!(stages(), ["test", "test"]);
}

fn give_a_developer_access(site: &Site) {
    // The stand-in deploys manifests only where it has Helm.
    kubectl(site.host("prod-s2"), &format!("apply -f {DATA_DIR}/server/manifests/developers.yaml"));
    let user = "--user ann --group developers --output ann.kubeconfig";
    site.run(&format!("kubeconfig {user} {IN_PRODUCTION}")).ok();
    site.as_ops("kubectl --kubeconfig ann.kubeconfig get pods").finish().ok();
    site.as_ops("kubectl --kubeconfig ann.kubeconfig get secrets").finish().says("Forbidden");
}

fn back_up_at_night(site: &Site) {
    site.as_ops("mkdir kept").finish().ok();
    job(site, "backup", "staging").ok();
    job(site, "backup", "production").ok();
    let verify =
        "for file in kept/*.age; do rke2-install verify $file --identity backup-key.txt; done";
    site.as_ops(verify).finish().ok().says("shop-staging").says("shop-production");
}

fn restore_staging_without_the_key(site: &Site) {
    let server = site.host("staging-s1");
    write(server, "before");
    site.run(&format!("backup --output rke2.tar {IN_STAGING}")).ok();
    write(server, "after");
    site.as_ops("mv .config/sops put-away").finish().ok();
    site.run(&format!("restore rke2.tar --yes {IN_STAGING}")).ok().never_says(SECRET);
    assert_eq!(written(server), "before");
    site.as_ops("mv put-away .config/sops").finish().ok();
    job(site, "nightly", "staging").ok();
}

/// The file that comes out describes the same hosts as the repository's.
fn import_staging(site: &Site) {
    let script = "mkdir adopted; cd adopted; rke2-install cluster import staging-s1 --user ops >cluster.yaml
        cat cluster.yaml; cmp imported/static-pods/node-exporter.yaml ../shop/static-pods/node-exporter.yaml";
    let imported = site.as_ops(script).finish().ok().never_says(SECRET);
    imported.says("shop-staging").says("registry.example.com").says("example.com/team");
    site.run("validate -f adopted/cluster.yaml").ok();
    site.run("apply --check -f adopted/cluster.yaml").ok().has(json!({"changed": false}));
}

fn rotate_the_token(site: &Site) {
    let new = "5f0c1e7a9b3d4c26";
    let script = format!(r#"sops set shop/production/secrets.enc.yaml '["token"]' '"{new}"'"#);
    site.as_ops(&script).finish().ok();
    site.run(&format!("rotate token {IN_PRODUCTION}")).ok().never_says(new).never_says(SECRET);
    for server in &PRODUCTION[..3] {
        site.host(server).sh(&format!("grep ':server:{new}$' {DATA_DIR}/server/token"));
    }
    site.as_ops("ls shop/production/backups/*.tar").finish().ok();
}

fn patch_and_reboot(rack: &mut Rack) {
    let patch = "--run 'id -u >>/srv/patched; touch /run/reboot-required'";
    let run = rack.run(&format!("reboot --if-needed {patch} {IN_PRODUCTION}")).ok();
    assert_eq!(rack.take_the_reboots(), PRODUCTION.join(" "), "{}", deeds(&run));
    for name in PRODUCTION {
        assert_eq!(rack.site.host(name).sh("cat /srv/patched"), "0");
    }
    assert!(!kubectl(rack.site.host("prod-s1"), "get nodes").contains("SchedulingDisabled"));
}
