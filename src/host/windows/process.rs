//! Processes and the ports that they listen on.

use super::succeeded;
use crate::host::NodePath;
use crate::host::processes::Running;
use crate::host::service::Process;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use windows_sys::Win32::Foundation::{
    ERROR_INVALID_PARAMETER, FILETIME, INVALID_HANDLE_VALUE, NO_ERROR, STILL_ACTIVE,
};
use windows_sys::Win32::NetworkManagement::IpHelper::{
    GetExtendedTcpTable, TCP_TABLE_OWNER_PID_LISTENER,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::Threading::{
    GetExitCodeProcess, GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_TERMINATE, QueryFullProcessImageNameW, TerminateProcess,
};

fn open(pid: u32, access: u32) -> Option<OwnedHandle> {
    // SAFETY: the call takes no pointers; a handle that is not null is ours to close.
    unsafe {
        let handle = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | access, 0, pid);
        (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle))
    }
}

/// The process with this id, if it is running and we may look at it.
pub(super) fn process(pid: u32) -> Option<Process> {
    identify(&open(pid, 0)?, pid)
}

/// Windows gives a process's id to no other while a handle to it is open, even after it has ended.
pub(super) fn reserve_id(process: Process) -> Option<OwnedHandle> {
    open(process.pid, 0)
}

/// False for a process that we may not look at.
pub(super) fn has_ended(pid: u32) -> bool {
    match open(pid, 0) {
        Some(handle) => identify(&handle, pid).is_none(),
        None => {
            std::io::Error::last_os_error().raw_os_error() == Some(ERROR_INVALID_PARAMETER as i32)
        }
    }
}

fn identify(handle: &OwnedHandle, pid: u32) -> Option<Process> {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    let raw = handle.as_raw_handle();
    let mut code = 0;
    // SAFETY: `handle` is open, and each result points at a live local.
    unsafe {
        succeeded(GetProcessTimes(raw, &mut created, &mut exited, &mut kernel, &mut user)).ok()?;
        succeeded(GetExitCodeProcess(raw, &mut code)).ok()?;
    }
    let started = u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime);
    (code == STILL_ACTIVE as u32).then_some(Process { pid, started })
}

fn program(handle: &OwnedHandle) -> Option<NodePath> {
    let mut path = vec![0u16; 32 << 10];
    let mut length = path.len() as u32;
    // SAFETY: `handle` is open, and `path` has room for `length` units.
    succeeded(unsafe {
        QueryFullProcessImageNameW(handle.as_raw_handle(), 0, path.as_mut_ptr(), &mut length)
    })
    .ok()?;
    String::from_utf16(path.get(..length as usize)?).ok()?.parse().ok()
}

pub fn processes() -> Vec<Running> {
    let mut ids = Vec::new();
    let mut entry =
        PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: a valid snapshot is ours to close, and `entry` states its own size.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
        if snapshot != INVALID_HANDLE_VALUE {
            let snapshot = OwnedHandle::from_raw_handle(snapshot);
            let mut more = Process32FirstW(snapshot.as_raw_handle(), &mut entry);
            while more != 0 {
                ids.push((entry.th32ProcessID, entry.th32ParentProcessID));
                more = Process32NextW(snapshot.as_raw_handle(), &mut entry);
            }
        }
    }
    let running = |(pid, parent)| {
        let handle = open(pid, 0)?;
        Some(Running { process: identify(&handle, pid)?, parent, program: program(&handle) })
    };
    ids.into_iter().filter_map(running).collect()
}

pub fn is_alive(wanted: Process) -> bool {
    process(wanted.pid) == Some(wanted)
}

pub fn kill(process: Process) {
    if let Some(handle) = open(process.pid, PROCESS_TERMINATE)
        .filter(|handle| identify(handle, process.pid) == Some(process))
    {
        // SAFETY: `handle` is open.
        unsafe { TerminateProcess(handle.as_raw_handle(), 1) };
    }
}

pub fn age(process: Process) -> Duration {
    const FROM_1601_TO_1970: Duration = Duration::from_secs(11_644_473_600);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default() + FROM_1601_TO_1970;
    now.saturating_sub(Duration::from_micros(process.started / 10))
}

/// Windows lets nothing replace a running program in place.
pub fn replaced_program(_process: Process) -> Option<PathBuf> {
    None
}

/// Windows has no supported way to read another process's.
pub fn environment_of(_process: Process) -> Option<Vec<String>> {
    None
}

/// The service manager tells a service's.
pub fn command_line_of(_process: Process) -> Option<Vec<String>> {
    None
}

/// Whether the process that listens on `port` is no older than `since`; `None` if we may not look.
pub fn listener_started_since(port: u16, since: Process) -> Option<bool> {
    Some(process(listening_pid(port)?)?.started >= since.started)
}

/// Those of `ports` that are taken, each with its process if that can be seen.
pub fn listeners(ports: &[u16]) -> Vec<(u16, Option<Running>)> {
    let of_port = |&port: &u16| {
        let pid = listening_pid(port)?;
        Some((port, processes().into_iter().find(|running| running.process.pid == pid)))
    };
    ports.iter().filter_map(of_port).collect()
}

/// Windows has no cgroups.
pub fn processes_in_pods(_is_wanted: impl Fn(&str) -> bool) -> Vec<Process> {
    Vec::new()
}

/// The one of `processes` that listens on `port`.
pub fn listener_among(processes: &[Process], port: u16) -> Option<Process> {
    let pid = listening_pid(port)?;
    processes.iter().copied().find(|process| process.pid == pid)
}

fn listening_pid(port: u16) -> Option<u32> {
    const IPV4: u32 = 2;
    let mut table = vec![0u32; 64 << 10];
    let mut size = size_of_val(table.as_slice()) as u32;
    // SAFETY: `table` is aligned for the result and has room for `size` bytes.
    let result = unsafe {
        let table = table.as_mut_ptr().cast();
        GetExtendedTcpTable(table, &mut size, 0, IPV4, TCP_TABLE_OWNER_PID_LISTENER, 0)
    };
    if result != NO_ERROR {
        return None;
    }
    let (count, rows) = table.split_first()?;
    // MIB_TCPROW_OWNER_PID: state, local address and port, remote address and port, process.
    let mut rows = rows.as_chunks::<6>().0.iter().take(*count as usize);
    let [.., pid] = rows.find(|[_, _, local, ..]| u16::from_be(*local as u16) == port)?;
    Some(*pid)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::{Command, Stdio};
    use std::time::Instant;

    #[test]
    fn a_reserved_id_stays_taken_after_its_process_has_ended() {
        let [reserved, other] = [true, false].map(|reserves| {
            let mut shell = Command::new("cmd.exe");
            let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
            let running = process(child.id()).unwrap();
            let reservation = reserves.then(|| reserve_id(running));
            child.kill().unwrap();
            child.wait().unwrap();
            (running.pid, reservation)
        });
        let is_held_by_the_dead = |pid| open(pid, 0).is_some() && has_ended(pid);
        let began = Instant::now();
        while is_held_by_the_dead(other.0) {
            assert!(began.elapsed() < Duration::from_secs(60), "the other id never came free");
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(is_held_by_the_dead(reserved.0));
    }
}
