//! A service's environment file, read as `parse_env_file` in systemd's env-file.c reads it.
//!
//! It is kept as bytes, because systemd takes any byte in a comment.

use super::Variable;
use crate::error::{Code, Error, Result};
use crate::host::{NodePath, Root};
use std::ops::Range;

const BYTE_ORDER_MARK: char = '\u{FEFF}';

#[derive(Clone)]
pub struct EnvironmentFile {
    path: NodePath,
    bytes: Vec<u8>,
}

struct Assignment {
    name: String,
    value: String,
    /// Its lines, with the last line's end.
    range: Range<usize>,
}

impl EnvironmentFile {
    /// One that does not exist is empty.
    pub fn read(root: &Root, path: &NodePath) -> Result<Self> {
        Ok(Self::of(path, root.read_small(path)?.unwrap_or_default()))
    }

    pub fn of(path: &NodePath, bytes: Vec<u8>) -> Self {
        Self { path: path.clone(), bytes }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Those that reach the service. `fault` tells of any others.
    pub fn variables(&self) -> Vec<Variable> {
        let all = self.assignments().unwrap_or_default().into_iter();
        all.filter(|each| is_a_name(&each.name))
            .map(|each| Variable {
                name: each.name,
                value: each.value,
                source: self.path.to_string(),
            })
            .collect()
    }

    /// Why systemd ignores the file, or the first setting in it that it ignores or misreads.
    pub fn fault(&self) -> Option<Error> {
        match self.assignments() {
            Ok(assignments) => assignments.iter().find_map(|each| self.fault_of(each)),
            Err(error) => Some(error),
        }
    }

    fn fault_of(&self, assignment: &Assignment) -> Option<Error> {
        let Assignment { name, range, .. } = assignment;
        let written = self.bytes.get(range.clone())?;
        let after_the_quotes = written.rsplit(|byte| b"'\"".contains(byte)).next()?;
        let has_a_comment = after_the_quotes.windows(2).any(|pair| matches!(pair, b" #" | b"\t#"));
        let (does, fix) = match name.strip_prefix(BYTE_ORDER_MARK) {
            Some(comment) if comment.starts_with(['#', ';']) => return None,
            Some(_) => ("ignores", "Save the file as UTF-8 without a byte order mark."),
            None if !is_a_name(name) => (
                "ignores",
                "Write it as NAME=value, with nothing such as `export` before the name.",
            ),
            None if has_a_comment => {
                ("takes the comment for a part of the value in", "Put it on a line of its own.")
            }
            None => return None,
        };
        let message = format!("systemd {does} line {} of {}", self.line_at(range.start), self.path);
        Some(Error::new(Code::ConfigInvalid, message, fix))
    }

    /// Replaces a variable in any letter case, unless it has the value; true if it did.
    pub fn set(&mut self, name: &str, value: &str) -> Result<bool> {
        let present = self.assignments_of(name)?;
        if present.last().is_some_and(|last| last.value == value) {
            return Ok(false);
        }
        let mut kept = self.without(present);
        // A backslash would join the new line to the last, before systemd 254 also in a comment.
        while !kept.is_empty() && (!kept.ends_with(b"\n") || kept.ends_with(b"\\\n")) {
            kept.push(b'\n');
        }
        kept.extend(format!("{name}={}\n", written(value)).bytes());
        self.bytes = kept;
        if self.assignments_of(name)?.is_empty() {
            let message =
                format!("a quote in {} is never closed, so {name} cannot be added", self.path);
            return Err(Error::new(Code::ConfigInvalid, message, "Close it."));
        }
        Ok(true)
    }

    /// Removes a variable in any letter case. A file that systemd ignores sets none.
    pub fn unset(&mut self, name: &str) {
        if let Ok(present) = self.assignments_of(name) {
            self.bytes = self.without(present);
        }
    }

    fn without(&self, assignments: Vec<Assignment>) -> Vec<u8> {
        let mut kept = Vec::new();
        let mut from = 0;
        for Assignment { range, .. } in assignments {
            kept.extend(self.bytes.get(from..range.start).unwrap_or_default());
            from = range.end;
        }
        kept.extend(self.bytes.get(from..).unwrap_or_default());
        kept
    }

    fn assignments_of(&self, name: &str) -> Result<Vec<Assignment>> {
        let mut assignments = self.assignments()?;
        assignments.retain(|each| each.name.eq_ignore_ascii_case(name));
        Ok(assignments)
    }

    /// An error where systemd gives up the whole file.
    fn assignments(&self) -> Result<Vec<Assignment>> {
        let ignored = |cause: &str| {
            let message = format!("systemd ignores all of {}, because {cause}", self.path);
            Error::new(Code::ConfigInvalid, message, "Save it as UTF-8.")
        };
        if self.bytes.contains(&0) {
            return Err(ignored("it is UTF-16 or has a zero byte"));
        }
        let mut assignments = Vec::new();
        let mut rest = self.bytes.as_slice();
        while !rest.is_empty() {
            let start = self.bytes.len() - rest.len();
            let Some((name, value)) = take_a_line(&mut rest) else { continue };
            let (Ok(name), Ok(value)) = (String::from_utf8(name), String::from_utf8(value)) else {
                return Err(ignored(&format!("line {} is not UTF-8", self.line_at(start))));
            };
            assignments.push(Assignment {
                name,
                value,
                range: start..self.bytes.len() - rest.len(),
            });
        }
        Ok(assignments)
    }

    fn line_at(&self, byte: usize) -> usize {
        self.bytes.get(..byte).unwrap_or_default().split(|&each| each == b'\n').count()
    }
}

fn is_a_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// It is bare where it can be, as Rancher's own job reads no quotes.
fn written(value: &str) -> String {
    if !value.contains([' ', '"', '\'', '\\']) {
        return value.into();
    }
    format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))
}

fn take_byte(rest: &mut &[u8]) -> Option<u8> {
    rest.split_off_first().copied()
}

/// What comes before the first of `ends`, which stays.
fn take_until<'a>(rest: &mut &'a [u8], ends: &[u8]) -> &'a [u8] {
    let length = rest.iter().position(|byte| ends.contains(byte)).unwrap_or(rest.len());
    rest.split_off(..length).unwrap_or_default()
}

/// Its name and value, unless it is a comment or has no `=`.
fn take_a_line(rest: &mut &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let name = take_until(rest, b"=\r\n").trim_ascii();
    let mut assignment = None;
    if !matches!(name.first(), Some(b'#' | b';')) && rest.starts_with(b"=") {
        take_byte(rest);
        assignment = Some((name.to_vec(), take_a_value(rest)));
    }
    take_until(rest, b"\r\n");
    if take_byte(rest) == Some(b'\r') && rest.starts_with(b"\n") {
        take_byte(rest);
    }
    assignment
}

/// Quoted parts may come first, and may span lines. After a bare byte, a quote is only a byte.
fn take_a_value(rest: &mut &[u8]) -> Vec<u8> {
    let mut value = Vec::new();
    loop {
        match rest.first() {
            Some(b' ' | b'\t') => _ = take_byte(rest),
            Some(b'\'') => {
                take_byte(rest);
                value.extend(take_until(rest, b"'"));
                take_byte(rest);
            }
            Some(b'"') => take_double_quoted(rest, &mut value),
            _ => break,
        }
    }
    loop {
        let bare = take_until(rest, b"\\\r\n");
        if !rest.starts_with(b"\\") {
            value.extend(bare.trim_ascii_end());
            return value;
        }
        take_byte(rest);
        value.extend(bare);
        value.extend(take_byte(rest).filter(|escaped| !b"\r\n".contains(escaped)));
    }
}

fn take_double_quoted(rest: &mut &[u8], value: &mut Vec<u8>) {
    take_byte(rest);
    loop {
        value.extend(take_until(rest, b"\"\\"));
        if take_byte(rest) != Some(b'\\') {
            return;
        }
        match take_byte(rest) {
            Some(escaped @ (b'"' | b'\\' | b'`' | b'$')) => value.push(escaped),
            Some(b'\n') | None => {}
            Some(other) => value.extend([b'\\', other]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn an_edit_sets_its_variable_and_no_other(
            text in "(A=|P=|p=|[#;'\"\\\\ \r\nx=é]){0,24}",
            value in "[ -~]{0,8}",
        ) {
            let mut file = EnvironmentFile { path: NodePath::fixed("/a"), bytes: text.into() };
            let split = |file: &EnvironmentFile| -> (Vec<_>, Vec<_>) {
                let pairs = file.variables().into_iter().map(|each| (each.name, each.value));
                pairs.partition(|(name, _)| name.eq_ignore_ascii_case("P"))
            };
            let (_, others) = split(&file);
            if file.set("P", &value).is_ok() {
                let (own, others_now) = split(&file);
                prop_assert_eq!((&own.last().unwrap().1, others_now), (&value, others));
            }
        }
    }
}
