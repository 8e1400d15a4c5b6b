//! `status` and `doctor` on a real etcd that is cut off, and on a server with a snapshot.

use crate::machines::*;
use crate::site::Site;
use crate::support::run::eventually;
use serde_json::json;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

const DOCTOR: &str = "doctor --skip-check host,registry";

#[test]
fn a_partition_is_named_while_it_lasts_and_leaves_nothing_behind() {
    let [s1, s2, s3] = machines();
    found_a_cluster(&[&s1, &s2, &s3], &format!("--version {NEW}"));
    s1.sh("for chain in INPUT OUTPUT; do for end in --dport --sport; do
             iptables -A $chain ! -s 127.0.0.1 -p tcp $end 2380 -j DROP
           done; done
           iptables -I INPUT -i lo -j ACCEPT; iptables -I OUTPUT -o lo -j ACCEPT");
    eventually("s1 has lost its API", || run(&s1, "status").json()["healthy"] == false);
    let doctor = run(&s1, DOCTOR).fails(3, "check-failed").never_says("CNI");
    doctor.names_first("log.etcd-quorum", "2380").says("has no quorum");
    run(&s1, "status --check").fails(8, "not-well");
    await_a_leader(&s2);
    run(&s2, DOCTOR).says("the others have a quorum").never_says("--cluster-reset");

    s1.sh("iptables -F");
    await_a_leader(&s1);
    let healed = Instant::now();
    loop {
        let doctor = run(&s1, DOCTOR).never_says("--cluster-reset").never_says("has no quorum");
        if doctor.faults().is_empty() {
            break;
        }
        assert!(healed.elapsed() < Duration::from_secs(300), "{:#?}", doctor.faults());
        sleep(Duration::from_secs(10));
    }
}

#[test]
fn status_has_the_newest_snapshot_and_a_missing_leader() {
    let site = Site::boot(&["s1"]);
    site.describe(OLD, "servers: {hosts: [s1]}");
    site.run("apply --new").ok();
    let server = site.host_with_the_program("s1");
    server.sh("/usr/local/bin/rke2 etcd-snapshot save --name by-hand");
    let snapshot =
        site.run("status --check --skip-check host").ok().json()["newest_snapshot"].clone();
    assert!(snapshot["host"] == "s1" && snapshot["path"].to_string().contains("by-hand"));

    // The controller manager of this server has died, and its Lease has yet to run out.
    let renewed = humantime::format_rfc3339_micros(SystemTime::now() - Duration::from_secs(10));
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
        "metadata": {"name": "kube-controller-manager", "namespace": "kube-system"},
        "spec": {"holderIdentity": "s1_1234", "renewTime": renewed.to_string()},
    });
    kubectl(server, &format!("create -f - <<EOF\n{lease}\nEOF"));
    run(server, "status --check").fails(8, "not-well").says("has no leader yet");
}
