//! The HelmCharts and HelmChartConfigs in the user's manifests, each by itself.

use super::ComingFiles;
use crate::checks::host::linux::cni_of;
use crate::checks::{Check, CheckId, CheckInput};
use crate::config::addons;
use crate::config::chart_values::{ChartValues, Kind, RKE2S_NAMESPACE};
use crate::host::NodePath;
use crate::node::rke2::packaged_charts;
use crate::text::{self, printable};
use std::collections::HashSet;
use std::rc::Rc;

/// Each finding searches its file for the line.
const MOST_FINDINGS: usize = 20;
const CNIS: [&str; 4] = ["canal", "calico", "cilium", "flannel"];

#[derive(Clone)]
pub struct Given {
    pub config: ChartValues,
    file: NodePath,
    manifest: Rc<str>,
    /// This run brings it, or changes it.
    pub is_changed: bool,
}

impl Given {
    pub fn is_the_config_of(&self, chart: &str) -> bool {
        self.config.kind == Kind::HelmChartConfig && self.config.is_for(RKE2S_NAMESPACE, chart)
    }

    /// `line` counts within `valuesContent`.
    pub fn place(&self, line: Option<usize>) -> String {
        printable(&self.config.place_in(&self.file.to_string(), &self.manifest, line))
    }
}

/// A file that cannot be read has none. The charts' health tells of it.
pub fn all(input: &CheckInput<'_>, coming: &ComingFiles) -> Vec<Given> {
    let CheckInput { root, layout, config, .. } = *input;
    let folder = layout.data_dir.join("server/manifests");
    let packaged = packaged_charts(root, &layout.data_dir).unwrap_or_default();
    let mut files = addons::files_in(root, &folder).unwrap_or_default();
    files.extend(coming.written.iter().map(|(path, _)| path.clone()));
    files.retain(|file| {
        let is_of_rke2 = file.parent() == folder && packaged.iter().any(|own| own == file.name());
        file.is_inside(&folder) && !is_of_rke2 && !coming.removed.contains(file)
    });
    let mut all = Vec::new();
    for file in addons::applied_among(&files, &folder, config) {
        let placed = addons::read(root, &file).ok().and_then(|bytes| text::decode(&bytes));
        let placed = placed.unwrap_or_default();
        let written = coming.written.iter().find(|(path, _)| *path == file).map(|(_, text)| text);
        // RKE2 rewrites a file with a HelmChart, so the values are compared, and not the text.
        let before: Option<HashSet<_>> =
            written.map(|_| ChartValues::all_in(&placed).iter().map(gist).collect());
        let manifest: Rc<str> = written.unwrap_or(&placed).as_str().into();
        for config in ChartValues::all_in(&manifest) {
            let is_changed = before.as_ref().is_some_and(|before| !before.contains(&gist(&config)));
            all.push(Given { config, file: file.clone(), manifest: manifest.clone(), is_changed });
        }
    }
    all
}

fn gist(config: &ChartValues) -> String {
    let values = ["valuesContent", "values"].map(|field| config.spec.get(field));
    format!("{} {} {} {values:?}", config.kind, config.namespace, config.name)
}

pub fn checks(all: &[Given], input: &CheckInput<'_>) -> Vec<Check> {
    let packaged = packaged_charts(input.root, &input.layout.data_dir).unwrap_or_default();
    let own: Vec<&str> = packaged.iter().filter_map(|file| file.strip_suffix(".yaml")).collect();
    let charts = all.iter().map(|given| &given.config).filter(|it| it.kind == Kind::HelmChart);
    let charts: HashSet<_> = charts.map(|chart| (&chart.namespace, &chart.name)).collect();
    let fault = |given: &Given| {
        let ChartValues { kind, namespace, name, .. } = &given.config;
        let is_loose = *kind == Kind::HelmChartConfig && !charts.contains(&(namespace, name));
        unreadable(given).or_else(|| is_loose.then(|| without_a_chart(given, &own, input))?)
    };
    all.iter().filter_map(fault).take(MOST_FINDINGS).collect()
}

fn unreadable(given: &Given) -> Option<Check> {
    let fault = given.config.unreadable()?;
    let message = format!(
        "{}: Helm cannot read the values for the chart {}: {}",
        given.place(fault.line),
        printable(&given.config.name),
        fault.problem
    );
    let fix = "Correct the YAML under valuesContent. The chart's job fails until then.";
    // RKE2 applies a manifest at any time, so a new one is refused without a start too.
    let finding = if given.is_changed { Check::fail } else { Check::suspect };
    Some(finding(CheckId::ConfigChartValues, message, fix))
}

/// The controller pairs a config with the HelmChart of the same name and namespace.
fn without_a_chart(given: &Given, own: &[&str], input: &CheckInput<'_>) -> Option<Check> {
    let (name, namespace) = (printable(&given.config.name), printable(&given.config.namespace));
    let without_effect = |why: String| {
        format!("{}: the HelmChartConfig {name} has no effect, since {why}", given.place(None))
    };
    let id = CheckId::ConfigChartName;
    if own.contains(&name.as_str()) {
        if namespace != RKE2S_NAMESPACE {
            let why = format!("it is in the namespace {namespace}, and its chart is not");
            let fix = "Give it `namespace: kube-system` under `metadata`.";
            return Some(Check::suspect(id, without_effect(why), fix));
        }
        // A config for a CNI that is not in use harms nothing, unless it was meant to be in use.
        let meant = name.strip_prefix("rke2-").filter(|meant| CNIS.contains(meant))?;
        let cni = cni_of(input.node.role, input.config).filter(|cni| cni != meant)?;
        let fix = format!("For a new cluster with that CNI, set `cni: {meant}`.");
        let why = format!("the CNI is {cni}");
        return given.is_changed.then(|| Check::warn(id, without_effect(why), fix));
    }
    // Any other name may be that of a HelmChart which kubectl has made.
    let prefixed = format!("rke2-{name}");
    let stem = name.trim_end_matches("-config");
    let meant = [name.as_str(), stem, &prefixed]
        .into_iter()
        .find_map(|typed| text::nearest(typed, own.iter().copied()))
        .filter(|_| namespace == RKE2S_NAMESPACE)?;
    let why = "none of RKE2's charts, and none in the manifests, has that name".to_owned();
    Some(Check::warn(id, without_effect(why), format!("Did you mean {meant}?")))
}
