//! Public reports of nodes that did not come up, played again with our own inputs. A bare number is
//! an issue of rancher/rke2. The cause that each thread settles on is model-labelled.
//!
//! These need a running service. `src/diagnosis/reports.rs` has those that are only log lines.

use crate::scenes::*;
use crate::support::pki::Identity;
use serde_json::json;
use std::time::Duration;

const NO_ETCD: &str = r#"{"level":"warn","logger":"etcd-client","msg":"retrying of unary invoker failed","error":"dial tcp 127.0.0.1:2379: connect: connection refused"}
level=error msg="Failed to check local etcd status for learner management: context deadline exceeded""#;
const NOT_A_MEMBER: &str = r#"level=info msg="Failed to test data store connection: this server is a not a member of the etcd cluster. Found [a-0a1b2c3d=https://192.0.2.1:2380], expect: a-0a1b2c3d=https://192.0.2.2:2380"
!hang"#;

fn no_network(error: &str) -> String {
    format!(
        r#"level=error msg="RunPodSandbox for &PodSandboxMetadata{{Name:web-1,Uid:0c1,Namespace:default,Attempt:0,}} failed, error" error="failed to setup network for sandbox \"7a\": {error}""#
    )
}

fn assert_all_are_named(cases: &[Case]) {
    let missed = misses(cases);
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
#[rustfmt::skip]
fn of_components_that_end() {
    assert_all_are_named(&[
        ("851", "host.cis", "", |s| s.config("profile: cis")),
    ]);
}

#[test]
#[rustfmt::skip]
fn of_servers_and_their_addresses() {
    assert_all_are_named(&[
        ("618", "server.etcd", "127.0.0.5:22379", |s| s.joins(&[22380], |_| {}).says("at-etcd", &format!("{NO_ETCD}\n!hang"))),
        ("2461", "server.etcd", "127.0.0.5:22380", |s| s.joins(&[22379], |_| {}).says("at-etcd", &format!("{NO_ETCD}\n!hang"))),
        ("1992", "server.etcd", "another node-ip", |s| s
            .joins(&ETCD_PORTS, |first| first.members = vec![member("first", "127.0.0.6")]).says("at-etcd", &format!("{NO_ETCD}\n!hang"))),
        ("868", "server.etcd", "--node-ip 127.0.0.1", |s| s
            .joins(&ETCD_PORTS, |_| {}).sh("ip address add 192.0.2.7/32 dev lo; sed -i 's/^node-ip.*/node-ip: 192.0.2.7/' /etc/rancher/rke2/config.yaml")
            .says("at-etcd", &format!("{NO_ETCD}\n!hang"))),
        ("4777", "server.reachable", "port 9345 is open", |s| s.config("server: https://127.0.0.6:9345\ntoken: a")),
        ("120", "config.server", "not an https:// URL", |s| s
            .sh("printf 'RKE2_URL=127.0.0.6:9345\\nRKE2_TOKEN=a\\n' >/etc/default/rke2-server")),
        ("6270", "etcd.address", "etcd knows this server as 192.0.2.1", |s| s
            .config("node-ip: 127.0.0.1").file("DATA/server/db/etcd/member/wal/0.wal", "")
            .file("DATA/server/db/etcd/config", "name: a-0a1b2c3d\ninitial-cluster: a-0a1b2c3d=https://192.0.2.1:2380\n")
            .says("at-etcd", &format!("{NO_ETCD}\n!hang"))),
        ("3998", "log.etcd-address", "192.0.2.1", |s| s.sh("ip address add 192.0.2.2/32 dev lo").says("at-api", NOT_A_MEMBER)),
    ]);
}

#[test]
#[rustfmt::skip]
fn of_the_runtime_and_the_network() {
    assert_all_are_named(&[
        ("10069", "node.network-pod", "r.example/klipper-helm", |s| s
            .api(not_ready(), json!([waiting_pod("helm-install-rke2-canal-x", "ImagePullBackOff", "Back-off pulling image r.example/klipper-helm")])).comes_up()),
        ("rke2-ansible 165", "config.kube-proxy", "kubeProxyReplacement", |s| s
            .config("cni: cilium\ndisable-kube-proxy: true")
            .api(not_ready(), json!([waiting_pod("cilium-x", "CrashLoopBackOff", "back-off 40s")]))
            .sh("rke2-install --start --skip-check config.kube-proxy")
            .file("/var/log/pods/kube-system_cilium-x_0c1/main/3.log", "level=error msg=\"Unable to contact k8s api-server\" error=\"dial tcp 10.43.0.1:443: i/o timeout\"\n")),
        ("4478", "log.node-password", "kubectl delete node", |s| s
            .as_an_agent().config("node-name: a").joins(&[], |first| first.taken_names = vec!["a".into()])),
        ("2697", "log.tunnel", "websocket: bad handshake", |s| s
            .as_an_agent().joins(&[], |_| {})
            .says("at-containerd", "level=error msg=\"Failed to connect to proxy\" error=\"websocket: bad handshake\"\n!hang")),
        ("rancher/rancher 41125", "node.certificate", "Delete kube-scheduler.crt", |s| s
            .config("kube-scheduler-arg: [cert-dir=/certs]").comes_up()
            .file("/certs/kube-scheduler.crt", &Identity::ca("ca", &[]).issue_ending_in(-3).pem)),
    ]);
}

#[test]
#[rustfmt::skip]
fn of_mixed_causes() {
    assert_all_are_named(&[
        ("5654", "", "quorum", |s| s
            .says("etcd", "{\"level\":\"info\",\"logger\":\"raft\",\"msg\":\"8e9e is starting a new election at term 4\"}\n{\"level\":\"warn\",\"msg\":\"prober detected unhealthy status\",\"error\":\"dial tcp 192.0.2.2:2380: i/o timeout\"}")
            .says("at-api", &format!("{NO_ETCD}\n!hang"))),
        ("rancher/rke 3032", "", "other type's service", |s| s.comes_up().sh("systemctl start --no-block rke2-agent; sleep 1")),
        ("2562", "", "encryption-state.json", |s| s
            .config("disable-etcd: true").joins(&ETCD_PORTS, |_| {}).file("DATA/server/db/etcd/member/wal/0.wal", "")
            .says("at-bootstrap", "level=fatal msg=\"DATA/server/cred/encryption-state.json, DATA/server/cred/encryption-config.json newer than datastore and could cause a cluster outage\"\n!exit")),
        ("4744", "", "registries.yaml does not parse", |s| s
            .file("/etc/rancher/rke2/registries.yaml", "mirrors:\n  docker.io\n    endpoint:\n      - \"https://r.example\"\n")
            .says("at-bootstrap", "level=fatal msg=\"yaml: line 3: mapping values are not allowed in this context\"\n!exit")),
        ("1702", "", "clock", |s| s
            .says("at-containerd", "level=error msg=\"Failed to connect to proxy\" error=\"x509: certificate has expired or is not yet valid: current time 2026-01-01T02:00:00Z is before 2026-01-01T10:00:00Z\"\n!hang")
            .file("DATA/agent/serving-kubelet.crt", &Identity::ca("ca", &[]).issue_for_later(Duration::from_secs(28_800)).pem)),
        ("harvester 2860", "", "clock", |s| s
            .says("at-api", "level=info msg=\"Waiting to retrieve kube-proxy configuration; server is not ready: CA cert validation failed: x509: certificate has expired or is not yet valid: current time 2026-01-01T07:59:00Z is before 2026-01-01T08:16:15Z\"\n!hang")
            .file("DATA/agent/serving-kubelet.crt", &Identity::ca("ca", &[]).issue_for_later(Duration::from_secs(1_000)).pem)),
        ("k3s 4768", "", "settings differ", |s| s
            .joins(&ETCD_PORTS, |_| {})
            .says("at-bootstrap", "level=fatal msg=\"starting kubernetes: preparing server: critical configuration value mismatch\"\n!exit")),
        ("3361", "", "iptables", |s| s
            .says("containerd", &no_network(r#"plugin type=\"portmap\" failed (add): failed to open iptables: exec: \"iptables\": executable file not found in $PATH"#))
            .comes_up().sh("rm /usr/sbin/iptables")),
        ("11130", "", "ipset", |s| s
            .api(ready(), json!([{
                "metadata": {"name": "rke2-canal-x", "namespace": "kube-system", "uid": "0c1"},
                "status": {"containerStatuses": [{"name": "main", "ready": false, "state": {"running": {"startedAt": "2001-01-01T00:00:00Z"}}}]},
            }])).comes_up()
            .file("/var/log/pods/kube-system_rke2-canal-x_0c1/main/0.log", "2026-01-01 01:41:23.882 [WARNING][66] felix/ipsets.go 864: Failed to complete ipset restore\n2026-01-01 01:41:24.000 [INFO][66] felix/health.go 1: Reporter is not ready\n")),
    ]);
}

#[test]
#[rustfmt::skip]
fn of_further_mixed_causes() {
    assert_all_are_named(&[
        ("2323", "", "agent-token", |s| s
            .joins(&ETCD_PORTS, |_| {})
            .says("at-bootstrap", "level=fatal msg=\"starting kubernetes: preparing server: https://127.0.0.5:19345/v1-rke2/config: 401 Unauthorized\"\n!exit")),
        ("2242", "", "nil pointer evaluating", |s| s
            .api(not_ready(), json!([waiting_pod("helm-install-rke2-cilium-x", "CrashLoopBackOff", "back-off 40s restarting failed container")])).comes_up()
            .file("/var/log/pods/kube-system_helm-install-rke2-cilium-x_0c1/main/0.log", "+ helm_v3 install rke2-cilium /tmp/rke2-cilium.tgz\nError: template: rke2-cilium/templates/_helpers.tpl:9:14: executing \"registry\" at <.Values.global.registry>: nil pointer evaluating interface {}.global\n+ exit\n")),
        ("1554", "", "/install-cni.sh", |s| s
            .api(not_ready(), json!([waiting_pod("rke2-canal-x", "RunContainerError", "failed to create containerd task: exec: \"/install-cni.sh\": stat /install-cni.sh: no such file or directory: unknown")])).comes_up()),
    ]);
}
