//! Every check of one node. `doctor` and `status` both take it, so what fails one fails the other.

use super::examination::extent;
use crate::checks::server::CaPin;
use crate::checks::survey::{Part, all_of, ranked};
use crate::checks::{self, Check, CheckId, CheckInput, Skip, Verdict, pod_network};
use crate::diagnosis::above;
use crate::host::threads::locked;
use crate::node::rancher::RancherAgent;
use std::sync::Mutex;

/// A healthy member has its own certificates and knows the other servers, and it has got along with
/// whatever looks wrong about its addresses and its files.
const ONLY_FOR_A_START: [CheckId; 9] = [
    CheckId::ServerDns,
    CheckId::ServerReachable,
    CheckId::ServerToken,
    CheckId::ServerEtcd,
    CheckId::EtcdAddress,
    CheckId::HostAddress,
    CheckId::HostName,
    CheckId::ConfigNamedFile,
    CheckId::NodeResume,
];

pub struct Survey<'a> {
    pub input: &'a CheckInput<'a>,
    pub basis: Basis,
    pub agent: Option<&'a RancherAgent>,
    pub pin: &'a CaPin,
    pub skips: &'a [Skip],
}

/// Which config the input has.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    TheNodesOwn,
    /// It has another server or token, with which the node has never started.
    Supposed,
}

pub struct Surveyed {
    /// With the likeliest cause first.
    pub checks: Vec<Check>,
    /// The ids of the checks of the cluster and of the pods' network, as opposed to the machine.
    pub above_the_node: Vec<CheckId>,
}

impl Survey<'_> {
    /// `running` gives the checks of the running node, among them the verdict `node.health`.
    pub fn take(&self, running: Part<'_>) -> Surveyed {
        let Self { input, skips, .. } = *self;
        let CheckInput { root, node, .. } = *input;
        let above_the_node = Mutex::new(Vec::new());
        let noted = |checks: Vec<Check>| {
            locked(&above_the_node).extend(checks.iter().map(|check| check.id));
            checks
        };
        let found = all_of(&[
            &|| input.examine(self.pin, skips),
            &|| self.agent.iter().flat_map(|agent| agent.examine(root, skips)).collect(),
            &|| noted(pod_network::examine(input)),
            &|| {
                let mut checks = Vec::from_iter(checks::node::resumed_run(root));
                checks.extend(checks::node::orphans(node));
                checks.extend(running());
                checks
            },
            &|| noted(pod_network::examine_the_host(input)),
            &|| noted(above::examine(input, extent())),
        ]);
        let is_healthy =
            |check: &Check| check.id == CheckId::NodeHealth && check.verdict == Verdict::Pass;
        let is_well = node.cluster.exists()
            && self.basis == Basis::TheNodesOwn
            && found.iter().any(is_healthy);
        let weighed = found.into_iter().map(|check| {
            let is_past = is_well && ONLY_FOR_A_START.contains(&check.id);
            if is_past { check.into_a_remark() } else { check }
        });
        let mut checks = ranked(weighed.map(|check| check.in_a_diagnosis().unless_skipped(skips)));
        if is_well {
            above::put_the_cause_first(input, &mut checks);
            checks = checks.into_iter().map(|check| check.unless_skipped(skips)).collect();
            checks.sort_by_key(Check::rank);
        }
        Surveyed { checks, above_the_node: locked(&above_the_node).clone() }
    }
}
