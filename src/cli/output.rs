//! Results, on stdout.

use crate::commands::Outcome;
use crate::console::Console;
use crate::error::Result;
use crate::text::printable;
use std::io::{self, Write};

pub fn print(text: &str) {
    // A reader that has gone, as with `| head`, is no failure of ours.
    let _ = writeln!(io::stdout(), "{}", text.trim_end());
}

/// Shows how the run ended and returns its exit code.
pub fn finish(
    mut outcome: Outcome,
    result: Result<()>,
    json: bool,
    dry_run: bool,
    console: &Console,
) -> i32 {
    outcome.ok = result.is_ok();
    outcome.error = result.err();
    if outcome.is_a_listing && !json {
        print(&printable(&outcome.summary));
    }
    if let Some(error) = &outcome.error {
        console.problem("error", &error.message, &error.fix);
    }
    if json {
        print(&serde_json::to_string_pretty(&outcome).unwrap_or_default());
    } else if outcome.ok && dry_run && outcome.summary.is_empty() {
        print(&printable(&plan(&outcome)));
    } else if outcome.ok && !outcome.is_a_listing && !outcome.summary.is_empty() {
        print(&printable(&outcome.summary));
    }
    outcome.error.map_or(0, |error| error.code.exit_code())
}

fn plan(outcome: &Outcome) -> String {
    let mut text =
        String::from(if outcome.changed { "This would:\n" } else { "Nothing to change.\n" });
    for step in &outcome.steps {
        text.push_str(&format!("  {}\n", step.description));
        text.extend(
            step.diff.iter().flat_map(|diff| diff.lines()).map(|line| format!("      {line}\n")),
        );
    }
    text
}
