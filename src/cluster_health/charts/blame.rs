//! Which of the user's values an error of Helm's is about.

use crate::config::chart_values::ChartValues;
use crate::config::keys;
use serde_json::Value;
use std::collections::HashSet;

/// Shorter keys and values, such as `id` or `1`, are in any error by chance.
const SHORTEST_TELLING: usize = 4;
const FOR_THE_PATH: usize = 100;
const FOR_THE_VALUE: usize = 10;
const FOR_THE_KEY: usize = 1;

/// The keys that lead to the value that the error most plainly mentions.
pub fn mentioned_in(error: &str, values: &Value) -> Option<Vec<String>> {
    let mut search = Search { words: words_of(error), keys: Vec::new(), best: (0, Vec::new()) };
    search.visit(values, 0);
    let (score, keys) = search.best;
    (score > 0).then_some(keys)
}

/// The texts under keys that are named like a secret's.
pub fn secrets_in(given: &ChartValues) -> Vec<String> {
    let mut secrets = Vec::new();
    collect_secrets(&given.values(), false, &mut secrets);
    collect_secrets(given.spec.get("set").unwrap_or(&Value::Null), false, &mut secrets);
    secrets
}

fn collect_secrets(value: &Value, is_secret: bool, secrets: &mut Vec<String>) {
    match value {
        Value::Object(map) => {
            for (key, inner) in map {
                let lower = key.to_lowercase();
                let is_named_so = keys::is_secret(key)
                    || ["key", "credential", "psk"].iter().any(|word| lower.contains(word));
                collect_secrets(inner, is_secret || is_named_so, secrets);
            }
        }
        Value::Array(items) => {
            items.iter().for_each(|item| collect_secrets(item, is_secret, secrets));
        }
        Value::String(text) if is_secret => secrets.push(text.clone()),
        Value::Number(number) if is_secret => secrets.push(number.to_string()),
        _ => {}
    }
}

/// A template names a value as `.Values.a.b`, and a schema as `/a/b` or `a.b`. Each is kept as `.a.b`.
fn words_of(error: &str) -> HashSet<String> {
    let mut words = HashSet::new();
    for word in error.split(|c: char| !c.is_alphanumeric() && !"-_./".contains(c)) {
        let word = word.trim_end_matches('.');
        let path = match word.split_once("Values.") {
            Some((_, path)) => path.to_owned(),
            None if word.starts_with('/') => word.trim_start_matches('/').replace('/', "."),
            None if word.contains('.') => word.to_owned(),
            None => String::new(),
        };
        // The user may have put a single value where the chart expects a map.
        let ends = path.match_indices('.').map(|(end, _)| end).chain([path.len()]).take(16);
        words.extend(ends.filter_map(|end| Some(format!(".{}", path.get(..end)?))));
        words.insert(word.to_owned());
    }
    words
}

struct Search {
    words: HashSet<String>,
    keys: Vec<String>,
    best: (usize, Vec<String>),
}

impl Search {
    /// `above` is the score of the map that holds these values.
    fn visit(&mut self, values: &Value, above: usize) {
        for (key, value) in values.as_object().into_iter().flatten() {
            self.keys.push(key.clone());
            let own = self.score(key, value);
            let score = if own > 0 { above + own } else { 0 };
            if score > self.best.0 {
                self.best = (score, self.keys.clone());
            }
            self.visit(value, score);
            self.keys.pop();
        }
    }

    fn score(&self, key: &str, value: &Value) -> usize {
        let has = |word: &str| word.len() >= SHORTEST_TELLING && self.words.contains(word);
        let has_the_value = match value {
            Value::String(text) => has(text),
            Value::Number(number) => has(&number.to_string()),
            _ => false,
        };
        let has_the_path = self.words.contains(&format!(".{}", self.keys.join(".")));
        usize::from(has_the_path) * FOR_THE_PATH
            + usize::from(has_the_value) * FOR_THE_VALUE
            + usize::from(has(key)) * FOR_THE_KEY
    }
}
