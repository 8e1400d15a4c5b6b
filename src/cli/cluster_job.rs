//! Runs a one-node command as a job of `cluster`. The options come on stdin, and the progress and
//! the result go to stdout, all as typed frames.

use super::command::CommandArgs;
use super::look_ahead::LookAheadArgs;
use super::output::Finished;
use super::reboot_step::RebootStepArgs;
use crate::cluster::protocol::job::{Fields, Ran};
use crate::cluster::protocol::{Event, LOOK_AHEAD, REBOOT_STEP, frames};
use crate::cluster::remote::{Said, last_job};
use crate::console::{Console, Message, Verbosity};
use crate::error::{Code, Error, FileContext, Fix, Result};
use crate::secrets::{Secret, masked};
use clap::Parser;
use serde::Deserialize;
use std::ffi::OsString;
use std::io;

/// Returns the exit code, which is 0 whenever a result was sent.
pub fn run() -> i32 {
    let console = Console::sending_to(|message| {
        let event = match message {
            Message::Line(Verbosity::Verbose, line) => Event::Detail(line),
            Message::Line(Verbosity::Normal, line) => Event::Progress(line),
            Message::Line(Verbosity::Quiet, line) => Event::Alert(line),
            // The result has these as findings, whose fixes the other end words for itself.
            Message::Problem(_) => return,
        };
        // The job goes on when nobody listens any more.
        let _ = say(&Said::Event(event));
    });
    let ran = last_job::at_most_once(|| {
        let finished = attempt(&console).unwrap_or_else(Finished::failed);
        if let Some(error) = &finished.answer.failure {
            console.problem("error", &error.message, &error.fix);
        }
        super::append_to_the_log(&finished, &console);
        ran(finished)
    });
    i32::from(say(&Said::Ended(Box::new(ran))).is_err())
}

fn say(said: &Said) -> io::Result<()> {
    frames::write(&mut io::stdout().lock(), 0, said, &[])
}

fn attempt(console: &Console) -> Result<Finished> {
    let (options, secrets): (Vec<String>, Vec<Secret>) =
        frames::read(&mut io::stdin().lock()).on("read", "stdin".as_ref())?.message;
    secrets.into_iter().for_each(Secret::hide);
    let arguments: Vec<OsString> = options.into_iter().map(Into::into).collect();
    match arguments.first().and_then(|first| first.to_str()) {
        Some(REBOOT_STEP) => return attempt_a_step::<RebootStepArgs>(&arguments, console),
        Some(LOOK_AHEAD) => return attempt_a_step::<LookAheadArgs>(&arguments, console),
        Some(_) | None => {}
    }
    let command = super::parse(&arguments)?.ok_or_else(|| {
        Error::new(Code::Usage, "the job names no command", "Report this as a bug.")
    })?;
    Ok(super::attempt(command.arguments(), &arguments, console))
}

/// For a job that is no command of people's.
fn attempt_a_step<Step: Parser + CommandArgs>(
    arguments: &[OsString],
    console: &Console,
) -> Result<Finished> {
    let step = Step::try_parse_from(arguments)
        .map_err(|cause| Error::usage(cause.kind().to_string(), "Report this as a bug."))?;
    Ok(super::attempt(&step, &[], console))
}

/// The operator's machine may not know the secrets that this host has.
fn mask(Finished { outcome, answer, .. }: &mut Finished) {
    fn words(fix: &mut Fix) -> impl Iterator<Item = &mut String> {
        fix.clauses.iter_mut().map(|clause| &mut clause.words)
    }
    let mut texts = Vec::new();
    for step in &mut outcome.steps {
        texts.extend(step.diff.iter_mut().chain(&mut step.reasons).chain([&mut step.text]));
    }
    for check in &mut outcome.checks {
        texts.extend(check.fix.iter_mut().flat_map(words).chain([&mut check.message]));
    }
    if let Some(error) = &mut answer.failure {
        texts.extend(words(&mut error.fix).chain([&mut error.message]));
    }
    texts.into_iter().for_each(|text| *text = masked(text));
}

fn ran(mut finished: Finished) -> Ran {
    mask(&mut finished);
    let Finished { outcome, answer, .. } = finished;
    Ran {
        changed: outcome.changed,
        rolled_back: outcome.rolled_back,
        steps: outcome.steps,
        findings: outcome.checks.into_iter().map(Into::into).collect(),
        failure: answer.failure.map(Into::into),
        // A command without fields of its own has `null` here.
        fields: Fields::deserialize(answer.fields).unwrap_or_default(),
        ..Ran::default()
    }
}
