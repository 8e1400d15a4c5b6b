//! Releases with one real component broken.

use crate::cluster::*;
use crate::machine::*;
use serde_json::json;

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_broken_kubelet_is_rolled_back() {
    let guest = etcd_only_server();
    assert_rolled_back(&guest, "bad-kubelet", NEW, "").says("the kubelet has crashed 3 times");
    assert_runs(&guest, NEW);
}

/// A pull that fails may yet succeed, so only the time-out ends this wait.
#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_release_that_lacks_an_image_is_rolled_back() {
    let guest = etcd_only_server();
    assert_rolled_back(&guest, "no-image-etcd", NEW, "--timeout 2m --skip-check images.pull")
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
    assert_rolled_back(&guest, "bad-kube-apiserver", NEW, "")
        .says("kube-apiserver has crashed 3 times")
        .says("unknown flag: --no-such-flag");
    assert_runs(&guest, NEW);
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_restore_ends_real_pods_and_brings_etcd_back_across_a_minor() {
    let guest = etcd_only_server();
    etcdctl(&guest, "put key before");
    guest.publish("v1.35.0+rke2r1", "sound");
    guest.run(&format!("upgrade {SOURCES} --channel v1.35")).ok();
    etcdctl(&guest, "put key after");

    guest.run("rollback").fails(3, "check-failed").says("rollback --restore");
    guest.run("rollback --restore --yes").ok();
    assert_runs(&guest, NEW);
    assert_eq!(etcdctl(&guest, "get key --print-value-only"), "before");
    guest.run("status").ok().has(json!({"previous_version": null}));
}
