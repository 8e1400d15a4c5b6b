//! Running as a unit ourselves, which is how a job's run outlasts its container.

use super::systemd::run;
use crate::error::{FileContext, Result};
use crate::host::files::FileAccess;
use crate::host::service::{RESUME, StartMode};
use crate::host::{NodePath, files};
use std::path::{Path, PathBuf};

/// Makes the host's files this process's, if a container has them at `/host`.
pub fn enter_the_host() -> Result<()> {
    let host = Path::new("/host");
    if super::has_service_manager() || !host.join("run/systemd/system").is_dir() {
        return Ok(());
    }
    std::os::unix::fs::chroot(host).and_then(|()| std::env::set_current_dir("/")).on("enter", host)
}

/// It starts at once. SELinux lets systemd run a shell, but no program from `/var/lib`.
pub fn add_own_service(program: &NodePath, _start: StartMode) -> Result<()> {
    let unit = format!(
        "[Unit]\nDescription=Finishes a run of rke2-install\n\n[Service]\nExecStart=/bin/sh -c 'exec {program} resume'\n"
    );
    files::replace(&unit_path(), unit.as_bytes(), FileAccess::Public)?;
    super::reload_services()?;
    super::forget_failure(RESUME);
    run("systemctl", &["start", RESUME]).map(drop)
}

fn unit_path() -> PathBuf {
    format!("/run/systemd/system/{RESUME}.service").into()
}

/// The exit code of `work`; `None` if systemd has not started this process.
pub fn run_as_service(work: fn() -> i32) -> Option<i32> {
    std::env::var_os("INVOCATION_ID").map(|_| work())
}

/// `dir` holds this binary.
pub fn end_own_service(dir: &Path) -> Result<()> {
    files::remove_tree(dir).and_then(|()| files::remove(&unit_path()))
}
