//! A cluster with etcd-only servers comes back from one backup: on its own machines, and on new ones.

use crate::machines::{NEW, copy, kubectl, members, nodes, printed, run, write, written};
use crate::site::*;
use crate::support::run::Finish;

const ETCD_ONLY: &str =
    "{disable-apiserver: true, disable-controller-manager: true, disable-scheduler: true}";
const OLD_HOSTS: [&str; 4] = ["s1", "s2", "s3", "w1"];
const NEW_HOSTS: [&str; 4] = ["n1", "n2", "n3", "n4"];

/// `more` has further keys of the servers.
fn describe(site: &Site, [first, second, third, agent]: [&str; 4], more: &str) {
    site.describe(
        NEW,
        &format!(
            "servers:\n  hosts:\n  - {{host: {first}, config: {ETCD_ONLY}}}\n  \
             - {{host: {second}, config: {ETCD_ONLY}}}\n  \
             - {{host: {third}, config: {{disable-etcd: true}}}}\n{more}\
             agents: {{general: {{hosts: [{agent}]}}}}"
        ),
    );
}

#[test]
fn split_roles_come_back_on_the_same_machines_and_on_new_ones() {
    let site = Site::boot(&[OLD_HOSTS, NEW_HOSTS].concat());
    site.write("audit", "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}");
    site.write("for-agents", "for-agents");
    let settings = "  config: {cni: calico, cluster-cidr: 10.50.0.0/16, etcd-s3-bucket: ours, \
                    audit-policy-file: /etc/audit.yaml, agent-token-file: /etc/for-agents}\n  \
                    files: {/etc/audit.yaml: audit, /etc/for-agents: for-agents}\n";
    describe(&site, OLD_HOSTS, settings);
    site.run("apply --new").ok();
    write(site.host("s3"), "before");
    site.host("s1").sh("echo NO_PROXY=10.9.0.1 >/etc/default/rke2-server");
    site.run("backup --output kept.tar").ok();
    write(site.host("s3"), "after");

    restore_node_by_node(&site);
    restore_on_new_machines(&site);
}

/// Through s2, whose config names s1 as its server, while no API server runs.
fn restore_node_by_node(site: &Site) {
    let [s1, s2, s3, w1] = OLD_HOSTS.map(|name| site.host(name));
    copy(&site.operator, s2, &format!("{HOME}/kept.tar"));
    for host in [s1, s2, s3, w1] {
        host.sh("ln -s /usr/local/bin/rke2-install /usr/bin/");
    }
    for peer in [s3, s1] {
        run(peer, "stop --pods --skip-check etcd.quorum").ok();
    }
    let restore = format!("rke2-install restore {HOME}/kept.tar --yes --timeout 2m");
    let rejoin = printed(&s2.command(&restore).finish().ok(), "rejoin");
    for peer in [s1, s3] {
        run(peer, &format!("{rejoin} --yes")).ok();
    }
    run(w1, "restart").ok();
    assert_eq!((written(s3), members(s1).join(" ")), ("before".into(), "s1 s2".into()));
}

/// They have the old names, other addresses and other node passwords. The file names no setting.
fn restore_on_new_machines(site: &Site) {
    for (old, new) in OLD_HOSTS.iter().zip(NEW_HOSTS) {
        site.host(new).sh(&format!("hostname {old}; echo 127.0.1.1 {old} >>/etc/hosts"));
    }
    describe(site, NEW_HOSTS, "");
    let refused = site.run("restore kept.tar --yes").fails(3, "check-failed");
    refused.says("etcd still runs on 10.9.0.1, 10.9.0.2");
    site.host("n1").sh("! test -e /usr/local/bin/rke2");
    for name in OLD_HOSTS {
        run(site.host(name), "stop --pods --skip-check etcd.quorum").ok();
    }

    // The first attempt leaves n1 with the CA that a reset throws away.
    let n1 = site.host("n1");
    n1.sh("mkdir /scene; printf 'level=fatal msg=\"no images\"\n!exit' >/scene/at-reset-images");
    site.run("restore kept.tar --yes").fails(6, "unhealthy").says("no images");
    site.run("apply").fails(3, "check-failed").check("cluster.new", "fail");
    n1.sh("rm /scene/at-reset-images");
    site.run("restore kept.tar --yes").ok();
    let [n1, n2, n3, _] = NEW_HOSTS.map(|name| site.host(name));
    assert_eq!((written(n3), members(n2).join(" ")), ("before".into(), "s1 s2".into()));
    assert_eq!(nodes(n3), "s1 s2 s3 w1");
    let addresses = kubectl(n3, "get nodes -o jsonpath='{.items[*].status.addresses[0].address}'");
    assert_eq!(addresses, "10.9.0.5 10.9.0.6 10.9.0.7 10.9.0.8");
    // RKE2 finds a wrong agent token or node password only at a later start.
    site.run("restart").ok();
    site.assert_is_settled(NEW);
    for server in [n1, n2, n3] {
        let config = server.sh(&format!("cat {CONFIG} {CONFIG}.d/* /etc/audit.yaml"));
        let has_all =
            ["calico", "10.50.0.0/16", "ours", "Policy"].map(|text| config.contains(text));
        assert_eq!(has_all, [true; 4], "{config}");
        server.sh("grep 10.9.0.5,10.9.0.6,10.9.0.7 /etc/default/rke2-server");
        assert!(!config.contains("10.9.0.1") && !config.contains("10.9.0.2"), "{config}");
    }
}
