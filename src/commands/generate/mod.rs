//! `generate`: prints something, or writes it to a file. It changes nothing on the node.

mod access;

use super::request::{Generate, Product};
use super::{Context, Outcome};
use crate::error::{FileContext, Result};
use crate::host::files::{self, FileAccess};

pub fn run(request: &Generate, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let text = match &request.product {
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
    if files::read_small(&path).ok().flatten().as_deref() != Some(text.as_bytes()) {
        if !context.dry_run {
            files::replace(&path, text.as_bytes(), FileAccess::Secret)?;
        }
        outcome.add_step("write-file", format!("write {}", path.display()));
    }
    outcome.path = Some(path.display().to_string());
    Ok(())
}
