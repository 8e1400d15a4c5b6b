//! Makes the hosts match the file: look, check, rehearse, stage, and only then change.

use super::dry_run::{self, Rehearsal};
use super::engine::Rollout;
use super::hosts::{Host, Hosts};
use super::lock::ClusterLock;
use super::phases::{self, Action, Wave, Work};
use super::rules::{self, Founding};
use super::staging::Staging;
use super::view::View;
use crate::error::Result;
use crate::request::Confirm;
use crate::text::list;

/// Returns the plan, for a dry run.
pub fn run(
    hosts: &Hosts<'_>,
    lock: &ClusterLock<'_>,
    founding: Founding,
    confirm: Confirm,
) -> Result<String> {
    hosts.look_when_idle()?;
    let view = hosts.view();
    hosts.enforce(rules::of_an_apply(&view, founding))?;
    let staging = Staging::new(hosts);
    let rehearsal = dry_run::of_an_apply(hosts, &view, &staging)?;
    let waves = phases::of_an_apply(&view, &rehearsal.work, &hosts.skips());
    if hosts.context.dry_run {
        return Ok(preview(hosts, &view, &waves, Some(&rehearsal)));
    }

    let leaving = list(doing(hosts, &waves, is_a_removal).iter().map(|host| &host.spec.name));
    if let Some(confirm) = confirm.filter(|_| !leaving.is_empty()) {
        hosts.context.console.without_progress(|| {
            confirm(&format!("Remove {leaving} from the cluster, with all data there?"))
        })?;
    }
    // A package manager fetches its packages itself.
    let mut installing = doing(hosts, &waves, installs);
    installing.retain(|host| {
        hosts.file.bundle().is_some()
            || rehearsal
                .runs
                .get(&host.index)
                .is_none_or(|ran| !ran.has_the_step("install-packages"))
    });
    let staged = hosts.each(&installing, |host| Ok((host.index, staging.stage(host)?)))?;
    Rollout { hosts, lock, staged: staged.into_iter().collect() }.run(&waves)?;
    Ok(String::new())
}

fn installs(action: Action) -> bool {
    matches!(action, Action::Found | Action::Join | Action::Change(_))
}

fn is_a_removal(action: Action) -> bool {
    matches!(action, Action::Forget | Action::Remove)
}

fn doing<'a>(
    hosts: &'a Hosts<'a>,
    waves: &[Wave],
    is_meant: impl Fn(Action) -> bool,
) -> Vec<&'a Host<'a>> {
    let meant = waves.iter().filter(|wave| is_meant(wave.action));
    meant.flat_map(|wave| hosts.at(&wave.hosts)).collect()
}

/// Reports the steps, and returns them as text. Those that share a number run side by side.
pub fn preview(
    hosts: &Hosts<'_>,
    view: &View<'_>,
    waves: &[Wave],
    rehearsal: Option<&Rehearsal>,
) -> String {
    if waves.is_empty() {
        return "Nothing to change.".into();
    }
    let mut text = String::from("This would:\n");
    for (number, wave) in (1..).zip(waves) {
        for host in hosts.at(&wave.hosts) {
            hosts.context.report.add_step(&wave.action.on(host));
            host.board.row().changed = true;
            let lines = describe(wave.action, host, view, rehearsal).unwrap_or_default();
            text.push_str(&format!("{number:>3}. {}\n", lines.join("\n       ")));
        }
    }
    let restarts = |action| matches!(action, Action::Restart | Action::Change(Work::Disruptive));
    let names = |those: Vec<&Host<'_>>| list(those.iter().map(|host| &host.spec.name));
    let mut crossing = doing(hosts, waves, installs);
    crossing.retain(|host| {
        view.hosts.get(host.index).is_some_and(|seen| phases::is_one_way(view, seen))
    });
    for (heading, names) in [
        ("These would restart", names(doing(hosts, waves, restarts))),
        ("Only a restore could undo the new minor version on", names(crossing)),
        ("Nothing could undo the removal of", names(doing(hosts, waves, is_a_removal))),
    ] {
        if !names.is_empty() {
            text.push_str(&format!("{heading}: {names}\n"));
        }
    }
    text
}

fn describe(
    action: Action,
    host: &Host<'_>,
    view: &View<'_>,
    rehearsal: Option<&Rehearsal>,
) -> Option<Vec<String>> {
    let seen = view.hosts.get(host.index)?;
    let mut lines = vec![action.on(host).text];
    let ran = rehearsal
        .filter(|_| installs(action))
        .and_then(|rehearsal| rehearsal.runs.get(&host.index));
    if action == Action::Point {
        lines.extend(view.new_url_for(seen).map(|url| format!("server: {url}")));
    }
    if action.disturbs() && view.drains(seen) && ran.is_none_or(|ran| !ran.has_the_step("drain")) {
        lines.push("drain its Node first".into());
    }
    let Some(ran) = ran else { return Some(lines) };
    host.board.note_run(ran);
    for step in ran.steps.iter().filter(|step| step.action != "write-receipt") {
        lines.push(step.description.clone());
        lines.extend(
            step.diff.iter().flat_map(|diff| diff.lines()).map(|line| format!("    {line}")),
        );
    }
    for check in ran.checks.iter().filter(|check| check.status == "warn") {
        lines.push(format!("warning ({}): {}", check.id, check.message));
    }
    Some(lines)
}
