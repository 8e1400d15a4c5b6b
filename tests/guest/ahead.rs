//! The real programs of v1.34, from a real image in the real containerd, judge a v1.33 server's config.

use crate::cluster::*;
use crate::machine::*;
use crate::support::run::Run;
use serde_json::json;

const OLD_MINOR: &str = "v1.33.4+rke2r1";
const CONFIG: &str = "/etc/rancher/rke2/config.yaml";

/// The failures of the check, each up to the program's own words.
fn refusals(run: &Run) -> Vec<String> {
    let json = run.json();
    let checks = json["checks"].as_array().unwrap().iter();
    let failed =
        checks.filter(|check| check["id"] == "config.programs" && check["status"] == "fail");
    failed
        .map(|check| check["message"].as_str().unwrap().split(", which").next().unwrap().into())
        .collect()
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn the_next_minor_itself_refuses_a_flag_and_a_gate_that_no_table_has() {
    let guest = Guest::for_a_minor_upgrade().with_the_program();
    guest.sh("mount -o ro /dev/vdb /mnt; cp -r /mnt/v1.33.4 /mnt/ctr /usr/lib/rig; umount /mnt");
    guest.publish(OLD_MINOR, "sound");
    // v1.33 runs with each of these.
    let arguments = [
        "kube-apiserver-arg=enable-admission-plugins=NodeRestriction",
        "kube-controller-manager-arg=feature-gates=JobPodReplacementPolicy=false",
        "kube-scheduler-arg=feature-gates=QOSReserved=true",
        "kube-proxy-arg=feature-gates=QOSReserved=true",
        "kubelet-arg=feature-gates=NodeSwap=false,QOSReserved=true",
        "kubelet-arg+=register-schedulable=true",
    ];
    let sets = arguments.map(|argument| format!("--set {argument}")).join(" ");
    guest.run(&format!("--version {OLD_MINOR} {} {sets}", server_options())).ok();
    let state = || {
        guest.sh(&format!("systemctl show -p MainPID rke2-server; pgrep -x kubelet; cat {CONFIG}"))
    };
    let before = state();
    let line_of = |text: &str| {
        let number = guest.sh(&format!("grep -n {text} {CONFIG} | cut -d: -f1"));
        format!("{CONFIG}, line {number}")
    };

    // The one flag that v1.34 has dropped is in the tables, so those are turned off. The flag that
    // the run adds is in no table at all.
    let upgrade = format!("upgrade {SOURCES} --version {NEW} --skip-check etcd.version");
    let refused = guest
        .run(&format!(
            "{upgrade} --skip-check config.release --set kube-scheduler-arg+=never-known"
        ))
        .fails(3, "config-invalid")
        .has(json!({"changed": false, "version": OLD_MINOR}))
        .says("the kube-apiserver of v1.34.3+rke2r1 accepts its arguments")
        .says("the kube-proxy of v1.34.3+rke2r1 accepts its arguments")
        .never_says("own tables");
    let found = refusals(&refused);
    assert_eq!(found.len(), 4, "{found:#?}");
    assert!(found[1].ends_with("kube-scheduler-arg has the flag never-known"), "{found:#?}");
    let ends = [
        "kube-controller-manager-arg has the feature gate JobPodReplacementPolicy",
        "kubelet-arg has the flag register-schedulable",
        "kubelet-arg has the feature gate NodeSwap",
    ];
    assert_eq!(found[0], format!("{}: {}", line_of("JobPodReplacementPolicy"), ends[0]));
    assert!(found[2].ends_with(ends[1]) && found[3].ends_with(ends[2]), "{found:#?}");
    assert_eq!(state(), before);
    let containers =
        "/usr/lib/rig/ctr -a /run/k3s/containerd/containerd.sock -n k8s.io containers list -q";
    assert!(!guest.sh(containers).contains("rke2-install"));
    guest.sh("test ! -e /run/containerd/fifo");

    let mended =
        "--unset kube-controller-manager-arg --set kubelet-arg=feature-gates=QOSReserved=true";
    guest
        .run(&format!("{upgrade} {mended}"))
        .ok()
        .says("the kubelet of v1.34.3+rke2r1 accepts its arguments")
        .check("version.apis", "pass")
        .never_says("own tables");
    assert_runs(&guest, NEW);
}
