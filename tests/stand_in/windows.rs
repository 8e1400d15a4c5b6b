//! A stand-in as a Windows service. Like RKE2 and wins, it reports `Running` before it has done anything,
//! and `Stopped` before its process has ended.

use std::ffi::OsString;
use std::time::Duration;
use windows_service::service::{
    ServiceControl, ServiceControlAccept, ServiceExitCode, ServiceState, ServiceStatus, ServiceType,
};
use windows_service::service_control_handler::{self, ServiceControlHandlerResult};

windows_service::define_windows_service!(entry, service_main);

struct Service {
    name: &'static str,
    run: fn() -> !,
    may_stop: fn() -> bool,
}

static SERVICE: std::sync::OnceLock<Service> = std::sync::OnceLock::new();

pub fn run_as_service(name: &'static str, run: fn() -> !, may_stop: fn() -> bool) {
    SERVICE.get_or_init(|| Service { name, run, may_stop });
    windows_service::service_dispatcher::start(name, entry).unwrap();
    std::thread::sleep(Duration::from_millis(300));
}

fn service_main(_: Vec<OsString>) {
    let service = SERVICE.get().unwrap();
    let (stop, stopped) = std::sync::mpsc::channel();
    let handle = service_control_handler::register(service.name, move |control| {
        if control == ServiceControl::Stop && (service.may_stop)() {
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
    std::thread::spawn(|| (service.run)());
    stopped.recv().unwrap();
    while std::path::Path::new(r"C:\hang-on-stop").exists() {
        report(ServiceState::StopPending);
        std::thread::sleep(Duration::from_secs(1));
    }
    report(ServiceState::Stopped);
}

/// Windows gives a service the variables in its `Environment` value; Wine only stores them. Where
/// a test has made the marker file, the stand-in takes them from there as Windows would.
pub fn service_variable(service: &str, name: &str) -> Option<String> {
    std::fs::metadata(r"C:\apply-service-environment").ok()?;
    service_list(service, "Environment")
        .iter()
        .find_map(|entry| Some(entry.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

pub fn service_list(service: &str, name: &str) -> Vec<String> {
    let key = windows_registry::LOCAL_MACHINE
        .open(format!(r"SYSTEM\CurrentControlSet\Services\{service}"));
    key.and_then(|key| key.get_multi_string(name)).unwrap_or_default()
}
