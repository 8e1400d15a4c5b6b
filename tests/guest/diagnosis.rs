//! Real components that are broken on purpose, so that `doctor` reads their own words.

use crate::cluster::*;
use crate::machine::*;
use crate::support::run::Run;
use serde_json::json;
use std::time::{Duration, Instant};

const LIMIT: Duration = Duration::from_secs(180);

/// The checks before a start would name several of these faults without any log.
fn doctor(guest: &Guest) -> Run {
    guest.run("doctor --skip-check config,host")
}

#[track_caller]
fn await_finding(guest: &Guest, id: &str, text: &str) {
    let mut shown = Vec::new();
    let began = Instant::now();
    patiently(&format!("{id} comes first"), || {
        assert!(began.elapsed() < LIMIT, "{id} does not come first");
        let run = doctor(guest);
        if run.faults() != shown {
            shown = run.faults();
            println!("{shown:#?}");
        }
        let first = &run.json()["checks"][0];
        first["status"] == "fail"
            && first["id"] == id
            && first["message"].to_string().contains(text)
    });
    guest.lap(id);
}

/// The id and a part of the finding, the fault's lines of config, and what else it takes.
type Fault = (&'static str, &'static str, &'static str, &'static str);

fn assert_each_is_named(guest: &Guest, faults: &[Fault]) {
    for (id, text, config, script) in faults {
        guest.sh(&format!(
            "systemctl stop rke2-server; cd /var/lib/rancher/rke2
             mkdir -p /etc/rancher/rke2/config.yaml.d
             echo '{config}' >/etc/rancher/rke2/config.yaml.d/fault.yaml
             {script}
             systemctl start --no-block rke2-server"
        ));
        await_finding(guest, id, text);
    }
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
#[rustfmt::skip]
fn the_kubelet_and_containerd_are_understood() {
    assert_each_is_named(&etcd_only_server(), &[
        ("log.argument", "--max-pod comes from kubelet-arg", "kubelet-arg: [max-pod=1]", ""),
        ("log.argument", "Lunar comes from kubelet-arg", "kubelet-arg: [feature-gates=Lunar=true]", ""),
        ("log.kubelet-config", "/drop comes from kubelet-arg", "kubelet-arg: [config-dir=/drop]", "mkdir /drop; echo 'maxPods: 9' >/drop/a.conf"),
        ("log.cis-sysctl", "vm/overcommit_memory", "kubelet-arg: [protect-kernel-defaults=true]", "sysctl vm.overcommit_memory=0"),
        ("log.port", "busybox (process", "debug: false", "systemd-run -q -u other busybox httpd -f -p 10250"),
        ("log.containerd-config", "config.toml.tmpl", "debug: false", "systemctl stop other; echo '{{ template \"base\" . }}[' >agent/etc/containerd/config.toml.tmpl"),
        ("log.pod-image", "sandbox image", "{pause-image: docker.io/rancher/pause:1-lacking, etcd-arg: [name=new]}", "rm agent/etc/containerd/config.toml.tmpl"),
    ]);
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
#[rustfmt::skip]
fn etcd_is_understood() {
    let guest = etcd_only_server();
    etcdctl(&guest, "member add gone --peer-urls http://127.0.0.9:2380");
    assert_each_is_named(&guest, &[
        ("log.etcd-quorum", "no quorum", "etcd-arg: [log-level=info]", ""),
        ("log.argument", "comes from etcd-arg", "etcd-arg: [no-such-flag=1]", ""),
        ("log.address", "comes from etcd-arg", "etcd-arg: [listen-peer-urls=http://192.0.2.1:2380]", ""),
        ("log.file", "/gone.yaml comes from etcd-arg", "etcd-arg: [config-file=/gone.yaml]", ""),
        ("log.space", "no space left", "etcd-arg: [data-dir=/var/lib/rancher/rke2/small]", "mkdir small; mount -t tmpfs -o size=1m tmpfs small"),
        ("log.etcd-damaged", "go.etcd.io/bbolt", "etcd-arg: [log-level=warn]", "dd if=/dev/urandom of=server/db/etcd/member/snap/db bs=4k seek=2 count=8 conv=notrunc"),
    ]);
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn the_api_server_and_the_pod_network_are_understood() {
    let guest = server(NEW);
    let api = Api::of(&guest);
    let create = |namespace: &str, name: &str, image: &str, host_network: bool| {
        let spec = json!({
            "nodeName": "node1", "hostNetwork": host_network, "automountServiceAccountToken": false,
            "tolerations": [{"operator": "Exists"}], "containers": [{"name": "main", "image": image}],
        });
        let account = format!("/api/v1/namespaces/{namespace}/serviceaccounts/default");
        patiently("there is an account", || api.get(&account)["kind"] == "ServiceAccount");
        let pods = format!("/api/v1/namespaces/{namespace}/pods");
        api.create(&pods, json!({"metadata": {"name": name}, "spec": spec}));
    };
    create("default", "broken", "rancher/web:1-lacking", false);
    patiently("the workload has failed", || {
        api.get("/api/v1/namespaces/default/pods/broken").to_string().contains("ImagePullBackOff")
    });
    doctor(&guest).ok().check("node.health", "pass");

    guest.sh("rm /opt/cni/bin/bridge");
    create("default", "web", "rancher/web:1", false);
    await_finding(&guest, "log.pod-network", "failed to find plugin");

    create("kube-system", "rke2-canal-a", "rancher/canal:1-lacking", true);
    guest.sh("rm /etc/cni/net.d/*");
    await_finding(&guest, "node.network-pod", "canal:1-lacking");

    let config = "kube-apiserver-arg: [enable-admission-plugins=PodSecurityPolicy]";
    let text = "PodSecurityPolicy comes from kube-apiserver-arg";
    assert_each_is_named(&guest, &[("log.argument", text, config, "")]);
}
