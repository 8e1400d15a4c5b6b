//! The CRDs that a chart of the new minor takes over, whoever has installed them.
//!
//! From v1.37, RKE2 installs the Gateway API's standard CRDs with Helm's `takeOwnership`
//! (its docs/adrs/011, and rancher/rke2#11136). Until then its Traefik brings them.

use super::Hop;
use crate::checks::{Check, CheckId, CheckInput};
use crate::error::{Fix, Remedy};
use crate::kube::Kubeconfig;
use crate::text::list;
use serde::Deserialize;
use std::collections::BTreeMap;

const FIRST_MINOR: (u64, u64) = (1, 37);
const CHART: &str = "rke2-gateway-api-crd";
const EARLIER_CHART: &str = "rke2-traefik-crd";
const GROUP: &str = "gateway.networking.k8s.io";
/// The chart's CRDs, each with the versions that it has had and that the chart's lacks.
const CRDS: [(&str, &[&str]); 10] = [
    ("backendtlspolicies", &["v1alpha2"]),
    ("gatewayclasses", &["v1alpha2"]),
    ("gateways", &["v1alpha2"]),
    ("grpcroutes", &["v1alpha2"]),
    ("httproutes", &["v1alpha2"]),
    ("listenersets", &[]),
    ("referencegrants", &["v1alpha2"]),
    ("tcproutes", &[]),
    ("tlsroutes", &[]),
    ("udproutes", &[]),
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Crd {
    metadata: Metadata,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    stored_versions: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Conflict {
    StoredVersion(String),
    Experimental,
    /// With the Helm release, if there is one.
    Owner(Option<String>),
}

pub fn taken_over(input: &CheckInput<'_>, hop: &Hop) -> Vec<Check> {
    let is_disabled = input.config.split_list("disable").iter().any(|name| name == CHART);
    if !hop.reaches(FIRST_MINOR) || is_disabled {
        return Vec::new();
    }
    match conflicts(input) {
        Ok(found) => {
            found.iter().map(|(conflict, names)| conflict.as_a_check(names, hop)).collect()
        }
        Err(cause) => vec![Check::warn(
            CheckId::VersionCrds,
            format!("it is unknown which CRDs {CHART} of {} would take over: {cause}", hop.to),
            "Run it again once the API server answers.",
        )],
    }
}

fn conflicts(input: &CheckInput<'_>) -> Result<BTreeMap<Conflict, Vec<&'static str>>, String> {
    let api = Kubeconfig::load(input.root, &input.node.layout.admin_kubeconfig())?.api;
    let mut found: BTreeMap<Conflict, Vec<&str>> = BTreeMap::new();
    for (name, dropped) in CRDS {
        let path =
            format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}.{GROUP}");
        for conflict in api.find_as::<Crd>(&path)?.iter().flat_map(|crd| crd.conflicts(dropped)) {
            found.entry(conflict).or_default().push(name);
        }
    }
    Ok(found)
}

impl Crd {
    fn conflicts(&self, dropped: &[&str]) -> Vec<Conflict> {
        let annotation = |name: &str| self.metadata.annotations.get(name).map(String::as_str);
        let stored = self.status.stored_versions.iter();
        let mut conflicts: Vec<Conflict> = stored
            .filter(|version| dropped.contains(&version.as_str()))
            .map(|version| Conflict::StoredVersion(version.clone()))
            .collect();
        let owner = annotation("meta.helm.sh/release-name");
        if annotation(&format!("{GROUP}/channel")) == Some("experimental") {
            conflicts.push(Conflict::Experimental);
        } else if !matches!(owner, Some(CHART | EARLIER_CHART)) {
            conflicts.push(Conflict::Owner(owner.map(str::to_owned)));
        }
        conflicts
    }
}

impl Conflict {
    fn as_a_check(&self, names: &[&str], hop: &Hop) -> Check {
        let chart = format!("the chart {CHART} of {}", hop.to);
        let keep = || {
            Fix::from("To keep them as they are,").and(
                Remedy::set_on_servers("disable", format!("a list with {CHART}"))
                    .worded(format!("upgrade each server with `--set disable+={CHART}`.")),
            )
        };
        let (problem, fix) = match self {
            Self::StoredVersion(version) => (
                format!("{chart} lacks {version}, in which these CRDs may still store objects"),
                Fix::from(format!(
                    "Write each of their objects again, and take {version} out of the CRD's \
                     status.storedVersions."
                ))
                .and(keep()),
            ),
            Self::Experimental => (
                format!(
                    "{chart} would replace these experimental CRDs with standard ones, and their \
                     objects would lose the experimental fields"
                ),
                keep(),
            ),
            Self::Owner(Some(release)) => {
                (format!("{chart} would take these CRDs from the Helm release {release}"), keep())
            }
            Self::Owner(None) => {
                (format!("{chart} would replace these CRDs, which RKE2 has not installed"), keep())
            }
        };
        Check::fail(CheckId::VersionCrds, format!("{problem}: {} in {GROUP}", list(names)), fix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn conflicts_of(release: Option<&str>, channel: &str, stored: &[&str]) -> Vec<Conflict> {
        let mut annotations = json!({"gateway.networking.k8s.io/channel": channel});
        if let Some(release) = release {
            annotations["meta.helm.sh/release-name"] = release.into();
        }
        let crd =
            json!({"metadata": {"annotations": annotations}, "status": {"storedVersions": stored}});
        serde_json::from_value::<Crd>(crd).unwrap().conflicts(&["v1alpha2"])
    }

    #[test]
    fn only_the_standard_crds_of_rke2s_own_charts_can_be_handed_over() {
        assert!(conflicts_of(Some(EARLIER_CHART), "standard", &["v1beta1", "v1"]).is_empty());
        assert!(conflicts_of(Some(CHART), "standard", &["v1"]).is_empty());
        assert!(conflicts_of(None, "standard", &["v1"]) == [Conflict::Owner(None)]);
        assert!(conflicts_of(Some("eg"), "standard", &[]) == [Conflict::Owner(Some("eg".into()))]);
        assert!(conflicts_of(Some(EARLIER_CHART), "experimental", &[]) == [Conflict::Experimental]);
        let stored = conflicts_of(Some(EARLIER_CHART), "standard", &["v1alpha2", "v1"]);
        assert!(stored == [Conflict::StoredVersion("v1alpha2".into())]);
    }
}
