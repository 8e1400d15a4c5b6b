//! The steps that change the service manager and the machine, within the transaction.

use super::files;
use super::goal::{NodeGoal, ReleaseGoal};
use crate::config::Variable;
use crate::error::Result;
use crate::host::service::{Registration, StartMode};
use crate::host::{NodePath, Os, search_path};
use crate::node::{Rke2State, layout};
use crate::plan::StepKind;
use crate::plan::windows::missing_from_path;
use crate::plan::{Description, Step};
use crate::text::list;

pub enum SystemStep {
    EnableUnit {
        link: NodePath,
        unit: NodePath,
    },
    AddToMachinePath(Vec<String>),
    RegisterService {
        registration: Registration,
        environment: Vec<String>,
    },
    /// Gives the files that were written their SELinux labels.
    Relabel,
    ReloadUnits,
    ReloadFapolicyd,
}

impl SystemStep {
    /// Whether a running RKE2 needs a restart to notice it.
    pub fn outdates_the_service(&self) -> bool {
        match self {
            Self::RegisterService { .. } => true,
            Self::EnableUnit { .. }
            | Self::AddToMachinePath(_)
            | Self::Relabel
            | Self::ReloadUnits
            | Self::ReloadFapolicyd => false,
        }
    }
}

impl Step for SystemStep {
    fn describe(&self) -> Description {
        let (action, text) = match self {
            Self::EnableUnit { unit, .. } => {
                (StepKind::EnableService, format!("enable {} at boot", unit.name()))
            }
            Self::AddToMachinePath(dirs) => {
                (StepKind::AddToPath, format!("add {} to the machine's Path", list(dirs)))
            }
            Self::RegisterService { registration: Registration { command, start }, .. } => (
                StepKind::RegisterService,
                format!("register the service rke2 ({start} start, with its own PATH): {command}"),
            ),
            Self::Relabel => (StepKind::Relabel, "set the SELinux labels of the new files".into()),
            Self::ReloadUnits => (StepKind::ReloadUnits, "reload systemd's units".into()),
            Self::ReloadFapolicyd => (StepKind::ReloadFapolicyd, "reload fapolicyd's rules".into()),
        };
        Description::new(action, text)
    }
}

pub fn steps(node: &Rke2State, goal: &NodeGoal, release: &ReleaseGoal) -> Result<Vec<SystemStep>> {
    match Os::HOST {
        Os::Linux => Ok(of_linux(node, goal, release)),
        Os::Windows => of_windows(node, goal, release),
    }
}

fn of_linux(node: &Rke2State, goal: &NodeGoal, release: &ReleaseGoal) -> Vec<SystemStep> {
    let mut steps = Vec::new();
    let installs = release.change.is_some();
    let enables = goal.service.enable && !node.is_enabled;
    if enables {
        let link = layout::enable_link(node.role);
        steps.push(SystemStep::EnableUnit { link, unit: goal.layout.unit(node.role) });
    }
    if installs && release.security.relabel {
        steps.push(SystemStep::Relabel);
    }
    if goal.skip_reload {
        return steps;
    }
    let units = NodePath::fixed(layout::LOCAL_UNITS);
    let changes_a_unit = goal.files.iter().any(|file| file.path.is_inside(&units));
    if let Some(service) = &node.service
        && (enables || installs || changes_a_unit || service.needs_reload && goal.action.must_run())
    {
        steps.push(SystemStep::ReloadUnits);
    }
    if files::fapolicyd_rules(goal, &release.security).is_some() {
        steps.push(SystemStep::ReloadFapolicyd);
    }
    steps
}

/// The service manager keeps the PATH that it had at boot, so the service also gets its own.
fn of_windows(node: &Rke2State, goal: &NodeGoal, release: &ReleaseGoal) -> Result<Vec<SystemStep>> {
    let mut steps = Vec::new();
    let (Some(machine), Some(service)) = (&node.machine_path, &node.service) else {
        return Ok(steps);
    };
    let dirs = goal.layout.bin_dirs();
    let missing = missing_from_path(machine, &dirs)?;
    if !missing.is_empty() {
        steps.push(SystemStep::AddToMachinePath(missing));
    }

    let current = service.registration.as_ref();
    let start = if goal.service.enable {
        StartMode::Automatic
    } else {
        current.map_or(StartMode::Manual, |found| found.start)
    };
    let registration =
        Registration { command: command(current, &goal.layout.binary(), &goal.config.path), start };
    let base = release.undo.environment.as_ref().unwrap_or(&service.environment);
    let mut environment = search_path::in_environment(base, machine, &dirs);
    for (name, value) in &goal.variables {
        Variable::set(&mut environment, name, value, format!("{name}={value}"));
    }
    let has_a_release = release.change.is_some() || node.installed.is_some();
    if has_a_release && (current != Some(&registration) || environment != service.environment) {
        steps.push(SystemStep::RegisterService { registration, environment });
    }
    Ok(steps)
}

/// An existing service keeps its arguments, and one run through a wrapper such as NSSM its command.
fn command(current: Option<&Registration>, binary: &NodePath, config: &NodePath) -> String {
    let Some(current) = current else { return format!(r#""{binary}" agent --config "{config}""#) };
    current.program().map_or_else(
        || current.command.clone(),
        |(_, arguments)| format!(r#""{binary}"{arguments}"#),
    )
}
