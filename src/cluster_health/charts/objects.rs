//! What this topic reads of the API's objects.

use crate::config::chart_values::{ChartValues, Kind};
use crate::digest::Sha256;
use crate::kube::nodes::Condition;
use crate::kube::{ApiError, Client};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

/// The Helm controller puts it on a job and on its pods, with the chart's name.
pub const CHART_LABEL: &str = "helmcharts.helm.cattle.io/chart";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub labels: BTreeMap<String, String>,
    annotations: Annotations,
    creation_timestamp: Option<String>,
    deletion_timestamp: Option<String>,
    managed_fields: Vec<Write>,
}

#[derive(Default, Deserialize)]
struct Annotations {
    #[serde(rename = "helmcharts.helm.cattle.io/unmanaged")]
    unmanaged: Option<IgnoredAny>,
    #[serde(rename = "helm.cattle.io/chart-url")]
    chart_url: Option<String>,
}

/// The last change that one program has made.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Write {
    time: Option<String>,
    fields_v1: Fields,
}

#[derive(Default, Deserialize)]
struct Fields {
    #[serde(rename = "f:spec")]
    spec: Option<IgnoredAny>,
}

/// A HelmChart or a HelmChartConfig.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HelmObject {
    pub metadata: Metadata,
    pub spec: HelmSpec,
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmSpec {
    pub chart_content: Option<Digested>,
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

/// Stands for a text that is large or secret, and is only compared.
#[derive(PartialEq)]
pub struct Digested(Sha256);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Status {
    conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Job {
    pub metadata: Metadata,
    spec: Value,
    pub status: Status,
}

impl Metadata {
    pub fn created(&self) -> SystemTime {
        time(self.creation_timestamp.as_deref())
    }

    pub fn is_being_deleted(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn is_unmanaged(&self) -> bool {
        self.annotations.unmanaged.is_some()
    }

    /// Where RKE2's build has taken the chart from.
    pub fn chart_url(&self) -> Option<&str> {
        self.annotations.chart_url.as_deref()
    }

    pub fn last_write(&self) -> SystemTime {
        self.last_of(self.managed_fields.iter())
    }

    pub fn last_write_of_the_spec(&self) -> SystemTime {
        self.last_of(self.managed_fields.iter().filter(|write| write.fields_v1.spec.is_some()))
    }

    fn last_of<'a>(&self, writes: impl Iterator<Item = &'a Write>) -> SystemTime {
        writes.map(|write| time(write.time.as_deref())).fold(self.created(), SystemTime::max)
    }
}

impl HelmObject {
    /// A field of the spec. It is empty if it is not set.
    pub fn text(&self, field: &str) -> &str {
        self.spec.fields.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn values(&self, kind: Kind) -> ChartValues {
        let Metadata { name, namespace, .. } = &self.metadata;
        let spec = self.spec.fields.clone().into();
        ChartValues { kind, name: name.clone(), namespace: namespace.clone(), spec }
    }

    /// Where the release is kept.
    pub fn target_namespace(&self) -> &str {
        match self.text("targetNamespace") {
            "" => &self.metadata.namespace,
            target => target,
        }
    }
}

impl Digested {
    /// `None` for an empty text, which the controller leaves out.
    pub fn of(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self(Sha256::of(text.as_bytes())))
    }

    pub fn is_of_nothing(&self) -> bool {
        self.0 == Sha256::of(b"")
    }
}

impl<'de> Deserialize<'de> for Digested {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        Ok(Self(Sha256::of(String::deserialize(text)?.as_bytes())))
    }
}

impl Status {
    /// The condition of this type, if it holds.
    pub fn holding(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == kind && condition.holds())
    }
}

impl Job {
    pub fn arguments(&self) -> Vec<&str> {
        let arguments = crate::kube::items(&self.spec, "/template/spec/containers/0/args");
        arguments.filter_map(Value::as_str).collect()
    }

    /// It is empty if it is not set.
    pub fn variable(&self, name: &str) -> &str {
        let mut all = crate::kube::items(&self.spec, "/template/spec/containers/0/env");
        let found = all.find(|variable| crate::kube::text(variable, "/name") == name);
        found.map(|variable| crate::kube::text(variable, "/value")).unwrap_or_default()
    }
}

/// `None` if the cluster has no such kind of object.
pub fn all_of_a_custom_kind<T: DeserializeOwned + Send + 'static>(
    api: &Client,
    path: &str,
) -> Result<Option<Vec<T>>, ApiError> {
    match api.list(path, "").collect() {
        Err(ApiError::Refused { status: 404, .. }) => Ok(None),
        listed => listed.map(Some),
    }
}

/// A time that is missing counts as long ago.
pub fn time(text: Option<&str>) -> SystemTime {
    text.and_then(|text| humantime::parse_rfc3339(text).ok()).unwrap_or(SystemTime::UNIX_EPOCH)
}

/// A time that is far ahead, as after a clock has been set back, is not recent either.
pub fn is_within(span: Duration, time: SystemTime) -> bool {
    time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < span
}
