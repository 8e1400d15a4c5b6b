//! What a command returns, beyond the report that every run has.

use crate::error::{Error, Result};
use serde::Serialize;

/// `Fields` are the JSON fields that only this command has.
#[derive(Default)]
pub struct Answer<Fields = ()> {
    /// For a person. If a dry run has none, its steps are shown.
    pub text: String,
    pub shown: Shown,
    pub fields: Fields,
    /// The command has failed, and still has something to tell.
    pub failure: Option<Error>,
}

/// When an answer's text is printed.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shown {
    #[default]
    OnSuccess,
    /// Also before an error, as a list of findings is.
    Always,
}

#[derive(Default, Serialize)]
pub struct PathField {
    /// The folder or file that the command worked on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl PathField {
    pub fn of(path: &std::path::Path) -> Self {
        Self { path: Some(path.display().to_string()) }
    }
}

impl<Fields> Answer<Fields> {
    pub fn new(text: impl Into<String>, fields: Fields) -> Self {
        Self { text: text.into(), shown: Shown::OnSuccess, fields, failure: None }
    }

    pub fn ending_with(self, result: Result<()>) -> Self {
        Self { failure: result.err(), ..self }
    }
}

impl<Fields: Default> Answer<Fields> {
    pub fn saying(text: impl Into<String>) -> Self {
        Self::new(text, Fields::default())
    }
}

impl<Fields: Serialize> Answer<Fields> {
    /// The form in which the answers of all commands can be printed alike.
    pub fn into_json(self) -> Answer<serde_json::Value> {
        let Self { text, shown, fields, failure } = self;
        Answer { text, shown, fields: serde_json::to_value(fields).unwrap_or_default(), failure }
    }
}
