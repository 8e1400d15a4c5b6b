//! `generate`: prints something, or writes it to a file. It changes nothing on the node, and in
//! the cluster it makes at most a token for agents.

mod access;
mod agent_token;
mod join;
mod kubeconfig;
mod plans;
mod userdata;

use super::output::{self, Kind, Origin, Output};
use crate::error::{FileContext, Result};
use crate::host::files::{self, DirAccess};
use crate::node::Rke2State;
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
        context.enforce(userdata::names_a_mirror_without_a_method(boot))?;
    }
    let Some(path) = &request.output else {
        let text = text_of(&request.product, context)?;
        return Ok(Answer::new(text.clone(), Generated::Output(text)));
    };
    let path = std::path::absolute(path).on("find", path)?;
    write(&request.product, &path, context)?;
    Ok(Answer::new("", Generated::Path(path.display().to_string())))
}

fn text_of(product: &Product, context: &Context) -> Result<String> {
    Ok(match product {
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
    })
}

fn write(product: &Product, path: &Path, context: &Context) -> Result<()> {
    // These ask the cluster, and may make a token there, so their place is checked first.
    let text = match product {
        Product::Kubeconfig { .. } | Product::Join { .. } | Product::AgentToken { .. } => None,
        _ => Some(text_of(product, context)?),
    };
    let known = text.as_deref().unwrap_or_default();
    let kind = match product {
        Product::Pages(pages) => return write_pages(pages, path, context),
        Product::CloudInit(_) | Product::Userdata(_) => Kind::UserData(known),
        Product::Plans(_) => Kind::Plans,
        Product::ClusterSchema => Kind::ClusterSchema,
        Product::Completions(_) => Kind::Completions(known),
        Product::Kubeconfig { name, .. } => Kind::Kubeconfig { name: name.as_deref() },
        Product::Join { .. } => Kind::JoinCommand,
        Product::AgentToken { .. } => Kind::Token,
    };
    let output = Output::find(path, kind)?;
    output.require_the_cluster(|| match kind {
        Kind::JoinCommand | Kind::Token => {
            Ok(Origin::of_node(&context.root, &Rke2State::observe(&context.root, None, None)?))
        }
        _ => Ok(Origin::default()),
    })?;
    let text = match &text {
        Some(text) => text.clone(),
        None => text_of(product, context)?,
    };
    if output.write(text.as_bytes(), context)? {
        context.report.add_step(&Chore::WriteOutput(path));
    }
    Ok(())
}

fn write_pages(pages: &[(String, String)], folder: &Path, context: &Context) -> Result<()> {
    output::require_a_folder(folder)?;
    let mut outputs = Vec::new();
    for (name, page) in pages {
        outputs.push((Output::in_a_folder(folder, name, Kind::ManPage(page))?, name, page));
    }
    if !context.dry_run {
        files::make_dirs(folder, DirAccess::Shared)?;
    }
    for (output, name, page) in outputs {
        if output.write(page.as_bytes(), context)? {
            context.report.add_step(&Chore::WriteOutput(&folder.join(name)));
        }
    }
    Ok(())
}
