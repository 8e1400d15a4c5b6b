//! Whether sudo finds rke2-install. On RHEL and SLES, its `secure_path` lacks /usr/local/bin.

use crate::checks::{Check, CheckId};
use crate::host::{NodePath, Root};

/// SUSE ships the second, which counts unless the first exists.
const MAIN_FILES: [&str; 2] = ["/etc/sudoers", "/usr/etc/sudoers"];
const DROP_INS: &str = "/etc/sudoers.d";
const USUAL_DIR: &str = "/usr/bin";

/// `None` if sudo finds a program of this name, or if that is unknown.
pub fn finds(root: &Root, program: &NodePath) -> Option<Check> {
    let dirs = secure_path(root)?;
    let name = program.name();
    if dirs.iter().any(|dir| *dir == program.parent() || root.exists(&dir.join(name))) {
        return None;
    }
    let usual = NodePath::fixed(USUAL_DIR);
    let dir = if dirs.contains(&usual) { &usual } else { dirs.first()? };
    Some(Check::warn(
        CheckId::HostPath,
        format!("sudo will not find {name}, because its secure_path lacks {}", program.parent()),
        format!("Write `sudo {program}`, or link it once: `sudo ln -s {program} {dir}/{name}`."),
    ))
}

/// The last setting for all users counts.
fn secure_path(root: &Root) -> Option<Vec<NodePath>> {
    let main = MAIN_FILES.iter().find_map(|path| root.peek(&NodePath::fixed(path)))?;
    let dir = NodePath::fixed(DROP_INS);
    let mut names = root.list(&dir).unwrap_or_default();
    // sudo passes over these, which editors and packages leave behind.
    names.retain(|name| !name.contains('.') && !name.ends_with('~'));
    let drop_ins = names.iter().filter_map(|name| root.peek(&dir.join(name)));
    let text = [main].into_iter().chain(drop_ins).collect::<Vec<_>>().join("\n");
    let mut settings = text
        .lines()
        .filter_map(|line| line.trim().strip_prefix("Defaults")?.strip_prefix([' ', '\t']))
        .flat_map(|line| line.split(','));
    let (_, value) = settings.rfind(|setting| setting.contains("secure_path"))?.split_once('=')?;
    Some(value.trim().trim_matches('"').split(':').filter_map(|dir| dir.parse().ok()).collect())
}
