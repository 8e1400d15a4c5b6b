//! What the API and the logs tell of a node and of its cluster. `status` and `doctor` share it, so
//! that they agree.

use crate::checks::{Check, CheckId, CheckInput};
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
        let cluster = ClusterHealth::from_a_node(input.root, input.node, extent());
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
        let of_the_logs = diagnosis.into_checks();
        let mut of_the_view = cluster.checks();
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

/// `cluster` asks one server for the whole cluster, so its jobs leave that out.
fn extent() -> Extent {
    let is_a_job = std::env::var_os(HELD_BY_THE_CALLER).is_some();
    if is_a_job { Extent::OwnNode } else { Extent::AllThatIsAllowed }
}
