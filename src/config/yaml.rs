//! A YAML file of settings, with the place of each in the text.
//!
//! It is built from the parser's events, because both editing in place and telling what RKE2 will
//! read need what a deserialiser drops: positions, comments, and whether a value was quoted.

use super::scalar;
use granit_parser::{Event, Parser, ScalarStyle, Span, StructureStyle};
use std::collections::HashMap;
use std::ops::Range;

const MAX_DEPTH: usize = 64;
const MAX_ALIASED_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Scalar { text: String, bare: bool },
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

#[derive(Clone)]
pub struct Entry {
    pub key: String,
    pub value: Value,
    pub line: usize,
    pub column: usize,
    /// The line and column of its value.
    pub value_at: (usize, usize),
    /// The byte at which its line starts.
    pub(super) start: usize,
    pub(super) is_block_list: bool,
}

#[derive(Clone, Default)]
pub struct Document {
    pub text: String,
    pub entries: Vec<Entry>,
    pub(super) comments: Vec<Range<usize>>,
    /// Written in braces, as JSON is.
    pub(super) is_flow: bool,
    /// Where the first document ends; RKE2 reads no other.
    pub(super) end: usize,
}

/// It quotes nothing from the file, which may hold secrets.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub line: usize,
    pub column: usize,
    pub problem: String,
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Scalar { text: text.to_owned(), bare: false }
    }

    pub fn bare(text: impl ToString) -> Self {
        Self::Scalar { text: text.to_string(), bare: true }
    }

    /// A list's items; a single value counts as a list of one, and nothing as an empty list.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::List(items) => items,
            Self::Scalar { text, bare: true } if scalar::as_rke2_reads(text).is_empty() => &[],
            single => std::slice::from_ref(single),
        }
    }

    /// The text that RKE2 passes on to its flag.
    pub fn as_read(&self) -> String {
        match self {
            Self::Scalar { text, bare: true } => scalar::as_rke2_reads(text),
            Self::Scalar { text, bare: false } => text.trim().to_owned(),
            nested => nested.render(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        let Self::Map(pairs) = self else { return None };
        pairs.iter().find(|(name, _)| name.as_read() == key).map(|(_, value)| value)
    }

    /// A map's keys and values; none for anything else.
    pub fn pairs(&self) -> impl Iterator<Item = (String, &Value)> {
        let pairs = if let Self::Map(pairs) = self { pairs.as_slice() } else { &[] };
        pairs.iter().map(|(key, value)| (key.as_read(), value))
    }

    /// On one line, with the same meaning.
    pub fn render(&self) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Scalar { text, bare: true } if !text.contains('\n') => text.clone(),
            Self::Scalar { text, .. } => scalar::quoted(text),
            Self::List(items) => format!("[{}]", joined(items.iter().map(Self::render).collect())),
            Self::Map(pairs) => {
                let pairs = pairs
                    .iter()
                    .map(|(key, value)| format!("{}: {}", key.render(), value.render()));
                format!("{{{}}}", joined(pairs.collect()))
            }
        }
    }

    /// The memory that a copy takes, roughly, and the depth.
    fn measure(&self) -> (usize, usize) {
        let add = |(size, depth): (usize, usize), child: &Value| {
            let (child_size, child_depth) = child.measure();
            (size + child_size, depth.max(child_depth + 1))
        };
        let own = (size_of::<Self>(), 0);
        match self {
            Self::Scalar { text, .. } => (own.0 + text.len(), 0),
            Self::List(items) => items.iter().fold(own, add),
            Self::Map(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).fold(own, add),
        }
    }
}

impl Document {
    pub fn parse(text: String) -> Result<Self, SyntaxError> {
        let mut reader = Reader {
            text: &text,
            parser: Parser::new_from_str(&text),
            anchors: HashMap::new(),
            copied: 0,
            document: Document { end: text.len(), ..Document::default() },
        };
        reader.read_document()?;
        let document = reader.document;
        Ok(Self { text, ..document })
    }

    /// The first line of settings in a later document.
    pub fn first_unread_line(&self) -> Option<usize> {
        let (read, rest) = self.text.split_at_checked(self.end)?;
        let is_a_setting = |line: &str| {
            !line.trim().is_empty()
                && !["#", "---", "..."].iter().any(|mark| line.trim_start().starts_with(mark))
        };
        Some(read.lines().count() + rest.lines().position(is_a_setting)? + 1)
    }

    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.key == key)
    }
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, granit_parser::StrInput<'a>>,
    anchors: HashMap<usize, Value>,
    copied: usize,
    document: Document,
}

fn problem(span: Span, problem: &str) -> SyntaxError {
    SyntaxError { line: span.start.line(), column: span.start.col() + 1, problem: problem.into() }
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), SyntaxError> {
        loop {
            let Some(next) = self.parser.next_event() else {
                return Err(problem(Span::default(), "it ends too early"));
            };
            match next.map_err(|error| problem(Span::empty(*error.marker()), &error.info()))? {
                (Event::Comment { .. }, span) => self.document.comments.extend(span.byte_range()),
                (Event::StreamStart { .. } | Event::DocumentStart { .. }, _) => {}
                other => return Ok(other),
            }
        }
    }

    fn line_start(&self, span: Span) -> usize {
        let at = span.start.byte_offset().unwrap_or(self.text.len());
        self.text.get(..at).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1)
    }

    fn read_document(&mut self) -> Result<(), SyntaxError> {
        match self.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(()),
            (Event::MappingStart { style, .. }, _) => {
                self.document.is_flow = style == StructureStyle::Flow;
                self.read_entries()?;
            }
            (Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }, _)
                if scalar::as_rke2_reads(&value).is_empty() => {}
            (_, span) => return Err(problem(span, "it is not made of `key: value` lines")),
        }
        let (_, span) = self.next()?;
        let line = self.line_start(span);
        if self
            .text
            .get(line..)
            .is_some_and(|rest| rest.starts_with("---") || rest.starts_with("..."))
            && span.start.byte_offset() == Some(line)
        {
            self.document.end = line;
        }
        Ok(())
    }

    fn read_entries(&mut self) -> Result<(), SyntaxError> {
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                return Ok(());
            }
            let Value::Scalar { text: key, .. } = self.read_value(event, span, 1)? else {
                return Err(problem(span, "a key must be a name"));
            };
            let (event, value_span) = self.next()?;
            let is_block_list =
                matches!(event, Event::SequenceStart { style: StructureStyle::Block, .. });
            let value = self.read_value(event, value_span, 1)?;
            // JSON may put every key on one long line, and is never edited by position.
            let start = if self.document.is_flow { 0 } else { self.line_start(span) };
            self.document.entries.push(Entry {
                key,
                value,
                line: span.start.line(),
                column: span.start.col() + 1,
                value_at: (value_span.start.line(), value_span.start.col() + 1),
                start,
                is_block_list,
            });
        }
    }

    fn read_value(
        &mut self,
        event: Event<'a>,
        span: Span,
        depth: usize,
    ) -> Result<Value, SyntaxError> {
        let too_deep = || problem(span, "it is nested deeper than the limit of 64");
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar { value, style, tag, .. } => {
                let is_string = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                Value::Scalar {
                    text: value.into_owned(),
                    bare: matches!(style, ScalarStyle::Plain { .. }) && !is_string,
                }
            }
            Event::Alias { anchor_id, .. } => {
                let value = self.anchors.get(&anchor_id).cloned();
                let value =
                    value.ok_or_else(|| problem(span, "an alias refers to what contains it"))?;
                if depth + self.charge(&value, span)? > MAX_DEPTH {
                    return Err(too_deep());
                }
                value
            }
            _ if depth >= MAX_DEPTH => return Err(too_deep()),
            Event::SequenceStart { .. } => Value::List(self.read_children(depth)?),
            Event::MappingStart { .. } => {
                let mut children = self.read_children(depth)?.into_iter();
                Value::Map(std::iter::from_fn(|| children.next().zip(children.next())).collect())
            }
            _ => return Err(problem(span, "a value was expected")),
        };
        if let Some(anchor) = anchor {
            self.charge(&value, span)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    /// Counts a copy of `value` against the limit, and returns its depth.
    fn charge(&mut self, value: &Value, span: Span) -> Result<usize, SyntaxError> {
        let (size, depth) = value.measure();
        self.copied += size;
        if self.copied > MAX_ALIASED_BYTES {
            return Err(problem(span, "its aliases expand beyond the limit of 1 MiB"));
        }
        Ok(depth)
    }

    fn read_children(&mut self, depth: usize) -> Result<Vec<Value>, SyntaxError> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _) => return Ok(children),
                (event, span) => children.push(self.read_value(event, span, depth + 1)?),
            }
        }
    }
}
