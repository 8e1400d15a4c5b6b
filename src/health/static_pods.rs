//! What the kubelet has made of each static pod.

use super::loopback;
use crate::config::{API_PORT, ConfigFile, Value};
use crate::host::service::Process;
use crate::host::{NodePath, Root, system};
use crate::logs::pods;
use crate::node::{Layout, StaticPod};
use crate::release::Version;

/// What RKE2 has asked the kubelet to run.
pub struct Manifest {
    pod: StaticPod,
    /// A hash of the manifest, so it tells the new pod from the old. Early releases have none.
    pub uid: Option<String>,
    pub image: String,
    /// Its own liveness probe, unless that runs a command.
    probe: Option<loopback::Endpoint>,
}

impl Manifest {
    pub fn read(root: &Root, layout: &Layout, pod: StaticPod) -> Result<Option<Self>, String> {
        let path = layout.data_dir.join(format!("agent/pod-manifests/{}.yaml", pod.name()));
        let file = ConfigFile::read(root, &path).map_err(|error| error.message)?;
        let Some(file) = file else { return Ok(None) };
        let document = file.parse().map_err(|error| error.message)?;
        let field = |section: &str, name: &str| document.get(section)?.value.get(name);
        let container = field("spec", "containers").and_then(|all| all.items().first());
        let container = container.ok_or(format!("{path} has no container"))?;
        Ok(Some(Self {
            pod,
            uid: field("metadata", "uid").and_then(Value::as_written).map(str::to_owned),
            image: container.get("image").map(Value::as_read).unwrap_or_default(),
            probe: http_probe(container),
        }))
    }

    /// RKE2 says that it is ready before it has rewritten the manifests of the later pods.
    pub fn is_of(&self, version: &Version) -> bool {
        let is_kubernetes =
            !matches!(self.pod, StaticPod::Etcd | StaticPod::CloudControllerManager);
        !is_kubernetes || self.image.contains(&format!(":{}-", version.kubernetes))
    }

    /// The process of this very pod that serves its port. An old pod may be answering there too.
    pub fn serving_process(&self) -> Result<Option<Process>, String> {
        let name = self.pod.name();
        let port = self.probe.as_ref().map_or(API_PORT, |probe| probe.port);
        let mut process = None;
        if let Some(uid) = &self.uid {
            let members = processes_of(uid);
            process = system::listener_among(&members, port);
            if process.is_none() {
                let state = if is_running(&members) { "listening" } else { "running" };
                return Err(format!("the new {name} is not {state}"));
            }
        }
        if let Some(probe) = &self.probe {
            probe.answers(name)?;
        }
        Ok(process)
    }

    /// The kubelet logs each start of a container to a new file, numbered from 0. These are the last
    /// ones, with the latest first.
    pub fn logs(&self, root: &Root) -> Vec<(u32, NodePath)> {
        let folder = self.uid.as_ref().and_then(|uid| pods::folder_of(root, uid));
        folder.map(|folder| pods::starts(root, &folder.join(self.pod.name()))).unwrap_or_default()
    }

    pub fn latest_start(&self, root: &Root) -> Option<Start> {
        let uid = self.uid.as_ref()?;
        let (number, log) = self.logs(root).into_iter().next()?;
        // The file is made a moment before the process.
        let has_spoken = root.locate(&log).ok()?.metadata().is_ok_and(|file| file.len() > 0);
        let has_ended = has_spoken && !is_running(&processes_of(uid));
        Some(Start { number, has_ended })
    }
}

pub struct Start {
    pub number: u32,
    pub has_ended: bool,
}

fn processes_of(uid: &str) -> Vec<Process> {
    system::processes_in_pods(|cgroup| cgroup.contains(uid))
}

/// One of a pod's processes is its sandbox.
fn is_running(members: &[Process]) -> bool {
    members.len() > 1
}

fn http_probe(container: &Value) -> Option<loopback::Endpoint> {
    let probe = container.get("livenessProbe")?.get("httpGet")?;
    Some(loopback::Endpoint {
        scheme: probe.get("scheme")?.as_read().to_lowercase(),
        host: None,
        port: probe.get("port")?.as_read().parse().ok()?,
        path: probe.get("path")?.as_read(),
    })
}
