//! RKE2's charts and the user's, with their jobs and releases, and the manifests that bring them.
//!
//! A change passes from a file to its Addon and the HelmChart, then to the job's inputs, the job and
//! the release. They are read in that order, so that a change on its way cannot slip between two reads.

mod addons;
mod blame;
mod calico;
mod chart;
mod failure;
mod inputs;
mod objects;
mod refusal;
mod release;
#[cfg(test)]
mod tests;

use super::{Source, State, Subject};
use crate::config::addons::name_of;
use crate::config::chart_values::RKE2S_NAMESPACE;
use crate::node::rke2::packaged_charts;
use addons::Manifests;
use chart::{Chart, job_name_of};
use inputs::Inputs;
use objects::{CHART_LABEL, HelmObject, Job, Metadata, all_of_a_custom_kind};
use release::Releases;
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

const CHARTS: &str = "/apis/helm.cattle.io/v1/helmcharts";
const CONFIGS: &str = "/apis/helm.cattle.io/v1/helmchartconfigs";
/// How the name of a subject begins that is a file of the user's.
pub const MANIFEST: &str = "manifest ";
/// A step that has taken longer is stuck. Helm gives each of its own five minutes.
const PATIENCE: Duration = Duration::from_secs(600);

/// A chart's namespace and name.
type Key = (String, String);

/// One subject for each HelmChart, and one like `manifest NAME.yaml` for each file of the user's.
pub fn read(source: &Source<'_>) -> Result<Vec<Subject>, String> {
    let packaged = packaged_charts(source.root, &source.node.layout.data_dir)
        .map_err(|error| error.message)?;
    let manifests = Manifests::read(source, &packaged)?;
    let Some(charts) = all_of_a_custom_kind::<HelmObject>(&source.api, CHARTS)? else {
        return Ok(Vec::new());
    };
    let configs = by_key(all_of_a_custom_kind(&source.api, CONFIGS)?.unwrap_or_default());
    let mut all_inputs = Vec::new();
    for chart in &charts {
        all_inputs.push(Inputs::read(&source.api, chart, configs.get(&key_of(&chart.metadata)))?);
    }
    let jobs = jobs_of(source, &charts)?;
    let releases = Releases::read(&source.api, &charts)?;

    let mut unapplied = states_of_unapplied_charts(source, &manifests);
    let mut subjects = Vec::new();
    for (object, inputs) in charts.iter().zip(&all_inputs) {
        let key = key_of(&object.metadata);
        let (namespace, name) = &key;
        let is_of_rke2 = namespace == RKE2S_NAMESPACE && packaged.contains(&format!("{name}.yaml"));
        let chart = Chart {
            source,
            manifests: &manifests,
            object,
            config: configs.get(&key),
            is_of_rke2,
            inputs,
            job: jobs.get(&(namespace.clone(), job_name_of(object))),
            release: releases.of(object),
        };
        let state = match unapplied.remove(&key) {
            Some(state) => state,
            None => chart.judge()?,
        };
        let has_a_namesake = charts.iter().filter(|other| other.metadata.name == *name).count() > 1;
        let is_plain = namespace == RKE2S_NAMESPACE || !has_a_namesake;
        let name = if is_plain { name.clone() } else { format!("{namespace}/{name}") };
        subjects.push(Subject { is_a_chart_of_rke2: is_of_rke2, ..Subject::new(name, state) });
    }
    for manifest in manifests.all {
        let own = name_of(&manifest.path);
        if !manifest.is_of_rke2 {
            let name = source.quote(&format!("{MANIFEST}{}", manifest.path.name()));
            subjects.push(Subject::new(name, manifest.state));
        } else if unapplied.contains_key(&(RKE2S_NAMESPACE.into(), own.into())) {
            // This release brings a chart that the cluster does not have yet.
            subjects
                .push(Subject { is_a_chart_of_rke2: true, ..Subject::new(own, manifest.state) });
        }
    }
    Ok(subjects)
}

fn key_of(metadata: &Metadata) -> Key {
    (metadata.namespace.clone(), metadata.name.clone())
}

fn by_key(objects: Vec<HelmObject>) -> HashMap<Key, HelmObject> {
    objects.into_iter().map(|object| (key_of(&object.metadata), object)).collect()
}

fn jobs_of(source: &Source<'_>, charts: &[HelmObject]) -> Result<HashMap<Key, Job>, String> {
    let namespaces: BTreeSet<_> = charts.iter().map(|chart| &chart.metadata.namespace).collect();
    let mut jobs = HashMap::new();
    for namespace in namespaces {
        let path = format!("/apis/batch/v1/namespaces/{namespace}/jobs");
        for job in source.api.list::<Job>(&path, CHART_LABEL) {
            let job = job?;
            if !job.metadata.is_being_deleted() {
                jobs.insert(key_of(&job.metadata), job);
            }
        }
    }
    Ok(jobs)
}

/// A chart takes the state of a file for it that is still to be applied. A file of the user's that
/// fails leaves the chart as it is, and has a subject of its own.
fn states_of_unapplied_charts(source: &Source<'_>, manifests: &Manifests) -> HashMap<Key, State> {
    let mut states = HashMap::new();
    for manifest in manifests.all.iter().filter(|manifest| manifest.state != State::Well) {
        if manifest.is_of_rke2 {
            let key = (RKE2S_NAMESPACE.into(), name_of(&manifest.path).into());
            states.insert(key, manifest.state.clone());
        } else if matches!(manifest.state, State::Changing(_)) {
            for chart in manifest.charts(source).1 {
                states.entry((chart.namespace, chart.name)).or_insert(manifest.state.clone());
            }
        }
    }
    states
}
