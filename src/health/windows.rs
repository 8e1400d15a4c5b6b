//! The network of a Windows node, which RKE2 sets up itself after the kubelet has started.

use super::Health;
use crate::host::service::Process;
use crate::host::{processes, system};
use crate::node::rke2::supervised::{self, CALICO, FLANNEL, KUBE_PROXY};
use crate::text::list;

struct Cni {
    /// RKE2 writes it into `agent/etc/cni` before it starts anything.
    config: &'static str,
    network: &'static str,
    program: &'static str,
}

const CNIS: [Cni; 2] = [
    Cni { config: "10-calico.conf", network: "Calico", program: CALICO },
    Cni { config: "07-flannel.conflist", network: "flannel.4096", program: FLANNEL },
];

impl Health<'_> {
    /// The processes of the CNI and of kube-proxy.
    pub(super) fn windows_network(&self) -> Result<Vec<Process>, String> {
        // Only an administrator may ask HNS, or look at a service's processes.
        if !system::is_privileged() {
            return Ok(Vec::new());
        }
        let data_dir = &self.layout.data_dir;
        let running = supervised::observe(self.root, data_dir);
        if !running.orphans.is_empty() {
            let names = list(processes::names(&running.orphans));
            return Err(format!("programs of an earlier start are still running: {names}"));
        }
        let configs = data_dir.join("agent/etc/cni");
        let cni = CNIS.iter().find(|cni| self.root.exists(&configs.join(cni.config)));
        let mut needed = Vec::new();
        if let Some(Cni { network, program, .. }) = cni {
            let networks = system::hns_network_names()
                .map_err(|cause| format!("HNS does not answer: {cause}"))?;
            if !networks.iter().any(|name| name == network) {
                return Err(format!("the CNI has not made the HNS network {network}"));
            }
            needed.push(*program);
        }
        if self.cluster_has_kube_proxy.unwrap_or(cni.is_some()) {
            needed.push(KUBE_PROXY);
        }
        // Calico runs two processes of one program. The older one shows that it stays up.
        let process_of = |name: &str| {
            let all = running.with_a_parent.iter();
            let named =
                all.filter(|each| each.program.as_ref().is_some_and(|it| it.name() == name));
            let oldest = named.map(|each| each.process).min_by_key(|process| process.started);
            oldest.ok_or(format!("{name} is not running"))
        };
        needed.into_iter().map(process_of).collect()
    }
}
