//! `restore`: a server with the data of a backup, on the same machine or on a bare one.

use crate::apply::rke2::database;
use crate::backup::{BackupSource, Database, Part, SecretKeys};
use crate::checks::way_back::rejoin_command;
use crate::digest::Sha256;
use crate::error::Result;
use crate::host::Role;
use crate::node::Rke2State;
use crate::reconcile;
use crate::request::Recovery;
use crate::resolve::rke2::recovery::{Source, has_a_cluster, require_a_server};
use crate::resolve::rke2::target::Target;
use crate::resolve::rke2::{Unnamed, kept_snapshot};
use crate::run::{Answer, Context};
use crate::text;
use serde::Serialize;
use std::path::Path;

#[derive(Default, Serialize)]
pub struct Restored {
    /// When the data was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    saved: Option<String>,
    /// The name of the cluster that the data is of.
    cluster: Option<String>,
    /// The hash of that cluster's CA, as a token has it.
    ca: Option<Sha256>,
}

/// `keys` are for an encrypted file in S3.
pub fn run(
    source: BackupSource,
    keys: &SecretKeys,
    copy_to: Option<&Path>,
    request: Recovery,
    context: &Context,
) -> Result<Answer<Restored>> {
    let _lock = context.take_node()?;
    let node = Rke2State::observe(
        &context.root,
        Some(Role::DEFAULT),
        request.install.settings.prefix.as_ref(),
    )?;
    require_a_server(&node)?;
    let file = match source {
        BackupSource::File(file) => file,
        BackupSource::Kept(snapshot) => {
            let file = kept_snapshot::fetch(&snapshot, &request.install.settings, &node, context)?;
            if let Some(path) = copy_to {
                kept_snapshot::copy(&file, path, context)?;
            }
            keys.open(file)?
        }
    };
    from(&file, request, node, context)
}

/// The caller has the lock.
pub fn from(
    file: &Part,
    request: Recovery,
    mut node: Rke2State,
    context: &Context,
) -> Result<Answer<Restored>> {
    let root = &context.root;
    let Recovery { mut install, confirm } = request;
    require_a_server(&node)?;
    let source = Source::open(file, install.settings.join.token.as_ref(), &node, context)?;
    source.complete(&mut install, &mut node, context)?;
    let target = Target::with_a_release(&install, node, Unnamed::Installed, context)?;
    let goal = &target.resolved.goal;
    source.require_fit(&goal.config, &target.resolved.node, context)?;
    database::require_space(root, &goal.layout, source.database(), context.fetcher().space)?;

    let saved = text::moment(source.saved);
    let age = format!("{saved}, {} ago", text::age(source.saved));
    context.console.info(format!("The data is from {age}"));
    let loses_data = has_a_cluster(root, &target.resolved.node);
    if let Some(confirm) = confirm.filter(|_| loses_data && !context.dry_run) {
        confirm(&format!("Stop this server's pods, and take the whole cluster back to {age}?"))?;
    }
    let config = goal.config.clone();
    let summary = reconcile::rke2::run(target, context)?.text;
    let on_the_others = match (source.database(), context.report.outcome().version) {
        (Database::Etcd(_), Some(version)) => {
            let command = rejoin_command(&config, &version);
            format!("On each other server, one at a time:\n  {command}\n")
        }
        (Database::Etcd(_), None) | (Database::Sqlite { .. }, _) => String::new(),
    };
    let fields = Restored { saved: Some(saved), cluster: source.cluster.clone(), ca: source.ca() };
    if context.dry_run {
        return Ok(Answer::new("", fields));
    }
    let text = format!(
        "{summary}\nThe cluster's data is as it was at {age}.\n{on_the_others}\
         On each agent, `rke2-install restart`, or `rke2-install rollback` if it has a newer release.\n\
         For each machine that has gone for good, here: `rke2-install remove-node NAME`."
    );
    Ok(Answer::new(text, fields))
}
