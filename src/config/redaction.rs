//! A config for other people's eyes. It is written anew from its known keys, so that a secret in a
//! comment or under a misspelt key is not in it.

use super::registries::fields_at;
use super::{Document, MASK, Value, keys, masked_line};

pub fn of_config(document: &Document, secrets: &[String]) -> String {
    let line = |entry: &super::Entry| {
        let key = entry.key.trim_end_matches('+');
        let is_plain = keys::lookup(key).is_some() && !keys::is_secret(key);
        let shown = |item: &Value| {
            if is_plain { masked_line(&item.render(), secrets) } else { MASK.into() }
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

pub fn of_registries(document: &Document, secrets: &[String]) -> String {
    document.entries.iter().map(|entry| nested(&[&entry.key], &entry.value, secrets)).collect()
}

fn nested(path: &[&str], value: &Value, secrets: &[String]) -> String {
    let Some((key, above)) = path.split_last() else { return String::new() };
    let is_known = fields_at(above).is_some_and(|fields| fields.is_empty() || fields.contains(key));
    let name = if is_known { masked_line(key, secrets) } else { keys::shown(key).into() };
    let heading = format!("{}{}:", "  ".repeat(above.len()), Value::text(&name).render());
    match (path, value) {
        (_, Value::Map(_)) if is_known => {
            let inner =
                value.pairs().map(|(key, value)| nested(&[path, &[&key]].concat(), value, secrets));
            format!("{heading}\n{}", inner.collect::<String>())
        }
        (["mirrors", ..] | ["configs", _, "tls", _], _) if is_known => {
            format!("{heading} {}\n", masked_line(&value.render(), secrets))
        }
        _ => format!("{heading} {MASK}\n"),
    }
}
