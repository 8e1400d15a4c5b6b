//! Single questions. Ctrl-C ends any of them as an interruption.

use crate::error::{Code, Error, Result};
use crate::host::interrupt;
use crate::host::system::TerminalMode;
use crate::text::printable;
use dialoguer::console::Term;
use dialoguer::{Confirm, Input, Password, Select};

/// Gives the terminal back with its cursor and its echo.
pub struct Terminal(#[expect(dead_code, reason = "it acts when it is dropped")] TerminalMode);

impl Terminal {
    pub fn borrow() -> Self {
        Self(TerminalMode::save())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let terminal = Term::stderr();
        let _ = terminal.is_term().then(|| terminal.show_cursor());
    }
}

pub fn say(text: &str) {
    let _ = Term::stderr().write_line(&printable(text));
}

fn ask<T: Send + 'static>(
    prompt: impl FnOnce() -> dialoguer::Result<T> + Send + 'static,
) -> Result<T> {
    interrupt::during(prompt).ok().and_then(|answer| answer.ok()).ok_or_else(|| {
        say("");
        Error::new(
            Code::Interrupted,
            "interrupted; nothing was changed",
            "Run it again to start over.",
        )
    })
}

pub fn select<T: Clone>(question: &'static str, options: &[(impl ToString, T)]) -> Result<T> {
    let labels: Vec<String> =
        options.iter().map(|(label, _)| printable(&label.to_string())).collect();
    let index =
        ask(move || Select::new().with_prompt(question).items(labels).default(0).interact())?;
    options
        .get(index)
        .map(|(_, value)| value.clone())
        .ok_or_else(|| Error::new(Code::Io, "there is no such choice", "Report this as a bug."))
}

pub fn confirm(question: &'static str, default: bool) -> Result<bool> {
    ask(move || {
        Confirm::new().with_prompt(question).default(default).wait_for_newline(true).interact()
    })
}

pub fn line(question: &'static str) -> Result<String> {
    ask(move || Input::<String>::new().with_prompt(question).allow_empty(true).interact_text())
        .map(|text| text.trim().to_owned())
}

pub fn hidden(question: &'static str) -> Result<String> {
    ask(move || Password::new().with_prompt(question).report(false).interact())
}

/// Asks until `judge` accepts the answer; its error says what is wrong.
pub fn until<T>(
    ask: impl Fn() -> Result<String>,
    judge: impl Fn(&str) -> Result<T, String>,
) -> Result<T> {
    loop {
        match judge(&ask()?) {
            Ok(value) => return Ok(value),
            Err(problem) => say(&problem),
        }
    }
}
