//! Asking, starting and stopping Windows services.

use super::environment::{expand, is_delayed, service_list, wrapped_program};
use super::process::{has_ended, process, reserve_id};
use crate::error::{Code, Error, Result};
use crate::host::processes;
use crate::host::service::{
    Process, Registration, StartMode, State, Status, failure, is_named_like_rke2,
};
use std::os::windows::io::OwnedHandle;
use std::sync::Once;
use std::time::{Duration, Instant, SystemTime};
use std::{io, mem, thread};
use windows_service::service::{
    Service, ServiceAccess, ServiceExitCode, ServiceStartType, ServiceState,
};
use windows_service::service_manager::{ServiceManager, ServiceManagerAccess};
use windows_sys::Win32::Foundation::{
    ERROR_INTERNAL_ERROR, ERROR_PROCESS_ABORTED, ERROR_SERVICE_ALREADY_RUNNING,
    ERROR_SERVICE_DOES_NOT_EXIST, ERROR_SERVICE_NEVER_STARTED, ERROR_SERVICE_REQUEST_TIMEOUT,
};
use windows_sys::Win32::System::Services::{
    QueryServiceStatusEx, SC_STATUS_PROCESS_INFO, SERVICE_STATUS_PROCESS,
};

const STOP_PENDING_LIMIT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(20);
const DIED_AT_ONCE: [u32; 3] =
    [ERROR_SERVICE_REQUEST_TIMEOUT, ERROR_PROCESS_ABORTED, ERROR_INTERNAL_ERROR];

/// The crate's own message hides the system's.
pub(super) fn os_error(error: windows_service::Error) -> io::Error {
    match error {
        windows_service::Error::Winapi(cause) => cause,
        other => io::Error::other(other),
    }
}

fn is(cause: &io::Error, code: u32) -> bool {
    cause.raw_os_error() == Some(code as i32)
}

/// The first connection is made alone and stays open. Under Wine, two threads that both make a
/// first connection get handles that are valid on only one of the two, and a call can then hang.
pub(super) fn manager(access: ServiceManagerAccess) -> io::Result<ServiceManager> {
    static FIRST_CONNECTION: Once = Once::new();
    let connect = |access| ServiceManager::local_computer(None::<&str>, access);
    FIRST_CONNECTION.call_once(|| mem::forget(connect(ServiceManagerAccess::CONNECT)));
    connect(access).map_err(os_error)
}

pub(super) fn open(name: &str, access: ServiceAccess) -> io::Result<Service> {
    let name = registered_name(name);
    manager(ServiceManagerAccess::CONNECT)?.open_service(name, access).map_err(os_error)
}

/// `rke2 agent service --add --service-name NAME` still gives the service the display name `rke2`,
/// which no second service may then have as either of its names.
pub(super) fn registered_name(name: &str) -> String {
    let of_display_name = manager(ServiceManagerAccess::CONNECT)
        .ok()
        .and_then(|manager| manager.service_name_from_display_name(name).ok());
    of_display_name.and_then(|found| found.into_string().ok()).unwrap_or_else(|| name.to_owned())
}

pub(super) fn open_if_present(name: &str, access: ServiceAccess) -> io::Result<Option<Service>> {
    match open(name, access) {
        Err(cause) if is(&cause, ERROR_SERVICE_DOES_NOT_EXIST) => Ok(None),
        opened => opened.map(Some),
    }
}

pub fn has_service_manager() -> bool {
    true
}

pub fn service_statuses(names: &[&str]) -> Result<Vec<Status>> {
    names.iter().map(|name| service_status(name)).collect()
}

pub fn service_status(name: &str) -> Result<Status> {
    let fix = r"Run it as an elevated Administrator, or in a HostProcess container as NT AUTHORITY\SYSTEM.";
    query(name).map_err(|cause| match cause.kind() {
        io::ErrorKind::PermissionDenied => {
            Error::new(Code::NoPrivilege, format!("no access to the service {name}: {cause}"), fix)
        }
        _ => failure(&format!("query the service {name}"), cause),
    })
}

fn query(name: &str) -> io::Result<Status> {
    let access = ServiceAccess::QUERY_STATUS | ServiceAccess::QUERY_CONFIG;
    let Some(service) = open_if_present(name, access)? else { return Ok(Status::default()) };
    let status = service.query_status().map_err(os_error)?;
    let config = service.query_config().map_err(os_error)?;
    let exit_code = match status.exit_code {
        ServiceExitCode::Win32(0 | ERROR_SERVICE_NEVER_STARTED) => None,
        ServiceExitCode::Win32(code) | ServiceExitCode::ServiceSpecific(code) => Some(code),
    };
    let state = match status.current_state {
        // The service manager may not have noticed yet.
        ServiceState::Running | ServiceState::StopPending
            if process_id(&service).is_some_and(has_ended) =>
        {
            State::Failed
        }
        ServiceState::Running => State::Running,
        ServiceState::StartPending | ServiceState::ContinuePending => State::Starting,
        ServiceState::StopPending | ServiceState::PausePending => State::Stopping,
        ServiceState::Stopped if exit_code.is_some() => State::Failed,
        ServiceState::Stopped | ServiceState::Paused => State::Stopped,
    };
    let start = match config.start_type {
        ServiceStartType::OnDemand => StartMode::Manual,
        ServiceStartType::Disabled => StartMode::Disabled,
        _ => StartMode::Automatic,
    };
    let registration =
        Registration { command: expand(&config.executable_path.to_string_lossy()), start };
    let running = status.process_id.and_then(process);
    let wrapped = || wrapped_program(name)?.parse().ok().filter(is_named_like_rke2);
    let program = registration.program().map(|(program, _)| program).or_else(wrapped);
    Ok(Status {
        needs_reload: false,
        unit_files: Vec::new(),
        state,
        started: running.and_then(|process| SystemTime::now().checked_sub(super::age(process))),

        process: running,
        restarts: 0,
        exit_code,
        awaits_restart: false,
        is_delayed: is_delayed(name),
        dependencies: service_list(name, "DependOnService")?,
        environment: service_list(name, "Environment")?,
        registration: Some(registration),
        program,
    })
}

pub fn start_service(name: &str) -> Result<()> {
    if service_status(name)?.state == State::Stopping {
        stop_service(name, STOP_PENDING_LIMIT * 2)?;
    }
    match open(name, ServiceAccess::START)
        .and_then(|service| service.start::<&str>(&[]).map_err(os_error))
    {
        Err(cause) if is(&cause, ERROR_SERVICE_ALREADY_RUNNING) => Ok(()),
        // It was started and died at once. The wait for health reports that, with its log.
        Err(cause) if DIED_AT_ONCE.iter().any(|&code| is(&cause, code)) => Ok(()),
        started => started.map_err(|cause| failure(&format!("start the service {name}"), cause)),
    }
}

pub fn restart_service(name: &str, limit: Duration) -> Result<()> {
    stop_service(name, limit)?;
    start_service(name)
}

/// RKE2 reports `Stopped` before it and its children have gone, and they hold its ports.
pub fn stop_service(name: &str, limit: Duration) -> Result<()> {
    let old =
        stop(name, limit).map_err(|cause| failure(&format!("stop the service {name}"), cause))?;
    old.map_or(Ok(()), |(old, _reservation)| processes::outlast(old, |_| true, limit))
}

/// Returns the process that the service had, with its id reserved, so that the children of a
/// stranger cannot pass for its own.
fn stop(name: &str, limit: Duration) -> io::Result<Option<(Process, Option<OwnedHandle>)>> {
    let service = open(name, ServiceAccess::STOP | ServiceAccess::QUERY_STATUS)?;
    let began = Instant::now();
    let mut old = None;
    let mut refusal = None;
    let mut stopping_since = None;
    while began.elapsed() <= limit {
        let status = query(name)?;
        let running = process_id(&service).and_then(process);
        old = old.or_else(|| running.map(|process| (process, reserve_id(process))));
        match status.state {
            // It may have died, or begun to stop, since it was asked.
            State::Running => refusal = service.stop().err().map(os_error),
            State::Starting => {}
            State::Stopping => {
                // Windows itself would wait for ever.
                let since = stopping_since.get_or_insert_with(Instant::now);
                if since.elapsed() > STOP_PENDING_LIMIT.min(limit / 2) {
                    running.into_iter().for_each(super::kill);
                }
            }
            _ => return Ok(old),
        }
        thread::sleep(POLL);
    }
    Err(refusal.unwrap_or_else(|| io::Error::other("it had not stopped after --timeout")))
}

/// The crate tells the process only while the service is running.
fn process_id(service: &Service) -> Option<u32> {
    let mut status = SERVICE_STATUS_PROCESS::default();
    let mut needed = 0;
    // SAFETY: the handle is open, and `status` has the size that is passed.
    let found = unsafe {
        let size = size_of_val(&status) as u32;
        let into = (&raw mut status).cast();
        QueryServiceStatusEx(service.raw_handle(), SC_STATUS_PROCESS_INFO, into, size, &mut needed)
    };
    super::succeeded(found).ok()?;
    Some(status.dwProcessId).filter(|&id| id != 0)
}

/// Windows keeps no such state.
pub fn forget_failure(_name: &str) {}
