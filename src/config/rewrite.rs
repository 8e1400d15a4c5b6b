//! Gives keys of a YAML file nested values. `edit` does the same for the flat ones of config.yaml.

use super::{Document, Entry, Value};

/// The text with those values. The lines of other keys and of unchanged items stay, comments
/// included, unless the file is in braces or shares values through anchors. `None` if the result
/// would not read back as wanted.
pub fn with_values(document: &Document, changes: &[(String, Value)]) -> Option<String> {
    let mut wanted: Vec<(&str, &Value)> =
        document.entries.iter().map(|entry| (entry.key.as_str(), &entry.value)).collect();
    for (key, value) in changes {
        match wanted.iter_mut().rfind(|(name, _)| name == key) {
            Some((_, old)) => *old = value,
            None => wanted.push((key, value)),
        }
    }
    let reads_as_wanted = |text: &String| {
        Document::parse(text.clone()).is_ok_and(|parsed| {
            let read = parsed.entries.iter().map(|entry| (entry.key.as_str(), &entry.value));
            read.eq(wanted.iter().copied())
        })
    };
    let anew = || wanted.iter().map(|(key, value)| pair(&Value::bare(key), value, 0)).collect();
    let candidates = [Some(document.text.clone()), in_place(document, &wanted), Some(anew())];
    candidates.into_iter().flatten().find(reads_as_wanted)
}

fn in_place(document: &Document, wanted: &[(&str, &Value)]) -> Option<String> {
    let Document { text, entries, .. } = document;
    let mut result = text.get(..entries.first()?.start)?.to_owned();
    for (index, (key, value)) in wanted.iter().enumerate() {
        let Some(entry) = entries.get(index) else {
            result += &pair(&Value::bare(key), value, 0);
            continue;
        };
        let end = entries.get(index + 1).map_or(text.len(), |next| next.start);
        let mut lines = text.get(entry.start..end)?.to_owned();
        if !lines.ends_with('\n') {
            lines.push('\n');
        }
        if entry.value == **value {
            result += &lines;
        } else if entry.is_block_list {
            result += &list_in_place(entry, &lines, value.items())?;
        } else {
            result += &pair(&Value::bare(key), value, 0);
            result.extend(comments_in(&lines));
        }
    }
    Some(result)
}

fn list_in_place(entry: &Entry, lines: &str, wanted: &[Value]) -> Option<String> {
    let indent = lines.lines().find(|line| line.trim_start().starts_with('-'))?.find('-')?;
    let dash = format!("{}-", " ".repeat(indent));
    // The first piece is the key's, and each later one an item's.
    let mut pieces = vec![String::new()];
    for line in lines.split_inclusive('\n') {
        if line.starts_with(&dash) {
            pieces.push(String::new());
        }
        pieces.last_mut()?.push_str(line);
    }
    let mut result = pieces.first()?.clone();
    for (index, value) in wanted.iter().enumerate() {
        let old = pieces.get(index + 1).map_or("", String::as_str);
        if entry.value.items().get(index) == Some(value) {
            result += old;
        } else {
            result += &item(value, indent);
            result.extend(comments_in(old));
        }
    }
    Some(result)
}

fn comments_in(lines: &str) -> impl Iterator<Item = &str> {
    lines.split_inclusive('\n').filter(|line| line.trim_start().starts_with('#'))
}

/// The lines of a list or a map. `None` for what fits on the line of its key.
fn block(value: &Value, indent: usize) -> Option<String> {
    let lines: String = match value {
        Value::List(items) => items.iter().map(|value| item(value, indent)).collect(),
        Value::Map(pairs) => pairs.iter().map(|(key, value)| pair(key, value, indent)).collect(),
        Value::Scalar { .. } => String::new(),
    };
    (!lines.is_empty()).then_some(lines)
}

fn pair(key: &Value, value: &Value, indent: usize) -> String {
    let start = format!("{}{}:", " ".repeat(indent), key.render());
    let inner = if matches!(value, Value::List(_)) { indent } else { indent + 2 };
    match block(value, inner) {
        Some(lines) => format!("{start}\n{lines}"),
        None => format!("{start} {}\n", value.render()),
    }
}

fn item(value: &Value, indent: usize) -> String {
    let lines = block(value, indent + 2).unwrap_or_else(|| value.render() + "\n");
    format!("{}- {}", " ".repeat(indent), lines.trim_start_matches(' '))
}
