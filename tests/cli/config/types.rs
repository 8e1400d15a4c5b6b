//! Each key takes what RKE2's flag of that name takes.

use crate::node::*;

fn give(node: &Node, config: &str) -> [String; 3] {
    ["configure".into(), "--config-from".into(), node.users_file("new.yaml", config)]
}

#[track_caller]
fn assert_refused(configs: &[(&str, &str)]) {
    let node = Node::new(&[]);
    for (config, cause) in configs {
        let arguments = give(&node, config);
        node.refuses(&arguments.each_ref().map(String::as_str), 3, "config-invalid").says(cause);
    }
}

#[track_caller]
fn assert_accepted(configs: &[&str]) {
    let node = Node::new(&[]);
    for config in configs {
        node.run(&give(&node, config).each_ref().map(String::as_str)).ok();
    }
}

#[test]
fn a_value_that_rke2_dies_on_is_refused() {
    assert_refused(&[
        ("debug: [maybe, true]", "debug must be true or false"),
        ("debug: \"yes\"", "debug must be true or false"),
        ("debug:", "debug must be true or false"),
        ("v: \"08\"", "v must be a whole number"),
        ("v: 1.5", "v must be a whole number"),
        ("node-ip:", "this node-ip"),
        ("node-ip: 192.0.2.1, fd00::1", "no space"),
        ("cloud-provider-config: /cloud.conf", "needs cloud-provider-name"),
    ]);
}

#[test]
fn what_rke2_takes_is_accepted() {
    assert_accepted(&[
        "debug: yes",
        "debug: t",
        "debug: []",
        "debug: maybe\ndebug: true",
        "v: \"0x10\"",
        "v: \"1_0\"",
        "v: 2.0",
        "node-ip: []",
        "node-ip: 192.0.2.1,fd00::1",
        "node-name:",
    ]);
}

#[test]
fn a_switch_is_on_in_every_spelling_that_go_takes() {
    let node = Node::new(&[]);
    node.write(CONFIG, "profile: cis\nprotect-kernel-defaults: T\n");
    node.run(&["configure"]).ok().never_says("config.conflict");
    node.run(&["configure", "--set", "debug=1"]).ok();
    assert!(node.read(CONFIG).ends_with("debug: true\n"));
}

#[cfg(unix)]
#[test]
fn the_keys_of_a_server_have_types_too() {
    assert_refused(&[
        ("etcd-s3-timeout: 30", "line 1, column 18: etcd-s3-timeout must be a time with a unit"),
        ("etcd-s3-timeout: 1d", "with a unit"),
        ("etcd-s3-timeout: 1h 30m", "with a unit"),
        ("etcd-snapshot-reconcile-interval: \"10\"", "with a unit"),
        ("etcd-snapshot-reconcile-interval:", "with a unit"),
        ("service-node-port-range: 30000:32767", "this service-node-port-range"),
        ("service-node-port-range: 30000-70000", "this service-node-port-range"),
        ("advertise-address: api.example", "this advertise-address"),
        ("cluster-cidr: 10.42.0.0/16, fd00:42::/56", "no space"),
        ("cni:", "this cni"),
        ("cni: multus, canal", "this cni"),
        ("control-plane-resource-limits: [etcd-cpu]", "this control-plane-resource-limits"),
        ("control-plane-probe-configuration: [a=5s]", "this control-plane-probe-configuration"),
        ("cluster-reset-restore-path: /snapshot", "cluster-reset-restore-path"),
    ]);
    assert_accepted(&[
        "etcd-s3-timeout: 1h30m",
        "etcd-s3-timeout: .5h",
        "etcd-s3-timeout: 0",
        "service-node-port-range: 30000+100",
        "service-node-port-range: 30000",
        "control-plane-resource-limits: ['etcd-cpu=1,etcd-memory=1G']",
        "control-plane-probe-configuration: [etcd-startup-initial-delay-seconds=42]",
    ]);
    let node = Node::new(&[]);
    node.refuses(&["configure", "--set", "etcd-s3-timeout=30"], 2, "usage").says("with a unit");
    node.run(&["configure", "--set", "etcd-s3-timeout=30s"]).ok();
}

#[cfg(unix)]
#[test]
fn the_services_flags_and_variables_have_the_same_types() {
    for (line, cause) in [
        ("ExecStart=\nExecStart=/bin/rke2 server --etcd-s3-timeout 30", "etcd-s3-timeout must be"),
        ("Environment=RKE2_SELINUX=yes", "RKE2_SELINUX must be true or false"),
    ] {
        let node = Node::installed();
        node.write("etc/systemd/system/rke2-server.service.d/a.conf", format!("[Service]\n{line}"));
        node.run(&["doctor"]).check("config.type", "fail").says(cause).says("a.conf");
    }
}
