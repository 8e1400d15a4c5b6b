//! What `status` counts as a fault of a node whose service and static pods are up.

use crate::checks::server::CaPin;
use crate::checks::{Check, CheckId, CheckInput, Skip, Verdict};
use crate::cluster_health::Summary;
use crate::commands::examination::{Examination, is_a_job};
use crate::commands::survey::{Basis, Survey, Surveyed};
use crate::error::Result;
use crate::health::Health;
use crate::host::system;
use crate::node::rancher::RancherAgent;
use crate::run::Context;
use std::sync::OnceLock;

#[derive(Default)]
pub struct Faults {
    /// All that fails `doctor`, in its order, and then the warnings about what runs on the cluster.
    pub checks: Vec<Check>,
    pub conditions: Vec<Summary>,
}

impl Faults {
    pub fn of_a_sound_node(
        input: &CheckInput<'_>,
        health: &Health<'_>,
        agent: &RancherAgent,
        context: &Context,
    ) -> Self {
        let examined = OnceLock::new();
        let examination = || examined.get_or_init(|| Examination::of_a_sound_node(input, health));
        let running = || {
            let mut checks = examination().checks.clone();
            checks.push(Check::pass(CheckId::NodeHealth, "the node is healthy"));
            checks
        };
        let survey = Survey {
            input,
            basis: Basis::TheNodesOwn,
            agent: Some(agent).filter(|agent| agent.is_installed),
            pin: &CaPin::default(),
            skips: &[&context.skips[..], &not_for_a_monitor()].concat(),
        };
        // Most checks would tell another user only that it may not read the node's files.
        let Surveyed { mut checks, above_the_node } = if system::is_privileged() {
            survey.take(&running)
        } else {
            let weigh = |check: Check| check.in_a_diagnosis().unless_skipped(&context.skips);
            Surveyed {
                checks: running().into_iter().map(weigh).collect(),
                above_the_node: Vec::new(),
            }
        };

        // A warning about the machine, or about what a log remembers, is for `doctor`.
        let is_of_the_cluster = |check: &Check| {
            let is_examined = examination().checks.iter().any(|own| own.id == check.id);
            above_the_node.contains(&check.id) || is_examined && check.id.group() != "log"
        };
        checks.retain(|check| match check.verdict {
            Verdict::Fail => true,
            Verdict::Warn => is_of_the_cluster(check),
            Verdict::Pass | Verdict::Skip => false,
        });
        Self { checks, conditions: examination().cluster.summaries() }
    }

    /// `status` fails only with `--check`, so it warns of each fault. `cluster` weighs the findings
    /// of all hosts against each other, and so gets them as they are.
    pub fn report(&self, context: &Context) -> Result<()> {
        let checks = self.checks.iter().cloned();
        if is_a_job() {
            context.report.add_checks(checks);
            return Ok(());
        }
        context.enforce(checks.map(Check::into_a_remark))
    }
}

/// `status` may run each minute on every node. So it asks nobody outside the cluster, and makes no
/// login that could fail and lock an account.
fn not_for_a_monitor() -> [Skip; 4] {
    [
        Skip::Group(CheckId::RegistryLogin.group()),
        Skip::Check(CheckId::RancherConnection),
        Skip::Check(CheckId::RancherCsiProxy),
        Skip::Check(CheckId::ConfigAgentToken),
    ]
}
