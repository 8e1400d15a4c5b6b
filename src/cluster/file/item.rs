//! A value of the cluster file that knows its place, so that each error can name its line.

use super::placeholder::{self, LITERAL};
use crate::config::{Value, keys, line_of, scalar};
use crate::error::{Error, Result};
use crate::text;
use std::collections::HashSet;
use std::fmt::Display;

/// YAML's key for taking over the keys of other mappings.
const MERGE: &str = "<<";

/// The file's name and text.
pub struct Origin<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

#[derive(Clone)]
pub struct Item<'a> {
    origin: &'a Origin<'a>,
    pub value: &'a Value,
    /// The key that it stands under.
    pub key: String,
    /// As `line_of` takes it.
    place: Vec<usize>,
}

/// A mapping whose keys have been checked.
pub struct Fields<'a>(Vec<Item<'a>>);

impl<'a> Item<'a> {
    pub fn root(origin: &'a Origin<'a>, value: &'a Value) -> Self {
        Self { origin, value, key: "the file".into(), place: Vec::new() }
    }

    fn child(&self, index: usize, key: String, value: &'a Value) -> Self {
        let place = [self.place.as_slice(), &[index]].concat();
        Self { origin: self.origin, value, key, place }
    }

    /// The last value or item that is written in it.
    pub fn last_child(&self) -> Option<Self> {
        match self.value {
            Value::Map(pairs) => {
                let (index, (key, value)) = pairs.iter().enumerate().next_back()?;
                Some(self.child(index, key.as_read(), value))
            }
            Value::List(_) => self.items().pop(),
            Value::Scalar { .. } => None,
        }
    }

    /// This parses the file again, so it is not for use in a loop.
    pub fn file_and_line(&self) -> String {
        format!("{}, line {}", self.origin.name, line_of(self.origin.text, &self.place))
    }

    /// The value itself is never shown, as it may be a secret.
    pub fn fault(&self, problem: impl Display, fix: impl Into<String>) -> Error {
        Error::usage(format!("{}: {problem}", self.file_and_line()), fix)
    }

    pub fn unusable(&self, cause: impl Display) -> Error {
        let problem = format!("{} is not usable: {cause}", keys::shown(&self.key));
        self.fault(problem, "Correct that line.")
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Scalar { .. }) && self.value.items().is_empty()
    }

    /// Nothing is written there, not even `null`.
    pub fn is_blank(&self) -> bool {
        *self.value == Value::bare("")
    }

    pub fn is_a_mapping(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn require_no_placeholder(&self) -> Result<()> {
        let Some(form) = placeholder::in_value(self.value) else { return Ok(()) };
        Err(placeholder::refusal(&self.file_and_line(), keys::shown(&self.key), form))
    }

    /// The values of a mapping, with those that it merges first. A key with nothing under it counts
    /// as an empty mapping.
    pub fn entries(&self) -> Result<Vec<Self>> {
        let (merges, own): (Vec<Self>, Vec<Self>) =
            self.own_entries()?.into_iter().partition(|entry| entry.key == MERGE);
        let mut seen: HashSet<String> = own.iter().map(|entry| entry.key.clone()).collect();
        let mut entries = Vec::new();
        for source in merges.iter().flat_map(Self::items) {
            if !source.is_a_mapping() {
                let fix = "Write `<<: *NAME`, and `&NAME` before the mapping that is meant.";
                return Err(source.fault("<< takes a mapping, or a list of them", fix));
            }
            let merged = source.entries()?.into_iter();
            entries.extend(merged.filter(|entry| seen.insert(entry.key.clone())));
        }
        entries.extend(own);
        Ok(entries)
    }

    fn own_entries(&self) -> Result<Vec<Self>> {
        self.require_no_placeholder()?;
        let pairs = match self.value {
            Value::Map(pairs) => pairs.as_slice(),
            _ if self.is_null() => &[],
            _ => return Err(self.unusable("it must be made of `key: value` lines")),
        };
        let mut seen = HashSet::new();
        let mut entries = Vec::new();
        for (index, (key, value)) in pairs.iter().enumerate() {
            let entry = self.child(index, key.as_written().unwrap_or_default().into(), value);
            if let Some(form) = placeholder::in_text(&entry.key) {
                return Err(placeholder::refusal(&entry.file_and_line(), "the key", form));
            }
            if !seen.insert(entry.key.clone()) {
                let problem = format!("{} is given twice", keys::shown(&entry.key));
                return Err(entry.fault(problem, "Keep one of the two."));
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    pub fn fields(&self, known: &[&str]) -> Result<Fields<'a>> {
        let entries = self.entries()?;
        let Some(unknown) = entries.iter().find(|entry| !known.contains(&entry.key.as_str()))
        else {
            return Ok(Fields(entries));
        };
        let fix = match text::nearest(&unknown.key, known.iter().copied()) {
            Some(meant) => format!("Did you mean {meant}?"),
            None if keys::lookup(&unknown.key).is_some() && known.contains(&"config") => {
                "RKE2's own keys go under `config`.".into()
            }
            None => format!("The keys here are: {}.", text::list(known)),
        };
        Err(unknown.fault(format!("{} is not a key here", keys::shown(&unknown.key)), fix))
    }

    /// A single value counts as a list of one.
    pub fn items(&self) -> Vec<Self> {
        match self.value {
            Value::List(items) => (0..)
                .zip(items)
                .map(|(index, value)| self.child(index, self.key.clone(), value))
                .collect(),
            _ if self.is_null() => Vec::new(),
            _ => vec![self.clone()],
        }
    }

    /// The text of `{literal: TEXT}`.
    pub fn literal(&self) -> Option<&'a str> {
        match self.value {
            Value::Map(pairs) if pairs.len() == 1 => self.value.get(LITERAL)?.as_written(),
            _ => None,
        }
    }

    /// As it is written, also where YAML would take it for a number. `None` if it is no single value.
    pub fn as_written(&self) -> Result<Option<&'a str>> {
        self.require_no_placeholder()?;
        Ok(self.literal().or(self.value.as_written()))
    }

    /// A single value that is not empty.
    pub fn text(&self) -> Result<&'a str> {
        match self.as_written()?.map(str::trim) {
            Some(text) if !text.is_empty() && !self.is_null() => Ok(text),
            Some(_) => Err(self.unusable("it is empty")),
            None => Err(self.unusable("it must be a single value")),
        }
    }

    pub fn parsed<T, E: Display>(&self, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T> {
        parse(self.text()?).map_err(|cause| self.unusable(cause))
    }

    pub fn switch(&self) -> Result<bool> {
        self.parsed(|text| scalar::boolean(text).ok_or("it must be true or false"))
    }
}

impl<'a> Fields<'a> {
    /// `None` also for a key with nothing after it.
    pub fn get(&self, key: &str) -> Option<&Item<'a>> {
        self.0.iter().find(|entry| entry.key == key && !entry.is_null())
    }

    /// Whether the file has `key: null`, and not merely a key with nothing after it.
    pub fn takes_away(&self, key: &str) -> bool {
        self.0.iter().any(|entry| entry.key == key && entry.is_null() && !entry.is_blank())
    }

    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Item<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }
}
