//! Running as a service ourselves, which is how a run goes on after a reboot.

use std::ffi::OsString;
use std::sync::OnceLock;
use std::time::Duration;
use windows_service::service::{
    ServiceControlAccept, ServiceExitCode, ServiceState, ServiceStatus, ServiceType,
};
use windows_service::service_control_handler::{self, ServiceControlHandlerResult};

type Task = (&'static str, fn() -> i32);
static TASK: OnceLock<Task> = OnceLock::new();
static EXIT_CODE: OnceLock<i32> = OnceLock::new();

windows_service::define_windows_service!(entry, serve);

/// The exit code of `work`; `None` if the service manager has not started this process.
pub fn run_as_service(name: &'static str, work: fn() -> i32) -> Option<i32> {
    TASK.get_or_init(|| (name, work));
    windows_service::service_dispatcher::start(name, entry).ok()?;
    EXIT_CODE.get().copied()
}

fn serve(_arguments: Vec<OsString>) {
    let Some((name, work)) = TASK.get() else { return };
    let Ok(handle) =
        service_control_handler::register(name, |_| ServiceControlHandlerResult::NoError)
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
