//! The manifests of the static pods, and the wait for the two that readiness depends on.

use crate::api::Api;
use crate::node::{Node, has_real_parts, wait_until};
use crate::support::pki::sha256;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::fs;

fn manifest_path(name: &str) -> String {
    format!("agent/pod-manifests/{name}.yaml")
}

pub fn remove(node: &Node, name: &str) {
    let _ = fs::remove_file(node.path(&manifest_path(name)));
    node.info(&format!("Removed {name} static pod manifest"));
}

fn image(node: &Node, name: &str) -> String {
    let repository = if name == "etcd" { "hardened-etcd" } else { "hardened-kubernetes" };
    let lacking = if node.behaviour == format!("no-image-{name}") { "-lacking" } else { "" };
    let usual = format!("index.docker.io/rancher/{repository}:{}{lacking}", node.tag());
    node.text(&format!("{name}-image")).unwrap_or(usual)
}

/// The API server's probe runs kubectl, which the rig's images lack.
fn probe(name: &str) -> Value {
    let (scheme, port, path) = match name {
        "etcd" => ("HTTP", 2381, "/health?serializable=true"),
        "kube-controller-manager" => ("HTTPS", 10257, "/healthz"),
        "cloud-controller-manager" => ("HTTPS", 10258, "/healthz"),
        "kube-scheduler" => ("HTTPS", 10259, "/livez"),
        "kube-proxy" => ("HTTP", 10256, "/livez"),
        _ => return Value::Null,
    };
    json!({
        "httpGet": {"host": "localhost", "scheme": scheme, "port": port, "path": path},
        "initialDelaySeconds": 120, "periodSeconds": 30, "timeoutSeconds": 15, "failureThreshold": 8,
    })
}

/// `arguments` has one on each line. Returns the pod's uid, which is a hash of its content.
pub fn write(node: &Node, name: &str, arguments: &str) -> String {
    let mut arguments: Vec<String> =
        arguments.lines().map(|line| format!("--{}", line.trim())).collect();
    arguments.extend(node.arguments_of(name));
    let image = image(node, name);
    // RKE2 also hashes the files that the arguments name, so a new certificate makes a new pod.
    let names = if name == "kube-apiserver" { node.list("tls-san") } else { Vec::new() };
    let uid = sha256(format!("{name} {image} {arguments:?} {names:?}"))[..32].to_owned();
    // The rig's images are empty, so the programs and their libraries come from the host.
    let mounts = [&node.path(""), "/usr", "/etc/alternatives"].map(str::to_owned);
    let numbered = mounts.iter().enumerate().map(|(index, path)| (format!("dir{index}"), path));
    let (volumes, mounts): (Vec<Value>, Vec<Value>) = numbered
        .map(|(name, path)| {
            (
                json!({"name": name, "hostPath": {"path": path}}),
                json!({"name": name, "mountPath": path}),
            )
        })
        .unzip();
    let path = format!("{}:/usr/lib/rig:/usr/sbin", crate::guest::kubernetes_dir(node).display());
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "name": name, "namespace": "kube-system", "uid": uid,
            "labels": {"component": name, "tier": "control-plane"},
        },
        "spec": {
            "hostNetwork": true, "priorityClassName": "system-cluster-critical", "volumes": volumes,
            "containers": [{
                "name": name, "image": image, "command": [name], "args": arguments,
                "env": [{"name": "FILE_HASH", "value": uid}, {"name": "PATH", "value": path}],
                "securityContext": {"privileged": name == "kube-proxy"},
                "livenessProbe": probe(name), "volumeMounts": mounts,
            }],
        },
    });
    // With a real kubelet, write first, as RKE2 does. A kubelet that has read the old manifest
    // never starts the new pod while the API is down.
    if !has_real_parts() {
        wait_until(|| end_other_pods(name, &uid));
    }
    if node.read(&manifest_path(name)) != Some(pod.to_string()) {
        node.write(manifest_path(name), pod.to_string());
    }
    uid
}

/// The processes of a component, each with its environment.
fn processes(name: &str) -> Vec<(Pid, String)> {
    let of_entry = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let command = fs::read_to_string(entry.path().join("cmdline")).ok()?;
        if !command.split('\0').take(3).any(|word| word == name) {
            return None;
        }
        let environment = fs::read_to_string(entry.path().join("environ")).ok()?;
        environment.contains("FILE_HASH=").then_some((pid, environment))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(of_entry).collect()
}

/// True once there are none.
pub fn end_other_pods(name: &str, uid: &str) -> bool {
    let mut others = processes(name);
    others.retain(|(_, environment)| !environment.contains(uid));
    for (pid, _) in &others {
        let _ = kill_process(*pid, Signal::KILL);
    }
    others.is_empty()
}

/// RKE2 removes an old pod itself, as the kubelet does not while the API is down.
pub fn await_sync(node: &Node, name: &str, uid: &str) {
    wait_until(|| end_other_pods(name, uid) && !processes(name).is_empty());
    node.info(&format!("Pod for {name} is synced"));
}

pub fn api_is_ready(node: &Node) -> bool {
    std::net::TcpStream::connect("127.0.0.1:6443").is_ok()
        && Api::of(node, "rke2-controller").is_ready()
}

pub fn start_api_server(node: &Node) {
    let tls = node.path("server/tls");
    let address = node.address();
    let arguments = format!(
        "advertise-address={address}
         allow-privileged=true
         anonymous-auth=false
         authorization-mode=Node,RBAC
         enable-admission-plugins=NodeRestriction
         enable-priority-and-fairness=false
         client-ca-file={tls}/client-ca.crt
         tls-cert-file={tls}/serving-kube-apiserver.crt
         tls-private-key-file={tls}/serving-kube-apiserver.key
         etcd-servers=https://127.0.0.1:2379
         etcd-cafile={tls}/etcd/server-ca.crt
         etcd-certfile={tls}/etcd/client.crt
         etcd-keyfile={tls}/etcd/client.key
         service-account-issuer=https://kubernetes.default.svc.cluster.local
         service-account-key-file={tls}/service.key
         service-account-signing-key-file={tls}/service.key
         service-cluster-ip-range=10.43.0.0/16"
    );
    let uid = write(node, "kube-apiserver", &arguments);
    await_sync(node, "kube-apiserver", &uid);
    wait_until(|| api_is_ready(node));
    if crate::node::has_only_a_real_control_plane() {
        crate::etcd::announce_the_api_server(node);
    }
    node.info("Kube API server is now running");
}

/// An emulated machine is too slow to hold a leader's lease, or to run every controller.
pub fn write_controllers(node: &Node) {
    let common =
        format!("kubeconfig={}\nleader-elect=false", node.path("server/cred/admin.kubeconfig"));
    if !node.is_on("disable-scheduler") {
        write(node, "kube-scheduler", &common);
    }
    if !node.is_on("disable-controller-manager") {
        let arguments = format!(
            "{common}
             root-ca-file={}
             controllers=deployment,daemonset,replicaset,serviceaccount,root-ca-cert-publisher,nodelifecycle
             node-monitor-grace-period=5m",
            node.path("server/tls/server-ca.crt")
        );
        write(node, "kube-controller-manager", &arguments);
    }
    if !node.is_on("disable-cloud-controller") {
        write(node, "cloud-controller-manager", &common);
    }
}

pub fn write_kube_proxy(node: &Node) {
    let arguments = format!(
        "kubeconfig={}
         hostname-override={}
         cluster-cidr=10.42.0.0/16
         conntrack-max-per-core=0",
        node.path("agent/kubeproxy.kubeconfig"),
        node.name()
    );
    write(node, "kube-proxy", &arguments);
}
