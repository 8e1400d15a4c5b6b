//! The pod of a chart's job. It takes the steps of the script `entry` in k3s-io/klipper-helm with the
//! real Helm, and reports them as the kubelet and the controller of jobs do.

use super::{CHART_LABEL, RIG, now, run, text};
use crate::api::Api;
use crate::node::Node;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::fs;
use std::time::Duration;

/// The kubelet waits longer after each failure. Here the first restarts come at once.
const QUICK_RESTARTS: u64 = 3;
const BACK_OFF: Duration = Duration::from_secs(30);
const VALUES_FILES: [(&str, &str); 2] = [
    ("HelmChartValuesContent", "values-0-000-HelmChart-ValuesContent.yaml"),
    ("HelmChartConfigValuesContent", "values-1-000-HelmChartConfig-ValuesContent.yaml"),
];

pub fn run_those_that_are_due(node: &Node, api: &Api) {
    let own = format!("spec.nodeName={},status.phase!=Succeeded", node.name());
    for pod in api.list(&format!("/api/v1/pods?labelSelector={CHART_LABEL}&fieldSelector={own}")) {
        let status = &pod["status"]["containerStatuses"][0];
        let start = status["restartCount"].as_u64().map_or(0, |restarts| restarts + 1);
        let ended = humantime::parse_rfc3339(text(status, "/lastState/terminated/finishedAt"));
        let has_waited = ended.is_ok_and(|ended| ended.elapsed().is_ok_and(|ago| ago > BACK_OFF));
        if start <= QUICK_RESTARTS || has_waited {
            run_once(api, &pod, start);
        }
    }
}

fn run_once(api: &Api, pod: &Value, start: u64) -> Option<()> {
    let [namespace, name, uid] =
        ["namespace", "name", "uid"].map(|key| pod["metadata"][key].as_str().unwrap());
    let began = now();
    let mut script = Script::prepare(api, pod)?;
    let succeeded = script.run();
    let folder = format!("/var/log/pods/{namespace}_{name}_{uid}/helm");
    let lines = script.log.lines().map(|line| format!("{} stderr F {line}\n", now()));
    fs::create_dir_all(&folder).unwrap();
    fs::write(format!("{folder}/{start}.log"), lines.collect::<String>()).unwrap();

    let end = json!({"terminated": {
        "exitCode": u8::from(!succeeded), "reason": if succeeded { "Completed" } else { "Error" },
        "startedAt": began, "finishedAt": now(),
    }});
    let waiting = json!({"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 30s"}});
    let (phase, state, last) =
        if succeeded { ("Succeeded", end, json!({})) } else { ("Running", waiting, end) };
    let container = json!({
        "name": "helm", "image": "rancher/klipper-helm", "imageID": "", "ready": false,
        "restartCount": start, "state": state, "lastState": last,
    });
    let status = json!({"status": {"phase": phase, "containerStatuses": [container]}});
    api.patch(&format!("/api/v1/namespaces/{namespace}/pods/{name}/status"), &status);

    let started = text(pod, "/metadata/creationTimestamp");
    let mut status = json!({"startTime": started, "active": 1});
    if succeeded {
        let conditions =
            ["SuccessCriteriaMet", "Complete"].map(|kind| json!({"type": kind, "status": "True"}));
        status = json!({
            "startTime": started, "completionTime": now(), "active": 0, "succeeded": 1,
            "conditions": conditions,
        });
    }
    let job = text(pod, "/metadata/ownerReferences/0/name");
    let path = format!("/apis/batch/v1/namespaces/{namespace}/jobs/{job}/status");
    api.patch(&path, &json!({"status": status})).then_some(())
}

struct Script {
    name: String,
    namespace: String,
    policy: String,
    /// What follows `install` or `upgrade`.
    arguments: Vec<String>,
    log: String,
}

impl Script {
    /// Writes the files that the pod's volumes would hold.
    fn prepare(api: &Api, pod: &Value) -> Option<Self> {
        let container = &pod["spec"]["containers"][0];
        let variable = |name: &str| {
            let found = container["env"].as_array()?.iter().find(|each| each["name"] == name)?;
            Some(text(found, "/value").to_owned())
        };
        let (name, namespace) = (variable("NAME")?, variable("TARGET_NAMESPACE")?);
        let objects = format!("/api/v1/namespaces/{}", text(pod, "/metadata/namespace"));
        let content = api.get(&format!("{objects}/configmaps/chart-content-{name}"))?;
        let values = api.get(&format!("{objects}/secrets/chart-values-{name}"))?;
        let write = |file: String, encoded: &Value| {
            fs::write(&file, BASE64_STANDARD.decode(encoded.as_str()?).unwrap()).unwrap();
            Some(file)
        };
        let mut arguments: Vec<String> = serde_json::from_value(container["args"].clone()).ok()?;
        arguments.remove(0);
        let chart = &content["data"][format!("{name}.tgz.base64")];
        arguments.extend([name.clone(), write(format!("/tmp/{name}.tgz"), chart)?]);
        // In a pod, Helm takes the namespace from the service account.
        arguments.extend(["--namespace".into(), namespace.clone()]);
        fs::create_dir_all("/config").unwrap();
        for (key, file) in VALUES_FILES {
            if let Some(file) = write(format!("/config/{file}"), &values["data"][key]) {
                arguments.extend(["--values".into(), file]);
            }
        }
        let policy = variable("FAILURE_POLICY")?;
        Some(Self { name, namespace, policy, arguments, log: String::new() })
    }

    /// Whether it exits with 0.
    fn run(&mut self) -> bool {
        let (name, namespace) = (self.name.clone(), self.namespace.clone());
        let release = self.helm(&["status", "--namespace", &namespace, &name, "--output", "json"]);
        let release: Value = serde_json::from_str(&release.unwrap_or_default()).unwrap_or_default();
        match (text(&release, "/info/status"), self.policy.as_str()) {
            ("", _) => self.change("install"),
            ("deployed", _) => self.change("upgrade"),
            ("failed", "retry") => {
                self.change("upgrade");
                true
            }
            (status, "abort") => {
                self.log +=
                    &format!("Release status is '{status}' and failure policy is 'abort'\n");
                false
            }
            _ => {
                self.helm(&["uninstall", &name, "--namespace", &namespace]);
                self.change("install")
            }
        }
    }

    fn change(&mut self, verb: &str) -> bool {
        let arguments = self.arguments.clone();
        let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let printed = self.helm(&[&[verb], &words[..]].concat());
        self.log += &format!("{}+ exit\n", printed.as_deref().unwrap_or_default());
        printed.is_some()
    }

    /// The script runs under `set -x`, so its log has each command, with the values of `--set`.
    fn helm(&mut self, arguments: &[&str]) -> Option<String> {
        self.log += &format!("+ helm {}\n", arguments.join(" "));
        run(&format!("{RIG}/helm"), arguments).inspect_err(|error| self.log += error).ok()
    }
}
