//! The commands that systemd runs around RKE2's start. While one fails or hangs, RKE2 does not run.

use super::evidence::{Evidence, Reading, Weight};
use crate::checks::CheckId;
use crate::host::service::CommandEnd;
use crate::host::system;
use crate::logs::{Logs, Recent, Source};
use std::time::Duration;

/// RKE2's own commands only load modules.
const USUAL_TIME: Duration = Duration::from_secs(5);

pub fn examine(logs: &Logs<'_>, recent: &Recent, evidence: &mut Evidence<'_>) {
    if !logs.is_managed() {
        return;
    }
    let Some(command) = system::command_in_the_way(logs.service) else { return };
    // RKE2's own condition has a signature, which says more.
    if command.words.contains(" is running!") {
        return;
    }
    let what = match command.end {
        CommandEnd::Exited(status) => format!("has failed with status {status}"),
        CommandEnd::Killed => "has been killed".into(),
        CommandEnd::RunningFor(time) if time >= USUAL_TIME => "has not ended".into(),
        CommandEnd::RunningFor(_) if has_just_failed_here(logs.service, recent) => {
            "has failed, and is being tried again".into()
        }
        CommandEnd::RunningFor(_) => return,
    };
    let service = logs.service;
    let mut detail = command.words;
    if let Some(said) = last_output(service, recent) {
        detail.push_str(&format!("\n{said}"));
    }
    let reading = Reading {
        id: CheckId::LogUnitCommand,
        weight: Weight::Decisive,
        summary: format!("{service} cannot start, because its {} {what}", command.directive),
        fix: format!(
            "Make that command succeed, or take it out of the file that `systemctl cat {service}` \
             shows it in, and run `systemctl daemon-reload`."
        )
        .into(),
    };
    evidence.drop_all_of(CheckId::LogUnitCommand);
    evidence.add_fact(reading, &detail);
}

/// systemd forgets how a command has ended as soon as it runs it again.
fn has_just_failed_here(service: &str, recent: &Recent) -> bool {
    const LINES_OF_A_RESTART: usize = 12;
    let is_the_failure = |line: &String| line.contains("Control process exited");
    recent.restarts > 0
        && system::service_log(service, LINES_OF_A_RESTART).iter().any(is_the_failure)
}

/// systemd's own lines name the unit.
fn last_output<'a>(service: &str, recent: &'a Recent) -> Option<&'a str> {
    let lines = recent.lines_of(Source::PreviousStart).chain(recent.lines_of(Source::Service));
    let of_systemd = [&format!("{service}.service"), "Rancher Kubernetes Engine", "modprobe: "];
    let mut texts = lines.rev().map(|line| line.text.as_str());
    texts.find(|text| !of_systemd.iter().any(|mark| text.contains(mark)))
}
