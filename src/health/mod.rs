//! Whether the node is healthy.

mod comeback;
mod loopback;
mod node_object;
mod static_pods;
mod steadiness;
mod was_ready;
mod windows;

pub use comeback::{Comeback, Missing};
pub use node_object::NodeObject;
pub use static_pods::Manifest;
pub use steadiness::{Steadiness, SteadyTime};

use crate::config::Config;
use crate::host::service::{Process, State, Status};
use crate::host::{Os, Role, Root, system};
use crate::kube::Kubeconfig;
use crate::node::{Layout, Need, Rke2State, StaticPod, kubeconfig_of};
use crate::release::{Patch, Version};
use std::time::Duration;

/// How long everything must have kept answering.
pub const STEADY: Duration = Duration::from_secs(3);
pub const STEADY_AFTER_UPGRADE: Duration = Duration::from_secs(10);

/// The first thing that is not as it should be.
pub struct NotYet {
    pub reason: String,
    /// If all is well, only not for long enough: the time that is still to pass.
    pub settles_in: Option<Duration>,
}

impl From<String> for NotYet {
    fn from(reason: String) -> Self {
        Self { reason, settles_in: None }
    }
}

/// In the order in which a start brings them up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Process,
    Kubelet,
    /// etcd or the API server, which the service waits for before it says that it is ready.
    ControlPlanePod(StaticPod),
    Readiness,
    LaterPod(StaticPod),
    WindowsNetwork,
    NodeObject,
}

impl Part {
    pub fn of(pod: StaticPod) -> Self {
        if pod <= StaticPod::ApiServer { Self::ControlPlanePod(pod) } else { Self::LaterPod(pod) }
    }

    fn fault(self) -> impl Fn(String) -> Fault {
        move |reason| Fault { part: self, reason }
    }
}

/// The first part that fails a look.
pub struct Fault {
    pub part: Part,
    pub reason: String,
}

pub struct Health<'a> {
    pub root: &'a Root,
    pub role: Role,
    pub layout: &'a Layout,
    pub config: &'a Config,
    /// What the components must be of, since old static pods go on answering.
    pub version: Option<&'a Version>,
    /// A process that is being replaced, and must not pass for the new one.
    pub leaving: Option<Process>,
    /// What the cluster has told an agent.
    pub cluster_has_kube_proxy: Option<bool>,
    /// The Node object must be Ready too.
    pub ready: bool,
}

impl<'a> Health<'a> {
    pub fn of(root: &'a Root, role: Role, layout: &'a Layout, config: &'a Config) -> Self {
        Self {
            root,
            role,
            layout,
            config,
            version: None,
            leaving: None,
            cluster_has_kube_proxy: None,
            ready: false,
        }
    }

    /// Of a node that runs whatever release it was started with.
    pub fn as_it_runs(root: &'a Root, node: &'a Rke2State) -> Self {
        let health = Self::of(root, node.role, &node.layout, &node.config);
        Self { version: node.running_version.as_ref(), ..health }
    }

    /// For a command that does not wait, and so goes by the age of the processes.
    pub fn look_once(&self) -> Result<(), NotYet> {
        Steadiness::of_a_running_node(self.root).judge(self.look())
    }

    /// The processes that make up a healthy node.
    pub fn look(&self) -> Result<Vec<Process>, Fault> {
        let status = system::service_status(self.role.service());
        self.look_with(&status.map_err(|error| error.message).map_err(Part::Process.fault())?)
    }

    /// For a caller that has just asked the service manager.
    pub fn look_with(&self, status: &Status) -> Result<Vec<Process>, Fault> {
        let service = self.service_process(status).map_err(Part::Process.fault())?;
        let mut processes = vec![service];
        let started = self.look_at_what_readiness_needs(service, &mut processes);
        if status.state != State::Running {
            let state = self.state_of_the_service(status);
            return Err(match started {
                Err(Fault { part, reason }) => Fault { part, reason: format!("{state}: {reason}") },
                Ok(()) => Fault { part: Part::Readiness, reason: state },
            });
        }
        started?;
        for pod in StaticPod::ALL.into_iter().filter(|&pod| Part::of(pod) > Part::Readiness) {
            processes.extend(self.static_pod(pod).map_err(Part::of(pod).fault())?);
        }
        if Os::HOST == Os::Windows {
            processes.extend(self.windows_network().map_err(Part::WindowsNetwork.fault())?);
        }
        if self.ready && !self.config.is_on("disable-agent") {
            let ready = NodeObject::read(self).and_then(|node| node.require_ready(self));
            ready.map_err(Part::NodeObject.fault())?;
        }
        Ok(processes)
    }

    fn service_process(&self, status: &Status) -> Result<Process, String> {
        let name = self.role.service();
        match status.process {
            Some(process) if Some(process) == self.leaving => {
                Err(format!("the old {name} has not stopped"))
            }
            Some(process) if status.state.is_started() => Ok(process),
            None if status.state == State::Running => {
                Err(format!("the service {name} has no process that can be seen"))
            }
            _ => Err(self.state_of_the_service(status)),
        }
    }

    fn state_of_the_service(&self, status: &Status) -> String {
        let history = match (status.restarts, status.exit_code) {
            (_, Some(code)) => format!(" (exit code {code})"),
            (0, None) => String::new(),
            (count, None) => format!(" (restarts so far: {count})"),
        };
        format!("the service {} is {}{history}", self.role.service(), status.state)
    }

    fn look_at_what_readiness_needs(
        &self,
        service: Process,
        processes: &mut Vec<Process>,
    ) -> Result<(), Fault> {
        if !self.config.is_on("disable-agent") {
            self.kubelet(service).map_err(Part::Kubelet.fault())?;
        }
        for pod in [StaticPod::Etcd, StaticPod::ApiServer] {
            processes.extend(self.static_pod(pod).map_err(Part::of(pod).fault())?);
        }
        if self.role == Role::Server && !self.config.is_on("disable-apiserver") {
            self.api_server().map_err(Part::of(StaticPod::ApiServer).fault())?;
        }
        Ok(())
    }

    fn kubelet(&self, service: Process) -> Result<(), String> {
        let argument = |name: &str| self.config.argument("kubelet-arg", name);
        let port = argument("healthz-port").and_then(|port| port.parse().ok()).unwrap_or(10248);
        if port == 0 {
            return Ok(());
        }
        let host = argument("healthz-bind-address")
            .filter(|address| !matches!(address.as_str(), "0.0.0.0" | "::"));
        let endpoint =
            loopback::Endpoint { scheme: "http".into(), host, port, path: "/healthz".into() };
        endpoint.answers("the kubelet")?;
        if system::listener_started_since(port, service) == Some(false) {
            return Err("the kubelet that answers is older than the service".into());
        }
        Ok(())
    }

    fn static_pod(&self, pod: StaticPod) -> Result<Option<Process>, String> {
        let name = pod.name();
        let need = pod.need(self.role, self.config, self.cluster_has_kube_proxy);
        // Only root may read the manifests, or see which process holds a port.
        if matches!(need, Need::Disabled) || !system::is_privileged() {
            return Ok(None);
        }
        let Some(manifest) = Manifest::read(self.root, self.layout, pod)? else {
            return match need {
                Need::Required => Err(format!("RKE2 has not written the manifest of {name}")),
                Need::IfPresent | Need::Disabled => Ok(None),
            };
        };
        let version = self.version_unless_pinned(&[&format!("{name}-image")]);
        if version.is_some_and(|version| !manifest.is_of(version)) {
            return Err(format!("the manifest of {name} is still the old release's"));
        }
        manifest.serving_process()
    }

    fn api_server(&self) -> Result<(), String> {
        let api = Kubeconfig::load(self.root, &kubeconfig_of(self.config))?.api;
        api.get("/readyz")?;
        let version = self.version_unless_pinned(&["kube-apiserver-image"]);
        require_version("the API server", api.kubernetes_version()?, version)
    }

    /// A component that one of these keys takes from elsewhere may be of any version.
    fn version_unless_pinned(&self, keys: &[&str]) -> Option<&Version> {
        let is_pinned = keys.iter().any(|key| self.config.text(key).is_some());
        if is_pinned { None } else { self.version }
    }
}

fn require_version(who: &str, reported: Patch, wanted: Option<&Version>) -> Result<(), String> {
    match wanted {
        Some(version) if version.kubernetes != reported => {
            Err(format!("{who} reports {reported}, not {version}"))
        }
        _ => Ok(()),
    }
}
