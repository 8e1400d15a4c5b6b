//! `cluster`: the one-node commands on many hosts, in the safe order.

pub mod access;
pub mod change;
mod check;
pub mod doctor;
mod examination;
mod health;
pub mod import;
pub mod init;
pub mod logs;
mod loose_ends;
pub mod plan;
pub mod report;
pub mod status;
pub mod user;
pub mod validate;
mod validation;

use crate::checks::route::Route;
use crate::cluster::board::{self, Row};
use crate::cluster::file::{self, ClusterFile, Purpose};
use crate::cluster::host::Host;
use crate::cluster::hosts::Hosts;
use crate::config::ConfigFile;
use crate::error::{Code, Result};
use crate::logs::tail::Excerpt;
use crate::request::cluster::Cluster;
use crate::run::{Answer, Context, Shown};
use crate::text::list;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Default, Serialize)]
pub struct ClusterFields {
    hosts: Vec<Row>,
    /// The text that the command would print without `--json`.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// When a user's certificate expires, in RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    logs: Option<Vec<Excerpt>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hops: Option<Route>,
    #[serde(flatten)]
    overview: Option<status::Overview>,
}

pub type ClusterAnswer = Answer<ClusterFields>;

/// For a command that gives no host its settings.
fn read(request: &Cluster, context: &Context) -> Result<ClusterFile> {
    read_for(Purpose::Access, request, context)
}

fn read_for(purpose: Purpose<'_>, request: &Cluster, context: &Context) -> Result<ClusterFile> {
    let mut file = read_and_report(purpose, &request.file, &request.dir, context)?;
    file.use_the_sudo_password(request.sudo_password.as_ref());
    Ok(file)
}

fn read_and_report(
    purpose: Purpose<'_>,
    file: &ConfigFile,
    dir: &Path,
    context: &Context,
) -> Result<ClusterFile> {
    let file = file::read_for(purpose, file, dir)?;
    if !file.taken_from_the_backup.is_empty() {
        context.console.alert(format!(
            "This machine lacks these secrets, so the backup's are used: {}.",
            list(&file.taken_from_the_backup)
        ));
    }
    for warning in file.skips.iter().filter_map(|skip| skip.warning()) {
        context.console.warn(warning);
    }
    context.report.set_version(Some(&file.version));
    Ok(file)
}

fn table(hosts: &Hosts<'_>, heading: &str, text_of: impl Fn(&Host<'_>) -> String) -> String {
    let with_its_text = |host: &Host<'_>| {
        let text = text_of(host);
        (host.board.row().clone(), text)
    };
    board::table(&hosts.all.iter().map(with_its_text).collect::<Vec<_>>(), heading)
}

/// The run's own failure comes first, and else that of the first host. The others are told here,
/// once for all hosts that have failed alike.
fn answer(hosts: &Hosts<'_>, text: String, result: Result<()>) -> ClusterAnswer {
    let rows: Vec<Row> = hosts.all.iter().map(|host| host.board.row().clone()).collect();
    let mut failure = result.err();
    let mut others: BTreeMap<(&String, String), Vec<&String>> = BTreeMap::new();
    for (host, row) in hosts.all.iter().zip(&rows) {
        let Some(error) = &row.error else { continue };
        let named = host.named_in(error.clone());
        let first = failure.get_or_insert(named.clone());
        if first.message != named.message && error.code != Code::Interrupted {
            others.entry((&error.message, error.fix.to_string())).or_default().push(&row.host);
        }
    }
    for ((message, fix), names) in others {
        hosts.context.console.problem("error", &format!("{}: {message}", list(names)), fix);
    }
    let report = &hosts.context.report;
    if rows.iter().any(|row| row.changed) {
        report.mark_changed();
    }
    if rows.iter().any(|row| row.rolled_back) {
        report.mark_rolled_back();
    }
    if rows.iter().flat_map(|row| &row.error).any(|error| error.code == Code::RebootRequired) {
        report.mark_reboot_required();
    }
    let fields = ClusterFields { hosts: rows, ..ClusterFields::default() };
    Answer { text, shown: Shown::Always, fields, failure }
}
