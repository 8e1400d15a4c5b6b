//! The real containerd and kubelet, which only the guest of `ci/guest.sh` has.

use crate::node::{Node, wait_until};
use serde_json::json;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

const RIG: &str = "/usr/lib/rig";
const SOCKET: &str = "/run/k3s/containerd/containerd.sock";
const BASE_TEMPLATE: &str = r#"{{ template "base" . }}"#;
const CNI_PLUGINS: [&str; 4] = ["bridge", "host-local", "loopback", "portmap"];

/// The programs of this release's Kubernetes, or else of the newest at hand.
pub fn kubernetes_dir(node: &Node) -> PathBuf {
    let own = Path::new(RIG).join(node.version.split('+').next().unwrap());
    if own.is_dir() { own } else { Path::new(RIG).join("v1.34.3") }
}

pub fn link_runtime(node: &Node, bin: &Path) {
    // Only the guest of a minor upgrade has ctr.
    let runtime = ["containerd", "containerd-shim-runc-v2", "ctr", "runc"]
        .map(|name| Path::new(RIG).join(name));
    for program in runtime.into_iter().chain([kubernetes_dir(node).join("kubelet")]) {
        let _ = fs::hard_link(&program, bin.join(program.file_name().unwrap()));
    }
    let _ = fs::hard_link(std::env::current_exe().unwrap(), bin.join("crictl"));
}

/// It dies with the supervisor, as RKE2's children do.
fn child(bin: &Path, name: &str) -> Command {
    let mut command = Command::new("setpriv");
    command.args(["--pdeathsig", "KILL"]).arg(bin.join(name)).env_remove("NOTIFY_SOCKET");
    command.env("PATH", format!("{}:/usr/sbin:/usr/bin", bin.display()));
    command
}

/// Returns the command that runs the kubelet.
pub fn start_containerd_for_kubelet(node: &'static Node, bin: &Path) -> Command {
    configure_containerd(node);
    let log = node.open_log("containerd/containerd.log");
    let mut containerd = child(bin, "containerd");
    containerd.args(["-c", &node.path("agent/etc/containerd/config.toml"), "-a", SOCKET]);
    containerd.args(["--state", "/run/k3s/containerd", "--root", &node.path("agent/containerd")]);
    containerd.stdout(log.try_clone().unwrap()).stderr(log);
    thread::spawn(move || {
        let status = containerd.status().unwrap();
        node.shut_down(&format!("containerd exited: {status}"))
    });
    wait_until(|| UnixStream::connect(SOCKET).is_ok());
    install_cni(node);
    configure_kubelet(node);
    let mut kubelet = child(bin, "kubelet");
    kubelet.args(["--config", &node.path("agent/etc/kubelet.conf")]);
    kubelet.args(["--kubeconfig", &node.path("agent/kubelet.kubeconfig")]);
    kubelet.args(["--hostname-override", &node.name(), "--housekeeping-interval=60s"]);
    kubelet.args(node.text("node-ip").map(|address| format!("--node-ip={address}")));
    kubelet
}

fn configure_containerd(node: &Node) {
    let registries = fs::read_to_string("/etc/rancher/rke2/registries.yaml").unwrap();
    let registries: serde_json::Value = serde_saphyr::from_str(&registries).unwrap();
    let mirror = &registries["mirrors"]["docker.io"]["endpoint"][0];
    let hosts = format!("server = {mirror}\n[host.{mirror}]\n");
    node.write("agent/etc/containerd/certs.d/docker.io/hosts.toml", hosts);
    let config = format!(
        r#"version = 2
[timeouts]
"io.containerd.timeout.shim.load" = "30s"
"io.containerd.timeout.task.state" = "30s"
[plugins."io.containerd.internal.v1.opt"]
path = "{}"
[plugins."io.containerd.grpc.v1.cri"]
cni.bin_dir = "/opt/cni/bin"
sandbox_image = "{}"
registry.config_path = "{}"
containerd.runtimes.runc = {{ runtime_type = "io.containerd.runc.v2", options = {{ SystemdCgroup = true }} }}
"#,
        node.path("agent/containerd"),
        node.text("pause-image").unwrap_or("docker.io/rancher/mirrored-pause:3.6".into()),
        node.path("agent/etc/containerd/certs.d")
    );
    let template = node.read("agent/etc/containerd/config.toml.tmpl");
    let config = template.map_or(config.clone(), |text| text.replace(BASE_TEMPLATE, &config));
    node.write("agent/etc/containerd/config.toml", config);
    fs::write("/proc/sys/net/ipv4/ip_forward", "1").unwrap();
}

pub fn write_kubeconfigs(node: &Node) {
    for (file, user) in [("kubelet", "kubelet"), ("kubeproxy", "kube-proxy")] {
        let pair = node.path(&format!("agent/client-{user}"));
        let ca = node.path("agent/server-ca.crt");
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "default",
            "contexts": [{"name": "default", "context": {"cluster": "local", "user": "user"}}],
            "clusters": [{"name": "local", "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": ca}}],
            "users": [{"name": "user", "user": {"client-certificate": format!("{pair}.crt"), "client-key": format!("{pair}.key")}}],
        });
        node.write(format!("agent/{file}.kubeconfig"), kubeconfig.to_string());
    }
}

fn configure_kubelet(node: &Node) {
    write_kubeconfigs(node);
    fs::create_dir_all(node.path("agent/pod-manifests")).unwrap();
    let config = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "cgroupDriver": "systemd", "containerRuntimeEndpoint": format!("unix://{SOCKET}"),
        "staticPodPath": node.path("agent/pod-manifests"), "fileCheckFrequency": "5s",
        "syncFrequency": "30s", "runtimeRequestTimeout": "10m", "serializeImagePulls": false,
        "failSwapOn": false, "localStorageCapacityIsolation": false,
        "clusterDNS": ["10.43.0.10"], "clusterDomain": "cluster.local",
        "protectKernelDefaults": node.text("profile").as_deref() == Some("cis"),
        "volumePluginDir": "/var/lib/kubelet/volumeplugins",
        "authentication": {"x509": {"clientCAFile": node.path("agent/client-ca.crt")}},
    });
    node.write("agent/etc/kubelet.conf", config.to_string());
}

/// What Canal's pod would leave on the host, with a plain bridge in place of its network.
fn install_cni(node: &Node) {
    fs::create_dir_all("/opt/cni/bin").unwrap();
    for name in CNI_PLUGINS {
        let _ = fs::hard_link(format!("{RIG}/cni/{name}"), format!("/opt/cni/bin/{name}"));
    }
    let subnet = format!("10.42.{}.0/24", node.name().trim_start_matches("node"));
    let network = json!({"cniVersion": "1.0.0", "name": "k8s-pod-network", "plugins": [
        {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": subnet}},
        {"type": "portmap", "capabilities": {"portMappings": true}},
    ]});
    node.write("/etc/cni/net.d/10-canal.conflist", network.to_string());
}
