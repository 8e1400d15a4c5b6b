//! The characters that a web page or a word processor puts in place of plain ones.

use super::yaml::SyntaxError;
use crate::host::libyaml::Position;
use std::fmt;

/// So many before a syntax error are tried as its cause.
const MOST_SUSPECTS: usize = 1024;

/// One such character in a file.
#[derive(Clone, Copy)]
pub struct Pasted {
    pub line: usize,
    pub column: usize,
    character: char,
}

/// What the character is called, and what it stands for.
fn describe(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '\u{A0}' | '\u{2007}' | '\u{202F}' => ("a no-break space", " "),
        '\u{2000}'..='\u{200A}' | '\u{205F}' | '\u{3000}' => ("a typographic space", " "),
        '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}' => {
            ("an invisible character", "")
        }
        '\u{2018}'..='\u{201B}' => ("a curly quote", "'"),
        '\u{201C}'..='\u{201F}' => ("a curly quote", "\""),
        '\u{AB}' | '\u{BB}' => ("an angle quote", "\""),
        '\u{2010}'..='\u{2012}' | '\u{2212}' => ("a typographic hyphen", "-"),
        '\u{2013}'..='\u{2015}' => ("a long dash", "-"),
        '\u{2022}' => ("a bullet", "-"),
        '\u{FF0C}' => ("a wide comma", ", "),
        '\u{FF1A}' => ("a wide colon", ": "),
        _ => return None,
    })
}

pub fn is_typographic(character: char) -> bool {
    describe(character).is_some()
}

impl Pasted {
    /// The first one in `text`, which begins at `start` of its file.
    pub(super) fn first_in(text: &str, start: Position) -> Option<Self> {
        let byte = text.find(is_typographic)?;
        let mut found = Self::at(text, byte)?;
        if found.line == 1 {
            found.column += start.column - 1;
        }
        found.line += start.line - 1;
        Some(found)
    }

    fn at(text: &str, byte: usize) -> Option<Self> {
        let (before, rest) = text.split_at_checked(byte)?;
        Some(Self {
            line: before.matches('\n').count() + 1,
            column: before.rsplit('\n').next()?.chars().count() + 1,
            character: rest.chars().next()?,
        })
    }

    /// The one that is to blame for `error`. The parser gives up lines later, and most such
    /// characters do no harm, so it is the one without which `parse` gets furthest.
    pub(super) fn behind(
        error: &SyntaxError,
        text: &str,
        parse: impl Fn(String) -> Result<(), SyntaxError>,
    ) -> Option<Self> {
        let end: usize = text.split_inclusive('\n').take(error.line).map(str::len).sum();
        let found = text.get(..end)?.rmatch_indices(is_typographic).take(MOST_SUSPECTS);
        let nearest_first: Vec<usize> = found.map(|(byte, _)| byte).collect();
        let line_reached = |byte: usize| match parse(made_plain_from(text, byte)) {
            Ok(()) => usize::MAX,
            Err(error) => error.line,
        };
        // The steps double, so that a large file is parsed only a few times.
        let mut best = (error.line, 0);
        let mut count = 0;
        while count < nearest_first.len() {
            count = (count * 2).clamp(1, nearest_first.len());
            let line = line_reached(*nearest_first.get(count - 1)?);
            if line > best.0 {
                best = (line, count);
            }
        }
        let (furthest, count) = best;
        let suspects = nearest_first.get(..count)?;
        let index = suspects.partition_point(|&byte| line_reached(byte) < furthest);
        Self::at(text, *suspects.get(index)?)
    }

    pub fn fix(&self) -> String {
        match describe(self.character).map_or("", |(_, plain)| plain) {
            "" => "Delete it, or type that line again.".into(),
            " " => "Type a plain space there.".into(),
            plain => format!("Type a plain {} there.", plain.trim()),
        }
    }
}

fn made_plain_from(text: &str, byte: usize) -> String {
    let (before, rest) = text.split_at_checked(byte).unwrap_or((text, ""));
    let mut plain = before.to_owned();
    for character in rest.chars() {
        match describe(character) {
            Some((_, replacement)) => plain.push_str(replacement),
            None => plain.push(character),
        }
    }
    plain
}

/// As in "line 2, column 8, at a curly quote (U+201C)".
impl fmt::Display for Pasted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, column, character } = *self;
        let name = describe(character).map_or("", |(name, _)| name);
        write!(f, "line {line}, column {column}, at {name} (U+{:04X})", u32::from(character))
    }
}
