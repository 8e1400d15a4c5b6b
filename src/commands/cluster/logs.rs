//! `cluster logs`: `logs` on one host. It changes nothing.

use super::ClusterAnswer;
use crate::cluster::file::ClusterFile;
use crate::cluster::host::{Host, unexpected_answer};
use crate::cluster::hosts::Hosts;
use crate::cluster::protocol::Request;
use crate::cluster::workstation::Workstation;
use crate::commands::logs::{follow, no_such_log, text_of};
use crate::error::{Error, Result};
use crate::logs::tail::Excerpt;
use crate::request::ShowLogs;
use crate::request::cluster::Cluster;
use crate::run::Context;
use crate::text;

/// With `--follow`, `print` gets each piece, and says whether anyone still reads.
pub fn run(
    request: &Cluster,
    name: &str,
    wanted: &ShowLogs,
    print: impl Fn(&str) -> Result<bool>,
    context: &Context,
) -> Result<ClusterAnswer> {
    let mut file = super::read(request, context)?;
    keep_only(name, &mut file)?;
    let workstation = Workstation::new(&file, request.mirror.as_ref(), context);
    let hosts = Hosts::connect(&file, &[], &workstation, context)?;
    let host = hosts.at(0)?;
    // A line of progress would be drawn among the log's.
    let read = context.console.without_progress(|| {
        let logs =
            ask(host, Request::LastLines { component: wanted.component, count: wanted.lines })?;
        if wanted.follows {
            follow(&logs, || ask(host, Request::NewLines), print)?;
            return Ok(Vec::new());
        }
        if logs.is_empty() { Err(no_such_log(&file.command("doctor"))) } else { Ok(logs) }
    });
    Ok(match read {
        Ok(logs) => {
            let mut answer = super::answer(&hosts, text_of(&logs), Ok(()));
            answer.fields.logs = Some(logs);
            answer
        }
        Err(error) => super::answer(&hosts, String::new(), Err(host.board.note_failure(error))),
    })
}

fn keep_only(name: &str, file: &mut ClusterFile) -> Result<()> {
    let names = || file.hosts.iter().map(|host| host.name.as_str());
    if !names().any(|own| own.eq_ignore_ascii_case(name)) {
        let fix = match text::nearest(name, names()) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => "Name one of its hosts first, and then the component.".into(),
        };
        return Err(Error::usage(format!("the file has no host {name}"), fix));
    }
    file.hosts.retain(|host| host.name.eq_ignore_ascii_case(name));
    Ok(())
}

fn ask(host: &Host<'_>, request: Request) -> Result<Vec<Excerpt>> {
    serde_json::from_slice(&host.receive(request)?).map_err(|_| unexpected_answer())
}
