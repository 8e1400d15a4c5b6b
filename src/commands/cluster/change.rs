//! `cluster apply`, `restart`, `reboot`, `restore` and `uninstall`: the verbs that change hosts.

use super::ClusterAnswer;
use crate::cluster::file::Purpose;
use crate::cluster::host::Host;
use crate::cluster::hosts::Hosts;
use crate::cluster::verb::{self, Verb};
use crate::cluster::workstation::Workstation;
use crate::error::{Code, Result};
use crate::request::cluster::Cluster;
use crate::run::Context;

pub fn run(verb: Verb<'_>, request: &Cluster, context: &Context) -> Result<ClusterAnswer> {
    let purpose = match verb {
        Verb::Uninstall(_) => Purpose::Access,
        Verb::Restart | Verb::Reboot(_) => Purpose::Restart,
        Verb::Restore(backup) => Purpose::Restore(backup),
        _ => Purpose::Change,
    };
    let file = super::read_for(purpose, request, context)?;
    if !matches!(verb, Verb::Uninstall(_)) {
        file.require_runnable_hooks()?;
    }
    let workstation = Workstation::new(&file, request.mirror.as_ref(), context);
    let hosts = Hosts::connect(&file, &request.limit, &workstation, context)?;
    let result = verb::run(verb, &hosts, request.asking);
    let has_stopped = result.is_err();
    let text = match &result {
        Ok(plan) if context.dry_run => plan.clone(),
        _ => super::table(&hosts, "RESULT", |host| outcome_of(host, has_stopped)),
    };
    let answer = super::answer(&hosts, text, result.map(drop));
    Ok(if request.fails_on_drift { super::check::judge(answer, &file, context) } else { answer })
}

fn outcome_of(host: &Host<'_>, has_stopped: bool) -> String {
    let row = host.board.row().clone();
    let mut words = row.results;
    match row.error {
        Some(error) if error.code == Code::HostUnreachable => words.push("out of reach".into()),
        Some(_) if row.rolled_back => words.push("failed, and rolled back".into()),
        Some(_) => words.push("failed".into()),
        None if !words.is_empty() => {}
        None if row.changed => words.push("prepared".into()),
        None if host.spec.is_in_maintenance() => words.push("in maintenance".into()),
        None if !host.is_selected => words.push("left out".into()),
        None if has_stopped => words.push("not changed".into()),
        None if !host.spec.stays() => words.push("absent".into()),
        None => words.push("nothing to change".into()),
    }
    words.join(", ")
}
