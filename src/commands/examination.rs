//! What the API and the logs tell of a node and of its cluster. `status` and `doctor` share it, so
//! that they agree.

use crate::checks::{Check, CheckId, CheckInput, Verdict};
use crate::cluster_health::{ClusterHealth, Extent};
use crate::diagnosis::{Condition, Diagnosis, Stage};
use crate::health::{Health, Part};
use crate::reconcile::cluster_lock::HELD_BY_THE_CALLER;

pub struct Examination {
    pub cluster: ClusterHealth,
    pub stage: Option<Stage>,
    /// With the causes first.
    pub checks: Vec<Check>,
}

impl Examination {
    /// For a node whose service and static pods are up.
    pub fn of_a_sound_node(input: &CheckInput<'_>, health: &Health<'_>) -> Self {
        let cluster = ClusterHealth::from_a_node(input.root, input.node, extent())
            .with_the_snapshots(input.root, input.node);
        let condition = if cluster.has_an_unready_own_node() {
            Condition::Failing(Part::NodeObject)
        } else {
            Condition::Healthy
        };
        Self::of(input, health, cluster, condition)
    }

    pub fn of_an_unsound_node(
        input: &CheckInput<'_>,
        health: &Health<'_>,
        condition: Condition,
    ) -> Self {
        let cluster = match (extent(), condition) {
            (Extent::AllThatIsAllowed, Condition::Failing(_)) => {
                ClusterHealth::of_etcd_alone(input.root, input.node)
            }
            _ => ClusterHealth::default(),
        };
        Self::of(input, health, cluster, condition)
    }

    fn of(
        input: &CheckInput<'_>,
        health: &Health<'_>,
        cluster: ClusterHealth,
        condition: Condition,
    ) -> Self {
        let diagnosis = Diagnosis::of_a_node(health, &input.logs(), condition);
        let stage = diagnosis.stage;
        let mut of_the_logs = diagnosis.into_checks();
        let mut of_the_view = cluster.checks();
        merge_twins(&mut of_the_logs, &mut of_the_view);
        if of_the_logs.iter().any(|check| check.id == CheckId::LogEtcdQuorum) {
            of_the_view.retain(|check| check.id != CheckId::EtcdHealth);
        }
        // A line with a known meaning says more than a status does, and a mere complaint less.
        let (mut checks, later): (Vec<Check>, Vec<Check>) = of_the_view
            .into_iter()
            .partition(|check| matches!(check.id, CheckId::NodePressure | CheckId::NodeNetworkPod));
        let (complaints, known): (Vec<Check>, Vec<Check>) =
            of_the_logs.into_iter().partition(|check| check.id == CheckId::LogRepeated);
        let is_up = matches!(condition, Condition::Healthy | Condition::Failing(Part::NodeObject));
        let rest = if is_up { [known, later, complaints] } else { [known, complaints, later] };
        checks.extend(rest.concat());
        Self { cluster, stage, checks }
    }
}

/// The view quotes the log of a pod that fails, which the diagnosis reads too. The view's finding
/// also has the effect, so it takes the other's place.
fn merge_twins(of_the_logs: &mut [Check], of_the_view: &mut Vec<Check>) {
    let quote = |check: &Check| Some(check.message.rsplit_once("\n  | ")?.1.to_owned());
    for of_a_log in of_the_logs {
        let Some(line) = quote(of_a_log) else { continue };
        let is_its_twin =
            |check: &Check| check.verdict == Verdict::Fail && quote(check).as_ref() == Some(&line);
        if let Some(place) = of_the_view.iter().position(is_its_twin) {
            *of_a_log = of_the_view.remove(place).suspect_if(of_a_log.is_suspect);
        }
    }
}

/// `cluster` asks one server for the whole cluster, so its jobs leave that out.
pub fn extent() -> Extent {
    if is_a_job() { Extent::OwnNode } else { Extent::AllThatIsAllowed }
}

/// Whether `cluster` has started this command.
pub fn is_a_job() -> bool {
    std::env::var_os(HELD_BY_THE_CALLER).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_the_logs_and_the_view_both_quote_is_one_finding() {
        let quoting = |id, line: &str| Check::fail(id, format!("{id}\n  | {line}"), "Mend it.");
        let mut of_the_logs = [quoting(CheckId::LogDns, "a loop"), quoting(CheckId::LogDns, "own")];
        let mut of_the_view =
            vec![quoting(CheckId::NodeReady, "another"), quoting(CheckId::DnsService, "a loop")];
        merge_twins(&mut of_the_logs, &mut of_the_view);
        let ids = Vec::from_iter(of_the_logs.iter().chain(&of_the_view).map(|check| check.id));
        assert_eq!(ids, [CheckId::DnsService, CheckId::LogDns, CheckId::NodeReady]);
    }
}
