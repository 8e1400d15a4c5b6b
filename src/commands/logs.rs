//! `logs`: the log of one part of the node, without its secrets. It changes nothing.

use crate::checks::CheckInput;
use crate::error::{Code, Error, Result};
use crate::host::interrupt;
use crate::logs::tail::{Excerpt, Tail};
use crate::node::Rke2State;
use crate::request::ShowLogs;
use crate::run::{Answer, Context};
use crate::text::printable;
use serde::Serialize;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(500);

#[derive(Default, Serialize)]
pub struct Logs {
    logs: Vec<Excerpt>,
}

/// With `--follow`, `print` gets each piece, and says whether anyone still reads.
pub fn run(
    request: &ShowLogs,
    print: impl Fn(&str) -> Result<bool>,
    context: &Context,
) -> Result<Answer<Logs>> {
    let root = &context.root;
    let node = Rke2State::observe(root, None, None)?;
    let mut tail = Tail::of(request.component, &node, &CheckInput::of(root, &node).secrets())?;
    let logs = tail.last_lines(root, request.lines)?;
    if request.follows {
        follow(&logs, || tail.new_lines(root), print)?;
        return Ok(Answer::default());
    }
    if logs.is_empty() {
        return Err(no_such_log("`rke2-install doctor`"));
    }
    Ok(Answer::new(text_of(&logs), Logs { logs }))
}

/// `doctor` is the command that examines the node.
pub(super) fn no_such_log(doctor: &str) -> Error {
    let fix = format!("It may not run on this node, or may not have started. {doctor} tells why.");
    Error::new(Code::CheckFailed, "this node has no such log", fix)
}

pub(super) fn text_of(logs: &[Excerpt]) -> String {
    show(logs, &mut None)
}

/// Ctrl-C is the usual end, and no failure.
pub(super) fn follow(
    start: &[Excerpt],
    mut new_lines: impl FnMut() -> Result<Vec<Excerpt>>,
    print: impl Fn(&str) -> Result<bool>,
) -> Result<()> {
    let mut last_source = None;
    let mut text = show(start, &mut last_source);
    while (text.is_empty() || print(&text)?) && interrupt::sleep(POLL).is_ok() {
        match new_lines() {
            Ok(logs) => text = show(&logs, &mut last_source),
            Err(_) if interrupt::check().is_err() => break,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Each source gets a heading, as from `tail`, unless its lines go on.
fn show(logs: &[Excerpt], last_source: &mut Option<String>) -> String {
    let mut text = String::new();
    for Excerpt { source, lines } in logs {
        if last_source.replace(source.clone()).as_ref() != Some(source) {
            text.push_str(&format!("==> {source} <==\n"));
        }
        text.extend(lines.iter().map(|line| format!("{line}\n")));
    }
    // The lines may come from another machine.
    printable(&text)
}
