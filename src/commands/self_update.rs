//! `self update`: replaces this binary with a verified one.

use crate::apply::Lock;
use crate::checks::{Check, CheckId};
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{Arch, Os, Platform, command, deletion, interrupt, packages, system};
use crate::plan::Chore;
use crate::release::Asset;
use crate::release::tool::{ToolSource, tool_name};
use crate::request::SelfUpdate;
use crate::run::{Answer, Context};
use semver::Version;
use serde::Serialize;
use std::cmp::Ordering;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const OWN: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize)]
pub struct Installer {
    path: String,
    /// The version that the run has left in place, or would.
    tool_version: String,
}

pub fn run(request: &SelfUpdate, context: &Context) -> Result<Answer<Installer>> {
    let source = ToolSource::new(request.mirror.as_ref())?;
    let platform = Platform { os: Os::HOST, arch: Arch::host().unwrap_or(Arch::Amd64) };
    let (version, archive) =
        source.find(request.version.as_ref(), platform, &context.fetcher().downloader)?;
    let is_due = match Version::parse(OWN).map(|own| version.cmp_precedence(&own)) {
        Ok(Ordering::Greater) => true,
        Ok(Ordering::Less) => request.version.is_some(),
        Ok(Ordering::Equal) | Err(_) => false,
    };
    let own = std::env::current_exe().on("find", "rke2-install".as_ref())?;
    let only_looks = request.only_checks || context.dry_run;
    let mut result = Ok(());
    if !only_looks {
        let update = Update { source: &source, archive: &archive, version: &version };
        result = replace(&own, is_due.then_some(update), context);
    }

    let mut answer = Answer::new(
        format!("rke2-install {OWN} is up to date."),
        Installer { path: own.display().to_string(), tool_version: OWN.into() },
    );
    if is_due {
        answer.fields.tool_version = version.to_string();
        answer.text = if only_looks {
            format!("rke2-install {version} is available; this is {OWN}.")
        } else {
            format!("rke2-install {version} has replaced {OWN}.")
        };
    }
    if is_due && result.is_ok() {
        context.report.add_step(&Chore::ReplaceInstaller { path: &own, version: &version });
    }
    Ok(answer.ending_with(result))
}

struct Update<'a> {
    source: &'a ToolSource,
    archive: &'a Asset,
    version: &'a Version,
}

/// Without an update, it only removes what an interrupted one has left.
fn replace(own: &Path, update: Option<Update<'_>>, context: &Context) -> Result<()> {
    let dir = own.parent().unwrap_or(own);
    let work = dir.join(".rke2-install-update");
    let aside = files::with_suffix(own, "old");
    if update.is_none() && !work.exists() && !aside.exists() {
        return Ok(());
    }
    if update.is_some() {
        context.enforce(is_no_package(own))?;
    }
    let _lock = Lock::folder(dir, context.timeout, context.console)?;
    deletion::remove_staging(&work)?;
    if Os::HOST == Os::Windows {
        // It may still be running, and then a later update removes it.
        let _ = files::remove(&aside);
    }
    let Some(update) = update else { return Ok(()) };
    let replaced =
        stage(update, &work, context).and_then(|()| swap(&work.join("new.exe"), own, &aside));
    let _ = files::remove_tree(&work);
    replaced
}

pub(super) fn is_no_package(program: &Path) -> Option<Check> {
    let is_an_msi = system::is_from_the_msi(program);
    let tool = if is_an_msi { "Windows Installer" } else { packages::owner_of(program)? };
    let message = format!("{} belongs to a package of {tool}", program.display());
    Some(Check::fail(CheckId::HostPackage, message, "Install the newer package."))
}

fn stage(update: Update<'_>, work: &Path, context: &Context) -> Result<()> {
    let Update { source, archive, version } = update;
    files::make_dirs(work, DirAccess::Private)?;
    let name = tool_name(Os::HOST);
    let new = work.join("new.exe");
    source.fetch(archive, Os::HOST, work, &context.fetcher())?;
    // The copy has our mode, and is synced.
    files::copy(&work.join(name), &new, FileAccess::Executable)?;
    let told = command::output(Command::new(&new).arg("-V"), Duration::from_secs(30))
        .unwrap_or_else(|cause| cause.to_string());
    if told.trim() != format!("rke2-install {version}") {
        return Err(Error::new(
            Code::BinaryUnusable,
            format!("the new binary does not run here as {version}: {}", told.trim()),
            "Keep this one, or name another --version.",
        ));
    }
    interrupt::check()
}

fn swap(new: &Path, own: &Path, aside: &Path) -> Result<()> {
    if system::must_move_aside(own) {
        files::rename(own, aside)?;
        files::rename(new, own).inspect_err(|_| drop(files::rename(aside, own)))?;
    } else {
        files::rename(new, own)?;
    }
    // The swap stands, and a power cut leaves one whole program or the other.
    let _ = files::sync_parent(own);
    Ok(())
}
