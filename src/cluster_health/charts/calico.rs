//! Calico's chart only changes its operator, which changes Calico's pods some time later.
//!
//! The operator notes the Installation's generation in the TigeraStatus, and Calico's version in the
//! Installation once all is available (tigera/operator, pkg/controller/status/status.go and
//! pkg/controller/installation/core_controller.go).

use super::PATIENCE;
use super::chart::Chart;
use super::objects::{is_within, time};
use crate::checks::{Check, CheckId, causes};
use crate::cluster_health::State;
use crate::config::chart_values::Kind;
use crate::kube::nodes::Node;
use crate::kube::{items, text};
use serde_json::Value;
use std::time::Duration;

pub const CHART: &str = "rke2-calico";
const INSTALLATION: &str = "/apis/operator.tigera.io/v1/installations/default";
const STATUS: &str = "/apis/operator.tigera.io/v1/tigerastatuses/calico";
const DAEMONS: &str = "/apis/apps/v1/namespaces/calico-system/daemonsets/calico-node";
/// The operator also calls Calico degraded while it waits for something.
const TIME_TO_RECOVER: Duration = Duration::from_secs(60);

impl Chart<'_> {
    /// For a release that is deployed.
    pub(super) fn by_calicos_operator(&self) -> Result<State, String> {
        let source = self.source;
        let Some(installation) = source.api.find(INSTALLATION)? else { return Ok(State::Well) };
        let status = source.api.find(STATUS)?.unwrap_or_default();
        let conditions = || items(&status, "/status/conditions");
        let holding = |kind: &str| {
            conditions().find(|it| text(it, "/type") == kind && text(it, "/status") == "True")
        };
        if let Some(degraded) = holding("Degraded") {
            return Ok(self.degraded(degraded));
        }
        // Later, the workloads' own health tells of Calico's pods.
        if !self.release.is_some_and(|release| is_within(PATIENCE, release.modified)) {
            return Ok(State::Well);
        }
        let generation = installation.pointer("/metadata/generation");
        let has_seen_it = conditions().any(|condition| {
            condition.get("observedGeneration").is_none_or(|seen| Some(seen) == generation)
        });
        if !has_seen_it || !self.has_its_version(&installation)? {
            return Ok(self.changing("waits for Calico's operator to act on it"));
        }
        // Pods that only lack a Node must not keep it changing, nor must a Node that is down.
        let progress = holding("Progressing").map(|it| text(it, "/message")).unwrap_or_default();
        if progress.contains("update is") && source.nodes()?.iter().all(Node::is_ready) {
            return Ok(self.changing(&format!("is being rolled out: {}", source.quote(progress))));
        }
        Ok(State::Well)
    }

    fn degraded(&self, condition: &Value) -> State {
        let message = text(condition, "/message");
        let quote = self.source.quote(message);
        if is_within(TIME_TO_RECOVER, time(Some(text(condition, "/lastTransitionTime")))) {
            return self.changing(&format!("is held up by Calico's operator: {quote}"));
        }
        let otherwise = "Correct `installation` in the HelmChartConfig rke2-calico, or mend the pod \
                         that it names. `kubectl -n tigera-operator logs deployment/tigera-operator` \
                         tells more.";
        let fix = causes::explain(message).map_or(otherwise.into(), |known| known.fix);
        let message =
            format!("the chart {CHART} is installed, and Calico is degraded\n  | {quote}");
        Check::fail(CheckId::ChartRelease, message, fix).into()
    }

    /// The old operator's status looks sound until the new one has won its lease.
    fn has_its_version(&self, installation: &Value) -> Result<bool, String> {
        let values = self.config.map(|config| config.values(Kind::HelmChartConfig).values());
        let has_another_operator =
            values.is_some_and(|values| values.pointer("/tigeraOperator/version").is_some());
        let wanted = self.object.metadata.chart_url().and_then(calico_version_in);
        let Some(wanted) = wanted.filter(|_| !has_another_operator) else { return Ok(true) };
        if text(installation, "/status/calicoVersion") == wanted {
            return Ok(true);
        }
        let daemons = self.source.api.find(DAEMONS)?.unwrap_or_default();
        let image = text(&daemons, "/spec/template/spec/containers/0/image");
        Ok(image.ends_with(&format!(":{wanted}")))
    }
}

/// The chart `v3.30.201` has Calico v3.30.2. Its last two digits count Rancher's own changes.
fn calico_version_in(url: &str) -> Option<String> {
    let version = url.rsplit_once("rke2-calico-")?.1.strip_suffix(".tgz")?;
    let (minor, last) = version.rsplit_once('.').filter(|(_, last)| last.len() >= 3)?;
    Some(format!("{minor}.{}", last.parse::<u32>().ok()? / 100))
}
