//! Each of these does what a fix says, and sees the fault gone.

use crate::container::*;
use crate::preparation::KERNEL;
use crate::support::advice;
use crate::upgrades::{assert_runs, server};

#[test]
fn a_node_that_is_not_running_is_started() {
    let node = Container::boot();
    node.follow(&node.sh("rke2-install 2>&1 | grep 'not running'"));
    assert_runs(&node, V1);
    node.sh("systemctl stop rke2-server");
    node.follow(&node.run("doctor").fix_of("node.health"));
    assert_runs(&node, V1);
}

#[test]
fn a_name_that_the_certificate_lacks_is_added() {
    let node = server(V1);
    let kubeconfig = "generate kubeconfig --address 127.0.0.7";
    node.follow(&node.run(kubeconfig).ok().fix_of("server.name"));
    node.run(kubeconfig).ok().never_says("tls-san");
}

#[test]
fn what_a_profile_needs_is_set_up_by_hand() {
    let node = Container::boot();
    node.sh(KERNEL);
    node.run("").ok();
    node.sh("mkdir -p /etc/rancher/rke2; echo 'profile: cis' >/etc/rancher/rke2/config.yaml");
    let fix_after_a_start = |id: &str| {
        node.sh("! systemctl restart rke2-server");
        node.run("status --wait").fails(6, "unhealthy").fix_of(id)
    };
    let fix = fix_after_a_start("log.cis-sysctl");
    let file = fix.split(' ').find(|word| word.ends_with(".conf")).unwrap();
    node.sh(&format!("cp /usr/local/{file} /etc/sysctl.d; {} || true", advice::commands(&fix)[0]));
    node.follow(&fix_after_a_start("log.etcd-account"));
    node.sh("systemctl restart rke2-server");
    node.run("status --wait").ok();
}
