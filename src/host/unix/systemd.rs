//! systemd, through `systemctl`.

use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::command;
use crate::host::service::{CommandEnd, State, Status, UnitCommand, failure};
use crate::text::words;
use rustix::time::{ClockId, clock_gettime};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

/// Longer than systemd's own limit for a reload.
pub(super) const COMMAND_LIMIT: Duration = Duration::from_secs(120);

pub(super) fn run(program: &str, arguments: &[&str]) -> Result<String> {
    command::output(Command::new(program).args(arguments), COMMAND_LIMIT)
        .map_err(|cause| failure(&format!("run `{program} {}`", arguments.join(" ")), cause))
}

/// False in a chroot or a plain container.
pub fn has_service_manager() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

pub fn service_status(name: &str) -> Result<Status> {
    Ok(service_statuses(&[name])?.pop().unwrap_or_default())
}

/// In the order of `names`. Starting `systemctl` is the dearest part of a look, so it is started once.
pub fn service_statuses(names: &[&str]) -> Result<Vec<Status>> {
    let properties = "--property=LoadState,ActiveState,SubState,MainPID,NRestarts,FragmentPath,\
                      DropInPaths,NeedDaemonReload,ExecMainStartTimestampMonotonic";
    let units: Vec<String> = names.iter().map(|name| format!("{name}.service")).collect();
    let mut arguments = vec!["show", properties];
    arguments.extend(units.iter().map(String::as_str));
    let shown = run("systemctl", &arguments)?;
    if shown.is_empty() {
        let fix =
            Fix::from("Run it on the host, or in `chroot /host` of a privileged pod with hostPID.")
                .and(Remedy::OneNodeFlag.worded("For an image, use --root."));
        return Err(Error::new(
            Code::NoPrivilege,
            "systemctl ignores requests from this chroot",
            fix,
        ));
    }
    let mut blocks = shown.split("\n\n");
    Ok(names.iter().map(|_| status_in(blocks.next().unwrap_or_default())).collect())
}

fn status_in(shown: &str) -> Status {
    let property = |name: &str| {
        shown
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
            .unwrap_or_default()
    };
    let state = match (property("ActiveState"), property("LoadState")) {
        ("active" | "reloading", _) => State::Running,
        ("activating", _) => State::Starting,
        ("deactivating", _) => State::Stopping,
        ("failed", _) => State::Failed,
        (_, "not-found") => State::Absent,
        _ => State::Stopped,
    };
    Status {
        state,
        process: property("MainPID").parse().ok().and_then(super::process::process),
        restarts: property("NRestarts").parse().unwrap_or(0),
        started: property("ExecMainStartTimestampMonotonic").parse().ok().and_then(wall_time),
        awaits_restart: property("SubState").starts_with("auto-restart"),
        unit_files: [property("FragmentPath").to_owned()]
            .into_iter()
            .chain(words(property("DropInPaths")))
            .filter_map(|path| path.parse().ok())
            .collect(),
        needs_reload: property("NeedDaemonReload") == "yes",
        ..Status::default()
    }
}

fn wall_time(monotonic_micros: u64) -> Option<SystemTime> {
    if monotonic_micros == 0 {
        return None;
    }
    let now = Duration::try_from(clock_gettime(ClockId::Monotonic)).ok()?;
    SystemTime::now().checked_sub(now.saturating_sub(Duration::from_micros(monotonic_micros)))
}

/// From systemd's own environment, which `DefaultEnvironment=` sets.
pub fn variable_of_all_services(name: &str) -> Option<String> {
    static ALL: LazyLock<Vec<String>> = LazyLock::new(|| {
        if !has_service_manager() {
            return Vec::new();
        }
        words(&run("systemctl", &["show", "--value", "--property=Environment"]).unwrap_or_default())
    });
    ALL.iter().find_map(|entry| Some(entry.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

pub fn service_umask(name: &str) -> Option<u32> {
    u32::from_str_radix(
        run("systemctl", &["show", "--value", "--property=UMask", &format!("{name}.service")])
            .ok()?
            .trim(),
        8,
    )
    .ok()
}

/// The unit's command that has failed in the latest start, or that the start is waiting for.
pub fn command_in_the_way(name: &str) -> Option<UnitCommand> {
    const DIRECTIVES: [&str; 3] = ["ExecCondition", "ExecStartPre", "ExecStartPost"];
    let properties = format!("--property=StateChangeTimestampMonotonic,{}", DIRECTIVES.join(","));
    let shown = run("systemctl", &["show", &properties, &format!("{name}.service")]).ok()?;
    let mut properties = shown.lines().filter_map(|line| line.split_once('='));
    let (_, changed) = properties.clone().find(|(name, _)| name.starts_with("StateChange"))?;
    let waited = changed.parse().ok().and_then(wall_time).and_then(|time| time.elapsed().ok());
    properties.find_map(|(name, value)| {
        let directive = DIRECTIVES.into_iter().find(|directive| *directive == name)?;
        // The value is like `{ path=/a ; argv[]=/a b ; ignore_errors=no ; ... ; status=1 }`.
        let (words, rest) = value.split_once(" ; argv[]=")?.1.rsplit_once(" ; ignore_errors=")?;
        let field = |name: &str| rest.split(" ; ").find_map(|field| field.strip_prefix(name));
        let status = field("status=")?.split(['/', ' ']).next()?;
        let end = match field("code=")? {
            "(null)" if field("pid=")? == "0" => return None,
            "(null)" => CommandEnd::RunningFor(waited?),
            _ if rest.starts_with("yes") => return None,
            "exited" if status == "0" => return None,
            "exited" => CommandEnd::Exited(status.parse().ok()?),
            _ => CommandEnd::Killed,
        };
        Some(UnitCommand { directive, words: words.into(), end })
    })
}

pub fn reload_services() -> Result<()> {
    run("systemctl", &["daemon-reload"]).map(drop)
}

/// RKE2's units have no start time-out, so a blocking start could wait for ever.
fn enqueue(job: &str, name: &str) -> Result<()> {
    // After a crash loop, systemd's limit on starts would refuse this one too.
    forget_failure(name);
    run("systemctl", &[job, "--no-block", &format!("{name}.service")]).map(drop)
}

pub fn start_service(name: &str) -> Result<()> {
    enqueue("start", name)
}

pub fn restart_service(name: &str, _limit: Duration) -> Result<()> {
    enqueue("restart", name)
}

pub fn stop_service(name: &str, limit: Duration) -> Result<()> {
    let stopped = command::output(
        Command::new("systemctl").args(["stop", &format!("{name}.service")]),
        limit,
    );
    stopped.map(drop).map_err(|cause| failure(&format!("stop {name}"), cause))
}

/// Takes a failed unit out of systemd's listings. It is an error if there is none.
pub fn forget_failure(name: &str) {
    let _ = run("systemctl", &["reset-failed", &format!("{name}.service")]);
}
