//! The end of one component's log, and what is added to it, without secrets or control characters.

use super::components::Component;
use crate::config::Mask;
use crate::error::{Error, FileContext, Result};
use crate::host::{NodePath, Root, files, system};
use crate::node::Rke2State;
use crate::text::printable;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

/// Of a file's end, this much is read for each line that is wanted.
const BYTES_A_LINE: u64 = 4 << 10;
const MOST_BYTES: u64 = 16 << 20;
/// A service that logs more than this between two looks has some lines skipped.
const SERVICE_LINES: usize = 1000;
/// This many lines tell where the last look ended, also if a line repeats.
const OVERLAP: usize = 20;

#[derive(Serialize, Deserialize)]
pub struct Excerpt {
    pub source: String,
    pub lines: Vec<String>,
}

pub struct Tail {
    component: Component,
    service: &'static str,
    data_dir: NodePath,
    mask: Mask,
    /// The last lines that were read.
    of_the_service: Vec<String>,
    read_up_to: HashMap<PathBuf, u64>,
}

impl Tail {
    pub fn of(component: Component, node: &Rke2State, secrets: &[String]) -> Result<Self> {
        if component == Component::Rke2 && node.service.is_none() {
            return Err(Error::usage(
                "there is no service manager to ask",
                "Leave out --root, or name a component.",
            ));
        }
        Ok(Self {
            component,
            service: node.role.service(),
            data_dir: node.layout.data_dir.clone(),
            mask: Mask::of(secrets),
            of_the_service: Vec::new(),
            read_up_to: HashMap::new(),
        })
    }

    fn excerpt(&self, source: impl ToString, lines: &[String]) -> Excerpt {
        Excerpt {
            source: printable(&source.to_string()),
            lines: lines.iter().map(|line| printable(&self.mask.line(line))).collect(),
        }
    }

    pub fn last_lines(&mut self, root: &Root, count: usize) -> Result<Vec<Excerpt>> {
        let last = |lines: &[String]| {
            lines.get(lines.len().saturating_sub(count)..).unwrap_or_default().to_vec()
        };
        if self.component == Component::Rke2 {
            self.of_the_service = system::service_log(self.service, count.max(OVERLAP));
            let source = system::service_log_hint(self.service);
            return Ok(vec![self.excerpt(source, &last(&self.of_the_service))]);
        }
        let mut excerpts = Vec::new();
        for path in self.component.files(root, &self.data_dir) {
            let file = root.locate(&path)?;
            let size = file.metadata().on("read", &file)?.len();
            let bytes = (count as u64 + 1).saturating_mul(BYTES_A_LINE).min(MOST_BYTES);
            excerpts
                .push(self.excerpt(&path, &last(&files::tail(&file, bytes).on("read", &file)?)));
            self.read_up_to.insert(file, size);
        }
        Ok(excerpts)
    }

    pub fn new_lines(&mut self, root: &Root) -> Result<Vec<Excerpt>> {
        let mut excerpts = Vec::new();
        if self.component == Component::Rke2 {
            let service = self.service;
            let now = system::service_log(service, SERVICE_LINES);
            excerpts.push(
                self.excerpt(system::service_log_hint(service), after(&self.of_the_service, &now)),
            );
            self.of_the_service = now;
        }
        // A pod that starts again has a new file, so the files are looked for each time.
        for path in self.component.files(root, &self.data_dir) {
            let file = root.locate(&path)?;
            // It may just have been rotated away.
            let lines = self.appended_to(file).unwrap_or_default();
            excerpts.push(self.excerpt(&path, &lines));
        }
        excerpts.retain(|excerpt| !excerpt.lines.is_empty());
        Ok(excerpts)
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
