//! `self install`: puts this binary where a shell finds it, so that printed fixes run as typed.

use crate::apply::Lock;
use crate::checks::host::sudo_path;
use crate::checks::{Check, CheckId};
use crate::error::Result;
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{NodePath, Os, Root, search_path, system};
use crate::plan::Chore;
use crate::plan::windows::missing_from_path;
use crate::release::tool::tool_name;
use crate::run::{Answer, Context, PathField, handover};
use std::path::Path;

const LINUX_DIR: &str = "/usr/local/bin";
const FALLBACK_DIR: &str = "/opt/bin";
/// The MSI and user data put it there too.
const WINDOWS_DIR: &str = "/Program Files/rke2-install";

pub fn run(context: &Context) -> Result<Answer<PathField>> {
    let root = &context.root;
    if !context.dry_run {
        context.require_privilege()?;
    }
    let dir = folder(root)?;
    let path = dir.join(tool_name(Os::HOST));
    let located = root.locate(&path)?;
    let machine_path = if root.is_live() { system::machine_path()? } else { None };
    let missing = machine_path.map(|machine| missing_from_path(&machine, &[dir.to_string()]));
    let missing = missing.transpose()?.unwrap_or_default();

    let binary = handover::this_binary()?;
    if !system::is_executable(&located) || !std::fs::read(&located).is_ok_and(|old| old == binary) {
        context.enforce(super::self_update::is_no_package(&located))?;
        if !context.dry_run {
            place(&binary, &located, context)?;
        }
        context.report.add_step(&Chore::CopyInstaller(&located));
    }
    let mut text = format!("rke2-install is {path}.");
    if !missing.is_empty() {
        if !context.dry_run {
            system::edit_machine_path(|path| search_path::appended(path, &missing))?;
        }
        context.report.add_step(&Chore::AddToPath(&dir));
        text.push_str(" New shells find it.");
    }
    if dir == NodePath::fixed(FALLBACK_DIR) {
        let message = format!("{LINUX_DIR} is read-only, and shells may not look in {dir}");
        context.enforce([Check::warn(
            CheckId::HostPath,
            message,
            format!("Add {dir} to PATH."),
        )])?;
    }
    context.enforce(sudo_path::finds(root, &path))?;
    Ok(Answer::new(text, PathField::of(&located)))
}

fn folder(root: &Root) -> Result<NodePath> {
    if Os::HOST == Os::Windows {
        return Ok(NodePath::fixed(WINDOWS_DIR));
    }
    let usual = root.locate(&NodePath::fixed(LINUX_DIR))?;
    let is_read_only = system::is_read_only(files::existing_ancestor(&usual));
    Ok(NodePath::fixed(if is_read_only { FALLBACK_DIR } else { LINUX_DIR }))
}

fn place(binary: &[u8], path: &Path, context: &Context) -> Result<()> {
    let dir = path.parent().unwrap_or(path);
    files::make_dirs(dir, DirAccess::Public)?;
    let _lock = Lock::folder(dir, context.timeout, context.console)?;
    files::replace(path, binary, FileAccess::Executable)
}
