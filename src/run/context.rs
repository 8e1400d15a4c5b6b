//! The options that every command takes, and what follows from them.

use crate::apply::{self, Lock};
use crate::checks::{Check, CheckId, Skip, Verdict};
use crate::console::Console;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::files::SpaceCheck;
use crate::host::{NodePath, Os, Root, system};
use crate::net::{DownloadSettings, Downloader};
use crate::node::layout;
use crate::plan::{Chore, Step};
use crate::release::Fetcher;
use crate::run::Report;
use crate::waiting::Limit;
use std::time::Duration;

pub struct Context<'a> {
    pub root: Root,
    pub console: &'a Console,
    pub dry_run: bool,
    pub timeout: Duration,
    pub health_limit: Limit,
    pub skips: Vec<Skip>,
    pub downloads: DownloadSettings,
    /// This run, as it would be repeated after a reboot; only with `--reboot`.
    pub invocation: crate::node::pending::Pending,
    pub report: Report,
}

pub fn lock_path() -> NodePath {
    layout::state_dir().join("lock")
}

impl Context<'_> {
    /// A dry run of the same command, with a report of its own.
    pub fn dry_run_without(&self, check: CheckId) -> Context<'_> {
        Context {
            root: self.root.clone(),
            dry_run: true,
            skips: [self.skips.as_slice(), &[Skip::Check(check)]].concat(),
            downloads: self.downloads.clone(),
            invocation: Default::default(),
            report: Report::default(),
            ..*self
        }
    }

    pub fn fetcher(&self) -> Fetcher<'_> {
        Fetcher {
            downloader: Downloader::new(&self.downloads, self.console),
            console: self.console,
            space: SpaceCheck { enabled: !Skip::covers(&self.skips, CheckId::HostSpace) },
        }
    }

    /// Gets the right to change the node, and undoes what an interrupted run left.
    /// A dry run needs neither.
    pub fn take_node(&self) -> Result<Option<Lock>> {
        if self.dry_run {
            if self.root.exists(&apply::Journal::path()) {
                self.console.warn(
                    "an earlier run is unfinished; a real run would undo it first, and may then \
                     plan otherwise",
                );
            }
            return Ok(None);
        }
        self.require_privilege()?;
        let lock = Lock::node(&self.root.locate(&lock_path())?, self.timeout, self.console)?;
        if apply::recover(&self.root, self.console)? {
            self.report.add_step(&Chore::Recover);
            self.report.mark_for_the_log();
        }
        Ok(Some(lock))
    }

    /// For a rollback or an uninstall, which must work on a full disk.
    pub fn take_node_to_leave(&self) -> Result<Option<Lock>> {
        if !self.dry_run {
            apply::reserve::release_if_needed(&self.root);
        }
        self.take_node()
    }

    pub fn require_privilege(&self) -> Result<()> {
        if self.root.is_live() && !system::is_privileged() {
            let (need, how) = match Os::HOST {
                Os::Linux => (
                    "root",
                    "Run it with sudo, which drops variables, so give the settings as flags.",
                ),
                Os::Windows => {
                    ("an elevated Administrator", "Start the shell with \"Run as administrator\".")
                }
            };
            let fix = Fix::from(how).and(
                Remedy::OneNodeFlag.worded("To try it without, pass --root DIR or --dry-run."),
            );
            return Err(Error::new(
                Code::NoPrivilege,
                format!("changing this machine needs {need}"),
                fix,
            ));
        }
        Ok(())
    }

    /// Reports a step that has changed the node.
    pub fn done(&self, step: &impl Step) {
        let description = step.describe();
        let line = format!("Done: {}", description.text);
        if description.is_bookkeeping() {
            self.console.detail(line);
        } else {
            self.console.info(line);
        }
        self.report.add_step(step);
        self.report.mark_for_the_log();
    }

    /// Records and shows the findings; the first failure ends the run.
    pub fn enforce(&self, checks: impl IntoIterator<Item = Check>) -> Result<()> {
        let mut failure = None;
        for check in checks.into_iter().map(|check| check.unless_skipped(&self.skips)) {
            let fix = check.fix.clone().unwrap_or_default();
            match check.verdict {
                Verdict::Pass => self.console.detail(format!("{}: {}", check.id, check.message)),
                Verdict::Skip => {
                    self.console.detail(format!("{} (skipped): {}", check.id, check.message))
                }
                Verdict::Warn => {
                    self.console.problem(&format!("warning ({})", check.id), &check.message, fix)
                }
                Verdict::Fail if failure.is_none() => {
                    if check.code() == Code::RebootRequired {
                        self.report.mark_reboot_required();
                    }
                    failure = Some(check.to_error());
                }
                Verdict::Fail => {
                    self.console.problem("error", &check.message, &check.to_error().fix)
                }
            }
            self.report.add_checks([check]);
        }
        failure.map_or(Ok(()), Err)
    }
}
