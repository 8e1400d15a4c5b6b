//! Releases with one real component broken.

use crate::cluster::*;
use crate::machine::*;
use crate::support::advice;
use serde_json::json;

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_broken_kubelet_is_rolled_back() {
    let guest = etcd_only_server();
    assert_rolled_back(&guest, "bad-kubelet", NEW, "20m").says("the kubelet has crashed 3 times");
    assert_runs(&guest, NEW);
}

/// A pull that fails may yet succeed, so only the time-out ends this wait.
#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_release_that_lacks_an_image_is_rolled_back() {
    let guest = etcd_only_server();
    assert_rolled_back(&guest, "no-image-etcd", NEW, "2m")
        .says("the kubelet cannot pull the image of a static pod")
        .says("hardened-etcd:v1.34.3-rke2r2-lacking")
        .never_says("keeps crashing");

    assert_runs(&guest, NEW);
}

/// The broken controller manager is part of the node's life.
#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_broken_api_server_is_rolled_back() {
    let guest = server(NEW);
    assert_rolled_back(&guest, "bad-kube-apiserver", NEW, "20m")
        .says("kube-apiserver has crashed 3 times")
        .says("unknown flag: --no-such-flag");
    assert_runs(&guest, NEW);
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn the_printed_restore_brings_real_etcd_back_across_a_minor() {
    let guest = etcd_only_server();
    etcdctl(&guest, "put key before");
    guest.publish("v1.35.0+rke2r1", "sound");
    guest.run(&format!("upgrade {SOURCES} --channel v1.35")).ok();
    etcdctl(&guest, "put key after");

    let refusal = guest.run("rollback").fails(3, "check-failed");
    for step in advice::steps(&refusal.fix()) {
        if step.text.contains("every node") || step.text.contains("this server") {
            step.commands.iter().for_each(|command| drop(guest.sh(command)));
        }
    }
    assert_runs(&guest, NEW);
    assert_eq!(etcdctl(&guest, "get key --print-value-only"), "before");
    guest.run("status").ok().has(json!({"previous_version": null}));
}
