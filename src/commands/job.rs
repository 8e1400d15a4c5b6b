//! `job`: what system-upgrade-controller's pods run.

use crate::apply::Lock;
use crate::checks::rancher::sees_the_host;
use crate::checks::upgrade_plans::Plans;
use crate::error::{Code, Error, Result};
use crate::host::service::{RESUME, StartMode, State};
use crate::host::{files, interrupt, system};
use crate::node::layout;
use crate::node::pending::{JobResult, Pending};
use crate::plan::Chore;
use crate::request::AwaitPlans;
use crate::run::{Answer, Context, handover};
use std::time::{Duration, Instant};

/// A run may wait this often: for the lock, for health, for health after a rollback, and to download.
const WAITS: u32 = 4;

/// The restart of RKE2 may end this process. The run goes on, and the next pod takes up its result.
pub fn upgrade(run: &Pending, context: &Context) -> Result<Answer> {
    let root = &context.root;
    let program = handover::this_binary()?;
    if !root.is_live() {
        return Err(Error::usage("a job works on a running host", "Leave out --root."));
    }
    if context.dry_run {
        context.report.add_step(&Chore::RunOnHost);
        return Ok(Answer::default());
    }
    context.require_privilege()?;
    system::enter_the_host()?;
    context.enforce(sees_the_host(root))?;
    let _lock = Lock::node(
        &root.locate(&layout::state_dir().join("job.lock"))?,
        context.timeout,
        context.console,
    )?;
    let result_of_this = || run.job.map_or(Ok(None), |job| JobResult::of(job, root));
    let was_running = await_the_service(context)?;
    // Pods are retried many times, and each try would restart the node twice.
    let has_failed = |result: &JobResult| {
        result.error.as_ref().is_some_and(|error| error.code == Code::Unhealthy)
    };
    let mut result = result_of_this()?.filter(|result| was_running || has_failed(result));
    if result.is_none() {
        files::remove(&root.locate(&JobResult::path())?)?;
        system::add_own_service(&handover::leave(root, run, &program)?, StartMode::Manual)?;
        await_the_service(context)?;
        result = result_of_this()?;
    }
    // It holds secrets if the run died, and on Windows the binary.
    let _ = files::remove_tree(&root.locate(&Pending::dir())?);
    let result = result.ok_or_else(|| {
        Error::new(
            Code::ServiceManager,
            format!("the service {RESUME} ended without a result"),
            format!("See {}.", system::service_log_hint(RESUME)),
        )
    })?;
    result.messages.iter().for_each(|line| context.console.info(line));
    if result.changed {
        context.report.mark_changed();
    }
    if result.rolled_back {
        context.report.mark_rolled_back();
    }
    let is_final = has_failed(&result);
    let Some(mut error) = result.error else { return Ok(Answer::saying(result.summary)) };
    if is_final {
        let path = JobResult::path();
        error.fix = error.fix.and(format!(
            "This job is not tried again until the Plan's version changes or {path} is deleted."
        ));
    }
    Err(error)
}

/// True if it was running.
fn await_the_service(context: &Context) -> Result<bool> {
    let is_running = || {
        Ok::<_, Error>(matches!(
            system::service_status(RESUME)?.state,
            State::Starting | State::Running | State::Stopping
        ))
    };
    let began = Instant::now();
    let was_running = is_running()?;
    if was_running {
        context.console.info(format!("Waiting for the upgrade in the host's service {RESUME}"));
    }
    while is_running()? {
        if began.elapsed() > context.timeout.saturating_mul(WAITS).max(Duration::from_secs(60)) {
            return Err(Error::new(
                Code::Locked,
                format!("the service {RESUME} is still at work"),
                "Run this again to go on waiting.",
            ));
        }
        interrupt::sleep(Duration::from_millis(300))?;
    }
    Ok(was_running)
}

pub fn wait(request: &AwaitPlans, context: &Context) -> Result<Answer> {
    let AwaitPlans { names, version } = request;
    let plans = Plans::of_this_pod()?;
    let began = Instant::now();
    let mut said = String::new();
    while let Err(reason) = names.iter().try_for_each(|name| plans.is_complete(name, version)) {
        if began.elapsed() >= context.timeout {
            let fix = "See the logs of that Plan's jobs. The jobs' account must be able to get \
                       Plans and list nodes.";
            return Err(Error::new(
                Code::Unhealthy,
                format!("after {}: {reason}", humantime::format_duration(context.timeout)),
                fix,
            ));
        }
        if reason != said {
            context.console.info(format!("Waiting: {reason}"));
            said = reason;
        }
        interrupt::sleep(Duration::from_secs(5).min(context.timeout))?;
    }
    Ok(Answer::saying(format!("Complete at {version}: {}", crate::text::list(names))))
}
