//! From the parser's events to a document. It accepts what RKE2's parser accepts.

use super::scalar;
use super::typography::Pasted;
use super::yaml::{Document, Entry, SyntaxError, Value};
use crate::host::libyaml::{Event, Kind, Parser, Position};
use std::collections::HashMap;
use std::ops::Range;

const MAX_DEPTH: usize = 64;
/// The schemas in CRDs are deep.
const MAX_MANIFEST_DEPTH: usize = 256;
const MAX_ALIASED_BYTES: usize = 1 << 20;
const NOT_SETTINGS: &str = "it is not made of `key: value` lines";
/// With any other tag, Go takes a value as the text that it is.
const TAGS_OF_BARE_VALUES: [&str; 4] = ["bool", "float", "int", "null"];

pub fn read(text: String) -> Result<Document, SyntaxError> {
    let mut reader = Reader::new(&text);
    reader.read_document()?;
    let comments = reader.comments();
    let document = std::mem::take(&mut reader.document);
    drop(reader);
    Ok(Document { text, comments, ..document })
}

/// Each document of a manifest, up to the first that does not parse.
pub fn documents(text: &str) -> impl Iterator<Item = Result<Value, SyntaxError>> {
    let mut reader = Some(Reader::new(text));
    std::iter::from_fn(move || {
        let document = reader.as_mut()?.read_any_document().transpose()?;
        reader.take_if(|_| document.is_err());
        Some(document)
    })
}

/// What each document of a file must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Documents {
    /// As in a manifest.
    Mappings,
    Anything,
}

/// Every document must parse. None is kept, as they may be large.
pub fn check(text: &str, documents: Documents) -> Result<(), SyntaxError> {
    let mut parser = Parser::new(text);
    let mut depth = 0;
    loop {
        let event = next(&mut parser)?;
        let needs_a_mapping = depth == 0 && documents == Documents::Mappings;
        match event.kind {
            Kind::StreamEnd => return Ok(()),
            Kind::Scalar { text, .. }
                if needs_a_mapping && !scalar::as_rke2_reads(&text).is_empty() =>
            {
                return Err(problem(event.start, NOT_SETTINGS));
            }
            Kind::SequenceStart { .. } if needs_a_mapping => {
                return Err(problem(event.start, NOT_SETTINGS));
            }
            Kind::SequenceStart { .. } | Kind::MappingStart { .. } => depth += 1,
            Kind::End => depth -= 1,
            _ => {}
        }
        if depth > MAX_MANIFEST_DEPTH {
            return Err(problem(event.start, "it is nested deeper than the limit of 256"));
        }
    }
}

/// The line of a value, or of its key. `place` gives, for each level, which of the pairs or items
/// leads to it. Inside an alias it is the alias's line.
pub fn line_of(text: &str, place: &[usize]) -> usize {
    let mut parser = Parser::new(text);
    let mut line = 1;
    let mut find = || -> Option<()> {
        let mut event = next(&mut parser).ok()?;
        for &index in place {
            let is_a_mapping = match event.kind {
                Kind::MappingStart { .. } => true,
                Kind::SequenceStart { .. } => false,
                _ => return None,
            };
            for _ in 0..index * if is_a_mapping { 2 } else { 1 } {
                pass_a_value(&mut parser)?;
            }
            event = next(&mut parser).ok()?;
            line = event.start.line;
            if is_a_mapping {
                event = next(&mut parser).ok()?;
            }
        }
        None
    };
    find();
    line
}

fn pass_a_value(parser: &mut Parser<'_>) -> Option<()> {
    let mut depth: usize = 0;
    loop {
        match next(parser).ok()?.kind {
            Kind::SequenceStart { .. } | Kind::MappingStart { .. } => depth += 1,
            Kind::End => depth = depth.checked_sub(1)?,
            Kind::StreamEnd => return None,
            _ => {}
        }
        if depth == 0 {
            return Some(());
        }
    }
}

fn problem(at: Position, problem: &str) -> SyntaxError {
    SyntaxError { line: at.line, column: at.column, problem: problem.into() }
}

fn next(parser: &mut Parser<'_>) -> Result<Event, SyntaxError> {
    loop {
        let event = parser.next_event().map_err(|refusal| problem(refusal.at, &refusal.problem))?;
        if !matches!(event.kind, Kind::Start) {
            return Ok(event);
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a>,
    anchors: HashMap<String, Value>,
    copied: usize,
    /// Where the text has single values, in order.
    scalars: Vec<Range<usize>>,
    /// The first one in the entry that is being read.
    pasted: Option<Pasted>,
    document: Document,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            parser: Parser::new(text),
            anchors: HashMap::new(),
            copied: 0,
            scalars: Vec::new(),
            pasted: None,
            document: Document { end: text.len(), ..Document::default() },
        }
    }

    fn next(&mut self) -> Result<Event, SyntaxError> {
        let event = next(&mut self.parser)?;
        if let Kind::Scalar { .. } = event.kind {
            let range = event.start.byte..event.end.byte;
            let written = self.text.get(range.clone()).unwrap_or_default();
            self.pasted = self.pasted.or_else(|| Pasted::first_in(written, event.start));
            self.scalars.push(range);
        }
        Ok(event)
    }

    fn line_start(&self, byte: usize) -> usize {
        self.text.get(..byte).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1)
    }

    /// The parser drops them, but any `#` between two values starts one.
    fn comments(&self) -> Vec<Range<usize>> {
        let end = self.document.end;
        let mut comments = Vec::new();
        let mut at = 0;
        for scalar in self.scalars.iter().chain([&(end..end)]) {
            while let Some(offset) = self.text.get(at..scalar.start).and_then(|gap| gap.find('#')) {
                let start = at + offset;
                let rest = self.text.get(start..).unwrap_or_default();
                at = start + rest.find('\n').unwrap_or(rest.len());
                comments.push(start..at);
            }
            at = at.max(scalar.end);
        }
        comments
    }

    fn read_document(&mut self) -> Result<(), SyntaxError> {
        let first = self.next()?;
        match first.kind {
            Kind::StreamEnd => return Ok(()),
            Kind::MappingStart { is_flow } => {
                self.document.is_flow = is_flow;
                self.read_entries()?;
            }
            Kind::Scalar { text, is_plain: true, .. }
                if scalar::as_rke2_reads(&text).is_empty() =>
            {
                self.document.null = Some(first.start.byte..first.end.byte);
            }
            _ => return Err(problem(first.start, NOT_SETTINGS)),
        }
        // The document ends where the next thing begins, and RKE2 never looks at that.
        let next_thing = self.next()?.start.byte;
        let rest = self.text.get(next_thing..).unwrap_or_default();
        if !rest.is_empty() {
            let line = self.line_start(next_thing);
            let begins_its_line =
                self.text.get(line..next_thing).is_some_and(|gap| gap.trim().is_empty());
            self.document.end = if begins_its_line { line } else { next_thing };
            self.document.is_cut_short = !rest.starts_with("---") && !rest.starts_with("...");
        }
        Ok(())
    }

    fn read_any_document(&mut self) -> Result<Option<Value>, SyntaxError> {
        self.scalars.clear();
        let first = self.next()?;
        if matches!(first.kind, Kind::StreamEnd) {
            return Ok(None);
        }
        let value = self.read_value(first, 0)?;
        // The document's end.
        self.next()?;
        Ok(Some(value))
    }

    fn read_entries(&mut self) -> Result<(), SyntaxError> {
        loop {
            let event = self.next()?;
            if matches!(event.kind, Kind::End) {
                return Ok(());
            }
            let at = event.start;
            // RKE2 skips a key that is no name, as it does any that it does not know.
            let key = match self.read_value(event, 1)? {
                Value::Scalar { text, .. } => text,
                other => other.render(),
            };
            let event = self.next()?;
            let value_at = (event.start.line, event.start.column);
            let is_block_list = matches!(event.kind, Kind::SequenceStart { is_flow: false });
            let value = self.read_value(event, 1)?;
            // JSON may put every key on one long line, and is never edited by position.
            let start = if self.document.is_flow { 0 } else { self.line_start(at.byte) };
            self.document.entries.push(Entry {
                key,
                value,
                line: at.line,
                column: at.column,
                value_at,
                pasted: self.pasted.take(),
                start,
                is_block_list,
            });
        }
    }

    fn read_value(&mut self, event: Event, depth: usize) -> Result<Value, SyntaxError> {
        let at = event.start;
        let too_deep = || problem(at, "it is nested deeper than the limit of 64");
        let value = match event.kind {
            Kind::Scalar { text, is_plain, tag } => {
                let bare = match tag.as_deref().map(|tag| tag.strip_prefix("tag:yaml.org,2002:")) {
                    None => is_plain,
                    Some(core) => core.is_some_and(|name| TAGS_OF_BARE_VALUES.contains(&name)),
                };
                Value::Scalar { text, bare }
            }
            Kind::Alias(name) => {
                let value = self.anchors.get(&name).cloned();
                let value =
                    value.ok_or_else(|| problem(at, "an alias refers to no finished anchor"))?;
                if depth + self.charge(&value, at)? > MAX_DEPTH {
                    return Err(too_deep());
                }
                value
            }
            _ if depth >= MAX_DEPTH => return Err(too_deep()),
            Kind::SequenceStart { .. } => Value::List(self.read_children(depth)?),
            Kind::MappingStart { .. } => {
                let mut children = self.read_children(depth)?.into_iter();
                Value::Map(std::iter::from_fn(|| children.next().zip(children.next())).collect())
            }
            _ => return Err(problem(at, "a value was expected")),
        };
        if let Some(anchor) = event.anchor {
            self.charge(&value, at)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    /// Counts a copy of `value` against the limit, and returns its depth.
    fn charge(&mut self, value: &Value, at: Position) -> Result<usize, SyntaxError> {
        let (size, depth) = value.measure();
        self.copied += size;
        if self.copied > MAX_ALIASED_BYTES {
            return Err(problem(at, "its aliases expand beyond the limit of 1 MiB"));
        }
        Ok(depth)
    }

    fn read_children(&mut self, depth: usize) -> Result<Vec<Value>, SyntaxError> {
        let mut children = Vec::new();
        loop {
            let event = self.next()?;
            if matches!(event.kind, Kind::End) {
                return Ok(children);
            }
            children.push(self.read_value(event, depth + 1)?);
        }
    }
}
