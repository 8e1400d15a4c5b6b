//! Processes, from /proc.

use crate::host::files;
use crate::host::processes::Running;
use crate::host::service::Process;
use rustix::process::{Pid, Signal, kill_process};
use rustix::time::{ClockId, clock_gettime};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

/// The process and its parent's id, unless it has ended.
fn stat(pid: u32) -> Option<(Process, u32)> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // Fields 3, 4 and 22, counted from after the name, which may hold spaces and brackets.
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let state = fields.next()?;
    let parent = fields.next()?.parse().ok()?;
    let started = fields.nth(17)?.parse().ok()?;
    (state != "Z").then_some((Process { pid, started }, parent))
}

pub(super) fn process(pid: u32) -> Option<Process> {
    Some(stat(pid)?.0)
}

pub fn processes() -> Vec<Running> {
    let namespace = |pid: &str| fs::read_link(format!("/proc/{pid}/ns/pid")).ok();
    let own = namespace("self");
    let running = |pid: String| {
        let (process, parent) = stat(pid.parse().ok()?)?;
        // A Kubernetes inside a container has the same paths as ours.
        let program = if namespace(&pid) == own {
            fs::read_link(format!("/proc/{pid}/exe")).ok()
        } else {
            None
        };
        let program =
            program.and_then(|path| path.to_str()?.trim_end_matches(" (deleted)").parse().ok());
        Some(Running { process, parent, program })
    };
    files::list("/proc".as_ref()).unwrap_or_default().into_iter().filter_map(running).collect()
}

pub fn is_alive(wanted: Process) -> bool {
    process(wanted.pid) == Some(wanted)
}

pub fn kill(process: Process) {
    if let Some(pid) = Pid::from_raw(process.pid as i32)
        && is_alive(process)
    {
        let _ = kill_process(pid, Signal::KILL);
    }
}

pub fn age(process: Process) -> Duration {
    let uptime = Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default();
    let ticks_per_second = rustix::param::clock_ticks_per_second().max(1);
    uptime.saturating_sub(Duration::from_millis(process.started * 1000 / ticks_per_second))
}

/// A way to run the process's program, if that has been replaced on disk since it started.
pub fn replaced_program(process: Process) -> Option<PathBuf> {
    let link = PathBuf::from(format!("/proc/{}/exe", process.pid));
    fs::read_link(&link).ok()?.to_string_lossy().ends_with(" (deleted)").then_some(link)
}

/// The `NAME=value` entries that the process started with, if we may look.
pub fn environment_of(process: Process) -> Option<Vec<String>> {
    let entries =
        fs::read(format!("/proc/{}/environ", process.pid)).ok().filter(|all| !all.is_empty())?;
    Some(String::from_utf8_lossy(&entries).split('\0').map(str::to_owned).collect())
}

pub fn command_line_of(process: Process) -> Option<Vec<String>> {
    let words = fs::read(format!("/proc/{}/cmdline", process.pid)).ok()?;
    Some(String::from_utf8_lossy(&words).split_terminator('\0').map(str::to_owned).collect())
}

/// Whether the process that listens on `port` is no older than `since`; `None` if we may not look.
pub fn listener_started_since(port: u16, since: Process) -> Option<bool> {
    let pids = files::list("/proc".as_ref()).ok()?.into_iter();
    let younger: Vec<Process> = pids
        .filter_map(|pid| process(pid.parse().ok()?))
        .filter(|process| process.started >= since.started)
        .collect();
    if listener_among(&younger, port).is_some() {
        return Some(true);
    }
    let is_hidden = |process: &Process| {
        descriptors_of(*process).is_err_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied)
    };
    if younger.iter().any(is_hidden) { None } else { Some(false) }
}

/// Those of `ports` that are taken, each with its process if that can be seen.
pub fn listeners(ports: &[u16]) -> Vec<(u16, Option<Running>)> {
    let sockets: Vec<Socket> = listening_sockets().collect();
    let of_port = |&port: &u16| {
        let on_it: Vec<&Socket> = sockets.iter().filter(|socket| socket.port == port).collect();
        let is_it = |running: &Running| on_it.iter().any(|socket| holds(running.process, socket));
        (!on_it.is_empty()).then(|| (port, processes().into_iter().find(is_it)))
    };
    ports.iter().filter_map(of_port).collect()
}

/// The kubelet names a pod's cgroup after its uid, and containerd a container's after its id.
pub fn processes_in_pods(is_wanted: impl Fn(&str) -> bool) -> Vec<Process> {
    let member = |pid: String| {
        let number = pid.parse().ok()?;
        let cgroups = fs::read_to_string(format!("/proc/{pid}/cgroup")).ok()?;
        let mut of_pods = cgroups.lines().filter(|path| path.contains("kubepods"));
        if of_pods.any(&is_wanted) { process(number) } else { None }
    };
    files::list("/proc".as_ref()).unwrap_or_default().into_iter().filter_map(member).collect()
}

/// The one of `processes` that listens on `port`.
pub fn listener_among(processes: &[Process], port: u16) -> Option<Process> {
    if processes.is_empty() {
        return None;
    }
    let mut sockets = listening_sockets().filter(|socket| socket.port == port);
    sockets.find_map(|socket| processes.iter().copied().find(|&process| holds(process, &socket)))
}

struct Socket {
    port: u16,
    /// What a descriptor for it links to.
    name: PathBuf,
}

fn descriptors_of(process: Process) -> io::Result<fs::ReadDir> {
    fs::read_dir(format!("/proc/{}/fd", process.pid))
}

fn holds(process: Process, socket: &Socket) -> bool {
    let mut descriptors = descriptors_of(process).into_iter().flatten().flatten();
    descriptors.any(|fd| fs::read_link(fd.path()).is_ok_and(|target| target == socket.name))
}

/// The kernel lists the listeners first, and writes each row only when it is read. So small reads
/// spare it the walk through all of a busy node's connections.
fn listening_sockets() -> impl Iterator<Item = Socket> {
    const LESS_THAN_A_ROW: usize = 128;
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().flat_map(fs::File::open);
    tables.flat_map(|table| {
        let rows = BufReader::with_capacity(LESS_THAN_A_ROW, table).lines().map_while(Result::ok);
        rows.skip(1).map_while(|row| listener_in(&row))
    })
}

fn listener_in(row: &str) -> Option<Socket> {
    const LISTEN: &str = "0A";
    let fields: Vec<&str> = row.split_whitespace().collect();
    let [_, local, _, LISTEN, _, _, _, _, _, inode, ..] = fields.as_slice() else { return None };
    let port = u16::from_str_radix(local.rsplit(':').next()?, 16).ok()?;
    Some(Socket { port, name: format!("socket:[{inode}]").into() })
}
