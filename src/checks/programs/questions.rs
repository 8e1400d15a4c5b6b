//! What the config gives each program, as RKE2 passes it on.

use super::Program;
use crate::checks::CheckInput;
use crate::config::{ConfigFile, Passed};
use crate::health::Manifest;
use crate::host::NodePath;
use crate::node::{Need, StaticPod};
use std::collections::BTreeMap;

/// RKE2 writes the kubelet's log itself, and keeps these flags of klog's (its `pkg/logging`).
const KEPT_FROM_THE_KUBELET: &str = "add-dir-header alsologtostderr alsologtostderrthreshold \
    legacy-stderr-threshold-behavior log-backtrace-at log-dir log-file log-file-max-size \
    logtostderr one-output skip-headers skip-log-headers stderrthreshold";
/// RKE2's `pkg/executor/staticpod` drops these.
const KEPT_FROM_THE_API_SERVER: &str = "advertise-port basic-auth-file";
/// k3s writes these into the kubelet's folder of drop-ins at each start.
const DEFAULTS: &str = "00-rke2-defaults.conf";
const COPY_OF_THE_FILE: &str = "10-cli-config.conf";
const COPY_OF_THE_FOLDER: &str = "20-cli-config-dir";
/// A link may lead back to its own folder.
const DEEPEST_DROP_IN: usize = 4;

pub struct Question {
    pub program: Program,
    pub(super) settings: Vec<Setting>,
}

/// One flag, or one name of a flag that lists several.
#[derive(Clone)]
pub(super) struct Setting {
    pub key: String,
    pub place: String,
    pub passed: Passed,
}

/// What a flag lists. A program looks these up only after it has parsed all of its flags.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Listed {
    Gate,
    AdmissionPlugin,
    Controller,
    AuthorizationMode,
    ApiGroup,
    EmulatedVersion,
}

impl Listed {
    fn by(passed: &Passed) -> Option<Self> {
        Some(match passed.name().as_str() {
            "feature-gates" => Self::Gate,
            "enable-admission-plugins" | "disable-admission-plugins" => Self::AdmissionPlugin,
            "controllers" => Self::Controller,
            "authorization-mode" => Self::AuthorizationMode,
            "runtime-config" => Self::ApiGroup,
            "emulated-version" => Self::EmulatedVersion,
            _ => return None,
        })
    }
}

impl Setting {
    pub fn listed(&self) -> Option<(Listed, &str)> {
        let kind = Listed::by(&self.passed)?;
        let name = self.passed.listed_names().next()?;
        Some(match kind {
            Listed::Controller => (kind, name.trim_start_matches('-')),
            Listed::ApiGroup => (kind, name.split('/').next()?),
            Listed::EmulatedVersion => (kind, &self.passed.value),
            Listed::Gate | Listed::AdmissionPlugin | Listed::AuthorizationMode => (kind, name),
        })
    }

    pub fn is_looked_up_late(&self) -> bool {
        self.listed().is_some()
    }

    /// It leaves out the value of any other flag, which may be a secret.
    pub fn subject(&self) -> String {
        match self.listed() {
            Some((Listed::Gate, name)) => format!("the feature gate {name}"),
            Some((Listed::AdmissionPlugin, name)) => format!("the admission plugin {name}"),
            Some((Listed::Controller, name)) => format!("the controller {name}"),
            Some((Listed::AuthorizationMode, name)) => format!("the authorization mode {name}"),
            Some((Listed::ApiGroup, name)) => format!("the API group {name}"),
            Some((Listed::EmulatedVersion, _)) | None => format!("the flag {}", self.passed.flag),
        }
    }
}

/// One for each program that this node runs from the release, and that the config gives anything.
pub fn questions(input: &CheckInput<'_>) -> Vec<Question> {
    let pods = [
        (Program::ApiServer, StaticPod::ApiServer),
        (Program::ControllerManager, StaticPod::ControllerManager),
        (Program::Scheduler, StaticPod::Scheduler),
        (Program::KubeProxy, StaticPod::KubeProxy),
    ];
    let mut questions = Vec::new();
    for (program, pod) in pods.into_iter().filter(|(_, pod)| runs_from_the_release(input, *pod)) {
        let kept = if program == Program::ApiServer { KEPT_FROM_THE_API_SERVER } else { "" };
        let key = pod.key_of_arguments();
        let settings = settings_in(input, key, input.config.list(key), kept);
        questions.push(Question { program, settings });
    }
    let config = input.config;
    let has_its_own = config.text("runtime-image").or(config.text("kubelet-path")).is_some();
    if !has_its_own && !config.is_on("disable-agent") {
        questions.push(Question { program: Program::Kubelet, settings: of_the_kubelet(input) });
    }
    questions.retain(|question| !question.settings.is_empty());
    questions
}

/// An upgrade does not change a pod whose image the config names.
fn runs_from_the_release(input: &CheckInput<'_>, pod: StaticPod) -> bool {
    let CheckInput { root, node, config, .. } = input;
    let runs = match pod.need(node.role, config, None) {
        Need::Required => true,
        Need::IfPresent => !matches!(Manifest::read(root, &node.layout, pod), Ok(None)),
        Need::Disabled => false,
    };
    runs && config.text(&format!("{}-image", pod.name())).is_none()
}

/// `kept` has the flags that RKE2 does not pass on.
fn settings_in(input: &CheckInput<'_>, key: &str, items: Vec<String>, kept: &str) -> Vec<Setting> {
    let mut settings = Vec::new();
    for item in items {
        let passed = Passed::of(&item);
        if kept.split_whitespace().any(|flag| flag == passed.name()) {
            continue;
        }
        let place = input.config.place_of_item(key, &item).unwrap_or_default();
        let values: Vec<&str> = match Listed::by(&passed) {
            Some(_) => passed.value.split(',').filter(|name| !name.trim().is_empty()).collect(),
            None => vec![&passed.value],
        };
        settings.extend(values.into_iter().map(|value| Setting {
            key: key.to_owned(),
            place: place.clone(),
            passed: Passed { flag: passed.flag.clone(), value: value.to_owned() },
        }));
    }
    settings
}

/// The gates of the kubelet's config files come first, since its flags override them.
fn of_the_kubelet(input: &CheckInput<'_>) -> Vec<Setting> {
    const KEY: &str = "kubelet-arg";
    let own_dir = input.layout.data_dir.join("agent/etc/kubelet.conf.d");
    // The kubelet reads them in the order of these names.
    let names = input.root.list(&own_dir).unwrap_or_default().into_iter();
    let mut entries: BTreeMap<String, Vec<NodePath>> = names
        .filter(|name| ![DEFAULTS, COPY_OF_THE_FILE, COPY_OF_THE_FOLDER].contains(&name.as_str()))
        .map(|name| (name.clone(), drop_ins(input, &own_dir.join(&name), DEEPEST_DROP_IN)))
        .collect();
    let mut others = Vec::new();
    let mut items = input.config.list(KEY).into_iter();
    while let Some(item) = items.next() {
        let Passed { flag, value } = Passed::of(&item);
        if flag != "config" && flag != "config-dir" {
            others.push(item);
            continue;
        }
        // k3s also takes the path from the next item.
        let path = if item.contains('=') { Some(value) } else { items.next() };
        match path.and_then(|path| path.parse::<NodePath>().ok()) {
            Some(path) if flag == "config" => {
                entries.insert(COPY_OF_THE_FILE.into(), vec![path]);
            }
            Some(dir) if dir != own_dir => {
                entries.insert(COPY_OF_THE_FOLDER.into(), drop_ins(input, &dir, DEEPEST_DROP_IN));
            }
            Some(_) | None => {}
        }
    }
    let mut settings: Vec<Setting> =
        entries.values().flatten().flat_map(|path| gates_in(input, path)).collect();
    settings.extend(settings_in(input, KEY, others, KEPT_FROM_THE_KUBELET));
    settings
}

/// `path` is a file or a folder. The kubelet also walks the folders in a folder.
fn drop_ins(input: &CheckInput<'_>, path: &NodePath, depth: usize) -> Vec<NodePath> {
    let names = input.root.list(path).unwrap_or_default();
    if names.is_empty() || depth == 0 {
        return Vec::from_iter(path.name().ends_with(".conf").then(|| path.clone()));
    }
    names.iter().flat_map(|name| drop_ins(input, &path.join(name), depth - 1)).collect()
}

/// The checks of the config tell of a file that is missing or does not parse.
fn gates_in(input: &CheckInput<'_>, path: &NodePath) -> Vec<Setting> {
    const KEY: &str = "featureGates";
    let Ok(Some(bytes)) = input.config.named_file(input.root, path) else { return Vec::new() };
    let Ok(document) = (ConfigFile { name: path.to_string(), bytes }).parse() else {
        return Vec::new();
    };
    let Some(gates) = document.get(KEY) else { return Vec::new() };
    let setting = |(name, value): (String, &crate::config::Value)| {
        let mut lines = document.text.lines().skip(gates.line.saturating_sub(1));
        let below = lines.position(|line| line.contains(&name)).unwrap_or(0);
        Setting {
            key: KEY.into(),
            place: format!("{path}, line {}", gates.line + below),
            passed: Passed::of(&format!("feature-gates={name}={}", value.as_read())),
        }
    };
    gates.value.pairs().map(setting).collect()
}
