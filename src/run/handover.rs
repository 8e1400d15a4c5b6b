//! Hands a run to a service of its own, and clears up after it.

use crate::error::{Error, FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{NodePath, Root, system};
use crate::node::pending::{JobResult, Pending, ResumeFailure};
use crate::node::{layout, stored};

pub fn this_binary() -> Result<Vec<u8>> {
    std::env::current_exe().and_then(std::fs::read).on("read", "rke2-install".as_ref())
}

/// Returns the copy of `binary` that is to run it.
pub fn leave(root: &Root, pending: &Pending, program: &[u8]) -> Result<NodePath> {
    let dir = root.locate(&Pending::dir())?;
    files::make_dirs(&root.locate(&layout::state_dir())?, DirAccess::Public)?;
    // Made anew, so that it has our access list and nobody else's.
    files::remove_tree(&dir)?;
    files::make_dirs(&dir, DirAccess::Private)?;
    // A name of its own, since Windows may have been told to delete an earlier copy at boot.
    let copy = Pending::dir().join(format!(
        "rke2-install-{}{}",
        std::process::id(),
        std::env::consts::EXE_SUFFIX
    ));
    files::replace(&root.locate(&copy)?, program, FileAccess::Executable)?;
    for (path, bytes) in &pending.files {
        files::make_dirs(&root.locate(&path.parent())?, DirAccess::Private)?;
        files::replace(&root.locate(path)?, bytes, FileAccess::Secret)?;
    }
    files::replace(
        &root.locate(&Pending::path())?,
        &stored::to_json(pending)?,
        FileAccess::Secret,
    )?;
    Ok(copy)
}

/// For `status` and `doctor`, since nobody has watched the run.
pub fn note_failure(root: &Root, error: Error) -> Result<()> {
    let json = stored::to_json(&ResumeFailure { error })?;
    files::replace(&root.locate(&ResumeFailure::path())?, &json, FileAccess::Secret)
}

pub fn forget_failure(root: &Root) -> Result<()> {
    files::remove(&root.locate(&ResumeFailure::path())?)
}

/// Called by the service after the run, however it went.
pub fn end(root: &Root, result: Option<JobResult>) -> Result<()> {
    files::remove(&root.locate(&Pending::path())?)?;
    files::remove_tree(&root.locate(&Pending::files_dir())?)?;
    if let Some(result) = result {
        files::replace(
            &root.locate(&JobResult::path())?,
            &stored::to_json(&result)?,
            FileAccess::Secret,
        )?;
    }
    system::end_own_service(&root.locate(&Pending::dir())?)
}
