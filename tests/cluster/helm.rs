//! Small charts of our own, for the stand-in's deploy and Helm controllers and the real Helm.

use crate::container::{Container, cached};
use crate::workloads::await_output;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use std::fs;

pub const MANIFESTS: &str = "/var/lib/rancher/rke2/server/manifests";
const RIG: &str = "/opt/rig-helm";

/// Turns the controllers on, before RKE2 starts or while it runs. Do it on every server.
pub fn switch_on(server: &Container) {
    fs::create_dir_all(server.path(RIG)).unwrap();
    fs::copy(cached("helm-4.2.0/bin/helm"), server.path(&format!("{RIG}/new"))).unwrap();
    server.sh(&format!("mv {RIG}/new {RIG}/helm"));
}

/// Makes the chart one of this release's own, which RKE2 writes among the manifests at each start.
pub fn ship(server: &Container, release: &str, chart: &Chart) {
    let folder = server.path(&format!("{RIG}/{release}"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(format!("{}.yaml", chart.name)), chart.manifest()).unwrap();
}

/// Writes a file into the server's manifests folder, whole or not at all.
pub fn place(server: &Container, name: &str, text: &str) {
    let folder = server.path(MANIFESTS);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(".new"), text).unwrap();
    fs::rename(folder.join(".new"), folder.join(name)).unwrap();
}

/// Keeps a stage from acting: `deploy`, `controller`, `replacement` (of a job) or `jobs`. An empty
/// name lets all go on.
pub fn hold(server: &Container, stage: &str) {
    fs::write(server.path(&format!("{RIG}/held")), stage).unwrap();
}

/// Until the chart's job has succeeded.
#[track_caller]
pub fn await_the_job(server: &Container, chart: &str) {
    let job = format!("-n kube-system get job helm-install-{chart}");
    await_output(server, &format!("{job} -o jsonpath='{{.status.succeeded}}'"), "1");
}

/// The manifest of a HelmChartConfig. Its values begin on line 8.
pub fn config(chart: &str, values: &str) -> String {
    let values: String = values.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "apiVersion: helm.cattle.io/v1\nkind: HelmChartConfig\nmetadata:\n  name: {chart}\n  \
         namespace: kube-system\nspec:\n  valuesContent: |\n{values}"
    )
}

pub struct Chart {
    name: String,
    files: Vec<(String, String)>,
    spec: Value,
}

impl Chart {
    /// It has one ConfigMap, with the value `replicas`. Its schema refuses all but a number there, so
    /// `config(name, "replicas: many")` makes its job crash.
    pub fn new(name: &str) -> Self {
        let schema = json!({"type": "object", "properties": {"replicas": {"type": "integer"}}});
        let template = format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}},\n\
             data: {{replicas: '{{{{ .Values.replicas }}}}' }} }}"
        );
        Self { name: name.into(), files: Vec::new(), spec: json!({}) }
            .with_file("Chart.yaml", &format!("apiVersion: v2\nname: {name}\nversion: 1.0.0"))
            .with_file("values.yaml", "replicas: 1")
            .with_file("values.schema.json", &schema.to_string())
            .with_file("templates/map.yaml", &format!("# A map.\n{template}"))
    }

    /// Adds a file, or replaces it.
    pub fn with_file(mut self, path: &str, text: &str) -> Self {
        self.files.retain(|(other, _)| other != path);
        self.files.push((path.into(), text.into()));
        self
    }

    /// Sets a field of the HelmChart's `spec`.
    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.spec[field] = value.into();
        self
    }

    pub fn manifest(&self) -> String {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (path, text) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            header.set_mode(0o644);
            let path = format!("{}/{path}", self.name);
            archive.append_data(&mut header, path, text.as_bytes()).unwrap();
        }
        let mut spec = self.spec.clone();
        let packed = archive.into_inner().unwrap().finish().unwrap();
        spec["chartContent"] = BASE64_STANDARD.encode(packed).into();
        let metadata = json!({"name": self.name, "namespace": "kube-system"});
        format!(
            "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {metadata}\nspec: {spec}\n"
        )
    }
}
