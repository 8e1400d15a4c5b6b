//! Helm's record of a release: one Secret or ConfigMap for each revision, with its state in labels.

use super::objects::{HelmObject, Metadata};
use crate::kube::{ApiError, Client, text};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use serde::Deserialize;
use std::collections::{BTreeSet, HashMap};
use std::io::{BufReader, Read};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The record holds the whole chart, unpacked.
const LARGEST_RECORD: u64 = 64 << 20;

/// The latest revision.
pub struct Release {
    pub revision: u64,
    pub status: String,
    pub created: SystemTime,
    /// When Helm has last changed its state.
    pub modified: SystemTime,
    /// Newer controllers have Helm note which job has made it.
    pub config_hash: Option<String>,
    /// Of its Secret or ConfigMap, in the API.
    path: String,
}

/// By the path of the list that holds them, and by their name.
pub struct Releases(HashMap<(String, String), Release>);

#[derive(Deserialize)]
struct Revision {
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Record {
    info: Info,
}

#[derive(Deserialize)]
struct Info {
    description: String,
}

fn list_of(chart: &HelmObject) -> String {
    let kind = if chart.text("driver") == "configmap" { "configmaps" } else { "secrets" };
    format!("/api/v1/namespaces/{}/{kind}", chart.target_namespace())
}

impl Releases {
    /// The API sends only the metadata.
    pub fn read(api: &Client, charts: &[HelmObject]) -> Result<Self, ApiError> {
        // The API refuses a path with any other name, and Helm cannot have installed there.
        let is_possible = |chart: &&HelmObject| {
            chart.target_namespace().chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        let mut latest: HashMap<_, Release> = HashMap::new();
        for list in charts.iter().filter(is_possible).map(list_of).collect::<BTreeSet<_>>() {
            for revision in api.list::<Revision>(&list, "owner=helm").only_metadata() {
                let Some((name, release)) = Release::of(&list, &revision?.metadata) else {
                    continue;
                };
                let key = (list.clone(), name);
                if latest.get(&key).is_none_or(|other| other.revision < release.revision) {
                    latest.insert(key, release);
                }
            }
        }
        Ok(Self(latest))
    }

    pub fn of(&self, chart: &HelmObject) -> Option<&Release> {
        self.0.get(&(list_of(chart), chart.metadata.name.clone()))
    }
}

impl Release {
    fn of(list: &str, metadata: &Metadata) -> Option<(String, Self)> {
        let label = |key: &str| metadata.labels.get(key).cloned();
        let seconds = label("modifiedAt").and_then(|seconds| seconds.parse().ok());
        let modified = seconds.and_then(|at| UNIX_EPOCH.checked_add(Duration::from_secs(at)));
        let release = Self {
            revision: label("version")?.parse().ok()?,
            status: label("status")?,
            created: metadata.created(),
            modified: modified.unwrap_or(metadata.created()),
            config_hash: label("helmcharts.helm.cattle.io/configHash"),
            path: format!("{list}/{}", metadata.name),
        };
        Some((label("name")?, release))
    }

    /// Helm's words on its failure. The record also has the values, which are not kept.
    pub fn description(&self, api: &Client) -> Option<String> {
        let object = api.get(&self.path).ok()?;
        let mut packed = BASE64_STANDARD.decode(text(&object, "/data/release")).ok()?;
        if text(&object, "/kind") == "Secret" {
            packed = BASE64_STANDARD.decode(packed).ok()?;
        }
        let record = BufReader::new(GzDecoder::new(packed.as_slice()).take(LARGEST_RECORD));
        Some(serde_json::from_reader::<_, Record>(record).ok()?.info.description)
    }
}
