//! Creating, changing and deleting Windows services.

use super::environment::{
    add_event_source, remove_event_source, service_list, set_service_list, store_delay,
};
use super::services::{manager, open, open_if_present, os_error};
use super::{succeeded, wide};
use crate::error::Result;
use crate::host::service::{RESUME, Registration, StartMode, WINS, deletion_is_pending, failure};
use crate::text::words;
use std::time::Duration;
use std::{io, ptr};
use windows_service::service::{
    Service, ServiceAccess, ServiceAction, ServiceActionType, ServiceErrorControl,
    ServiceFailureActions, ServiceFailureResetPeriod, ServiceInfo, ServiceStartType, ServiceType,
};
use windows_service::service_manager::ServiceManagerAccess;
use windows_sys::Win32::Foundation::ERROR_SERVICE_MARKED_FOR_DELETE;
use windows_sys::Win32::System::Services::{ChangeServiceConfigW, SERVICE_NO_CHANGE};

/// What each program sets when it registers itself.
struct Traits {
    display_name: &'static str,
    description: &'static str,
    /// Seconds before each restart; the last repeats, and `None` leaves the service down.
    restarts: &'static [Option<u64>],
    reset_period: u64,
}

const OF_RKE2: Traits = Traits {
    display_name: "rke2",
    description: "RKE2 Kubernetes agent",
    restarts: &[Some(30)],
    reset_period: 30,
};
const OF_WINS: Traits = Traits {
    display_name: "Rancher Wins",
    description: "Rancher's agent",
    restarts: &[Some(5), Some(10), Some(15), None],
    reset_period: 300,
};

const OF_RESUMING: Traits = Traits {
    display_name: RESUME,
    description: "Finishes a run of rke2-install, then removes itself",
    restarts: &[None],
    reset_period: 0,
};

/// Creates or changes the service; with no registration, deletes it.
pub fn register_service(
    name: &str,
    wanted: Option<&Registration>,
    environment: &[String],
) -> Result<()> {
    let register = || match (open_if_present(name, ServiceAccess::ALL_ACCESS)?, wanted) {
        (None, None) => Ok(()),
        (Some(service), None) => {
            remove_event_source(name);
            service.delete().map_err(os_error)
        }
        (service, Some(wanted)) => {
            let service = service.map_or_else(|| create(name, wanted), Ok)?;
            let start = match wanted.start {
                StartMode::Automatic => ServiceStartType::AutoStart,
                StartMode::Manual => ServiceStartType::OnDemand,
                StartMode::Disabled => ServiceStartType::Disabled,
            };
            change(&service, start.to_raw(), Some(&wanted.command), None)?;
            set_service_list(name, "Environment", environment)
        }
    };
    register().map_err(|cause| {
        if is_marked_for_deletion(&cause) {
            return deletion_is_pending(name);
        }
        failure(&format!("register the service {name}"), cause)
    })
}

fn is_marked_for_deletion(cause: &io::Error) -> bool {
    cause.raw_os_error() == Some(ERROR_SERVICE_MARKED_FOR_DELETE as i32)
}

/// No query tells this, but a change is refused, even one that would change nothing.
pub fn is_being_deleted(service: &str) -> bool {
    open(service, ServiceAccess::CHANGE_CONFIG)
        .and_then(|service| change(&service, SERVICE_NO_CHANGE, None, None))
        .is_err_and(|cause| is_marked_for_deletion(&cause))
}

fn create(name: &str, wanted: &Registration) -> io::Result<Service> {
    let (program, arguments) =
        wanted.split().ok_or_else(|| io::Error::other("it has no program"))?;
    let traits = match name {
        WINS => add_event_source(name).map(|()| OF_WINS)?,
        RESUME => OF_RESUMING,
        _ => OF_RKE2,
    };
    let info = ServiceInfo {
        name: name.into(),
        display_name: traits.display_name.into(),
        service_type: ServiceType::OWN_PROCESS,
        start_type: ServiceStartType::OnDemand,
        error_control: ServiceErrorControl::Normal,
        executable_path: program.to_string().into(),
        // A rerun keeps an existing service's arguments, so they are there from its first moment.
        launch_arguments: words(&arguments.replace('\\', r"\\"))
            .into_iter()
            .map(Into::into)
            .collect(),
        dependencies: Vec::new(),
        account_name: None,
        account_password: None,
    };
    let service = manager(ServiceManagerAccess::CREATE_SERVICE)?
        .create_service(&info, ServiceAccess::ALL_ACCESS)
        .map_err(os_error)?;
    service.set_description(traits.description).map_err(os_error)?;
    let action = |delay: &Option<u64>| ServiceAction {
        action_type: delay.map_or(ServiceActionType::None, |_| ServiceActionType::Restart),
        delay: Duration::from_secs(delay.unwrap_or(0)),
    };
    let recovery = ServiceFailureActions {
        reset_period: ServiceFailureResetPeriod::After(Duration::from_secs(traits.reset_period)),
        reboot_msg: None,
        command: None,
        actions: Some(traits.restarts.iter().map(action).collect()),
    };
    service.update_failure_actions(recovery).map_err(os_error)?;
    Ok(service)
}

pub fn set_delayed_start(name: &str, is_delayed: bool) -> Result<()> {
    let set = || {
        // Only the stored value counts at boot, so a manager that lacks the call is no obstacle.
        open(name, ServiceAccess::CHANGE_CONFIG)?
            .set_delayed_auto_start(is_delayed)
            .or_else(|_| store_delay(name, is_delayed))
    };
    set().map_err(|cause| failure(&format!("change when {name} starts"), cause))
}

pub fn set_dependencies(name: &str, needed: &[String]) -> Result<()> {
    let set = || {
        // The call replaces the groups that the service needs too.
        let groups =
            service_list(name, "DependOnGroup")?.into_iter().map(|group| format!("+{group}"));
        let list: String = needed.iter().cloned().chain(groups).map(|name| name + "\0").collect();
        change(
            &open(name, ServiceAccess::CHANGE_CONFIG)?,
            SERVICE_NO_CHANGE,
            None,
            Some(&(list + "\0")),
        )
    };
    set().map_err(|cause| failure(&format!("change what {name} depends on"), cause))
}

fn change(
    service: &Service,
    start: u32,
    command: Option<&str>,
    dependencies: Option<&str>,
) -> io::Result<()> {
    let command = command.map(wide);
    let dependencies = dependencies.map(wide);
    let keep = ptr::null();
    let or_keep = |text: &Option<Vec<u16>>| text.as_ref().map_or(keep, Vec::as_ptr);
    // SAFETY: the handle is open, `command` ends in a NUL and the list in two, and null leaves a
    // setting as it is. The crate's wrapper would requote the command and reset the other settings.
    succeeded(unsafe {
        ChangeServiceConfigW(
            service.raw_handle(),
            SERVICE_NO_CHANGE,
            start,
            SERVICE_NO_CHANGE,
            or_keep(&command),
            keep,
            ptr::null_mut(),
            or_keep(&dependencies),
            keep,
            keep,
            keep,
        )
    })
}
