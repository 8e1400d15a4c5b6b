//! A scene's Nodes and their Leases.

use super::clock::{AGE, ago, in_microseconds};
use super::network::{mac_of_the_tunnel, number_of};
use super::scene::{AGENT, Cni, Node, Readiness, Scene};
use super::store::{condition, merge, object};
use serde_json::{Value, json};

pub const NO_CNI: &str = "container runtime network not ready: NetworkReady=false \
    reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized";

/// `registered` is the Node as the stand-in made it, with the annotations of its etcd member.
pub fn objects(scene: &Scene, node: &Node, registered: Option<&Value>) -> [Value; 2] {
    let last_heard = ago(if node.readiness == Readiness::Silent { AGE - 120 } else { 2 });
    let range = format!("10.42.{}.0/24", number_of(node.name));
    let resources = json!({"cpu": "4", "memory": "16318412Ki", "pods": "110"});
    let mut conditions = conditions(node.readiness);
    conditions.iter_mut().for_each(|one| one["lastHeartbeatTime"] = last_heard.as_str().into());
    let rest = json!({
        "metadata": {
            "labels": {
                "kubernetes.io/hostname": node.name, "kubernetes.io/os": "linux",
                "kubernetes.io/arch": "amd64", "node.kubernetes.io/instance-type": "rke2",
            },
            "annotations": annotations(scene, node),
        },
        "spec": {
            "podCIDR": range, "podCIDRs": [range], "taints": taints(node),
            "providerID": format!("rke2://{}", node.name),
        },
        "status": {
            "conditions": conditions, "capacity": resources, "allocatable": resources,
            "addresses": [
                {"type": "InternalIP", "address": node.address},
                {"type": "Hostname", "address": node.name},
            ],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": node.kubelet_port}},
            "nodeInfo": {
                "kubeletVersion": node.version, "operatingSystem": "linux", "architecture": "amd64",
                "containerRuntimeVersion": "containerd://2.1.5-k3s1",
            },
        },
    });
    let mut whole = object("v1", "Node", "", node.name, rest);
    if node.name != AGENT {
        whole["metadata"]["labels"]["node-role.kubernetes.io/control-plane"] = "true".into();
    }
    for key in ["uid", "labels", "annotations", "finalizers"] {
        if let Some(value) = registered.and_then(|registered| registered["metadata"].get(key)) {
            merge(&mut whole["metadata"][key], value.clone());
        }
    }
    let lease = json!({"spec": {
        "holderIdentity": node.name, "leaseDurationSeconds": 40,
        "renewTime": in_microseconds(&last_heard),
    }});
    [whole, object("coordination.k8s.io/v1", "Lease", "kube-node-lease", node.name, lease)]
}

fn conditions(readiness: Readiness) -> Vec<Value> {
    let usual = [
        (
            "MemoryPressure",
            "False",
            "KubeletHasSufficientMemory",
            "kubelet has sufficient memory available",
        ),
        ("DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
        ("PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
        ("Ready", "True", "KubeletReady", "kubelet is posting ready status"),
    ];
    let actual = |(kind, status, reason, message)| match readiness {
        Readiness::Silent => {
            condition(kind, "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
        }
        Readiness::NoCni if kind == "Ready" => condition(kind, "False", "KubeletNotReady", NO_CNI),
        _ => condition(kind, status, reason, message),
    };
    usual.map(actual).into()
}

fn taints(node: &Node) -> Vec<Value> {
    let taint = |key, effect| json!({"key": format!("node.kubernetes.io/{key}"), "effect": effect});
    let mut taints = node.taints.clone();
    match node.readiness {
        Readiness::Ready => {}
        Readiness::NoCni => taints.push(taint("not-ready", "NoSchedule")),
        Readiness::Silent => {
            taints.extend([taint("unreachable", "NoSchedule"), taint("unreachable", "NoExecute")]);
        }
    }
    taints
}

fn annotations(scene: &Scene, node: &Node) -> Value {
    let mut arguments = vec![if node.name == AGENT { "agent" } else { "server" }.to_owned()];
    for (key, value) in scene.config.iter().filter(|_| node.name != AGENT) {
        for item in value.as_array().cloned().unwrap_or(vec![value.clone()]) {
            arguments
                .extend([format!("--{key}"), item.as_str().map_or(item.to_string(), Into::into)]);
        }
    }
    let mut annotations = json!({
        "rke2.io/hostname": node.name, "rke2.io/internal-ip": node.address,
        "rke2.io/node-args": json!(arguments).to_string(), "rke2.io/node-env": "{}",
    });
    let number = number_of(node.name);
    let of_the_cni = match scene.cni {
        _ if !scene.has_a_pod_network => json!({}),
        Cni::Canal => json!({
            "flannel.alpha.coreos.com/backend-type": "vxlan",
            "flannel.alpha.coreos.com/backend-data":
                json!({"VNI": 1, "VtepMAC": mac_of_the_tunnel(number)}).to_string(),
            "flannel.alpha.coreos.com/kube-subnet-manager": "true",
            "flannel.alpha.coreos.com/public-ip": node.address,
        }),
        Cni::Calico => json!({
            "projectcalico.org/IPv4Address": format!("{}/24", node.address),
            "projectcalico.org/IPv4VXLANTunnelAddr": format!("10.42.{number}.0"),
        }),
        Cni::Cilium => json!({}),
    };
    merge(&mut annotations, of_the_cni);
    annotations
}
