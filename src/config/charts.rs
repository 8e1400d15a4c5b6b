//! What RKE2 makes of the HelmCharts among a server's manifests, and what their configs turn on.
//!
//! At each start, `setChartValues` in RKE2's pkg/bootstrap/bootstrap.go puts the cluster's settings
//! into them. It then writes the whole file anew, through `Export` in wrangler's pkg/yaml.

use super::{Variable, forms, objects};
use crate::digest::Digest;
use serde_json::{Value as Json, json};
use std::collections::BTreeSet;

pub const ANNOTATION: &str = "rke2.cattle.io/inject-cluster-config";
const VARIABLE: &str = "RKE2_INJECT_CLUSTER_CONFIG";
/// From this minor, RKE2 does it only when it is asked to.
const FIRST_THAT_MUST_BE_ASKED: (u64, u64) = (1, 36);

/// It is never empty, so RKE2 adds it to every chart that it rewrites.
const DATA_DIR: &str = "global.rke2DataDir";
pub const CLUSTER_VALUES: [&str; 11] = [
    DATA_DIR,
    "global.cattle.systemDefaultRegistry",
    "global.clusterCIDR",
    "global.clusterCIDRv4",
    "global.clusterCIDRv6",
    "global.clusterDNS",
    "global.clusterDomain",
    "global.prime.enabled",
    "global.serviceCIDR",
    "global.systemDefaultIngressClass",
    "global.systemDefaultRegistry",
];
const DROPPED_KEYS: [&str; 2] = ["kubectl.kubernetes.io/", "objectset.rio.cattle.io/"];

/// How one server treats its HelmCharts.
#[derive(Clone, Copy)]
pub struct Rewriting {
    is_the_default: bool,
}

impl Rewriting {
    /// As before v1.36: only the annotation keeps the values out of a chart.
    const UNLESS_DECLINED: Self = Self { is_the_default: true };

    pub fn of(minor: (u64, u64), variables: &[Variable]) -> Self {
        let asked = Variable::find(variables, VARIABLE).and_then(|set| forms::switch(&set.value));
        Self { is_the_default: asked.unwrap_or(minor < FIRST_THAT_MUST_BE_ASKED) }
    }

    /// Whether `placed` is what RKE2, in this release or an earlier one, has made of `given`.
    pub fn has_turned(self, given: &str, placed: &str) -> bool {
        if !placed.contains(DATA_DIR) {
            return false;
        }
        let mut is_rewritten = false;
        let mut given = objects::all_in(given);
        for placed in objects::all_in(placed) {
            let (Ok(placed), Some(Ok(given))) = (placed, given.next()) else { return false };
            is_rewritten |= has_been_rewritten(&placed);
            // Where RKE2 no longer overrides them, the user's values for its keys take effect.
            let has_another_value = CLUSTER_VALUES.iter().any(|key| {
                value_of(&given, key).is_some_and(|value| Some(value) != value_of(&placed, key))
            });
            if has_another_value && !self.takes_values(&given) {
                return false;
            }
            // A chart with a data dir of the user's does not show which values are RKE2's.
            let rewriting =
                if value_of(&given, DATA_DIR).is_some() { self } else { Self::UNLESS_DECLINED };
            if rewriting.users_part(given) != rewriting.users_part(placed) {
                return false;
            }
        }
        is_rewritten && given.next().is_none()
    }

    /// Whether a chart in `placed` has values from RKE2 that it loses for good if `given` replaces
    /// the file, though the user has not declined them.
    pub fn drops_values(self, given: &str, placed: &str) -> bool {
        if !placed.contains(DATA_DIR) {
            return false;
        }
        let rewritten = objects::all_in(placed).flatten().filter(has_been_rewritten);
        let rewritten: BTreeSet<_> = rewritten.map(|chart| name_of(&chart)).collect();
        objects::all_in(given).flatten().any(|chart| {
            rewritten.contains(&name_of(&chart))
                && Self::UNLESS_DECLINED.takes_values(&chart)
                && !self.takes_values(&chart)
                && value_of(&chart, DATA_DIR).is_none()
        })
    }

    /// The objects of both texts, without what the rewriting adds or drops. `None` unless RKE2 has
    /// rewritten `placed`.
    pub fn users_parts(self, placed: &str, given: &str) -> Option<(Vec<Json>, Vec<Json>)> {
        if !placed.contains(DATA_DIR) {
            return None;
        }
        let objects = |text| objects::all_in(text).collect::<Result<Vec<Json>, _>>().ok();
        let placed = objects(placed).filter(|placed| placed.iter().any(has_been_rewritten))?;
        let given = objects(given)?;
        // Where RKE2 no longer overrides them, the user's values for its keys are the user's change.
        let mut own_values = BTreeSet::new();
        for chart in given.iter().filter(|chart| !self.takes_values(chart)) {
            let keys = CLUSTER_VALUES.into_iter().filter(|key| value_of(chart, key).is_some());
            own_values.extend(keys.map(|key| (name_of(chart), key)));
        }
        let of_the_placed = |object: Json| {
            let name = name_of(&object);
            let is_own = |key: &str| own_values.contains(&(name.clone(), key));
            Self::UNLESS_DECLINED.users_part_with(object, is_own)
        };
        let placed = placed.into_iter().map(of_the_placed).collect();
        Some((placed, given.into_iter().map(|object| self.users_part(object)).collect()))
    }

    fn takes_values(self, object: &Json) -> bool {
        let asked = at(object, "/metadata/annotations")
            .get(ANNOTATION)
            .and_then(|value| forms::switch(value.as_str()?));
        at(object, "/apiVersion") == "helm.cattle.io/v1"
            && at(object, "/kind") == "HelmChart"
            && asked.unwrap_or(self.is_the_default)
    }

    /// What of an object outlasts the rewriting.
    fn users_part(self, object: Json) -> Json {
        self.users_part_with(object, |_| false)
    }

    /// `is_own` tells those of RKE2's keys that are to stay.
    fn users_part_with(self, object: Json, is_own: impl Fn(&str) -> bool) -> Json {
        let takes_values = self.takes_values(&object);
        let metadata = exported(at(&object, "/metadata"));
        let Json::Object(mut object) = object else { return object };
        object.insert("metadata".into(), metadata);
        object.remove("status");
        if takes_values && let Some(Json::Object(spec)) = object.get_mut("spec") {
            if let Some(Json::Object(set)) = spec.get_mut("set") {
                set.retain(|key, _| !CLUSTER_VALUES.contains(&key.as_str()) || is_own(key));
            }
            spec.retain(|key, value| key != "set" || !is_empty(value));
        }
        object.retain(|key, value| key != "spec" || !is_empty(value));
        object.into()
    }
}

/// Of a manifest with a HelmChart. It changes with its objects, but not when RKE2 rewrites it.
pub fn lasting_digest(manifest: &[u8]) -> Option<Digest> {
    let text = str::from_utf8(manifest).ok().filter(|text| text.contains("HelmChart"))?;
    let mut digests = String::new();
    for object in objects::all_in(text) {
        let mut object = Rewriting::UNLESS_DECLINED.users_part(object.ok()?);
        object.sort_all_objects();
        digests.push_str(&Digest::of(object.to_string().as_bytes()).to_string());
    }
    Some(Digest::of(digests.as_bytes()))
}

fn has_been_rewritten(object: &Json) -> bool {
    Rewriting::UNLESS_DECLINED.takes_values(object) && value_of(object, DATA_DIR).is_some()
}

fn name_of(object: &Json) -> (String, String) {
    (at(object, "/metadata/namespace").to_string(), at(object, "/metadata/name").to_string())
}

fn value_of<'a>(chart: &'a Json, key: &str) -> Option<&'a Json> {
    at(chart, "/spec/set").get(key)
}

/// Null where there is nothing.
fn at<'a>(json: &'a Json, path: &str) -> &'a Json {
    json.pointer(path).unwrap_or(&Json::Null)
}

fn is_empty(value: &Json) -> bool {
    value.is_null() || *value == json!({})
}

fn exported(metadata: &Json) -> Json {
    let kept = |path: &str| {
        let mut map = at(metadata, path).as_object().cloned().unwrap_or_default();
        map.retain(|key, _| !DROPPED_KEYS.iter().any(|start| key.starts_with(start)));
        map
    };
    json!({
        "name": at(metadata, "/name").as_str().or(at(metadata, "/generateName").as_str()),
        "namespace": at(metadata, "/namespace").as_str().unwrap_or_default(),
        "labels": kept("/labels"),
        "annotations": kept("/annotations"),
    })
}

/// Whether a HelmChartConfig in the manifest has that CNI use WireGuard.
pub fn turns_wireguard_on(manifest: &str, cni: &str) -> bool {
    if !manifest.contains("HelmChartConfig") {
        return false;
    }
    let is_for_the_cni = |object: &Json| {
        at(object, "/kind") == "HelmChartConfig"
            && *at(object, "/metadata/name") == format!("rke2-{cni}")
    };
    objects::all_in(manifest).flatten().filter(is_for_the_cni).any(|config| {
        let content = at(&config, "/spec/valuesContent").as_str().unwrap_or_default();
        objects::all_in(content).flatten().any(|values| {
            let is_on = |path: &str| at(&values, path) == true;
            at(&values, "/flannel/backend") == "wireguard"
                || is_on("/encryption/enabled") && at(&values, "/encryption/type") == "wireguard"
                || is_on("/felixConfiguration/wireguardEnabled")
                || is_on("/felixConfiguration/wireguardEnabledV6")
        })
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_cni_has_its_own_values_for_wireguard() {
        for (chart, values, cni, is_on) in [
            ("canal", "flannel: {backend: wireguard}", "canal", true),
            ("canal", "flannel: {backend: vxlan} # not wireguard", "canal", false),
            ("canal", "flannel: {backend: wireguard}", "cilium", false),
            ("cilium", "encryption: {enabled: true, type: wireguard}", "cilium", true),
            ("cilium", "encryption: {enabled: false, type: wireguard}", "cilium", false),
            ("calico", "felixConfiguration: {wireguardEnabled: true}", "calico", true),
        ] {
            let manifest = format!(
                "kind: HelmChartConfig\nmetadata: {{name: rke2-{chart}}}\n\
                 spec:\n  valuesContent: |\n    {values}\n"
            );
            assert_eq!(super::turns_wireguard_on(&manifest, cni), is_on, "{manifest}");
        }
    }
}
