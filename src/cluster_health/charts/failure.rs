//! The words for an error of Helm's: its cause, the user's value that it is about, and what to do.

use super::chart::Chart;
use super::{blame, refusal};
use crate::checks::causes;
use crate::config::Mask;
use crate::config::chart_values::{ChartValues, Kind};
use crate::config::redaction;
use crate::error::Fix;
use crate::kube::{items, text};
use crate::text::shell_word;
use serde_json::Value;

pub struct Failure {
    /// A clause, and below it Helm's own words.
    pub text: String,
    pub fix: Fix,
    /// Trying again does not help.
    pub is_lasting: bool,
}

impl Chart<'_> {
    pub(super) fn explain(&self, error: &str) -> Failure {
        let secrets: Vec<String> = self.users_values().iter().flat_map(blame::secrets_in).collect();
        let masked = Mask::of(&secrets).line(&redaction::without_dumps(error));
        let known = refusal::of_helm(error);
        let general = || causes::explain(error).map(|found| (found.cause, found.fix));
        let (mut cause, mut fix) = match known {
            Some(known) => (known.cause.to_owned(), Fix::from(known.fix)),
            None => general().unwrap_or_else(|| {
                ("Helm ends with an error".into(), self.to_read_the_log().into())
            }),
        };
        if let Some(holder) = self.holder_of_the_address(error) {
            cause = format!("the Service {holder} has the address that it asks for");
        }
        if let Some(adoption) = self.to_adopt_the_object(error) {
            fix = fix.and(adoption);
        }
        if known.is_none_or(|known| known.may_be_a_value)
            && let Some(place) = self.place_of_the_value(&masked)
        {
            cause = format!("{cause} ({})", self.source.quote(&place));
        }
        let quote = self.source.quote(&masked);
        let is_lasting = known.is_some_and(|known| known.is_lasting);
        Failure { text: format!("{cause}\n  | {quote}"), fix, is_lasting }
    }

    pub(super) fn to_read_the_log(&self) -> String {
        let namespace = &self.object.metadata.namespace;
        format!("`kubectl -n {namespace} logs job/{}` shows all that Helm says.", self.job_name())
    }

    /// The config comes first, since its values go over the chart's.
    fn users_values(&self) -> Vec<ChartValues> {
        let config = self.config.map(|config| config.values(Kind::HelmChartConfig));
        let chart = (!self.is_of_rke2).then(|| self.object.values(Kind::HelmChart));
        config.into_iter().chain(chart).collect()
    }

    fn place_of_the_value(&self, error: &str) -> Option<String> {
        let all = self.users_values();
        for given in &all {
            if let Some(unreadable) = given.unreadable() {
                return Some(self.place_of(given, unreadable.line));
            }
        }
        for given in &all {
            if let Some(keys) = blame::mentioned_in(error, &given.values()) {
                let line = given.line_of(&keys.iter().map(String::as_str).collect::<Vec<_>>());
                return Some(format!(
                    "{} is set in {}",
                    keys.join("."),
                    self.place_of(given, line)
                ));
            }
        }
        let has_values = |given: &&ChartValues| given.values() != serde_json::json!({});
        let given = all.iter().find(has_values).filter(|_| !error.contains(refusal::TAKEN_ADDRESS));
        Some(format!("your values are in {}", self.place_of(given?, None)))
    }

    /// In a file of this server's, or else in the cluster's object.
    fn place_of(&self, given: &ChartValues, line: Option<usize>) -> String {
        for manifest in self.manifests.all.iter().filter(|manifest| !manifest.is_of_rke2) {
            let (text, charts) = manifest.charts(self.source);
            let is_it = |other: &ChartValues| {
                other.kind == given.kind
                    && other.is_for(&given.namespace, &given.name)
                    && other.content() == given.content()
            };
            if charts.iter().any(is_it) {
                return given.place_in(&manifest.path.to_string(), &text, line);
            }
        }
        given.place_in(&format!("the {} {}/{}", given.kind, given.namespace, given.name), "", line)
    }

    fn holder_of_the_address(&self, error: &str) -> Option<String> {
        let (before, _) = error.split_once(refusal::TAKEN_ADDRESS)?;
        let address = before.trim_end_matches([':', ' ']).rsplit(' ').next()?;
        let mut services =
            self.source.api.list::<Value>("/api/v1/services", "").map_while(Result::ok);
        let holder = services
            .find(|service| items(service, "/spec/clusterIPs").any(|each| each == address))?;
        Some(format!(
            "{}/{}",
            text(&holder, "/metadata/namespace"),
            text(&holder, "/metadata/name")
        ))
    }

    /// Helm names it like `ConfigMap "a" in namespace "b"`, with an empty namespace for a CRD.
    fn to_adopt_the_object(&self, error: &str) -> Option<String> {
        let (before, _) = error.split_once(refusal::FOREIGN_OBJECT)?;
        let mut parts = before.rsplit('"').skip(1);
        let (namespace, _, name) = (parts.next()?, parts.next()?, parts.next()?);
        let kind = parts.next()?.split_whitespace().last()?;
        let word = |text: &str| shell_word(&self.source.quote(text));
        let mut object = format!("{} {}", word(&kind.to_lowercase()), word(name));
        if !namespace.is_empty() {
            object = format!("-n {} {object}", word(namespace));
        }
        Some(format!(
            "Otherwise hand it to this chart: run `kubectl label --overwrite {object} \
             app.kubernetes.io/managed-by=Helm` and `kubectl annotate --overwrite {object} \
             meta.helm.sh/release-name={} meta.helm.sh/release-namespace={}`.",
            self.object.metadata.name,
            word(self.object.target_namespace())
        ))
    }
}
