//! The deploy controller, as in k3s's pkg/deploy/controller.go. It looks every second, and not every
//! 15. The real kubectl applies a file, so objects that have left it are not deleted.

use super::{now, run, text};
use crate::api::Api;
use crate::node::{Node, random_secret};
use crate::support::pki::sha256;
use serde_json::json;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const ADDONS: &str = "/apis/k3s.cattle.io/v1/namespaces/kube-system/addons";
const RETRY: Duration = Duration::from_secs(15);

/// After a start it knows no file, and so applies each, whatever its Addon says.
#[derive(Default)]
pub struct Deployer {
    seen: HashMap<PathBuf, Seen>,
}

struct Seen {
    modified: SystemTime,
    failed: Option<Instant>,
}

impl Deployer {
    pub fn look(&mut self, node: &Node, api: &Api) {
        let mut files = Vec::new();
        walk(&node.data_dir.join("server/manifests"), &mut files);
        files.sort();
        for file in &files {
            let name = file.file_name().unwrap().to_str().unwrap();
            let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
            if name.starts_with('.') || !["yaml", "yml", "json"].contains(&ending) {
                continue;
            }
            if node.list("disable").iter().any(|item| item == stem) {
                let _ = fs::remove_file(file);
                continue;
            }
            let Ok(modified) = file.metadata().and_then(|found| found.modified()) else { continue };
            let is_skipped = files.iter().any(|other| other.ends_with(format!("{name}.skip")));
            let is_done = self.seen.get(file).is_some_and(|seen| {
                seen.modified == modified && seen.failed.is_none_or(|at| at.elapsed() < RETRY)
            });
            if !is_skipped && !is_done {
                let failed = deploy(api, file, name).is_none().then(Instant::now);
                self.seen.insert(file.clone(), Seen { modified, failed });
            }
        }
    }
}

fn walk(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.path().is_dir() { walk(&entry.path(), files) } else { files.push(entry.path()) }
    }
}

/// The Addon is made first. It gets its checksum only once the file has been applied.
fn deploy(api: &Api, file: &Path, name: &str) -> Option<()> {
    let name = name.split('.').next()?;
    let addon = json!({
        "apiVersion": "k3s.cattle.io/v1", "kind": "Addon", "metadata": {"name": name},
        "spec": {"source": file},
    });
    api.create(ADDONS, &addon).then_some(())?;
    let checksum = sha256(fs::read(file).ok()?);
    let apply = ["apply", "--server-side", "--force-conflicts", "--validate=false", "-f"];
    let path = format!("{ADDONS}/{name}");
    let Err(error) = run("kubectl", &[&apply[..], &[file.to_str()?]].concat()) else {
        return api.patch(&path, &json!({"spec": {"checksum": checksum}})).then_some(());
    };
    let event = json!({
        "metadata": {"name": format!("{name}.{}", random_secret())},
        "involvedObject": {
            "apiVersion": "k3s.cattle.io/v1", "kind": "Addon", "namespace": "kube-system",
            "name": name, "uid": text(&api.get(&path)?, "/metadata/uid"),
        },
        "type": "Warning", "reason": "ApplyManifestFailed", "lastTimestamp": now(),
        "message": format!("Applying manifest at {file:?} failed: {}", error.trim()),
    });
    api.create("/api/v1/namespaces/kube-system/events", &event);
    None
}
