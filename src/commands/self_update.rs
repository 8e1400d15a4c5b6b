//! `self update`: replaces this program with a verified one.

use super::bundle::tool_name;
use super::request::SelfUpdate;
use super::{Context, Outcome};
use crate::apply::Lock;
use crate::checks::Check;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{Os, command, deletion, interrupt, packages, system};
use crate::release::Asset;
use crate::release::tool::ToolSource;
use semver::Version;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const OWN: &str = env!("CARGO_PKG_VERSION");

pub fn run(request: &SelfUpdate, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let source = ToolSource::new(request.mirror.as_ref())?;
    let (version, archive) =
        source.find(request.version.as_ref(), &context.fetcher().downloader)?;
    let is_newer =
        self_update::version::bump_is_greater(OWN, &version.to_string()).unwrap_or(false);
    let is_due = is_newer || request.version.is_some() && version.to_string() != OWN;
    let own = std::env::current_exe().on("find", "this program".as_ref())?;
    let (dir, only_looks) = (own.parent().unwrap_or(&own), request.only_checks || context.dry_run);
    let (work, aside) = (dir.join(".rke2-install-update"), files::with_suffix(&own, "old"));
    (outcome.path, outcome.tool_version) = (
        Some(own.display().to_string()),
        Some(if is_due { version.to_string() } else { OWN.into() }),
    );
    if !only_looks && (is_due || work.exists() || aside.exists()) {
        let owner = is_due.then(|| packages::owner_of(&own)).flatten();
        context.enforce(
            outcome,
            owner.map(|tool| {
                Check::fail(
                    "host.package",
                    format!("{} belongs to a package of {tool}", own.display()),
                    "Install the newer package.",
                )
            }),
        )?;
        let _lock = Lock::folder(dir, context.timeout, context.console)?;
        deletion::remove_staging(&work)?;
        if Os::HOST == Os::Windows {
            // It may still be running; a later update removes it.
            let _ = files::remove(&aside);
        }
        let replaced = if is_due {
            stage(&source, &archive, &version, &work, context)
                .and_then(|()| swap(&work.join("new.exe"), &own, &aside))
        } else {
            Ok(())
        };
        let _ = files::remove_tree(&work);
        replaced?;
    }
    outcome.summary = match is_due {
        false => format!("rke2-install {OWN} is up to date."),
        true if only_looks => format!("rke2-install {version} is available; this is {OWN}."),
        true => format!("rke2-install {version} has replaced {OWN}."),
    };
    if is_due {
        outcome.add_step("replace-installer", format!("replace {} with {version}", own.display()));
    }
    Ok(())
}

fn stage(
    source: &ToolSource,
    archive: &Asset,
    version: &Version,
    work: &Path,
    context: &Context,
) -> Result<()> {
    files::make_dirs(work, DirAccess::Private)?;
    let (path, name, new) = (work.join(&archive.name), tool_name(Os::HOST), work.join("new.exe"));
    context
        .fetcher()
        .copy(archive, &path)?
        .map_or(Ok(()), |received| files::rename(&received.0, &path))?;
    source.unpack(&path, name, work)?;
    // The copy has our mode, and is synced.
    files::copy(&work.join(name), &new, FileAccess::Executable)?;
    let told = command::output(Command::new(&new).arg("-V"), Duration::from_secs(30))
        .unwrap_or_else(|cause| cause.to_string());
    if told.trim() != format!("rke2-install {version}") {
        return Err(Error::new(
            Code::BinaryUnusable,
            format!("the new program does not run here as {version}: {}", told.trim()),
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
