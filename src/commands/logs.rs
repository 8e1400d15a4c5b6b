//! `logs`: the log of one part of the node, without its secrets. It changes nothing.

use crate::checks::CheckInput;
use crate::config::Mask;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::{NodePath, files, interrupt, system};
use crate::logs::components::Component;
use crate::node::Rke2State;
use crate::request::ShowLogs;
use crate::run::{Answer, Context};
use serde::Serialize;
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(500);
/// Of a file's end, this much is read for each line that is wanted.
const BYTES_A_LINE: u64 = 4 << 10;
const MOST_BYTES: u64 = 16 << 20;
/// A service that logs more than this between two looks has some lines skipped.
const SERVICE_LINES: usize = 1000;
/// This many lines tell where the last look ended, also if a line repeats.
const OVERLAP: usize = 20;

#[derive(Default, Serialize)]
pub struct Logs {
    logs: Vec<Log>,
}

#[derive(Serialize)]
struct Log {
    source: String,
    lines: Vec<String>,
}

/// With `--follow`, `print` gets each piece, and says whether anyone still reads.
pub fn run(
    request: &ShowLogs,
    print: impl Fn(&str) -> Result<bool>,
    context: &Context,
) -> Result<Answer<Logs>> {
    let node = Rke2State::observe(&context.root, None, None)?;
    let mut reader = Reader {
        mask: Mask::of(&CheckInput::of(&context.root, &node).secrets()),
        context,
        node: &node,
        component: request.component,
        of_the_service: Vec::new(),
        read_up_to: HashMap::new(),
    };
    let logs = reader.last_lines(request.lines)?;
    if !request.follows {
        if logs.is_empty() {
            let fix = "It may not run on this node, or may not have started. `rke2-install doctor` tells why.";
            return Err(Error::new(Code::CheckFailed, "this node has no such log", fix));
        }
        return Ok(Answer::new(show(&logs, &mut None), Logs { logs }));
    }
    let mut last_source = None;
    let mut text = show(&logs, &mut last_source);
    // Ctrl-C is the usual end.
    while (text.is_empty() || print(&text)?) && interrupt::sleep(POLL).is_ok() {
        text = show(&reader.new_lines()?, &mut last_source);
    }
    Ok(Answer::default())
}

/// Each source gets a heading, as from `tail`, unless its lines go on.
fn show(logs: &[Log], last_source: &mut Option<String>) -> String {
    let mut text = String::new();
    for Log { source, lines } in logs {
        if last_source.replace(source.clone()).as_ref() != Some(source) {
            text.push_str(&format!("==> {source} <==\n"));
        }
        text.extend(lines.iter().map(|line| format!("{line}\n")));
    }
    text
}

struct Reader<'a> {
    context: &'a Context<'a>,
    node: &'a Rke2State,
    component: Component,
    mask: Mask,
    /// The last lines that were read.
    of_the_service: Vec<String>,
    read_up_to: HashMap<PathBuf, u64>,
}

impl Reader<'_> {
    fn files(&self) -> Vec<NodePath> {
        self.component.files(&self.context.root, &self.node.layout.data_dir)
    }

    fn log(&self, source: impl ToString, lines: &[String]) -> Log {
        Log {
            source: source.to_string(),
            lines: lines.iter().map(|line| self.mask.line(line)).collect(),
        }
    }

    fn last_lines(&mut self, count: usize) -> Result<Vec<Log>> {
        let last = |lines: &[String]| {
            lines.get(lines.len().saturating_sub(count)..).unwrap_or_default().to_vec()
        };
        if self.component == Component::Rke2 {
            if self.node.service.is_none() {
                return Err(Error::usage(
                    "there is no service manager to ask",
                    "Leave out --root, or name a component.",
                ));
            }
            let service = self.node.role.service();
            self.of_the_service = system::service_log(service, count.max(OVERLAP));
            return Ok(vec![
                self.log(system::service_log_hint(service), &last(&self.of_the_service)),
            ]);
        }
        let mut logs = Vec::new();
        for path in self.files() {
            let file = self.context.root.locate(&path)?;
            let size = file.metadata().on("read", &file)?.len();
            let bytes = (count as u64 + 1).saturating_mul(BYTES_A_LINE).min(MOST_BYTES);
            logs.push(self.log(&path, &last(&files::tail(&file, bytes).on("read", &file)?)));
            self.read_up_to.insert(file, size);
        }
        Ok(logs)
    }

    fn new_lines(&mut self) -> Result<Vec<Log>> {
        let mut logs = Vec::new();
        if self.component == Component::Rke2 {
            let service = self.node.role.service();
            let now = system::service_log(service, SERVICE_LINES);
            logs.push(
                self.log(system::service_log_hint(service), after(&self.of_the_service, &now)),
            );
            self.of_the_service = now;
        }
        // A pod that starts again has a new file, so the files are looked for each time.
        for path in self.files() {
            let file = self.context.root.locate(&path)?;
            // It may just have been rotated away.
            let lines = self.appended_to(file).unwrap_or_default();
            logs.push(self.log(&path, &lines));
        }
        logs.retain(|log| !log.lines.is_empty());
        Ok(logs)
    }

    /// Only whole lines count, so that no secret is cut in two and escapes the mask.
    fn appended_to(&mut self, path: PathBuf) -> std::io::Result<Vec<String>> {
        let mut file = File::open(&path)?;
        let size = file.metadata()?.len();
        let position = self.read_up_to.entry(path).or_default();
        if *position > size {
            *position = 0;
        }
        file.seek(SeekFrom::Start(*position))?;
        let mut bytes = Vec::new();
        file.take(MOST_BYTES).read_to_end(&mut bytes)?;
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let is_endless = whole == 0 && bytes.len() as u64 == MOST_BYTES;
        *position += if is_endless { MOST_BYTES } else { whole as u64 };
        bytes.truncate(whole);
        Ok(String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect())
    }
}

/// The lines of `now` that come after the end of `before`.
fn after<'a>(before: &[String], now: &'a [String]) -> &'a [String] {
    let end = before.get(before.len().saturating_sub(OVERLAP)..).unwrap_or_default();
    if end.is_empty() {
        return now;
    }
    let place = now.windows(end.len()).rposition(|window| window == end);
    now.get(place.map_or(0, |place| place + end.len())..).unwrap_or_default()
}
