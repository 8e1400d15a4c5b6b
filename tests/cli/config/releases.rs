//! Settings that a newer release exits on.

use crate::node::*;

const V34: &str = "v1.34.9+rke2r1";
const V35: &str = "v1.35.9+rke2r1";
const V36: &str = "v1.36.4+rke2r1";
const V37: &str = "v1.37.0+rke2r1";

/// A server, where there are any.
fn member(version: &str, next: &str) -> Node {
    #[cfg(unix)]
    return Node::etcd_server(version, &[next]);
    #[cfg(windows)]
    return Node::member(version, &[next]);
}

fn upgrade_to(version: &str) -> [&str; 5] {
    ["upgrade", "--version", version, "--skip-check", "etcd.snapshot"]
}

fn assert_the_upgrade_is_refused(from: &str, to: &str, settings: &[(&str, &str)]) {
    let node = member(from, to);
    for (setting, cause) in settings {
        node.write(CONFIG, "");
        node.run(&["configure", "--set", setting]).ok().never_says("config.release");
        let run = node.refuses(&upgrade_to(to), 3, "config-invalid");
        run.check("config.release", "fail").says(cause);
    }
}

#[test]
fn what_the_kubelet_has_dropped_stops_the_upgrade() {
    assert_the_upgrade_is_refused(
        V34,
        V35,
        &[
            ("kubelet-arg=pod-infra-container-image=pause", "the flag pod-infra-container-image"),
            ("kubelet-arg=feature-gates=SizeMemoryBackedVolumes=true", "SizeMemoryBackedVolumes"),
            ("kubelet-arg=feature-gates=LoadBalancerIPMode=true", "LoadBalancerIPMode"),
        ],
    );
    assert_the_upgrade_is_refused(
        V35,
        V36,
        &[
            ("kubelet-arg=feature-gates=A=true,CSIMigrationPortworx=true", "CSIMigrationPortworx"),
            ("kubelet-arg=feature-gates=MemoryManager=true", "MemoryManager"),
        ],
    );
    assert_the_upgrade_is_refused(
        V36,
        V37,
        &[
            ("kubelet-arg=--containerd=/run/a.sock", "the flag containerd"),
            ("kubelet-arg=enable_load_reader", "the flag enable-load-reader"),
            ("kubelet-arg=feature-gates=SidecarContainers=true", "SidecarContainers"),
        ],
    );
}

#[cfg(unix)]
#[test]
fn a_server_does_not_go_to_v1_37_with_ingress_nginx_alone() {
    let settings = [
        ("kube-controller-manager-arg=concurrent-service-syncs=2", "concurrent-service-syncs"),
        ("ingress-controller=ingress-nginx", "only beside traefik"),
    ];
    assert_the_upgrade_is_refused(V36, V37, &settings);

    let mut node = member(V36, V37);
    let upgrade = upgrade_to(V37);
    for name in ["RKE2_INGRESS_CONTROLLER", "RKE_INGRESS_CONTROLLER"] {
        node.write("etc/default/rke2-server", format!("{name}=ingress-nginx\n"));
        node.refuses(&upgrade, 3, "config-invalid").says("/etc/default/rke2-server");
    }
    node = member(V36, V37);
    node.write(CONFIG, "ingress-controller: ingress-nginx\n");
    let fix = node.refuses(&upgrade, 3, "config-invalid").fix();
    node.follow(&fix, &upgrade).ok();
    node.assert_has(V37);
}

#[test]
fn a_target_that_is_newer_than_the_tables_is_said_once() {
    let newer = "v1.38.0+rke2r1";
    let node = Node::member(V36, &[V37, newer]);
    node.run(&["upgrade", "--version", V37]).ok().never_says("config.release");
    let upgrade = ["upgrade", "--version", newer];
    node.run(&upgrade).ok().check("config.release", "warn").says("up to v1.37");
    node.run(&["configure", "--set", "debug=true"]).ok().never_says("config.release");
}

#[test]
fn a_feature_gate_that_a_new_minor_may_lack_is_warned_of() {
    let patch = "v1.35.10+rke2r1";
    let node = Node::member(V35, &[patch, V36]);
    let gates = "kubelet-arg=feature-gates=AllBeta=true,MemoryQoS=true";
    node.run(&["configure", "--set", gates]).ok().never_says("config.release");
    node.run(&["upgrade", "--version", patch]).ok().never_says("config.release");
    let run = node.run(&["upgrade", "--version", V36]).ok();
    let run = run.check("config.release", "warn").says("gates of kubelet-arg: MemoryQoS");
    run.check("config.programs", "warn").says("own tables have judged the arguments of kubelet");
}

#[cfg(unix)]
#[test]
fn a_server_that_has_disabled_ingress_nginx_is_told_to_have_no_ingress() {
    let node = member(V36, V37);
    node.write(CONFIG, "ingress-controller: ingress-nginx\ndisable: [rke2-ingress-nginx]\n");
    let fix = node.refuses(&upgrade_to(V37), 3, "config-invalid").fix();
    assert!(fix.contains("`--set ingress-controller=none`"), "{fix}");
    node.follow(&fix, &upgrade_to(V37)).ok();
    node.assert_has(V37);
}
