//! The values that a HelmChart or a HelmChartConfig gives to Helm, and their lines in a manifest.

use super::yaml::Value;
use super::{objects, yaml_reader};
use serde_json::{Value as Json, json};

/// Where RKE2 puts its own HelmCharts.
pub const RKE2S_NAMESPACE: &str = "kube-system";

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
pub enum Kind {
    HelmChart,
    HelmChartConfig,
}

/// A HelmChart or a HelmChartConfig.
#[derive(Clone)]
pub struct ChartValues {
    pub kind: Kind,
    pub name: String,
    pub namespace: String,
    /// Without the chart's archive.
    pub spec: Json,
}

/// Why Helm cannot read the values. It quotes nothing of them.
pub struct Unreadable {
    /// Within `valuesContent`.
    pub line: Option<usize>,
    pub problem: String,
}

impl ChartValues {
    /// Those before the first document that does not parse.
    pub fn all_in(manifest: &str) -> Vec<Self> {
        if !manifest.contains("HelmChart") {
            return Vec::new();
        }
        objects::all_in(manifest).flatten().filter_map(Self::of).collect()
    }

    pub fn of(mut object: Json) -> Option<Self> {
        let text = |pointer: &str| object.pointer(pointer)?.as_str().map(str::to_owned);
        let kind = text("/kind")?.parse().ok()?;
        let name = text("/metadata/name")?;
        // The deploy controller does not put an object without a namespace into its own.
        let namespace = text("/metadata/namespace").unwrap_or("default".into());
        let mut spec = object.get_mut("spec").map(Json::take).unwrap_or_default();
        if let Some(fields) = spec.as_object_mut() {
            fields.remove("chartContent");
        }
        Some(Self { kind, name, namespace, spec })
    }

    pub fn is_for(&self, namespace: &str, name: &str) -> bool {
        self.namespace == namespace && self.name == name
    }

    pub fn content(&self) -> &str {
        self.spec.get("valuesContent").and_then(Json::as_str).unwrap_or_default()
    }

    pub fn unreadable(&self) -> Option<Unreadable> {
        let unreadable = |line, problem: &str| Some(Unreadable { line, problem: problem.into() });
        if self.spec.get("valuesContent").is_some_and(|given| given.is_object() || given.is_array())
        {
            return unreadable(None, "it must be one text, so `valuesContent:` needs a `|`");
        }
        // Older versions of Helm read only the first document.
        match yaml_reader::documents(self.content()).next()? {
            Ok(Value::Map(_)) => None,
            Ok(nothing @ Value::Scalar { .. }) if nothing.items().is_empty() => None,
            Ok(_) => unreadable(Some(1), "it is not made of `key: value` lines"),
            // The limits are those of this reader, and not Helm's.
            Err(error) if error.problem.contains("the limit of") => None,
            Err(error) => unreadable(Some(error.line), &error.problem),
        }
    }

    /// Those of `valuesContent`, with those of `values` over them.
    pub fn values(&self) -> Json {
        let mut values = json!({});
        let written = objects::documents_in(self.content()).flatten();
        for layer in written.chain(self.spec.get("values").cloned()).filter(Json::is_object) {
            merge(&mut values, layer);
        }
        values
    }

    /// Secrets give values too, which this tool does not read.
    pub fn has_hidden_values(&self) -> bool {
        self.spec.pointer("/valuesSecrets/0").is_some()
    }

    /// The line within `valuesContent` of the value that these keys lead to.
    pub fn line_of(&self, keys: &[&str]) -> Option<usize> {
        let document = yaml_reader::documents(self.content()).next()?.ok()?;
        let mut value = &document;
        let mut place = Vec::new();
        for key in keys {
            let named = value.pairs().enumerate().filter(|(_, (name, _))| name == key);
            let (index, (_, inner)) = named.last()?;
            place.push(index);
            value = inner;
        }
        Some(yaml_reader::line_of(self.content(), &place))
    }

    /// As `FILE, line N`, for a line within `valuesContent`.
    pub fn place_in(&self, file: &str, manifest: &str, line: Option<usize>) -> String {
        let Some(line) = line else { return file.into() };
        // The parser finds some faults only after the last line.
        let line = line.min(self.content().lines().count());
        match self.lines_before_the_content(manifest) {
            Some(before) => format!("{file}, line {}", before + line),
            None => format!("{file}, line {line} of valuesContent"),
        }
    }

    /// `None` unless it is written as a block.
    fn lines_before_the_content(&self, manifest: &str) -> Option<usize> {
        let mut lines = manifest.lines();
        let mut before = 0;
        loop {
            before += lines.position(|line| line.contains("valuesContent"))? + 1;
            let mut following = lines.clone().map(str::trim);
            if self.content().lines().all(|line| following.next() == Some(line.trim())) {
                return Some(before);
            }
        }
    }
}

/// As Helm does it: maps merge, and anything else replaces.
pub fn merge(values: &mut Json, over: Json) {
    match (values, over) {
        (Json::Object(values), Json::Object(over)) => {
            for (key, value) in over {
                merge(values.entry(key).or_insert(Json::Null), value);
            }
        }
        (values, over) => *values = over,
    }
}
