//! SELinux and fapolicyd.

use super::systemd::run;
use crate::error::Result;
use crate::host::NodePath;
use std::path::Path;

pub fn fapolicyd_is_active() -> bool {
    Path::new("/etc/fapolicyd/rules.d").is_dir()
        && run("systemctl", &["is-active", "--quiet", "fapolicyd"]).is_ok()
}

pub fn reload_fapolicyd() -> Result<()> {
    run("fagenrules", &["--load"])?;
    run("systemctl", &["restart", "fapolicyd"]).map(drop)
}

pub fn relabel(paths: &[NodePath]) -> Result<()> {
    let paths: Vec<String> = paths.iter().map(NodePath::to_string).collect();
    let arguments: Vec<&str> = ["-i"].into_iter().chain(paths.iter().map(String::as_str)).collect();
    run("restorecon", &arguments).map(drop)
}
