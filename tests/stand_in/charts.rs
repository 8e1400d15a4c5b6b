//! What a server does at each start to the HelmCharts among its manifests, as `setChartValues` in
//! RKE2's pkg/bootstrap/bootstrap.go and `Export` in wrangler's pkg/yaml do it.

use crate::node::Node;
use serde_json::{Value, json};
use std::path::Path;
use std::{env, fs};

pub fn set_cluster_values(node: &Node) {
    rewrite_all_in(&node.data_dir.join("server/manifests"), node);
}

fn rewrite_all_in(dir: &Path, node: &Node) {
    for entry in fs::read_dir(dir).into_iter().flatten() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            rewrite_all_in(&path, node);
        } else if path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml") {
            rewrite(&path, node);
        }
    }
}

fn rewrite(file: &Path, node: &Node) {
    let text = fs::read_to_string(file).unwrap_or_default();
    let Ok(documents) = serde_saphyr::from_multiple::<Value>(&text) else { return };
    let mut objects = Vec::new();
    for document in documents.into_iter().filter(Value::is_object) {
        objects.extend(document["items"].as_array().cloned().unwrap_or(vec![document]));
    }
    let mut is_changed = false;
    for chart in objects.iter_mut().filter(|object| takes_values(object, node)) {
        for (key, value) in cluster_values(node) {
            // An empty value is not added.
            if chart["spec"]["set"][key].as_str().unwrap_or_default() != value {
                chart["spec"]["set"][key] = value.into();
                is_changed = true;
            }
        }
    }
    if is_changed {
        let exported: Vec<String> = objects.into_iter().map(export).collect();
        fs::write(file, exported.join("\n---\n")).unwrap();
    }
}

fn takes_values(object: &Value, node: &Node) -> bool {
    let annotation = &object["metadata"]["annotations"]["rke2.cattle.io/inject-cluster-config"];
    let of_the_chart = annotation.as_str().and_then(|text| text.parse().ok());
    let of_the_service = env::var("RKE2_INJECT_CLUSTER_CONFIG").ok().and_then(|t| t.parse().ok());
    object["apiVersion"] == "helm.cattle.io/v1"
        && object["kind"] == "HelmChart"
        && of_the_chart.or(of_the_service).unwrap_or(node.version.as_str() < "v1.36")
}

fn cluster_values(node: &Node) -> [(&'static str, String); 10] {
    let setting = |key: &str, default: &str| node.text(key).unwrap_or(default.into());
    [
        ("global.clusterCIDR", setting("cluster-cidr", "10.42.0.0/16")),
        ("global.clusterCIDRv4", setting("cluster-cidr", "10.42.0.0/16")),
        ("global.clusterDNS", setting("cluster-dns", "10.43.0.10")),
        ("global.clusterDomain", setting("cluster-domain", "cluster.local")),
        ("global.rke2DataDir", node.data_dir.display().to_string()),
        ("global.serviceCIDR", setting("service-cidr", "10.43.0.0/16")),
        ("global.systemDefaultIngressClass", setting("ingress-controller", "ingress-nginx")),
        ("global.prime.enabled", node.is_on("prime").to_string()),
        ("global.systemDefaultRegistry", setting("system-default-registry", "")),
        ("global.cattle.systemDefaultRegistry", setting("system-default-registry", "")),
    ]
}

/// Comments, the status and most of the metadata are lost, in every object of the file.
fn export(mut object: Value) -> String {
    let mut metadata = object["metadata"].as_object().cloned().unwrap_or_default();
    metadata.retain(|key, value| {
        ["name", "namespace", "labels", "annotations"].contains(&key.as_str())
            && *value != json!({})
    });
    object["metadata"] = metadata.into();
    object.as_object_mut().unwrap().remove("status");
    let lines = object.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}\n"));
    lines.collect()
}
