//! What RKE2, helm-controller and Helm leave of a chart: manifests, objects and releases.

use super::clock::{AGE, ago};
use super::scene::Chart;
use super::store::{merge, object};
use crate::support::pki::sha256;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use std::io::Write;

const VERSION: &str = "helm.cattle.io/v1";
const MANIFESTS: &str = "/var/lib/rancher/rke2/server/manifests";
const CLUSTER_VALUES: [(&str, &str); 6] = [
    ("global.clusterCIDR", "10.42.0.0/16"),
    ("global.clusterCIDRv4", "10.42.0.0/16"),
    ("global.clusterDNS", "10.43.0.10"),
    ("global.clusterDomain", "cluster.local"),
    ("global.rke2DataDir", "/var/lib/rancher/rke2"),
    ("global.serviceCIDR", "10.43.0.0/16"),
];

/// helm-controller gives a job the chart's `set` as arguments.
pub fn job_arguments() -> Value {
    let set = CLUSTER_VALUES.map(|(key, value)| ["--set-string".into(), format!("{key}={value}")]);
    [vec!["install".to_owned()], set.concat()].concat().into()
}

pub fn is_for_the_bootstrap(name: &str) -> bool {
    ["canal", "calico", "cilium", "coredns", "multus"].iter().any(|part| name.contains(part))
}

/// A CRD that takes any fields.
pub fn definition(group: &str, kind: &str, scope: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let spec = json!({"spec": {
        "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
        "versions": [
            {"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}},
        ],
    }});
    let name = format!("{plural}.{group}");
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", &name, spec)
}

/// klipper-helm traces its script. `found` is the status of the release, and `said` is Helm's answer.
pub fn job_log(name: &str, found: &str, verb: &str, said: &str) -> String {
    let chart = if found == "null" { "null" } else { name };
    format!(
        "+ helm_update install --set-string global.clusterCIDR=10.42.0.0/16
         ++ helm ls --all -f '^{name}$' --namespace kube-system --output json
         + LINE={chart},{found}
         + IFS=,
         + read -r INSTALLED_VERSION STATUS _
         + helm {verb} --set-string global.clusterCIDR=10.42.0.0/16 {name} /tmp/{name}.tgz
         {said}
         + exit"
    )
}

pub fn helm_chart(name: &str) -> Value {
    object(VERSION, "HelmChart", "kube-system", name, json!({}))
}

/// The path and the text of each manifest, and all objects.
pub fn files_and_objects(chart: &Chart) -> (Vec<(String, String)>, Vec<Value>) {
    let Chart { name, version, .. } = *chart;
    let url = format!("https://rke2-charts.rancher.io/assets/{name}/{name}-{version}.tgz");
    let packaged = json!({
        "metadata": {"annotations": {
            "helm.cattle.io/chart-url": url, "rke2.cattle.io/inject-cluster-config": "true",
        }},
        "spec": {
            "bootstrap": is_for_the_bootstrap(name), "chartContent": zipped(&[0; 1024]),
            "set": Value::from_iter(CLUSTER_VALUES),
        },
    });
    let (file, mut objects) = manifest("HelmChart", name, name, packaged);
    let mut files = vec![file];
    let job = format!("helm-install-{name}");
    let applying = format!("Applying HelmChart using Job kube-system/{job}");
    let handled = json!({
        "metadata": {
            "annotations": {"helmcharts.cattle.io/managed-by": "helm-controller"},
            "finalizers": ["wrangler.cattle.io/on-helm-chart-remove"],
        },
        "status": {"jobName": job, "conditions": [
            {"type": "JobCreated", "status": "True", "reason": "Job created", "message": applying},
            {"type": "Failed", "status": "False"},
        ]},
    });
    merge(&mut objects[0], handled);
    // helm-controller copies the archive and the values for the job's pod.
    let archive =
        json!({"data": {format!("{name}.tgz.base64"): objects[0]["spec"]["chartContent"]}});
    objects.push(object(
        "v1",
        "ConfigMap",
        "kube-system",
        &format!("chart-content-{name}"),
        archive,
    ));
    let copy =
        chart.values.map(|text| ("HelmChartConfigValuesContent", BASE64_STANDARD.encode(text)));
    let copy = json!({"type": "Opaque", "data": Value::from_iter(copy)});
    objects.push(object("v1", "Secret", "kube-system", &format!("chart-values-{name}"), copy));
    if let Some(values) = chart.values {
        let spec = json!({"spec": {"valuesContent": values}});
        let (file, more) = manifest("HelmChartConfig", name, &format!("{name}-config"), spec);
        files.push(file);
        objects.extend(more);
    }
    objects
        .extend((1..).zip(&chart.revisions).map(|(number, status)| release(chart, number, status)));
    (files, objects)
}

/// The file, and then its object and its Addon.
fn manifest(kind: &str, name: &str, addon: &str, rest: Value) -> ((String, String), Vec<Value>) {
    let mut metadata = json!({"name": name, "namespace": "kube-system"});
    merge(&mut metadata, rest.get("metadata").cloned().unwrap_or(json!({})));
    let spec = &rest["spec"];
    let text = format!("apiVersion: {VERSION}\nkind: {kind}\nmetadata: {metadata}\nspec: {spec}\n");
    let path = format!("{MANIFESTS}/{addon}.yaml");
    let mut applied = object(VERSION, kind, "kube-system", name, rest);
    let owner = json!({
        "objectset.rio.cattle.io/owner-gvk": "k3s.cattle.io/v1, Kind=Addon",
        "objectset.rio.cattle.io/owner-name": addon,
        "objectset.rio.cattle.io/owner-namespace": "kube-system",
    });
    merge(&mut applied["metadata"]["annotations"], owner);
    let source = json!({"spec": {"source": path, "checksum": sha256(&text)}});
    ((path, text), vec![applied, object("k3s.cattle.io/v1", "Addon", "kube-system", addon, source)])
}

fn release(chart: &Chart, revision: u32, status: &str) -> Value {
    let description = match status {
        "uninstalling" => "Deletion in progress (or silently failed)",
        _ if revision == 1 => "Install complete",
        _ => "Upgrade complete",
    };
    let release = json!({
        "name": chart.name, "namespace": "kube-system", "version": revision, "manifest": "",
        "chart": {"metadata": {"name": chart.name, "version": chart.version, "apiVersion": "v2"}},
        "info": {
            "status": status, "description": description, "deleted": "",
            "first_deployed": ago(AGE), "last_deployed": ago(AGE),
        },
    });
    let labels = json!({
        "name": chart.name, "owner": "helm", "status": status, "version": revision.to_string(),
    });
    let rest = json!({
        "metadata": {"labels": labels}, "type": "helm.sh/release.v1",
        "data": {"release": BASE64_STANDARD.encode(zipped(release.to_string().as_bytes()))},
    });
    let name = format!("sh.helm.release.v1.{}.v{revision}", chart.name);
    object("v1", "Secret", "kube-system", &name, rest)
}

/// With gzip, and then in base64.
fn zipped(bytes: &[u8]) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    BASE64_STANDARD.encode(encoder.finish().unwrap())
}
