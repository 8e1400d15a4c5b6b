//! `generate`: prints something, or writes it to a file. It changes nothing on the node, and in
//! the cluster it makes at most a token for agents.

mod access;
mod agent_token;
mod join;
mod kubeconfig;
mod plans;
mod userdata;

use crate::error::{FileContext, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use crate::plan::Chore;
use crate::request::{Generate, Product};
use crate::run::{Answer, Context};
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Generated {
    Output(String),
    /// Where it was written.
    Path(String),
}

pub fn run(request: &Generate, context: &Context) -> Result<Answer<Generated>> {
    if let Product::CloudInit(boot) | Product::Userdata(boot) = &request.product {
        context.enforce(userdata::gives_an_agent_the_servers_token(boot))?;
    }
    let text = match &request.product {
        Product::CloudInit(boot) => userdata::cloud_config(boot),
        Product::Userdata(boot) => userdata::script(boot),
        Product::Plans(rollout) => plans::all(rollout),
        Product::ClusterSchema => format!("{:#}\n", crate::cluster::file::schema::schema()),
        Product::Completions(script) => script.clone(),
        Product::Pages(pages) => pages.first().map(|(_, page)| page.clone()).unwrap_or_default(),
        Product::Kubeconfig { address, name } => {
            kubeconfig::kubeconfig(address.as_deref(), name.as_deref(), context)?
        }
        Product::AgentToken { ttl } => agent_token::line(*ttl, context)?,
        Product::Join { address, role, os, ttl } => {
            join::join(address.as_deref(), *role, *os, *ttl, context)?
        }
    };
    let Some(path) = &request.output else {
        return Ok(Answer::new(text.clone(), Generated::Output(text)));
    };
    let path = std::path::absolute(path).on("find", path)?;
    match &request.product {
        Product::Pages(pages) => {
            if !context.dry_run {
                files::make_dirs(&path, DirAccess::Shared)?;
            }
            pages.iter().try_for_each(|(name, page)| {
                write(&path.join(name), page, FileAccess::Public, context)
            })?
        }
        Product::ClusterSchema | Product::Completions(_) => {
            write(&path, &text, FileAccess::Public, context)?
        }
        _ => write(&path, &text, FileAccess::Secret, context)?,
    }
    Ok(Answer::new("", Generated::Path(path.display().to_string())))
}

pub fn write(path: &Path, text: &str, access: FileAccess, context: &Context) -> Result<()> {
    if files::read_small(path).ok().flatten().as_deref() != Some(text.as_bytes()) {
        if !context.dry_run {
            files::replace(path, text.as_bytes(), access)?;
        }
        context.report.add_step(&Chore::WriteOutput(path));
    }
    Ok(())
}
