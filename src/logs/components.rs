//! Where this system keeps the log of each part of a node.

use super::{OF_THE_WINDOWS_NETWORK, pods};
use crate::host::{NodePath, Os, Root};
use crate::node::StaticPod;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// A part of the name of each pod that runs a CNI or installs one.
pub const OF_A_CNI: [&str; 6] = ["canal", "calico", "cilium", "flannel", "multus", "tigera"];
pub const NAMESPACES_OF_A_CNI: [&str; 3] = ["kube-system", "tigera-operator", "calico-system"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
pub enum Component {
    #[value(aliases = ["service", "server", "agent", "rke2-server", "rke2-agent"])]
    Rke2,
    Kubelet,
    Containerd,
    Etcd,
    #[value(alias = "apiserver")]
    KubeApiserver,
    KubeScheduler,
    KubeControllerManager,
    CloudControllerManager,
    KubeProxy,
    #[value(aliases = ["canal", "calico", "cilium", "flannel"])]
    Cni,
}

impl Component {
    /// The files that are there now, the older first. The service has none.
    pub fn files(self, root: &Root, data_dir: &NodePath) -> Vec<NodePath> {
        let of_a_pod = |pod| pods::of_a_static_pod(root, pod);
        let [kube_proxy, cni @ ..] = OF_THE_WINDOWS_NETWORK.map(|name| data_dir.join(name));
        let mut files = match self {
            Self::Rke2 => Vec::new(),
            Self::Kubelet => vec![data_dir.join("agent/logs/kubelet.log")],
            Self::Containerd => vec![data_dir.join("agent/containerd/containerd.log")],
            Self::Etcd => of_a_pod(StaticPod::Etcd),
            Self::KubeApiserver => of_a_pod(StaticPod::ApiServer),
            Self::KubeScheduler => of_a_pod(StaticPod::Scheduler),
            Self::KubeControllerManager => of_a_pod(StaticPod::ControllerManager),
            Self::CloudControllerManager => of_a_pod(StaticPod::CloudControllerManager),
            Self::KubeProxy if Os::HOST == Os::Windows => vec![kube_proxy],
            Self::KubeProxy => of_a_pod(StaticPod::KubeProxy),
            Self::Cni if Os::HOST == Os::Windows => cni.into(),
            Self::Cni => pods::of_the_cni(root),
        };
        let written = |path: &NodePath| {
            root.locate(path).ok()?.metadata().ok().filter(|file| file.is_file())?.modified().ok()
        };
        files.retain(|path| written(path).is_some());
        files.sort_by_cached_key(written);
        files
    }
}
