//! The stand-in as a Windows service. Like RKE2, it reports `Running` before it has done anything,
//! and `Stopped` before its process has ended.

use std::ffi::OsString;
use std::time::Duration;
use windows_service::service::{
    ServiceControl, ServiceControlAccept, ServiceExitCode, ServiceState, ServiceStatus, ServiceType,
};
use windows_service::service_control_handler::{self, ServiceControlHandlerResult};

windows_service::define_windows_service!(entry, service_main);

pub fn run_as_service() {
    windows_service::service_dispatcher::start("rke2", entry).unwrap();
    std::thread::sleep(Duration::from_millis(300));
}

fn service_main(_: Vec<OsString>) {
    let (stop, stopped) = std::sync::mpsc::channel();
    let handle = service_control_handler::register("rke2", move |control| {
        if control == ServiceControl::Stop {
            stop.send(()).ok();
        }
        ServiceControlHandlerResult::NoError
    });
    let handle = handle.unwrap();
    let report = |current_state| {
        let status = ServiceStatus {
            service_type: ServiceType::OWN_PROCESS,
            current_state,
            controls_accepted: ServiceControlAccept::STOP,
            exit_code: ServiceExitCode::NO_ERROR,
            checkpoint: 0,
            wait_hint: Duration::ZERO,
            process_id: None,
        };
        handle.set_service_status(status).unwrap();
    };
    report(ServiceState::Running);
    std::thread::spawn(|| crate::run());
    stopped.recv().unwrap();
    report(ServiceState::Stopped);
}

/// Windows gives a service the variables in its `Environment` value; Wine only stores them. Where
/// a test has made the marker file, the stand-in takes its PATH from there as Windows would.
pub fn path_from_service_environment() -> Option<String> {
    std::fs::metadata(r"C:\apply-service-environment").ok()?;
    let key =
        windows_registry::LOCAL_MACHINE.open(r"SYSTEM\CurrentControlSet\Services\rke2").ok()?;
    key.get_multi_string("Environment")
        .ok()?
        .iter()
        .find_map(|entry| entry.strip_prefix("PATH="))
        .map(str::to_owned)
}
