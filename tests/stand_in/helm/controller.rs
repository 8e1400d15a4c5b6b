//! The Helm controller, as in pkg/controllers/chart of k3s-io/helm-controller v0.16. It also makes
//! each job's pod, so that a test needs no controller manager.

use super::{CHART_LABEL, is_held, run, text};
use crate::api::Api;
use crate::node::Node;
use crate::support::pki::sha256;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const HASH: &str = "helmcharts.helm.cattle.io/configHash";

pub fn look(node: &Node, api: &Api) -> Option<()> {
    let charts = api.try_to_list("/apis/helm.cattle.io/v1/helmcharts")?;
    let configs = api.try_to_list("/apis/helm.cattle.io/v1/helmchartconfigs")?;
    let jobs = api.try_to_list(&format!("/apis/batch/v1/jobs?labelSelector={CHART_LABEL}"))?;
    for chart in charts.iter().filter(|_| !is_held("controller")) {
        let (namespace, name) = (text(chart, "/metadata/namespace"), text(chart, "/metadata/name"));
        let named = |objects: &[Value], name: &str| {
            let is_it = |each: &&Value| {
                each["metadata"]["namespace"] == namespace && each["metadata"]["name"] == name
            };
            objects.iter().find(is_it).cloned().unwrap_or_default()
        };
        let config = named(&configs, name);
        let wanted = job_for(chart, &config);
        let job = named(&jobs, text(&wanted, "/metadata/name"));
        let hash = |job: &Value| job["spec"]["template"]["metadata"]["annotations"][HASH].clone();
        if hash(&job) == hash(&wanted) {
            make_a_pod_if_needed(node, api, &job);
        } else if write_the_inputs(api, chart, &config) && !is_held("replacement") {
            replace_the_job(api, namespace, &wanted);
        }
    }
    Some(())
}

fn write_the_inputs(api: &Api, chart: &Value, config: &Value) -> bool {
    let (namespace, name) = (text(chart, "/metadata/namespace"), text(chart, "/metadata/name"));
    let values = |object: &Value| {
        object["spec"]["valuesContent"].as_str().map(|text| BASE64_STANDARD.encode(text))
    };
    let write = |kind: &str, name: String, data: Value| {
        let path = format!("/api/v1/namespaces/{namespace}/{kind}");
        api.create(&path, &json!({"metadata": {"name": name}}))
            && api.patch(&format!("{path}/{name}"), &data)
    };
    let values = json!({"data": {
        "HelmChartValuesContent": values(chart), "HelmChartConfigValuesContent": values(config),
    }});
    let content = json!({"data": {format!("{name}.tgz.base64"): chart["spec"]["chartContent"]}});
    write("secrets", format!("chart-values-{name}"), values)
        && write("configmaps", format!("chart-content-{name}"), content)
        && write("serviceaccounts", format!("helm-{name}"), json!({}))
}

fn job_for(chart: &Value, config: &Value) -> Value {
    let (spec, name) = (&chart["spec"], text(chart, "/metadata/name"));
    let mut arguments = vec!["install".to_owned()];
    if let Some(target) = spec["targetNamespace"].as_str() {
        arguments.extend(["--namespace".into(), target.into()]);
    }
    for (key, value) in spec["set"].as_object().into_iter().flatten() {
        let value = value.as_str().unwrap();
        let is_typed = ["true", "false", "null"].contains(&value);
        arguments.push(if is_typed { "--set" } else { "--set-string" }.into());
        arguments.push(format!("{key}={}", value.replace(',', "\\,")));
    }
    let policy = config["spec"]["failurePolicy"].as_str().or(spec["failurePolicy"].as_str());
    let target = spec["targetNamespace"].as_str().unwrap_or(text(chart, "/metadata/namespace"));
    let variables = [
        ("NAME", name),
        ("VERSION", text(spec, "/version")),
        ("REPO", text(spec, "/repo")),
        ("TARGET_NAMESPACE", target),
        ("FAILURE_POLICY", policy.unwrap_or("reinstall")),
    ];
    let container = json!({
        "name": "helm", "image": "rancher/klipper-helm", "args": arguments,
        "env": variables.map(|(name, value)| json!({"name": name, "value": value})),
    });
    let hash = sha256(json!([spec, config["spec"]]).to_string()).to_uppercase();
    let labels = json!({CHART_LABEL: name});
    json!({
        "metadata": {"name": format!("helm-install-{name}"), "labels": labels},
        // Kubernetes' own controller of jobs then leaves it alone.
        "spec": {"managedBy": "rig.example/helm", "backoffLimit": 1000, "template": {
            "metadata": {
                "labels": labels,
                "annotations": {HASH: format!("SHA256={hash}"), "rig/hands-off": "true"},
            },
            "spec": {
                "restartPolicy": "OnFailure", "serviceAccountName": format!("helm-{name}"),
                "containers": [container],
            },
        }},
    })
}

fn replace_the_job(api: &Api, namespace: &str, job: &Value) {
    let selector =
        format!("{CHART_LABEL}={}", job["metadata"]["labels"][CHART_LABEL].as_str().unwrap());
    let path = format!("/apis/batch/v1/namespaces/{namespace}/jobs");
    let is_gone = api.find(&path, text(job, "/metadata/name")) == Some(None)
        || run("kubectl", &["delete", "jobs,pods", "-n", namespace, "--force", "-l", &selector])
            .is_ok();
    if is_gone {
        api.create(&path, job);
    }
}

/// On a cordoned server the pod is left to the real scheduler, if a test has started that.
fn make_a_pod_if_needed(node: &Node, api: &Api, job: &Value) -> Option<()> {
    if job["status"]["succeeded"] == 1 {
        return None;
    }
    let (name, uid) = (text(job, "/metadata/name"), text(job, "/metadata/uid"));
    let path = format!("/api/v1/namespaces/{}/pods", text(job, "/metadata/namespace"));
    let pod_name = format!("{name}-{}", &uid[..5]);
    if api.find(&path, &pod_name)?.is_some() {
        return None;
    }
    let mut pod = job["spec"]["template"].clone();
    pod["metadata"]["name"] = pod_name.into();
    pod["metadata"]["ownerReferences"] = json!([
        {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid, "controller": true},
    ]);
    if api.get(&format!("/api/v1/nodes/{}", node.name()))?["spec"]["unschedulable"] == true {
        pod["spec"]["nodeSelector"] = json!({"kubernetes.io/hostname": node.name()});
    } else {
        pod["spec"]["nodeName"] = node.name().into();
    }
    api.create(&path, &pod).then_some(())
}
