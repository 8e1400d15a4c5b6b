//! Public reports of nodes that did not come up, played again with our own inputs. A bare number is
//! an issue of rancher/rke2. The cause that each thread settles on is model-labelled.
//!
//! These are only files and log lines. `tests/systemd/reports.rs` has those that need a running service.

use super::scenes::{Scene, assert_all_are_named};

const NO_ETCD: &str = r#"{"level":"warn","logger":"etcd-client","msg":"retrying of unary invoker failed","error":"dial tcp 127.0.0.1:2379: connect: connection refused"}
level=error msg="Failed to check local etcd status for learner management: context deadline exceeded""#;
const NO_API: &str = r#"E "Unable to register node with API server" err="Post \"https://127.0.0.1:6443/api/v1/nodes\": connection refused""#;
const NOT_A_MEMBER: &str = r#"level=info msg="Failed to test data store connection: this server is a not a member of the etcd cluster. Found [a-0a1b2c3d=https://192.0.2.1:2380], expect: a-0a1b2c3d=https://192.0.2.2:2380"
!hang"#;

pub fn sandbox(error: &str) -> String {
    format!(
        r#"{NO_API}
E "Error syncing pod, skipping" err="failed to \"CreatePodSandbox\" for \"etcd-a_kube-system(0c1)\": rpc error: code = Unknown desc = {error}" pod="kube-system/etcd-a""#
    )
}

pub fn no_network(error: &str) -> String {
    format!(
        r#"level=error msg="RunPodSandbox for &PodSandboxMetadata{{Name:web-1,Uid:0c1,Namespace:default,Attempt:0,}} failed, error" error="failed to setup network for sandbox \"7a\": {error}""#
    )
}

#[test]
fn a_403_for_a_new_node_with_a_bootstrap_token_may_come_from_an_etcd_only_server() {
    let names_it = |token: &str, has_joined: bool| {
        let mut scene = Scene::new();
        if has_joined {
            scene.file("DATA/agent/client-kubelet.crt", "");
        }
        let line = "level=info msg=\"Node password rejected, duplicate hostname\"\n!hang";
        let checks =
            scene.config(&format!("token: {token}")).says("at-bootstrap", line).diagnosed();
        let found = checks.iter().find(|check| check.id.name() == "log.node-password").unwrap();
        found.fix.as_ref().unwrap().to_string().contains("etcd-only")
    };
    assert!(names_it("abcdef.0123456789abcdef", false));
    assert!(!names_it("abcdef.0123456789abcdef", true) && !names_it("password", false));
}

#[test]
#[rustfmt::skip]
fn of_components_that_end() {
    assert_all_are_named(&[
        ("3820", "config.release", "line 2: kube-apiserver-arg has the admission plugin PodSecurityPolicy", |s| s
            .config("kube-apiserver-arg:\n- enable-admission-plugins=NodeRestriction,PodSecurityPolicy")
            .says("kube-apiserver", "E \"command failed\" err=\"enable-admission-plugins plugin \\\"PodSecurityPolicy\\\" is unknown\"\n!exit")),
        ("5107", "config.release", "the feature gate LocalStorageCapacityIsolation", |s| s
            .config("kubelet-arg: [feature-gates=LocalStorageCapacityIsolation=true]")
            .says("kubelet", "E \"command failed\" err=\"unrecognized feature gate: LocalStorageCapacityIsolation\"\n!exit")),
        ("4384", "config.release", "the feature gate CSIMigrationAWS", |s| s
            .config("kubelet-arg: [streaming-connection-idle-timeout=5m, feature-gates=CSIMigrationAWS=false]")
            .says("kubelet", "E \"command failed\" err=\"unrecognized feature gate: CSIMigrationAWS\"\n!exit")),
        ("4972", "log.kubelet-config", "/etc/k.yaml comes from kubelet-arg in /etc/rancher/rke2/config.yaml, line 1", |s| s
            .config("kubelet-arg: [config=/etc/k.yaml]").file("/etc/k.yaml", "maxPods: 200\n")
            .says("kubelet", "E \"command failed\" err=\"failed to load kubelet config file, path: /etc/k.yaml, error: Object 'Kind' is missing\"\n!exit")),
        ("8928", "log.argument", "the kubelet refuses one of its arguments", |s| s
            .says("kubelet", "E \"command failed\" err=\"failed to parse kubelet flag: unknown flag: --cloud-config\"\n!exit")),
        ("4479", "log.port", "0.0.0.0:2381 comes from etcd-arg", |s| s
            .config("etcd-arg: ['listen-metrics-urls=http://0.0.0.0:2381']")
            .says("at-bootstrap", "level=fatal msg=\"starting kubernetes: preparing server: listen tcp 0.0.0.0:2381: bind: address already in use\"\n!exit")),
        ("3948", "log.etcd-damaged", "rke2-install restore FILE", |s| s
            .says("at-bootstrap", "panic: freepages: failed to get all reachable pages\n\ngoroutine 9 [running]:\ngo.etcd.io/bbolt.(*DB).freepages.func2(0xc0)\n\t/go/db.go:1056 +0x99\n!exit")),
        ("5094", "log.etcd-damaged", "slice bounds", |s| s
            .says("at-bootstrap", "panic: runtime error: slice bounds out of range [:8] with capacity 5\n\ngoroutine 1 [running]:\ngo.etcd.io/etcd/server/v3/mvcc.bytesToRev(...)\n!exit")),
        ("7263", "log.etcd-damaged", "v3 backend", |s| s
            .says("etcd", "{\"level\":\"panic\",\"msg\":\"failed to recover v3 backend from snapshot\",\"error\":\"failed to find database snapshot file\"}\n!exit")),
        ("4034", "log.newer-files", "server/cred/passwd", |s| s
            .says("at-bootstrap", "level=fatal msg=\"DATA/server/cred/passwd newer than datastore and could cause a cluster outage\"\n!exit")),
        ("8269", "", "clusterrole", |s| s
            .says("at-ready", "level=fatal msg=\"clusterrole: EnsureRBACPolicy failed: unable to initialize roles: timed out waiting for the condition\"\n!exit")),
        ("rancher/rancher 36759", "log.etcd-slow", "SSD", |s| s
            .says("etcd", "{\"level\":\"warn\",\"msg\":\"apply request took too long\",\"took\":\"2.1s\"}")
            .says("kube-controller-manager", "F leaderelection lost\n!exit")),
        ("11056", "", "failed to reconcile with local datastore", |s| s
            .says("at-bootstrap", "level=fatal msg=\"preparing server: failed to reconcile with local datastore: context deadline exceeded\"\n!exit")),
    ]);
}

#[test]
#[rustfmt::skip]
fn of_servers_and_their_addresses() {
    assert_all_are_named(&[
        ("3562", "log.etcd-peer", "NAT", |s| s
            .says("etcd", r#"{"level":"warn","msg":"rejected connection","remote-addr":"192.0.2.9:4100","error":"tls: \"192.0.2.9\" does not match any of DNSNames [\"localhost\"]"}"#)
            .says("at-api", &format!("{NO_ETCD}\n!hang"))),
        ("5651", "log.etcd-address", "--cluster-reset", |s| s.says("at-api", NOT_A_MEMBER)),
        ("3176", "log.address", "192.0.2.1:2380", |s| s
            .says("etcd", "{\"level\":\"fatal\",\"msg\":\"discovery failed\",\"error\":\"listen tcp 192.0.2.1:2380: bind: cannot assign requested address\"}\n!exit")),
        ("1263", "log.etcd-address", "--node-ip", |s| s.config("node-external-ip: 192.0.2.2").says("at-api", NOT_A_MEMBER)),
        ("347", "log.etcd-learner", "another server is joining", |s| s
            .says("at-etcd", "level=info msg=\"Waiting for other members to finish joining etcd cluster: etcdserver: too many learner members in cluster\"\n!hang")),
        ("rancher/rancher 39109", "log.etcd-learner", "one at a time", |s| s
            .says("at-etcd", "level=fatal msg=\"ETCD join failed: etcdserver: too many learner members in cluster\"\n!exit")),
    ]);
}

#[test]
#[rustfmt::skip]
fn of_the_runtime_and_the_network() {
    assert_all_are_named(&[
        ("10293", "config.named-file", "config-v3.toml.tmpl replaces all", |s| s
            .file("DATA/agent/etc/containerd/config-v3.toml.tmpl", "version = 3\n")
            .says("containerd", "level=warning msg=\"waiting for response from boltdb open\"")
            .says("at-containerd", "level=info msg=\"Waiting for containerd startup: no such file or directory\"\n!hang")),
        ("4119", "config.named-file", "template", |s| s.file("DATA/agent/etc/containerd/config.toml.tmpl", "[plugins.cri]\nmax_container_log_line_size = 99\n")
            .says("no-etcd", &sandbox("no runtime for \\\"\\\" is configured"))),
        ("6814", "log.filesystem", "RAM disk", |s| s.says("no-etcd", &sandbox("runc create failed: error jailing process inside rootfs: pivot_root .: invalid argument: unknown"))),
        ("5093", "log.security-module", "rke2-selinux", |s| s.says("no-etcd", &sandbox("runc create failed: write /proc/self/attr/keycreate: invalid argument: unknown"))),
        ("1830", "log.pod-image", "sandbox image", |s| s.says("no-etcd", &sandbox("failed to get sandbox image \\\"r.example/pause:3.6\\\": no such host"))),
        ("rke2-selinux 65", "log.pod-network", "portmap", |s| s
            .says("containerd", &no_network(r#"plugin type=\"portmap\" failed (add): failed to find plugin \"portmap\" in path [/opt/cni/bin]"#))),
        ("4924", "log.pod-network", "CONTAINERD_NO_PROXY", |s| s
            .says("containerd", &no_network(r#"plugin type=\"calico\" failed (add): Get \"https://10.43.0.1:443/apis\": x509: certificate is valid for 192.0.2.3"#))),
    ]);
}

#[test]
#[rustfmt::skip]
fn of_mixed_causes() {
    assert_all_are_named(&[
        ("5923", "", "cpu.weight", |s| s.says("no-etcd", &sandbox("runc create failed: error setting cgroup config for procHooks process: openat2 /sys/fs/cgroup/kubepods.slice/a.scope/cpu.weight: no such file or directory: unknown"))),
        ("rancher/rancher 54944", "", "must match public address family", |s| s
            .config("service-cidr: fd00:43::/112,10.43.0.0/16")
            .says("kube-apiserver", "E \"command failed\" err=\"service IP family \\\"fd00:43::/112\\\" must match public address family \\\"192.0.2.1\\\"\"\n!exit")),
        ("2524", "", "usePodCidrIPv6", |s| s.says("containerd", &no_network("invalid CIDR address: usePodCidrIPv6"))),
        ("2291", "", "encryption-config.json", |s| s
            .says("at-bootstrap", "level=fatal msg=\"DATA/server/cred/encryption-config.json newer than datastore and could cause cluster outage\"\n!exit")),
        ("6250", "", "use the new token", |s| s
            .says("at-bootstrap", "level=fatal msg=\"Failed to reconcile with temporary etcd: bootstrap data already found and encrypted with different token\"\n!exit")),
        ("3813", "", "audit.k8s.io/v1beta1", |s| s
            .config("audit-policy-file: /etc/audit.yaml").file("/etc/audit.yaml", "apiVersion: audit.k8s.io/v1beta1\nkind: Policy\n")
            .says("kube-apiserver", "E \"command failed\" err=\"loading audit policy file: failed decoding: no kind \\\"Policy\\\" is registered for version \\\"audit.k8s.io/v1beta1\\\": from file /etc/audit.yaml\"\n!exit")),
        ("4313", "", "umask", |s| s
            .says("etcd", "{\"level\":\"warn\",\"msg\":\"failed to verify flags\",\"error\":\"open DATA/server/db/etcd/config: permission denied\"}\n!exit")),
        ("3454", "", "fapolicyd", |s| s
            .says("at-containerd", "containerd: fork/exec DATA/bin/containerd: operation not permitted\n!exit")),
        ("5658", "", "certificate is not trusted", |s| s
            .says("no-etcd", &sandbox("failed to pull image \\\"r.example/pause:3.6\\\": x509: certificate signed by unknown authority"))),
        ("8498", "", "missing kernel module", |s| s
            .says("kube-proxy", "E \"command failed\" err=<\n\tiptables is not available on this host\n\tExtension MARK revision 0 not supported, missing kernel module?\n >\n!exit")),
        ("3859", "", "res: memory", |s| s
            .says("no-kube-apiserver", "I \"Failed to admit pod, unexpected error while attempting to recover from admission failure\" pod=\"kube-system/kube-apiserver-a\" err=\"preemption: no set of running pods found to reclaim resources: [(res: memory, q: 119537664), ]\"")),
    ]);
}

#[test]
#[rustfmt::skip]
fn of_further_mixed_causes() {
    assert_all_are_named(&[
        ("1503", "", "apparmor_parser", |s| s
            .says("no-kube-apiserver", &format!("{NO_API}\n{}", r#"E "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"kube-apiserver\" with CreateContainerError: get apparmor_parser version: exec: \"apparmor_parser\": executable file not found in $PATH" pod="kube-system/kube-apiserver-a""#))),
        ("248", "", "runtime image", |s| s
            .file("DATA/agent/images/rke2-images.linux-amd64.tar", "")
            .says("at-bootstrap", "level=info msg=\"Pulling runtime image index.docker.io/rancher/rke2-runtime:v1.33.1-rke2r1\"\nlevel=fatal msg=\"Get \\\"https://index.docker.io/v2/\\\": dial tcp 192.0.2.7:443: i/o timeout\"\n!exit")),
        ("7941", "", "vm/overcommit_memory", |s| s
            .says("kubelet", "E \"Failed to start ContainerManager\" err=\"[invalid kernel flag: vm/overcommit_memory, expected value: 1, actual value: 0, invalid kernel flag: kernel/panic, expected value: 10, actual value: 0]\"\n!exit")),
        ("9432", "", "cannot access data directory", |s| s
            .says("etcd", "{\"level\":\"warn\",\"msg\":\"failed to start etcd\",\"error\":\"cannot access data directory: open DATA/server/db/etcd/.touch: permission denied\"}\n!exit")),
        ("rancher/rancher 50080", "", "snap/db: permission denied", |s| s
            .says("etcd", "{\"level\":\"panic\",\"msg\":\"failed to open database\",\"path\":\"DATA/server/db/etcd/member/snap/db\",\"error\":\"open DATA/server/db/etcd/member/snap/db: permission denied\"}\npanic: failed to open database\n\ngo.uber.org/zap/zapcore.(*CheckedEntry).Write(0x1)\n!exit")),
        ("rancher/rke2-selinux 20", "", "SELinux", |s| s
            .config("selinux: true")
            .says("etcd", "{\"level\":\"warn\",\"msg\":\"failed to verify flags\",\"error\":\"open DATA/server/db/etcd/config: permission denied\"}\n!exit")),
        ("3664", "", "no IPv6 CIDR", |s| s
            .says("containerd", &no_network(r#"plugin type=\"calico\" failed (add): usePodCidrIPv6 found but there is no IPv6 CIDR configured"#))),
    ]);
}
