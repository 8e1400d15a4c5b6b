//! Whether a chart's job is the one for the chart as it is now.
//!
//! The Helm controller copies the values into a Secret and the archive into a ConfigMap, and then
//! replaces the job. The hash that it puts on the job differs between its versions, so the copies
//! are compared instead (k3s-io/helm-controller, pkg/controllers/chart/chart.go).

use super::objects::{Digested, HelmObject, Job, Metadata};
use crate::kube::{ApiError, Client};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::SystemTime;

/// Each with the name that older controllers use.
const VALUES_OF_THE_CHART: [&str; 2] = ["HelmChartValuesContent", "values-01_HelmChart.yaml"];
const VALUES_OF_THE_CONFIG: [&str; 2] =
    ["HelmChartConfigValuesContent", "values-10_HelmChartConfig.yaml"];

/// The copies that a job's pod mounts.
pub struct Inputs {
    pub are_current: bool,
    pub written: SystemTime,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Copy {
    metadata: Metadata,
    data: BTreeMap<String, Digested>,
}

impl Inputs {
    pub fn read(
        api: &Client,
        chart: &HelmObject,
        config: Option<&HelmObject>,
    ) -> Result<Self, ApiError> {
        let Metadata { name, namespace, .. } = &chart.metadata;
        let read = |object: String| {
            api.find_as::<Copy>(&format!("/api/v1/namespaces/{namespace}/{object}"))
        };
        let content = read(format!("configmaps/chart-content-{name}"))?.unwrap_or_default();
        let archive = chart.spec.chart_content.as_ref().filter(|given| !given.is_of_nothing());
        let mut are_current = content.data.values().next() == archive;
        let mut written = content.metadata.last_write();
        // The oldest controllers make no such Secret.
        if let Some(values) = read(format!("secrets/chart-values-{name}"))? {
            let is_copied = |keys: [&str; 2], from: Option<&HelmObject>| {
                let text = from.map(|from| from.text("valuesContent")).unwrap_or_default();
                let copied = keys.iter().find_map(|key| values.data.get(*key));
                copied == Digested::of(&BASE64_STANDARD.encode(text)).as_ref()
            };
            are_current &= is_copied(VALUES_OF_THE_CHART, Some(chart))
                && is_copied(VALUES_OF_THE_CONFIG, config);
            written = written.max(values.metadata.last_write());
        }
        Ok(Self { are_current, written })
    }
}

/// For what the job gets on its command line and in its environment.
pub fn has_the_arguments_of(job: &Job, chart: &HelmObject) -> bool {
    // The controller puts a backslash before a comma.
    let plain = |text: &str| text.replace('\\', "");
    let arguments = job.arguments();
    let pairs = arguments.iter().zip(arguments.iter().skip(1));
    let set = pairs.filter(|(flag, _)| ["--set", "--set-string"].contains(flag));
    let mut given: Vec<String> = set.map(|(_, pair)| plain(pair)).collect();
    let wanted = chart.spec.fields.get("set").and_then(Value::as_object).into_iter().flatten();
    let mut wanted: Vec<String> = wanted
        .map(|(key, value)| match value {
            Value::String(text) => plain(&format!("{key}={text}")),
            other => plain(&format!("{key}={other}")),
        })
        .collect();
    given.sort();
    wanted.sort();
    given == wanted
        && job.variable("VERSION") == chart.text("version")
        && job.variable("REPO") == chart.text("repo")
}
