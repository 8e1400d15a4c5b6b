//! The plan that brings Rancher's agent to a goal; its commands and its rollback differ only in that.

use super::preparation::HostAction;
use super::{NewFile, Setting};
use crate::host::NodePath;
use crate::host::files::DirAccess;
use crate::host::service::{Registration, State};
use crate::net::CaBundle;
use crate::node::agent::{Agent, AgentRecord, RootCertificate, WinsService};
use crate::rancher::AGENT;
use crate::text::list;
use std::fmt;

#[derive(Default)]
pub struct Goal {
    /// Only the missing ones, and the files that differ.
    pub dirs: Vec<(NodePath, DirAccess)>,
    pub files: Vec<AgentFile>,
    pub removed: Vec<NodePath>,
    pub machine_path: Vec<String>,
    pub service: Option<WinsService>,
    /// All that are to be ours in the root store, each with whether it is there now.
    pub roots: Vec<(RootCertificate, bool)>,
    pub restart_is_due: bool,
    pub running: Running,
    pub preparation: Vec<HostAction>,
}

impl Goal {
    pub fn add(&mut self, settings: &[Setting], actions: &[HostAction]) {
        for setting in settings {
            match setting.file() {
                Some(file) => self.files.push(AgentFile {
                    file,
                    purpose: setting.purpose.into(),
                    is_read_at_start: false,
                    is_final: true,
                    diff: None,
                }),
                None => self.removed.push(setting.path.clone()),
            }
        }
        self.preparation.extend_from_slice(actions);
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Running {
    /// Restarted on a change, unless someone has stopped it.
    #[default]
    AsItWas,
    Wanted,
    LeftAlone,
}

pub struct AgentFile {
    pub file: NewFile,
    pub purpose: String,
    /// The agent reads it when it starts.
    pub is_read_at_start: bool,
    /// What it replaces is known not to work, so a rollback leaves it.
    pub is_final: bool,
    pub diff: Option<String>,
}

pub enum AgentStep {
    CreateDir(NodePath, DirAccess),
    Write(AgentFile),
    Remove(NodePath),
    Distrust(RootCertificate),
    ReloadUnits,
    AddToMachinePath(Vec<String>),
    Trust(RootCertificate),
    Register { registration: Registration, environment: Vec<String> },
    DelayStart(bool),
    Dependency(bool),
    Prepare(HostAction),
    Start,
    Restart,
}

pub struct AgentPlan {
    /// In the order in which they take effect. Empty if the agent is as wanted.
    pub steps: Vec<AgentStep>,
    pub record: AgentRecord,
}

pub fn converge(agent: &Agent, goal: Goal) -> AgentPlan {
    let roots: Vec<RootCertificate> = goal.roots.iter().map(|(root, _)| root.clone()).collect();
    let changes_a_unit = |path: &NodePath| path.name().ends_with(".service");
    let reloads = agent.service.is_some()
        && goal.files.iter().map(|new| &new.file.path).chain(&goal.removed).any(changes_a_unit);
    let mut steps: Vec<AgentStep> =
        goal.dirs.into_iter().map(|(dir, access)| AgentStep::CreateDir(dir, access)).collect();
    steps.extend(goal.files.into_iter().map(AgentStep::Write));
    steps.extend(goal.removed.into_iter().map(AgentStep::Remove));
    let earlier = agent.record.iter().flat_map(|record| &record.roots);
    steps.extend(earlier.filter(|&root| !roots.contains(root)).cloned().map(AgentStep::Distrust));
    steps.extend(reloads.then_some(AgentStep::ReloadUnits));
    steps.extend(
        (!goal.machine_path.is_empty()).then_some(AgentStep::AddToMachinePath(goal.machine_path)),
    );
    steps.extend(
        goal.roots
            .into_iter()
            .filter(|(_, is_there)| !is_there)
            .map(|(root, _)| AgentStep::Trust(root)),
    );
    steps.extend(goal.service.map(|wanted| service_steps(agent, wanted)).unwrap_or_default());

    steps.extend(goal.preparation.into_iter().map(AgentStep::Prepare));

    let is_outdated = goal.restart_is_due || steps.iter().any(AgentStep::outdates_the_agent);
    let is_meant_to_run = goal.running == Running::Wanted
        || agent.trial.is_some()
        || is_outdated && agent.state() == State::Failed;
    steps.extend(match agent.state() {
        _ if agent.service.is_none() || goal.running == Running::LeftAlone => None,
        State::Running | State::Starting => is_outdated.then_some(AgentStep::Restart),
        State::Stopping => is_meant_to_run.then_some(AgentStep::Restart),
        _ => is_meant_to_run.then_some(AgentStep::Start),
    });
    AgentPlan { steps, record: AgentRecord { layout: agent.layout.clone(), roots } }
}

fn service_steps(agent: &Agent, wanted: WinsService) -> Vec<AgentStep> {
    let found = agent.wins_service();
    let (is_delayed, is_needed) =
        found.as_ref().map_or((false, false), |found| (found.is_delayed, found.rke2_depends_on_it));
    let WinsService { registration, environment, .. } = wanted;
    let differs = found
        .is_none_or(|found| found.registration != registration || found.environment != environment);
    let steps = [
        differs.then_some(AgentStep::Register { registration, environment }),
        (wanted.is_delayed != is_delayed).then_some(AgentStep::DelayStart(wanted.is_delayed)),
        (wanted.rke2_depends_on_it != is_needed && agent.rke2.registration.is_some())
            .then_some(AgentStep::Dependency(wanted.rke2_depends_on_it)),
    ];
    steps.into_iter().flatten().collect()
}

impl AgentPlan {
    pub fn activates(&self) -> bool {
        self.steps.iter().any(AgentStep::activates)
    }

    pub fn files(&self) -> impl Iterator<Item = &AgentFile> {
        self.steps
            .iter()
            .filter_map(|step| if let AgentStep::Write(file) = step { Some(file) } else { None })
    }
}

impl AgentStep {
    /// The stable name in `--json`.
    pub fn action(&self) -> &'static str {
        match self {
            Self::CreateDir(..) => "create-directory",
            Self::Write(_) => "write-file",
            Self::Remove(_) => "delete",
            Self::Distrust(_) => "remove-root-ca",
            Self::ReloadUnits => "reload-units",
            Self::AddToMachinePath(_) => "add-to-path",
            Self::Trust(_) => "add-root-ca",
            Self::Register { .. } => "register-service",
            Self::DelayStart(_) => "set-delayed-start",
            Self::Dependency(_) => "set-dependency",
            Self::Prepare(action) => action.action(),
            Self::Start => "start-service",
            Self::Restart => "restart-service",
        }
    }

    pub fn outdates_the_agent(&self) -> bool {
        matches!(
            self,
            Self::Write(AgentFile { is_read_at_start: true, .. })
                | Self::Remove(_)
                | Self::Register { .. }
        )
    }

    pub fn activates(&self) -> bool {
        matches!(self, Self::Start | Self::Restart)
    }
}

pub fn subject_of(root: &RootCertificate) -> String {
    CaBundle::parse(&root.0).map(|ca| ca.subject()).unwrap_or_default()
}

impl fmt::Display for AgentStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CreateDir(dir, _) => write!(f, "create {dir}"),
            Self::Write(new) => write!(f, "write {} ({})", new.file.path, new.purpose),
            Self::Remove(path) => write!(f, "delete {path}"),
            Self::Distrust(root) => {
                write!(f, "take {} out of the machine's root store", subject_of(root))
            }
            Self::ReloadUnits => f.write_str("reload systemd's units"),
            Self::AddToMachinePath(dirs) => write!(f, "add {} to the machine's Path", list(dirs)),
            Self::Trust(root) => write!(
                f,
                "put {} into the machine's root store, where wins needs it; every program here \
                 then trusts it",
                subject_of(root)
            ),
            Self::Register { registration, environment } => {
                let names = list(environment.iter().filter_map(|entry| entry.split('=').next()));
                write!(f, "register the service {AGENT} (with {names}): {}", registration.command)
            }
            Self::DelayStart(true) => write!(f, "delay the start of {AGENT} at boot"),
            Self::DelayStart(false) => write!(f, "start {AGENT} at boot without delay"),
            Self::Dependency(true) => write!(f, "make rke2 depend on {AGENT}"),
            Self::Dependency(false) => write!(f, "free rke2 of its dependency on {AGENT}"),
            Self::Prepare(action) => action.fmt(f),
            Self::Start => write!(f, "start {AGENT}"),
            Self::Restart => write!(f, "restart {AGENT}"),
        }
    }
}
