//! The variables and the flags that the RKE2 service starts with.

use crate::config::{Argument, EnvironmentFile, Launch, Variable};
use crate::error::Result;
use crate::host::service::Status;
use crate::host::{NodePath, Os, Role, Root, system};
use crate::node::unit::{Directive, Unit};
use crate::node::{Layout, Rke2State, layout};
use crate::text::words;
use std::process::Command;

pub fn observe(root: &Root, layout: &Layout, role: Role, status: &Status, unit: &Unit) -> Launch {
    let name = role.service();
    let command_line = format!("the command line of the service {name}");
    if Os::HOST == Os::Windows {
        let source = format!("the environment of the service {name}");
        let entries = status.environment.iter();
        let words = status.registration.iter().flat_map(|service| service.arguments());
        return Launch {
            variables: entries.filter_map(|entry| Variable::parse(entry, &source)).collect(),
            arguments: Argument::all_in(&words.collect::<Vec<_>>(), &command_line),
            faults: Vec::new(),
        };
    }
    let mut files = Vec::new();
    if unit.main.is_none() {
        files.extend(layout::environment_files(role));
        files.push(layout.unit_environment(role));
    }
    let mut variables: Vec<_> =
        files.iter().flat_map(|file| Variable::all_in(root, file)).collect();
    files.extend(unit.environment_files(root));
    let fault = |path| EnvironmentFile::read(root, path).map_or_else(Some, |file| file.fault());
    let faults = files.iter().filter_map(fault).collect();
    variables.extend(unit.variables(root));
    let of_the_unit = unit.command(&variables).and_then(|(command, file)| {
        Some(Argument::all_in(&after_the_role(&command, role)?, &format!("ExecStart in {file}")))
    });
    // A script that starts RKE2 shows its flags only in the process that it has become.
    let of_the_process = || {
        let command = system::command_line_of(status.process?)?;
        Some(Argument::all_in(&after_the_role(&command, role)?, &command_line))
    };
    Launch { variables, arguments: of_the_unit.or_else(of_the_process).unwrap_or_default(), faults }
}

/// RKE2 may be started through another program, as in `sh -c 'exec rke2 server ...'`.
fn after_the_role(command: &[String], role: Role) -> Option<Vec<String>> {
    let role = role.to_string();
    let after = |words: &[String]| {
        let at = words.iter().position(|word| *word == role)?;
        Some(words.get(at + 1..)?.to_vec())
    };
    after(command).or_else(|| command.iter().find_map(|script| after(&words(script))))
}

/// The RKE2 that a drop-in has the service run in place of the unit's own.
pub fn program_of_a_drop_in(root: &Root, unit: &Unit) -> Option<NodePath> {
    let (command, file) = unit.command(&[])?;
    let program: NodePath = command.first()?.parse().ok()?;
    if Some(file) == unit.main.as_ref() || program.name() != "rke2" {
        return None;
    }
    root.follow(&program).ok()
}

impl Rke2State {
    /// What someone has added to the release's own unit, as the text of a drop-in.
    pub fn settings_in_the_unit(&self) -> Option<String> {
        let path = self.layout.unit(self.role);
        let installed = self.installed.as_ref()?;
        let is_adopted = self.record().is_none_or(|record| record.tarball_sha256.is_none());
        if !is_adopted && !installed.drift.contains(&path) {
            return None;
        }
        let own_files =
            ["/%N".to_owned(), "/%N.env".into(), format!("/{}.env", self.role.service())];
        let line = |Directive { key, value, .. }: &Directive| match key.as_str() {
            "EnvironmentFile" if own_files.iter().any(|end| value.ends_with(end)) => None,
            "Environment" | "EnvironmentFile" => Some(format!("{key}={value}\n")),
            "ExecStart" if words(value).len() > 2 => Some(format!("{key}=\n{key}={value}\n")),
            _ => None,
        };
        let directives = self.unit.directives.iter().filter(|directive| directive.file == path);
        let lines: String = directives.filter_map(line).collect();
        (!lines.is_empty()).then(|| format!("[Service]\n{lines}"))
    }

    /// The installed `rke2`, with the service's variables and config.
    pub fn command(&self, root: &Root) -> Result<Command> {
        let mut rke2 = Command::new(root.locate(&self.layout.binary())?);
        rke2.envs(self.launch.variables.iter().map(|variable| (&variable.name, &variable.value)));
        rke2.env("RKE2_CONFIG_FILE", self.config.path.to_string());
        Ok(rke2)
    }
}
