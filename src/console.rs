//! Messages and progress, on stderr.

use crate::text::printable;
use indicatif::{HumanBytes, MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const PLAIN_PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

pub struct Console {
    verbosity: Verbosity,
    bars: MultiProgress,
    transcript: Mutex<Vec<String>>,
}

impl Console {
    pub fn new(verbosity: Verbosity) -> Self {
        let target = match verbosity {
            Verbosity::Quiet => ProgressDrawTarget::hidden(),
            _ => ProgressDrawTarget::stderr(),
        };
        Self {
            verbosity,
            bars: MultiProgress::with_draw_target(target),
            transcript: Mutex::default(),
        }
    }

    pub fn detail(&self, message: impl AsRef<str>) {
        self.say(Verbosity::Verbose, message.as_ref());
    }

    pub fn info(&self, message: impl AsRef<str>) {
        self.say(Verbosity::Normal, message.as_ref());
    }

    pub fn warn(&self, message: impl AsRef<str>) {
        self.say(Verbosity::Quiet, &format!("warning: {}", message.as_ref()));
    }

    /// It is shown even with `--quiet`.
    pub fn alert(&self, message: impl AsRef<str>) {
        self.say(Verbosity::Quiet, message.as_ref());
    }

    /// A warning or an error with its remedy.
    pub fn problem(&self, heading: &str, message: &str, fix: impl Display) {
        self.say(Verbosity::Quiet, &format!("{heading}: {message}\n  fix: {fix}"));
    }

    /// Everything said so far at any verbosity, for the log.
    pub fn transcript(&self) -> Vec<String> {
        self.transcript.lock().map(|lines| lines.clone()).unwrap_or_default()
    }

    fn say(&self, level: Verbosity, message: &str) {
        let line = printable(message);
        if level <= self.verbosity {
            // A closed stderr must not stop an install half way.
            let _ = self.bars.suspend(|| writeln!(io::stderr(), "{line}"));
        }
        if let Ok(mut lines) = self.transcript.lock() {
            lines.push(line);
        }
    }

    /// For a question, which a redrawn line would cover.
    pub fn without_progress<T>(&self, ask: impl FnOnce() -> T) -> T {
        self.bars.suspend(ask)
    }

    /// `None` off a terminal.
    pub fn live_line(&self, label: String) -> Option<LiveLine> {
        if self.bars.is_hidden() {
            return None;
        }
        let style = ProgressStyle::with_template("{prefix}  {wide_msg}").ok()?;
        Some(LiveLine(self.bars.add(ProgressBar::no_length().with_style(style).with_prefix(label))))
    }

    pub fn progress(&self, name: &str, done: u64, total: Option<u64>) -> Progress<'_> {
        let template = match total {
            Some(_) => "[{wide_bar}] {bytes}/{total_bytes} {bytes_per_sec}, {eta} left",
            None => "{spinner} {bytes} {bytes_per_sec}",
        };
        let bar = self.bars.add(ProgressBar::no_length().with_position(done));
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style.progress_chars("=> "));
        }
        if let Some(total) = total {
            bar.set_length(total);
        }
        // Bytes from an earlier run do not count towards the rate.
        bar.reset_eta();
        Progress { console: self, name: name.to_owned(), bar, last_line: Instant::now() }
    }
}

/// A line that is written over, and that goes at the end.
pub struct LiveLine(ProgressBar);

impl LiveLine {
    pub fn show(&self, text: &str) {
        self.0.set_message(printable(text.lines().next().unwrap_or_default()));
        // Without this, the last of many quick changes would not be drawn.
        self.0.force_draw();
    }
}

impl Drop for LiveLine {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// A bar on a terminal, and a line every few seconds elsewhere.
pub struct Progress<'a> {
    console: &'a Console,
    name: String,
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress<'_> {
    pub fn advance(&mut self, bytes: u64) {
        self.bar.inc(bytes);
        if self.last_line.elapsed() >= PLAIN_PROGRESS_INTERVAL && self.console.bars.is_hidden() {
            self.last_line = Instant::now();
            let total = self.bar.length().map(|total| format!(" of {}", HumanBytes(total)));
            self.console.info(format!(
                "{}: {}{}, {}/s",
                self.name,
                HumanBytes(self.bar.position()),
                total.unwrap_or_default(),
                HumanBytes(self.bar.per_sec() as u64)
            ));
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
