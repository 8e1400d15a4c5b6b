//! Whether RKE2 has applied the manifests on this server's disk.
//!
//! Each server runs the deploy controller, which looks at its files every 15 seconds. It puts a file's
//! checksum into the Addon only once the file is applied (k3s, pkg/deploy/controller.go).

use super::PATIENCE;
use super::objects::{Metadata, all_of_a_custom_kind, is_within, time};
use super::refusal;
use crate::checks::{Check, CheckId};
use crate::cluster_health::{Source, State};
use crate::config::chart_values::ChartValues;
use crate::config::redaction;
use crate::config::{addons, forms};
use crate::digest::Sha256;
use crate::error::{Fix, Remedy};
use crate::host::NodePath;
use crate::text;
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, SystemTime};

const ADDONS: &str = "/apis/k3s.cattle.io/v1/namespaces/kube-system/addons";
const EVENTS: &str = "/api/v1/namespaces/kube-system/events";
/// A manifest may need a CRD, a namespace or a webhook that comes a little later.
const TIME_FOR_WHAT_IT_NEEDS: Duration = Duration::from_secs(120);

pub struct Manifest {
    pub path: NodePath,
    pub is_of_rke2: bool,
    pub state: State,
}

#[derive(Default)]
pub struct Manifests {
    pub all: Vec<Manifest>,
    /// When any server has last applied a changed file.
    pub last_applied: Option<SystemTime>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Addon {
    metadata: Metadata,
    spec: AddonSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AddonSpec {
    checksum: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    message: String,
    last_timestamp: Option<String>,
}

struct File {
    path: NodePath,
    /// `None` if it cannot be read, or is too large to.
    checksum: Option<String>,
    modified: SystemTime,
    is_of_rke2: bool,
}

impl Manifests {
    /// `packaged` has the names of RKE2's own files.
    pub fn read(source: &Source<'_>, packaged: &[String]) -> Result<Self, String> {
        let mut by_addon: BTreeMap<String, Vec<File>> = BTreeMap::new();
        for file in files(source, packaged)? {
            by_addon.entry(addons::name_of(&file.path).into()).or_default().push(file);
        }
        let Some(known) = all_of_a_custom_kind::<Addon>(&source.api, ADDONS)? else {
            return Ok(Self::default());
        };
        let known: HashMap<&str, &Addon> =
            known.iter().map(|addon| (addon.metadata.name.as_str(), addon)).collect();
        let mut all = Vec::new();
        for (name, files) in &by_addon {
            let addon = known.get(name.as_str()).copied();
            for file in files {
                let state = match files.iter().find(|other| other.checksum != file.checksum) {
                    None => judge(source, file, addon)?,
                    Some(_) if file.is_of_rke2 => State::Well,
                    Some(other) => sharing(name, [&file.path, &other.path]),
                };
                all.push(Manifest { path: file.path.clone(), is_of_rke2: file.is_of_rke2, state });
            }
        }
        let last_applied = known.values().map(|addon| addon.metadata.last_write()).max();
        Ok(Self { all, last_applied })
    }
}

impl Manifest {
    /// The file's text, with its HelmCharts and HelmChartConfigs. These only add detail to a state.
    pub fn charts(&self, source: &Source<'_>) -> (String, Vec<ChartValues>) {
        let bytes = addons::read(source.root, &self.path).unwrap_or_default();
        let text = text::decode(&bytes).unwrap_or_default();
        let charts = ChartValues::all_in(&text);
        (text, charts)
    }
}

fn files(source: &Source<'_>, packaged: &[String]) -> Result<Vec<File>, String> {
    let Source { root, node, .. } = source;
    // Such a server runs no deploy controller.
    if node.config.is_on("disable-apiserver") {
        return Ok(Vec::new());
    }
    let folder = node.layout.data_dir.join("server/manifests");
    let all = addons::files_in(root, &folder).map_err(|error| error.message)?;
    let read = |path: NodePath| {
        // RKE2 deletes the files of the charts that are not in use.
        let modified = root.locate(&path).ok()?.metadata().ok()?.modified().ok()?;
        let checksum = addons::read(root, &path).ok().map(|bytes| Sha256::of(&bytes).to_string());
        let is_of_rke2 = path.parent() == folder && packaged.iter().any(|own| own == path.name());
        Some(File { path, checksum, modified, is_of_rke2 })
    };
    Ok(addons::applied_among(&all, &folder, &node.config).into_iter().filter_map(read).collect())
}

fn judge(source: &Source<'_>, file: &File, addon: Option<&Addon>) -> Result<State, String> {
    let path = source.quote(&file.path.to_string());
    if file.is_of_rke2 && is_still_to_be_copied(source, file) {
        return Ok(State::Changing(format!("RKE2 has not yet written {path} since its start")));
    }
    let Some(checksum) = &file.checksum else { return Ok(State::Well) };
    if addon.is_some_and(|addon| addon.spec.checksum == *checksum) {
        return Ok(State::Well);
    }
    if !is_a_name(addons::name_of(&file.path)) {
        let message = format!("RKE2 never applies {path}, since no Addon can have that name");
        let fix = "Rename it. Before the first dot, use only lower-case letters, digits and -.";
        return Ok(Check::warn(CheckId::ChartManifest, message, fix).into());
    }
    let waiting = State::Changing(format!("RKE2 has not applied {path} yet"));
    let is_new = is_within(PATIENCE, file.modified);
    // RKE2 does not make again an Addon that somebody has deleted.
    let Some(addon) = addon else { return Ok(if is_new { waiting } else { State::Well }) };
    let applied = addon.metadata.last_write();
    if let Some(failure) = last_failure(source, addon, file.modified.max(applied))? {
        return Ok(failing(source, file, &path, &failure));
    }
    // Another server has applied its own version of the file since.
    if applied > file.modified && !addon.spec.checksum.is_empty() {
        return Ok(State::Well);
    }
    if is_new {
        return Ok(waiting);
    }
    let message = format!("RKE2 has not applied {path} since it was changed");
    let fix = Fix::from("RKE2's log tells why, after \"Failed to process config\".")
        .and(Remedy::Restart.worded("`rke2-install restart` makes it apply each file again."));
    Ok(Check::warn(CheckId::ChartManifest, message, fix).into())
}

fn is_a_name(name: &str) -> bool {
    forms::is_node_name(name) && name == name.to_lowercase()
}

/// At each start RKE2 makes the link `bin` anew, and then copies its charts. From v1.36 the copy waits
/// for the API, so the old files may still be there when the node is up (pkg/bootstrap/bootstrap.go).
fn is_still_to_be_copied(source: &Source<'_>, file: &File) -> bool {
    let link = source.node.layout.data_dir.join("bin");
    let started = || source.root.entry(&link).ok()?.symlink_metadata().ok()?.modified().ok();
    let is_in_the_release = source
        .root
        .follow(&link)
        .is_ok_and(|bin| source.root.exists(&bin.parent().join("charts").join(file.path.name())));
    is_in_the_release
        && started().is_some_and(|start| start > file.modified && is_within(PATIENCE, start))
}

/// The controller tries again every 15 seconds, and tells of each failure in an event.
fn last_failure(
    source: &Source<'_>,
    addon: &Addon,
    since: SystemTime,
) -> Result<Option<String>, String> {
    let selector = format!("involvedObject.uid={},type=Warning", addon.metadata.uid);
    let events: Vec<Event> =
        source.api.select(EVENTS, "fieldSelector", &selector).collect::<Result<_, _>>()?;
    let when = |event: &Event| time(event.last_timestamp.as_deref());
    // An event's time lacks the fraction of its second.
    let recent = events.into_iter().filter(|event| when(event) + Duration::from_secs(1) > since);
    Ok(recent.max_by_key(when).map(|event| event.message))
}

fn failing(source: &Source<'_>, file: &File, path: &str, failure: &str) -> State {
    let error = failure.split_once(" failed: ").map_or(failure, |(_, error)| error);
    let quote = source.quote(&redaction::without_dumps(error));
    let known = refusal::of_the_api(error);
    let may_pass = known.is_some_and(|known| !known.is_lasting);
    if may_pass && is_within(TIME_FOR_WHAT_IT_NEEDS, file.modified) {
        return State::Changing(format!("RKE2 cannot apply {path} yet: {quote}"));
    }
    let cause = known.map(|known| format!(": {}", known.cause)).unwrap_or_default();
    let fix = known.map_or("Correct the file on each server.", |known| known.fix);
    let message = format!("RKE2 cannot apply {path}{cause}\n  | {quote}");
    let fix = format!("{fix} RKE2 tries again every 15 seconds.");
    Check::fail(CheckId::ChartManifest, message, fix).fatal_if(file.is_of_rke2).into()
}

/// The controller deletes the objects that an Addon has owned and that its file lacks.
fn sharing(name: &str, paths: [&NodePath; 2]) -> State {
    let mut paths = paths.map(ToString::to_string);
    paths.sort();
    let [first, second] = paths;
    let message = format!(
        "{first} and {second} share the Addon {name}, so RKE2 deletes the objects of one when it \
         applies the other"
    );
    let fix = "Rename one of them. The names must differ before their first dot, in any folder.";
    Check::warn(CheckId::ChartManifest, text::printable(&message), fix).into()
}
