//! `--prepare-host` on Windows. Nothing else can be done until the machine has rebooted.

use crate::checks::CheckId;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::service::StartMode;
use crate::host::{Os, system};
use crate::plan::Chore;
use crate::request::HostRequest;
use crate::run::{Context, handover};
use std::ops::ControlFlow;
use std::time::Duration;

/// DISM may have to fetch the feature's files first.
const LEAST_LIMIT: Duration = Duration::from_secs(30 * 60);

/// Enables the feature if that is asked for and needed. A dry run then breaks off, and a real run
/// ends with the error that asks for the reboot.
///
/// `rehearse` is the rest of the command. It gets a dry run first, so that a wrong token or version
/// is found before the machine reboots.
pub fn enable(
    request: HostRequest,
    context: &Context,
    rehearse: impl FnOnce(&Context) -> Result<()>,
) -> Result<ControlFlow<()>> {
    if Os::HOST != Os::Windows || !context.root.is_live() {
        return Ok(ControlFlow::Continue(()));
    }
    if !context.dry_run {
        handover::forget_failure(&context.root)?;
    }
    if !request.prepare || system::windows_facts().has_containers_feature {
        return Ok(ControlFlow::Continue(()));
    }
    let rehearsal = context.dry_run_without(CheckId::HostContainers);
    rehearse(&rehearsal)
        .inspect_err(|_| context.report.add_checks(rehearsal.report.outcome().checks))?;

    let report = &context.report;
    report.mark_reboot_required();
    if context.dry_run {
        report.add_step(&Chore::EnableContainers);
        if request.reboot {
            report.add_step(&Chore::Reboot);
        }
        return Ok(ControlFlow::Break(()));
    }

    context.console.info("Enabling the Containers feature");
    system::enable_containers_feature(context.timeout.max(LEAST_LIMIT))?;
    report.add_step(&Chore::EnableContainers);
    report.mark_for_the_log();
    let mut fix = Fix::from("Reboot, then run the command again.")
        .and(Remedy::OneNodeFlag.worded("With --reboot, both are done for you."));
    if request.reboot {
        let binary =
            handover::leave(&context.root, &context.invocation, &handover::this_binary()?)?;
        system::add_own_service(&binary, StartMode::Automatic)?;
        system::reboot()?;
        report.add_step(&Chore::Reboot);
        let log = crate::node::layout::state_dir().join("log");
        fix = format!("The machine reboots now, and the command then continues. See {log}.").into();
    }
    Err(Error::new(
        Code::RebootRequired,
        "the Containers feature is enabled, and needs a reboot",
        fix,
    ))
}
