//! `generate`: prints something, or writes it to a file. It changes nothing on the node.

mod access;
mod plans;
mod userdata;

use super::request::{Generate, Product};
use super::{Context, Outcome};
use crate::error::{FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use std::path::Path;

pub fn run(request: &Generate, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let text = match &request.product {
        Product::CloudInit(boot) => userdata::cloud_config(boot),
        Product::Userdata(boot) => userdata::script(boot),
        Product::Plans(rollout) => plans::all(rollout),
        Product::Completions(script) => script.clone(),
        Product::Pages(pages) => pages.first().map(|(_, page)| page.clone()).unwrap_or_default(),
        Product::Kubeconfig { address } => {
            access::kubeconfig(address.as_deref(), context, outcome)?
        }
        Product::Join { address, role, os } => {
            access::join(address.as_deref(), *role, *os, context)?
        }
    };
    let Some(path) = &request.output else {
        (outcome.summary, outcome.output) = (text.clone(), Some(text));
        return Ok(());
    };
    let path = std::path::absolute(path).on("find", path)?;
    match &request.product {
        Product::Pages(pages) => {
            if !context.dry_run {
                files::make_dirs(&path, DirAccess::Shared)?;
            }
            pages.iter().try_for_each(|(name, page)| {
                write(&path.join(name), page, FileAccess::Public, context, outcome)
            })?
        }
        Product::Completions(_) => write(&path, &text, FileAccess::Public, context, outcome)?,
        _ => write(&path, &text, FileAccess::Secret, context, outcome)?,
    }
    outcome.path = Some(path.display().to_string());
    Ok(())
}

fn write(
    path: &Path,
    text: &str,
    access: FileAccess,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<()> {
    if files::read_small(path).ok().flatten().as_deref() != Some(text.as_bytes()) {
        if !context.dry_run {
            files::replace(path, text.as_bytes(), access)?;
        }
        outcome.add_step("write-file", format!("write {}", path.display()));
    }
    Ok(())
}
