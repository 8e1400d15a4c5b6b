//! The machine's `Path` and the `rke2` service.

use super::Step;
use crate::config::Variable;
use crate::error::{Code, Error, Result};
use crate::host::search_path::MachinePath;
use crate::host::service::{Registration, StartMode};
use crate::host::{NodePath, search_path};
use crate::node::{Layout, Node};

/// The service manager keeps the PATH that it had at boot, so the service also gets its own.
pub fn steps(
    node: &Node,
    layout: &Layout,
    config: &NodePath,
    has_release: bool,
    enable: bool,
    variables: &[(&str, String)],
) -> Result<Vec<Step>> {
    let (Some(machine), Some(service)) = (&node.machine_path, &node.service) else {
        return Ok(Vec::new());
    };
    let dirs = layout.bin_dirs();
    let mut steps = Vec::new();
    let missing = missing_from_path(machine, &dirs)?;
    steps.extend((!missing.is_empty()).then_some(Step::AddToMachinePath(missing)));

    let current = service.registration.as_ref();
    let registration = Registration {
        command: command(current, &layout.binary(), config),
        start: if enable {
            StartMode::Automatic
        } else {
            current.map_or(StartMode::Manual, |found| found.start)
        },
    };
    let mut environment = search_path::in_environment(&service.environment, machine, &dirs);
    for (name, value) in variables {
        Variable::set(&mut environment, name, value, format!("{name}={value}"));
    }
    if has_release && (current != Some(&registration) || environment != service.environment) {
        steps.push(Step::RegisterService { registration, environment });
    }
    Ok(steps)
}

pub fn missing_from_path(machine: &MachinePath, dirs: &[String]) -> Result<Vec<String>> {
    let missing = search_path::missing(&machine.expanded, dirs);
    let length = search_path::appended(&machine.expanded, &missing).encode_utf16().count();
    if !missing.is_empty() && length > search_path::MAX_LENGTH {
        return Err(Error::new(
            Code::CheckFailed,
            "the machine's Path has no room for RKE2's directories within Windows' limit of \
             32,767 characters",
            "Remove entries that are unused or repeated.",
        ));
    }
    Ok(missing)
}

/// An existing service keeps its arguments, and one run through a wrapper such as NSSM its command.
fn command(current: Option<&Registration>, binary: &NodePath, config: &NodePath) -> String {
    let Some(current) = current else { return format!(r#""{binary}" agent --config "{config}""#) };
    current.program().map_or_else(
        || current.command.clone(),
        |(_, arguments)| format!(r#""{binary}"{arguments}"#),
    )
}
