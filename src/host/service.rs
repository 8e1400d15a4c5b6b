//! What systemd and the Windows service manager have in common.

use super::NodePath;
use crate::error::{Code, Error};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::{Duration, SystemTime};

pub const RESUME: &str = "rke2-install-resume";
pub const WINS: &str = "rancher-wins";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    #[default]
    Absent,
    Stopped,
    /// Also between the crashes of a crash loop.
    Starting,
    Running,
    Stopping,
    Failed,
}

impl State {
    pub fn is_started(self) -> bool {
        matches!(self, Self::Starting | Self::Running)
    }
}

/// One process. The start time, in the system's own unit, tells a reused id apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub state: State,
    pub process: Option<Process>,
    /// How often systemd has restarted it; Windows does not tell.
    pub restarts: u32,
    /// When it was last started, if that is known.
    pub started: Option<SystemTime>,

    /// It has crashed, and systemd is about to start it again.
    pub awaits_restart: bool,
    /// Windows only.
    pub exit_code: Option<u32>,
    /// Windows only: it starts some time after boot.
    pub is_delayed: bool,
    /// Windows only: the services that it needs.
    pub dependencies: Vec<String>,
    /// Linux only: the unit and the drop-ins that systemd has loaded.
    pub unit_files: Vec<NodePath>,
    /// Linux only: those files have changed since.
    pub needs_reload: bool,
    /// Windows only: `NAME=value` entries that the manager gives the service.
    pub environment: Vec<String>,
    /// Windows only; a unit is a file.
    pub registration: Option<Registration>,
    /// Windows only: the RKE2 that it runs, directly or through NSSM.
    pub program: Option<NodePath>,
}

/// A command that systemd runs before or after a service's start.
pub struct UnitCommand {
    /// Such as `ExecStartPre`.
    pub directive: &'static str,
    pub words: String,
    pub end: CommandEnd,
}

#[cfg_attr(windows, expect(dead_code, reason = "a Windows service has no such commands"))]
pub enum CommandEnd {
    Exited(u8),
    Killed,
    RunningFor(Duration),
}

/// The parts of a Windows service that we set, apart from its environment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Registration {
    pub command: String,
    pub start: StartMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum StartMode {
    Automatic,
    Manual,
    Disabled,
}

impl Registration {
    /// The program and the rest of the command. An unquoted path may hold spaces.
    pub fn split(&self) -> Option<(NodePath, &str)> {
        let command = self.command.trim_start();
        let (program, rest) = match command.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => command.split_at_checked(command.to_ascii_lowercase().find(".exe")? + 4)?,
        };
        Some((program.parse().ok()?, rest))
    }

    /// `None` if the service runs a wrapper, which we must not take for RKE2 and replace.
    pub fn program(&self) -> Option<(NodePath, &str)> {
        let (program, rest) = self.split()?;
        let is_rke2 = program.name().eq_ignore_ascii_case("rke2.exe")
            || is_named_like_rke2(&program) && rest.trim_start().starts_with("agent");
        is_rke2.then_some((program, rest))
    }

    /// The value of `--config`.
    pub fn config(&self) -> Option<NodePath> {
        let arguments = self.arguments();
        let mut words = arguments.iter().flat_map(|word| word.splitn(2, '='));
        words.find(|word| *word == "--config")?;
        words.next()?.parse().ok()
    }

    /// The words after the program. A backslash is part of a path here, and no escape.
    pub fn arguments(&self) -> Vec<String> {
        let rest = self.split().map_or("", |(_, rest)| rest);
        crate::text::words(&rest.replace('\\', r"\\"))
    }
}

/// Also `rke2-windows-amd64.exe`, as the bare program is published.
pub fn is_named_like_rke2(program: &NodePath) -> bool {
    let name = program.name().to_lowercase();
    name.starts_with("rke2") && name.ends_with(".exe")
}

pub fn failure(action: &str, cause: impl fmt::Display) -> Error {
    Error::new(
        Code::ServiceManager,
        format!("cannot {action}: {cause}"),
        "Fix what the system reports, then run the command again.",
    )
}

pub const CLOSE_SERVICES: &str =
    "Close Services (services.msc), Task Manager and Event Viewer in every session, or reboot.";

pub fn deletion_is_pending(name: &str) -> Error {
    Error::new(
        Code::ServiceManager,
        format!("the service {name} is deleted, but stays while another program has it open"),
        format!("{CLOSE_SERVICES} Then run the command again."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_is_not_taken_for_rke2() {
        for (command, is_rke2) in [
            ("/rke2-windows-amd64.exe agent", true),
            ("/rke2-service.exe", false),
            ("/wrapper.exe agent", false),
        ] {
            assert_eq!(
                Registration { command: command.into(), start: StartMode::Manual }
                    .program()
                    .is_some(),
                is_rke2
            );
        }
    }

    #[test]
    fn program_and_config_are_found_with_and_without_quotes() {
        for command in [
            "/my apps/bin/rke2.EXE agent --config /etc/c.yaml",
            r#""/my apps/bin/rke2.EXE" agent --config="/etc/c.yaml" --debug"#,
        ] {
            let service = Registration { command: command.into(), start: StartMode::Manual };
            let (program, rest) = service.program().unwrap();
            assert_eq!(program, NodePath::fixed("/my apps/bin/rke2.EXE"));
            assert!(rest.starts_with(" agent"));
            assert_eq!(service.config(), Some(NodePath::fixed("/etc/c.yaml")));
        }
    }
}

/// One line of a service's log.
pub struct Record {
    pub time: SystemTime,
    pub text: String,
}

/// The last lines of a service's two latest starts, oldest first.
#[derive(Default)]
pub struct Starts {
    pub latest: Vec<Record>,
    pub previous: Vec<Record>,
}
