//! Changes one setting in a document's text and leaves every other byte.

use super::keys::{self, Kind};
use super::yaml::{Document, Entry, Value};
use super::{forms, proof, scalar};
use std::collections::HashSet;
use std::ops::Range;

#[derive(Clone)]
pub struct Edit {
    pub key: String,
    pub change: Change,
}

#[derive(Clone)]
pub enum Change {
    Set(Value),
    /// Adds the items that are absent.
    Append(Vec<Value>),
    /// Takes these items out, and the key with the last one.
    Remove(Vec<Value>),
    Unset,
}

impl Edit {
    pub fn set_text(key: &str, text: &str) -> Self {
        Self { key: key.into(), change: Change::Set(Value::text(text)) }
    }

    pub fn set_list(key: &str, items: &[String]) -> Self {
        let items = items.iter().map(|item| Value::text(item)).collect();
        Self { key: key.into(), change: Change::Set(Value::List(items)) }
    }

    pub fn unset(key: &str) -> Result<Self, String> {
        Ok(Self { key: key_name(key)?.into(), change: Change::Unset })
    }

    /// `KEY=VALUE`, `KEY+=VALUE` or `KEY-=VALUE`. The error never holds the value.
    pub fn assignment(text: &str) -> Result<Self, String> {
        let (key, value) =
            text.split_once('=').ok_or("it must be KEY=VALUE, KEY+=VALUE or KEY-=VALUE")?;
        if let Some(key) = key.strip_suffix('-') {
            return Self::removal(key_name(key)?, value);
        }
        let appends = key.ends_with('+');
        let key = key_name(key.trim_end_matches('+'))?;
        let bare = |text: String| Change::Set(Value::Scalar { text, bare: true });
        let change = match (keys::lookup(key).map(|key| key.kind), appends) {
            (Some(Kind::List) | None, true) => Change::Append(list_items(value)),
            (_, true) => return Err(format!("{key} is not a list, so use = in place of +=")),
            (Some(Kind::List), false) => Change::Set(Value::List(list_items(value))),
            (Some(Kind::Switch), false) => bare(
                scalar::boolean(value)
                    .or(forms::switch(value))
                    .ok_or(format!("{key} must be true or false"))?
                    .to_string(),
            ),
            (Some(Kind::Number), false) => bare(
                value
                    .parse::<u32>()
                    .map_err(|_| format!("{key} must be a whole number"))?
                    .to_string(),
            ),
            (Some(Kind::Duration), false) => match Kind::Duration.demand_on(value) {
                Some(demand) => return Err(format!("{key} must be {demand}")),
                None => Change::Set(Value::text(value)),
            },
            (Some(Kind::Text) | None, false) => Change::Set(Value::text(value)),
        };
        Ok(Self { key: key.into(), change })
    }

    fn removal(key: &str, items: &str) -> Result<Self, String> {
        if keys::lookup(key).is_some_and(|known| known.kind != Kind::List) {
            return Err(format!("{key} is not a list, so remove it with --unset"));
        }
        Ok(Self { key: key.into(), change: Change::Remove(list_items(items)) })
    }

    /// RKE2 splits most items at commas, so one of `gone` may be a part of an item.
    fn without(&self, present: &[String], gone: &[Value]) -> Vec<String> {
        let gone: HashSet<String> = read(gone).into_iter().collect();
        let mut kept = Vec::new();
        for item in present.iter().filter(|item| !gone.contains(*item)) {
            let parts = item.split(',').map(str::trim);
            if self.key.ends_with("-arg") || !parts.clone().any(|part| gone.contains(part)) {
                kept.push(item.clone());
            } else {
                kept.extend(parts.filter(|part| !gone.contains(*part)).map(str::to_owned));
            }
        }
        kept
    }

    /// Whether a key that RKE2 reads as `items` needs no change.
    pub(super) fn holds_for(&self, items: Option<&[String]>) -> bool {
        match &self.change {
            Change::Set(value) => items == Some(&read(value.items())),
            Change::Append(new) => {
                let present: HashSet<&String> = items.unwrap_or_default().iter().collect();
                read(new).iter().all(|item| present.contains(item))
            }
            Change::Remove(gone) => items.is_none_or(|items| self.without(items, gone) == items),
            Change::Unset => items.is_none(),
        }
    }
}

fn key_name(key: &str) -> Result<&str, String> {
    let key = key.trim().trim_start_matches("--");
    let is_name = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    is_name.then_some(key).ok_or_else(|| "the key must be a name such as node-name".into())
}

/// `[a, b]` is two items, and nothing is none; any other text is one item, commas and all.
fn list_items(text: &str) -> Vec<Value> {
    let parsed =
        if text.starts_with('[') { Document::parse(format!("list: {text}")).ok() } else { None };
    let as_text = |item: &Value| match item {
        Value::Scalar { text, .. } => Some(Value::text(text)),
        _ => None,
    };
    let items = parsed
        .and_then(|document| document.get("list")?.value.items().iter().map(as_text).collect());
    items.unwrap_or_else(|| if text.is_empty() { Vec::new() } else { vec![Value::text(text)] })
}

fn read(items: &[Value]) -> Vec<String> {
    items.iter().map(Value::as_read).collect()
}

impl Entry {
    pub(super) fn is_for(&self, key: &str) -> bool {
        self.key.strip_suffix('+').unwrap_or(&self.key) == key
    }
}

impl Document {
    /// Applies this file to what earlier files gave for `key`: a plain key replaces, `key+` adds.
    pub(super) fn merge_into(&self, key: &str, merged: &mut Option<Vec<String>>) -> bool {
        let mut entries = self.entries.iter().filter(|entry| entry.is_for(key)).peekable();
        let mentioned = entries.peek().is_some();
        for entry in entries {
            let items = merged.get_or_insert_default();
            if entry.key == key {
                items.clear();
            }
            items.extend(read(entry.value.items()));
        }
        mentioned
    }

    pub fn items(&self, key: &str) -> Option<Vec<String>> {
        let mut merged = None;
        self.merge_into(key, &mut merged);
        merged
    }

    /// The edited document, or `None` if the result would not say exactly what was asked.
    pub fn edited(self, edit: &Edit) -> Option<Self> {
        let before = self.items(&edit.key);
        // A bare value that only happens to be read as the wanted one is rewritten all the same.
        let reads_as_written = |item: &Value| match item {
            Value::Scalar { text, bare: true } => {
                *text == item.as_read() || scalar::boolean(text).is_some()
            }
            _ => true,
        };
        let entries = self.entries.iter().filter(|entry| entry.is_for(&edit.key));
        let is_literal = entries.flat_map(|entry| entry.value.items()).all(reads_as_written);
        if edit.holds_for(before.as_deref())
            && (is_literal || !matches!(edit.change, Change::Set(_)))
        {
            return Some(self);
        }
        if let Some(null) = self.null.clone().filter(|null| !null.is_empty()) {
            return self.without_its_null(null)?.edited(edit);
        }
        if let Change::Remove(gone) = &edit.change {
            let kept = edit.without(&before.unwrap_or_default(), gone);
            if kept.is_empty() {
                return self.edited(&Edit { key: edit.key.clone(), change: Change::Unset });
            }
            return self.edited(&Edit::set_list(&edit.key, &kept));
        }
        let edited =
            Self::parse(self.to_block_style()?.splice(edit, &before.unwrap_or_default())?).ok()?;
        let others = |document: &Self| -> Vec<(String, Value)> {
            let others = document.entries.iter().filter(|entry| !entry.is_for(&edit.key));
            others.map(|entry| (entry.key.clone(), entry.value.clone())).collect()
        };
        let is_right = edit.holds_for(edited.items(&edit.key).as_deref())
            && others(&edited) == others(&self)
            && self.is_kept_in(&edited.text, &edit.key);
        is_right.then_some(edited)
    }

    /// No setting can follow a `null`.
    fn without_its_null(&self, null: Range<usize>) -> Option<Self> {
        let before = self.text.get(..null.start)?.trim_end_matches(' ');
        let after = self.text.get(null.end..)?;
        let begins_its_line = before.is_empty() || before.ends_with('\n');
        let after = if begins_its_line { after.trim_start() } else { after };
        Self::parse(format!("{before}{after}")).ok()
    }

    /// The same settings, with the whole value of `key` on the key's line.
    pub fn with_one_line_for(self, key: &str) -> Option<Self> {
        let value = self.get(key)?.value.clone();
        let block = self.to_block_style()?;
        // A bare value is written as it is.
        let as_text = Edit { key: key.into(), change: Change::Set(Value::bare(value.render())) };
        let edited = Self::parse(block.splice(&as_text, &[])?).ok()?;
        let is_right = edited.get(key)?.value == value && self.is_kept_in(&edited.text, key);
        is_right.then_some(edited)
    }

    fn is_kept_in(&self, edited: &str, key: &str) -> bool {
        if !self.is_flow {
            return proof::keeps_other_lines(&self.text, edited, key);
        }
        let replaced = self.entries.iter().filter(|entry| entry.is_for(key));
        let replaced: String = replaced.map(|entry| render(key, &entry.value, "", "")).collect();
        proof::keeps_other_words(&self.text, edited, &replaced)
    }

    /// A copy with one entry per line and a final line break.
    fn to_block_style(&self) -> Option<Self> {
        let mut text = self.text.clone();
        if self.is_flow {
            let comments =
                self.comments.iter().filter_map(|comment| self.text.get(comment.clone()));
            let entries = self.entries.iter().map(|entry| render(&entry.key, &entry.value, "", ""));
            text = comments.map(|comment| format!("{comment}\n")).chain(entries).collect();
            text.push_str(self.text.get(self.end..)?);
        }
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        Self::parse(text).ok()
    }

    fn splice(&self, edit: &Edit, present: &[String]) -> Option<String> {
        let mut text = self.text.clone();
        let first_line = self.entries.first().and_then(|first| self.text.get(first.start..));
        let indent = first_line.map_or("", indentation);
        let matching: Vec<usize> = (0..self.entries.len())
            .filter(|&i| self.entries.get(i).is_some_and(|e| e.is_for(&edit.key)))
            .collect();
        let last = matching
            .last()
            .and_then(|&index| Some((self.entries.get(index)?, self.region(index)?)));
        let (key, value, removed) = match (&edit.change, &last) {
            (Change::Append(new), _) => {
                let mut seen: HashSet<String> = present.iter().cloned().collect();
                let absent: Vec<Value> =
                    new.iter().filter(|item| seen.insert(item.as_read())).cloned().collect();
                match &last {
                    Some((entry, region)) if entry.is_block_list => {
                        let mut lines = self.text.get(region.clone())?.lines();
                        let margin =
                            indentation(lines.find(|line| line.trim_start().starts_with('-'))?);
                        text.insert_str(region.end, &render_items(&absent, margin));
                        return Some(text);
                    }
                    Some((entry, _)) => {
                        let items = [entry.value.items(), &absent].concat();
                        (
                            &entry.key,
                            Some(Value::List(items)),
                            matching.last_chunk::<1>()?.as_slice(),
                        )
                    }
                    None => (&edit.key, Some(Value::List(absent)), [].as_slice()),
                }
            }
            (Change::Set(value), _) => (&edit.key, Some(value.clone()), matching.as_slice()),
            // `edited` has turned it into one of the others.
            (Change::Remove(_), _) => return None,
            (Change::Unset, _) => (&edit.key, None, matching.as_slice()),
        };
        // From the end, so that earlier positions stay true; the last entry is the one rewritten.
        let mut value = value;
        for &index in removed.iter().rev() {
            let region = self.region(index)?;
            text.replace_range(
                region.clone(),
                &self.rewritten(&region, key, value.take(), indent)?,
            );
        }
        if let Some(value) = value {
            text.insert_str(self.end, &render(key, &value, indent, ""));
        }
        Some(text)
    }

    /// What takes the place of an entry: its new value, if any, and the comments that it held.
    fn rewritten(
        &self,
        region: &Range<usize>,
        key: &str,
        value: Option<Value>,
        indent: &str,
    ) -> Option<String> {
        let first_line_end = region.start + self.text.get(region.clone())?.find('\n')?;
        let mut beside = "";
        let mut below = String::new();
        for comment in self.comments.iter().filter(|comment| region.contains(&comment.start)) {
            if comment.start < first_line_end && value.is_some() {
                beside =
                    self.text.get(self.text.get(..comment.start)?.trim_end().len()..comment.end)?;
            } else {
                below.push_str(&format!("{indent}{}\n", self.text.get(comment.clone())?));
            }
        }
        Some(value.map(|value| render(key, &value, indent, beside)).unwrap_or_default() + &below)
    }

    /// The whole lines of an entry, without the blank lines and comments that follow it.
    pub(super) fn region(&self, index: usize) -> Option<Range<usize>> {
        let start = self.entries.get(index)?.start;
        let mut end = self.entries.get(index + 1).map_or(self.end, |next| next.start);
        for line in self.text.get(start..end)?.split_inclusive('\n').rev() {
            let content = end - line.trim_start().len();
            if !line.trim().is_empty()
                && self.comments.binary_search_by_key(&content, |c| c.start).is_err()
            {
                break;
            }
            end -= line.len();
        }
        Some(start..end)
    }
}

fn indentation(line: &str) -> &str {
    line.strip_suffix(line.trim_start_matches(' ')).unwrap_or_default()
}

fn render(key: &str, value: &Value, indent: &str, comment: &str) -> String {
    let key = if key_name(key.trim_end_matches('+')).is_ok() {
        key.to_owned()
    } else {
        scalar::quoted(key)
    };
    match value {
        Value::List(items) if !items.is_empty() => {
            format!("{indent}{key}:{comment}\n{}", render_items(items, &format!("{indent}  ")))
        }
        Value::Map(pairs) if !pairs.is_empty() => {
            let inner = pairs
                .iter()
                .map(|(key, value)| render(&key.as_read(), value, &format!("{indent}  "), ""));
            format!("{indent}{key}:{comment}\n{}", inner.collect::<String>())
        }
        _ => format!("{indent}{key}: {}{comment}\n", value.render()),
    }
}

fn render_items(items: &[Value], margin: &str) -> String {
    items.iter().map(|item| format!("{margin}- {}\n", item.render())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn after(text: &str, edit: &Edit) -> Option<String> {
        Document::parse(text.into()).unwrap().edited(edit).map(|document| document.text)
    }

    #[test]
    fn only_the_entry_changes() {
        for (before, assignment, expected) in [
            ("", "token=0123", "token: \"0123\"\n"),
            ("# only a comment", "debug=yes", "# only a comment\ndebug: true\n"),
            ("---\n", "v=3", "---\nv: 3\n"),
            ("a: 1\n...\n", "v=3", "a: 1\nv: 3\n...\n"),
            ("a: 1\n---\nv: 2\n", "v=3", "a: 1\nv: 3\n---\nv: 2\n"),
            (
                "token: é  # why\n\n# next\na: 1\n",
                "token=b",
                "token: \"b\"  # why\n\n# next\na: 1\n",
            ),
            ("  token:\n  a: 1\n", "token=b", "  token: \"b\"\n  a: 1\n"),
            ("token: |\n  # text\n  x\na: 1\n", "token=b", "token: \"b\"\na: 1\n"),
            ("token: a\nv: 1\ntoken: c\n", "token=b", "v: 1\ntoken: \"b\"\n"),
            ("token: 0123\n", "token=83", "token: \"83\"\n"),
            ("token: same # kept\n", "token=same", "token: same # kept\n"),
            ("cni:\n- a # one\n# two\n- b\n", "cni=c", "cni:\n  - \"c\"\n# one\n# two\n"),
            ("cni:\n- a # one\n\n# end\n", "cni+=c", "cni:\n- a # one\n- \"c\"\n\n# end\n"),
            ("cni: a\n", "cni+=a", "cni: a\n"),
            ("cni: a\n", "cni+=b", "cni:\n  - a\n  - \"b\"\n"),
            (
                "cni: [a,\n  b]\nv: 1\n",
                "cni+=[b, 1.30]",
                "cni:\n  - a\n  - b\n  - \"1.30\"\nv: 1\n",
            ),
            ("cni: a\ncni+: b\n", "cni=", "cni: []\n"),
            ("{\"a\": [1], \"token\": \"x\"}", "token=y", "a:\n  - 1\ntoken: \"y\"\n"),
        ] {
            assert_eq!(
                after(before, &Edit::assignment(assignment).unwrap()).unwrap(),
                expected,
                "{before:?}"
            );
        }
        let unset = Edit::unset("cni").unwrap();
        assert_eq!(after("# a\ncni: # b\n- x\nv: 1\ncni+: y", &unset).unwrap(), "# a\n# b\nv: 1\n");
    }

    #[test]
    fn an_edit_that_would_change_another_key_is_refused() {
        assert_eq!(after("token: &t a\nagent-token: *t\n", &Edit::set_text("token", "b")), None);
    }

    proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn any_text_stays_text_for_another_parser(value in "(?s).{0,40}|[ -~]{0,12}") {
            let text = after("# a\nnode-name: x # b\nlog: z\n", &Edit::set_text("node-name", &value)).unwrap();
            let read: std::collections::BTreeMap<String, String> = serde_saphyr::from_str(&text).unwrap();
            prop_assert_eq!((read.len(), &read["node-name"]), (2, &value));
        }

        #[test]
        fn no_document_makes_an_edit_panic_or_miss(
            text in "(cni|token|[-:#&*|>\\[\\]{},\"' \né]|: |\n  |---){0,24}"
        ) {
            for assignment in ["cni+=x", "token=x"] {
                let edit = Edit::assignment(assignment).unwrap();
                let document = Document::parse(text.clone()).ok();
                if let Some(edited) = document.and_then(|document| document.edited(&edit)) {
                    prop_assert!(edited.items(&edit.key).unwrap().contains(&"x".to_owned()));
                }
            }
        }
    }
}
