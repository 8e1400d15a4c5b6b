//! A config for other people's eyes. It is written anew from its known keys, so that a secret in a
//! comment or under a misspelt key is not in it.

use super::registries::fields_at;
use super::{Document, MASK, Mask, Value, keys};

pub fn of_config(document: &Document, mask: &Mask) -> String {
    let line = |entry: &super::Entry| {
        let key = entry.key.trim_end_matches('+');
        let is_plain =
            keys::lookup(key).is_some() && !keys::is_secret(key) && !key.ends_with("token-file");
        let shown = |item: &Value| {
            if is_plain { mask.line(&item.render()) } else { MASK.into() }
        };
        match &entry.value {
            Value::List(items) => format!(
                "{}:\n{}",
                keys::shown(&entry.key),
                items.iter().map(|item| format!("  - {}\n", shown(item))).collect::<String>()
            ),
            single => format!("{}: {}\n", keys::shown(&entry.key), shown(single)),
        }
    };
    document.entries.iter().map(line).collect()
}

pub fn of_registries(document: &Document, mask: &Mask) -> String {
    document.entries.iter().map(|entry| nested(&[&entry.key], &entry.value, mask)).collect()
}

fn nested(path: &[&str], value: &Value, mask: &Mask) -> String {
    let Some((key, above)) = path.split_last() else { return String::new() };
    let is_known = fields_at(above).is_some_and(|fields| fields.is_empty() || fields.contains(key));
    let name = if is_known { mask.line(key) } else { keys::shown(key).into() };
    let heading = format!("{}{}:", "  ".repeat(above.len()), Value::text(&name).render());
    match (path, value) {
        (_, Value::Map(_)) if is_known => {
            let inner =
                value.pairs().map(|(key, value)| nested(&[path, &[&key]].concat(), value, mask));
            format!("{heading}\n{}", inner.collect::<String>())
        }
        (["mirrors", ..] | ["configs", _, "tls", _], _) if is_known => {
            format!("{heading} {}\n", mask.line(&value.render()))
        }
        _ => format!("{heading} {MASK}\n"),
    }
}

/// An error may hold a whole object, which may be a Secret.
pub fn without_dumps(error: &str) -> String {
    const LONGEST_KEPT: usize = 40;
    let mut shown = String::new();
    let mut dump = String::new();
    let mut depth: usize = 0;
    for character in error.chars() {
        if character == '{' || character == '[' && (depth > 0 || shown.ends_with("map")) {
            depth += 1;
        }
        if depth == 0 {
            shown.push(character);
            continue;
        }
        dump.push(character);
        depth -= usize::from(character == '}' || character == ']');
        if depth == 0 {
            let is_harmless = dump.len() <= LONGEST_KEPT && !dump.contains(':');
            shown.push_str(if is_harmless { &dump } else { "{...}" });
            dump.clear();
        }
    }
    if depth > 0 { shown + "{...}" } else { shown }
}
