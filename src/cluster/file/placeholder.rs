//! What a shell or a template was meant to fill in. Neither rke2-install nor RKE2 expands it.

use crate::config::{Document, Value};
use crate::error::Error;
use regex_lite::Regex;
use std::sync::LazyLock;

/// `{literal: TEXT}` stands for a text that is meant as it is written.
pub const LITERAL: &str = "literal";

const BRACES: &str = "{{...}}";

/// Each form as an error shows it, and its pattern. `$(NAME)` inside a value is for Kubernetes,
/// which expands it in a static pod's arguments and variables.
const FORMS: [(&str, &str); 5] = [
    ("${...}", r"\$\{[A-Za-z_][^}]*\}"),
    (BRACES, r"\{\{.+\}\}"),
    ("{%...%}", r"\{%.+%\}"),
    ("$(...)", r"^\$\(.+\)"),
    ("$NAME", r"(^|=)\$[A-Z_][A-Z0-9_]*(/|$)"),
];

/// The form of a placeholder in `text`. Its own letters may be part of a password.
pub fn in_text(text: &str) -> Option<&'static str> {
    static PATTERNS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
        FORMS
            .iter()
            .filter_map(|(form, pattern)| Some((*form, Regex::new(pattern).ok()?)))
            .collect()
    });
    if !text.contains(['$', '{']) {
        return None;
    }
    PATTERNS.iter().find(|(_, pattern)| pattern.is_match(text)).map(|(form, _)| *form)
}

/// Without quotes, YAML reads `{{ name }}` as a mapping whose key is a mapping.
pub fn in_value(value: &Value) -> Option<&'static str> {
    match value {
        Value::Scalar { text, .. } => in_text(text),
        Value::Map(pairs) if matches!(pairs.as_slice(), [(Value::Map(_), _)]) => Some(BRACES),
        Value::Map(_) | Value::List(_) => None,
    }
}

/// Braces without quotes are often a syntax error.
pub fn behind_a_syntax_error(file_name: &str, text: &str) -> Option<Error> {
    let line = Document::parse(text.into()).err()?.line;
    let written = text.lines().nth(line.checked_sub(1)?)?;
    let form = in_text(written.split(" #").next()?)?;
    Some(refusal(&format!("{file_name}, line {line}"), "this line", form))
}

pub fn refusal(place: &str, subject: &str, form: &str) -> Error {
    Error::usage(
        format!("{place}: {subject} has {form}, which is not expanded"),
        format!(
            "Write the value itself, or fill in the file first. \
             A value that is meant as it stands is written {{{LITERAL}: 'VALUE'}}."
        ),
    )
}
