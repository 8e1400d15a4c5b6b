//! `ci/end-to-end.sh --windows`. Its PowerShell runs in the one for Linux, on the Wine prefix.

use crate::acceptance::*;
use crate::machine::{Machine, built};
use crate::machines::{NEW, OLD, binds};
use crate::rack::Rack;
use crate::site::{PATCH, Site};
use crate::ssh_host::*;
use crate::support::run::{Finish, Run};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use serde_json::{Value, json};
use std::fs;
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

/// RKE2's Calico chart makes these, and `doctor` fails a cluster with a Windows node that lacks them.
const CALICO_IPAM: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ipamconfigs.crd.projectcalico.org}
spec:
  group: crd.projectcalico.org
  scope: Cluster
  names: {kind: IPAMConfig, plural: ipamconfigs, singular: ipamconfig}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: crd.projectcalico.org/v1
kind: IPAMConfig
metadata: {name: default}
spec: {strictAffinity: true}";

/// The script takes the Node's name from the host's.
fn boot_win1(site: &Site) -> Machine {
    // SAFETY: the table of file descriptors stays shared.
    unsafe { unshare_unsafe(UnshareFlags::NEWUTS) }.unwrap();
    Command::new("hostname").arg("win1").finish().ok();
    let machine = boot_beside(site);
    machine.apply_service_environment();
    machine.write("hns/networks.json", "[]");
    machine
}

fn arguments() -> String {
    format!("--windows root@win1 {OLD} {NEW} s1 s2 s3 w1")
}

#[test]
fn the_acceptance_test_refuses_a_windows_host_that_may_be_in_use() {
    let site = Site::boot_with(&HOSTS, &[]);
    let machine = boot_win1(&site);
    let _sshd = Sshd::start(&site, &machine);
    hand_over_the_script(&site);

    machine.write("plain-user", "");
    assert_is_refused(&site, &arguments(), 4, "the login is not an Administrator");
    fs::remove_file(machine.path("plain-user")).unwrap();

    machine.join(&[]).ok();
    machine.add_firewall_rule("{1}", "v2.30|Action=Allow|Name=OverlayTraffic4789UDP|");
    let refused = script(&site, &arguments());
    assert_eq!(refused.code, Some(3));
    let traces = [
        "win1 has RKE2 or another Kubernetes: C:/var/lib/rancher/rke2, C:/etc/rancher/rke2",
        "C:/usr/local/bin/rke2.exe",
        "the service rke2",
        "the process kubelet",
        "the firewall rule OverlayTraffic4789UDP",
        "the network Calico",
    ];
    traces.into_iter().fold(refused, Run::says);

    // No release for Windows is published here, so the script gets no further than its first step.
    machine.play_the_firewall();
    machine.run(&["uninstall", "--yes"]).ok();
    assert_eq!(steps_with(&script(&site, &arguments()), "FAIL"), "plan");
}

#[test]
fn a_windows_agent_passes_the_acceptance_test() {
    let mut rack = Rack::boot(&HOSTS, &binds());
    let site = &rack.site;
    let machine = boot_win1(site);
    play_the_reboots(&machine);
    let mut sshd = Sshd::start(site, &machine);
    hand_over_the_script(site);
    [OLD, PATCH, NEW].into_iter().for_each(|version| publish_for_windows(site, version));
    publish_the_tool(site, true, &fs::read(built("rke2-install.exe")).unwrap());
    run_the_controllers_with_rke2(site.host("s2"));

    let skips = "--key 'skip-check: [etcd.version, host.space, host.memory, registry]'";
    let life = command(site, &format!("{skips} --timeout 400 --output life {}", arguments()));
    let (mut boots, mut reported) = (0, Instant::now());
    let life = rack.attend_and(life, |site| {
        sshd.reboot_if_asked(site, &machine, &mut boots);
        if reported.elapsed() > Duration::from_secs(2) {
            play_the_kubelet(site, &machine);
            reported = Instant::now();
        }
    });
    assert_has_passed(&rack.site, life);
    assert_eq!(boots, 1);
    assert!(!machine.path("var/lib/rancher/rke2").exists());
}

/// It names a server that the script keeps, because the stand-in has no load balancer on Windows.
fn give_the_kubelets_kubeconfig(machine: &Machine) {
    const FILE: &str = "var/lib/rancher/rke2/agent/kubelet.kubeconfig";
    if machine.path(FILE).exists() {
        return;
    }
    let path = |name: &str| format!(r"C:\var\lib\rancher\rke2\agent\{name}");
    let cluster =
        json!({"server": "https://10.9.0.3:6443", "certificate-authority": path("server-ca.crt")});
    let user = json!({
        "client-certificate": path("client-kubelet.crt"), "client-key": path("client-kubelet.key"),
    });
    let kubeconfig = json!({
        "current-context": "default",
        "contexts": [{"name": "default", "context": {"cluster": "local", "user": "user"}}],
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "user", "user": user}],
    });
    // The write fails once an uninstall has removed the folder, which must stay away.
    drop(fs::write(machine.path(FILE), kubeconfig.to_string()));
}

/// The stand-in's kubelet knows no API on Windows. While it runs, the test reports its Node and pods.
fn play_the_kubelet(site: &Site, machine: &Machine) {
    let read = |path: &str| fs::read_to_string(machine.path(path)).unwrap_or_default();
    // A request fails while the server restarts, and the next round repeats it.
    let kubectl = |arguments: &str| {
        let admin = "--kubeconfig /etc/rancher/rke2/rke2.yaml --request-timeout 3s";
        let nsenter = site.host("s3").command(&format!("kubectl {admin} {arguments}"));
        // A reboot stops every process, and nsenter then stops itself and keeps the container alive.
        let mut limited = std::process::Command::new("timeout");
        limited.args(["--signal=KILL", "15"]).arg(nsenter.get_program()).args(nsenter.get_args());
        limited.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").finish().stdout
    };
    if TcpStream::connect("127.0.0.1:10248").is_err() {
        return;
    }
    let Ok(list) = serde_json::from_str::<Value>(&kubectl("get nodes,pods -A -o json")) else {
        return;
    };
    let objects = list["items"].as_array().unwrap();
    let set_the_status = |object: &str, status: Value| {
        let patch = json!({"status": status});
        kubectl(&format!("patch {object} --subresource status --type merge -p '{patch}'"));
    };
    let now = SystemTime::now();
    let beat = humantime::format_rfc3339_seconds(now).to_string();
    let ready = json!([{"type": "Ready", "status": "True", "lastHeartbeatTime": beat}]);
    give_the_kubelets_kubeconfig(machine);
    let renewal = humantime::format_rfc3339_micros(now).to_string();
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
        "metadata": {"name": "win1", "namespace": "kube-node-lease"},
        "spec": {"holderIdentity": "win1", "leaseDurationSeconds": 40, "renewTime": renewal},
    });
    kubectl(&format!("apply --server-side --validate=false -f - <<'JSON'\n{lease}\nJSON"));

    // Kubernetes' own build of the kubelet lacks RKE2's ending.
    let starts = read("var/lib/rancher/rke2/agent/logs/starts");
    let version = starts.lines().last().unwrap_or_default().split('+').next();
    let config = read("etc/rancher/rke2/config.yaml");
    let max_pods = config.split_once("max-pods=").map_or("110", |(_, rest)| &rest[..3]);
    let status = json!({
        "conditions": ready, "capacity": {"pods": max_pods}, "allocatable": {"pods": max_pods},
        "addresses": [{"type": "InternalIP", "address": "10.9.0.9"}],
        "nodeInfo": {"kubeletVersion": version, "operatingSystem": "windows"},
    });
    match objects.iter().find(|object| object["metadata"]["name"] == "win1") {
        None if kubectl("get ipamconfig default -o name").is_empty() => {
            kubectl(&format!("apply --validate=false -f - <<'YAML'\n{CALICO_IPAM}\nYAML"));
        }
        None => {
            let metadata = json!({"name": "win1", "labels": {"kubernetes.io/os": "windows"}});
            let node =
                json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status});
            kubectl(&format!("create --validate=false -f - <<'JSON'\n{node}\nJSON"));
        }
        Some(node) => {
            let seen = ["/nodeInfo/kubeletVersion", "/capacity/pods", "/conditions/0/status"];
            if seen.iter().any(|path| node["status"].pointer(path) != status.pointer(path)) {
                set_the_status("node win1", status);
            }
        }
    }
    for pod in objects.iter().filter(|object| object["spec"]["nodeName"] == "win1") {
        let text = |key: &str| pod["metadata"][key].as_str().unwrap_or_default();
        let name = format!("pod {} -n {}", text("name"), text("namespace"));
        if !text("deletionTimestamp").is_empty() {
            kubectl(&format!("delete {name} --force --grace-period 0"));
        } else if pod["status"]["phase"] != "Running" {
            set_the_status(
                &name,
                json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
            );
        }
    }
}
