//! Running as a service ourselves, which is how a run outlasts a reboot or its container.

use crate::error::Result;
use crate::host::NodePath;
use crate::host::service::{RESUME, Registration, StartMode};
use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;
use windows_service::service::{
    ServiceControlAccept, ServiceExitCode, ServiceState, ServiceStatus, ServiceType,
};
use windows_service::service_control_handler::{self, ServiceControlHandlerResult};
use windows_sys::Win32::Storage::FileSystem::{MOVEFILE_DELAY_UNTIL_REBOOT, MoveFileExW};

static WORK: OnceLock<fn() -> i32> = OnceLock::new();
static EXIT_CODE: OnceLock<i32> = OnceLock::new();

windows_service::define_windows_service!(entry, serve);

/// The exit code of `work`; `None` if the service manager has not started this process.
pub fn run_as_service(work: fn() -> i32) -> Option<i32> {
    WORK.get_or_init(|| work);
    windows_service::service_dispatcher::start(RESUME, entry).ok()?;
    EXIT_CODE.get().copied()
}

fn serve(_arguments: Vec<OsString>) {
    let Some(work) = WORK.get() else { return };
    let Ok(handle) =
        service_control_handler::register(RESUME, |_| ServiceControlHandlerResult::NoError)
    else {
        return;
    };
    let report = |current_state| {
        let _ = handle.set_service_status(ServiceStatus {
            service_type: ServiceType::OWN_PROCESS,
            current_state,
            controls_accepted: ServiceControlAccept::empty(),
            exit_code: ServiceExitCode::NO_ERROR,
            checkpoint: 0,
            wait_hint: Duration::ZERO,
            process_id: None,
        });
    };
    report(ServiceState::Running);
    EXIT_CODE.get_or_init(work);
    report(ServiceState::Stopped);
}

/// A HostProcess container has the host's files and services as it is.
pub fn enter_the_host() -> Result<()> {
    Ok(())
}

/// An automatic one starts at the next boot, any other at once.
pub fn add_own_service(program: &NodePath, start: StartMode) -> Result<()> {
    super::register_service(
        RESUME,
        Some(&Registration { command: format!(r#""{program}" resume"#), start }),
        &[],
    )?;
    if start == StartMode::Automatic { Ok(()) } else { super::start_service(RESUME) }
}

/// `dir` holds this binary, which can be deleted only at the next boot.
pub fn end_own_service(dir: &Path) -> Result<()> {
    for path in std::env::current_exe().into_iter().chain([dir.to_owned()]).map(super::wide) {
        // SAFETY: `path` ends in NUL; a null target means that it is deleted.
        unsafe { MoveFileExW(path.as_ptr(), std::ptr::null(), MOVEFILE_DELAY_UNTIL_REBOOT) };
    }
    super::register_service(RESUME, None, &[])
}
