//! The programs that RKE2 runs on Windows. Nothing ends them when RKE2 itself is killed or crashes,
//! and the next start then finds its ports taken.

use crate::host::processes::Running;
use crate::host::{NodePath, Os, Root, system};

pub const KUBE_PROXY: &str = "kube-proxy.exe";
pub const CALICO: &str = "calico-node.exe";
pub const FLANNEL: &str = "flanneld.exe";
/// Shims and pods are not among them: those are meant to outlive a restart.
const PROGRAMS: [&str; 5] = ["containerd.exe", "kubelet.exe", KUBE_PROXY, CALICO, FLANNEL];

#[derive(Default)]
pub struct Supervised {
    pub with_a_parent: Vec<Running>,
    pub orphans: Vec<Running>,
}

pub fn observe(root: &Root, data_dir: &NodePath) -> Supervised {
    if Os::HOST != Os::Windows || !root.is_live() {
        return Supervised::default();
    }
    // A process may be known by the path that it was started with, or by the one behind a link.
    let mut places = vec![data_dir.join("bin"), data_dir.join("data")];
    places.extend(places.clone().iter().filter_map(|place| root.follow(place).ok()));
    Supervised::among(&system::processes(), &places)
}

pub fn orphans(root: &Root, data_dir: &NodePath) -> Vec<Running> {
    observe(root, data_dir).orphans
}

impl Supervised {
    fn among(all: &[Running], places: &[NodePath]) -> Self {
        let is_supervised = |program: &NodePath| {
            PROGRAMS.contains(&program.name()) && places.iter().any(|dir| program.is_inside(dir))
        };
        let ours = all.iter().filter(|each| each.program.as_ref().is_some_and(is_supervised));
        let (with_a_parent, orphans) = ours
            .cloned()
            .partition(|child| all.iter().any(|parent| child.is_child_of(parent.process)));
        Self { with_a_parent, orphans }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::service::Process;

    #[test]
    fn only_rke2s_own_programs_whose_parent_has_ended_are_orphans() {
        let running = |(pid, parent, started, program)| Running {
            process: Process { pid, started },
            parent,
            program: Some(NodePath::fixed(program)),
        };
        let all = [
            (10, 1, 50, "/usr/local/bin/rke2.exe"),
            (11, 10, 51, "/d/bin/kubelet.exe"),
            (20, 9, 5, "/d/bin/containerd.exe"),
            // Its parent's id has since been given to the new RKE2.
            (21, 10, 6, "/d/bin/kube-proxy.exe"),
            (22, 9, 7, "/d/bin/containerd-shim-runhcs-v1.exe"),
            (23, 9, 7, "/docker/containerd.exe"),
        ];
        let found = Supervised::among(&all.map(running), &[NodePath::fixed("/d/bin")]);
        let ids = |all: &[Running]| all.iter().map(|each| each.process.pid).collect::<Vec<_>>();
        assert_eq!((ids(&found.with_a_parent), ids(&found.orphans)), (vec![11], vec![20, 21]));
    }
}
