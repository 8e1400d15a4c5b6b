//! A file of the user's as lines to compare, each of which knows whether it may be shown.
//!
//! The lines are written anew from the file's values, so nothing in a comment is among them.

use super::{MASK, Mask, Variable, keys, objects};
use serde_json::{Map, Value as Json};
use std::collections::HashSet;

const INDENT: &str = "  ";
/// A longer text is never shown, since a part of it cannot be searched for secrets.
const LONGEST_SHOWN: usize = 300;
/// How often a string that holds YAML is parsed in its turn.
const MOST_NESTED_FILES: usize = 2;
/// A shorter secret would also mask values that equal it by chance.
const SHORTEST_REPEATED_SECRET: usize = 6;
/// So many letters and digits in a row are taken for a generated secret.
const SHORTEST_RANDOM_TEXT: usize = 20;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Line {
    /// The indentation, and the dash of an item.
    margin: String,
    key: Option<String>,
    value: String,
    is_secret: bool,
}

#[derive(Default)]
pub struct Outline {
    pub lines: Vec<Line>,
    /// The first line of each object, with its kind and name.
    titles: Vec<(usize, String)>,
}

/// What a value inherits from those around it.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    is_secret: bool,
    nested_files: usize,
}

impl Line {
    pub fn shown(&self) -> String {
        let value = if self.is_secret { MASK.into() } else { without_secrets(&self.value) };
        let key = self.key.as_ref().map(|key| format!("{}: ", without_secrets(key)));
        format!("{}{}{value}", self.margin, key.unwrap_or_default()).trim_end().to_owned()
    }
}

impl Outline {
    pub fn of_documents(documents: impl IntoIterator<Item = Json>) -> Self {
        let mut outline = Self::default();
        for document in documents {
            let names = ["/kind", "/metadata/name"].map(|path| document.pointer(path)?.as_str());
            let title: Vec<&str> = names.into_iter().flatten().collect();
            outline.titles.push((outline.lines.len(), title.join(" ")));
            if !outline.lines.is_empty() {
                outline.push(Place::default(), None, "---");
            }
            outline.add_children(&document, Place::default());
        }
        outline.mask_repeated_secrets();
        outline
    }

    /// Any variable may hold a secret, so only the names are shown.
    pub fn of_variables(variables: Vec<Variable>) -> Self {
        let mut outline = Self::default();
        for Variable { name, value, .. } in variables {
            // Base64 that ends with `=` reads as a variable with a name in mixed case.
            let is_a_name = name == name.to_uppercase() || name == name.to_lowercase();
            let (key, value) = if is_a_name { (Some(name), value) } else { (None, name + &value) };
            outline.lines.push(Line { margin: String::new(), key, value, is_secret: true });
        }
        outline
    }

    /// Of the object that the line belongs to.
    pub fn title_at(&self, line: usize) -> String {
        let earlier = self.titles.partition_point(|(first, _)| *first <= line);
        let title = self.titles.get(earlier.saturating_sub(1));
        title.map(|(_, title)| without_secrets(title)).unwrap_or_default()
    }

    fn push(&mut self, place: Place, key: Option<&str>, value: &str) {
        self.lines.push(Line {
            margin: INDENT.repeat(place.depth),
            key: key.map(str::to_owned),
            value: value.into(),
            is_secret: place.is_secret,
        });
    }

    fn add_children(&mut self, parent: &Json, place: Place) {
        if let Json::Object(object) = parent {
            for (key, value) in object {
                let is_secret = place.is_secret || holds_a_secret(key, object);
                self.add(Some(key), value, Place { is_secret, ..place });
            }
        }
        let mut follows_a_secret_flag = false;
        for item in parent.as_array().into_iter().flatten() {
            let first = self.lines.len();
            let is_secret = place.is_secret || follows_a_secret_flag;
            self.add(None, item, Place { depth: place.depth + 1, is_secret, ..place });
            if let Some(line) = self.lines.get_mut(first) {
                let dash = place.depth * INDENT.len();
                line.margin.replace_range(dash..=dash, "-");
            }
            follows_a_secret_flag = item.as_str().is_some_and(|flag| {
                flag.starts_with('-') && !flag.contains('=') && is_a_secrets_name(flag)
            });
        }
    }

    /// `key` is `None` for an item of a list.
    fn add(&mut self, key: Option<&str>, value: &Json, place: Place) {
        let open = Place { is_secret: false, ..place };
        let inside = Place { depth: place.depth + usize::from(key.is_some()), ..place };
        match value {
            Json::Null | Json::Bool(_) => self.push(open, key, &value.to_string()),
            Json::Number(number) => self.push(place, key, &number.to_string()),
            Json::String(text) => self.add_text(key, text, place),
            Json::Array(items) if items.is_empty() => self.push(open, key, "[]"),
            Json::Object(object) if object.is_empty() => self.push(open, key, "{}"),
            Json::Array(_) | Json::Object(_) => {
                if key.is_some() {
                    self.push(open, key, "");
                }
                self.add_children(value, inside);
            }
        }
    }

    fn add_text(&mut self, key: Option<&str>, text: &str, place: Place) {
        let is_a_file = text.trim_end().contains('\n') || text.starts_with('{');
        if !is_a_file && key != Some("valuesContent") {
            return self.push(place, key, if text.is_empty() { "\"\"" } else { text.trim_end() });
        }
        self.push(Place { is_secret: false, ..place }, key, "|");
        let inside =
            Place { depth: place.depth + 1, nested_files: place.nested_files + 1, ..place };
        let is_yaml = text.starts_with('{')
            || key.is_some_and(|key| key == "valuesContent" || super::manifests::is_one(key));
        if is_yaml
            && !place.is_secret
            && place.nested_files < MOST_NESTED_FILES
            && let Some(documents) = objects::documents_in(text).collect::<Option<Vec<Json>>>()
        {
            documents.iter().for_each(|document| self.add_children(document, inside));
            return;
        }
        // Nothing tells which lines of a script or of another program's config are secret.
        for line in text.lines() {
            self.push(Place { is_secret: true, ..inside }, None, line);
        }
    }

    /// A YAML anchor can give a secret under a harmless key first.
    fn mask_repeated_secrets(&mut self) {
        let secret = self.lines.iter().filter(|line| line.is_secret);
        let values = secret.map(|line| line.value.clone());
        let secrets: HashSet<String> =
            values.filter(|value| value.len() >= SHORTEST_REPEATED_SECRET).collect();
        for line in &mut self.lines {
            line.is_secret |= secrets.contains(&line.value);
        }
    }
}

/// Whether all that is under `key` in `object` is secret.
fn holds_a_secret(key: &str, object: &Map<String, Json>) -> bool {
    let text = |key: &str| object.get(key).and_then(Json::as_str);
    match (text("kind"), key) {
        (Some("Secret"), "apiVersion" | "kind" | "metadata" | "type") => false,
        (Some("Secret"), _) | (Some("Config"), "users") | (_, "binaryData") => true,
        (_, "value") => text("name").is_some_and(is_a_secrets_name),
        // In a toleration, a selector or a volume's items, it is the name of something.
        (_, "key") => !["effect", "operator", "path"].iter().any(|next| object.contains_key(*next)),
        _ => is_a_secrets_name(key),
    }
}

/// Charts and programs have many more such names than RKE2's config has.
fn is_a_secrets_name(name: &str) -> bool {
    let name = name.trim_end_matches(['"', '\'']).to_ascii_lowercase();
    let ends_with = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
    if ends_with(&["ref", "secretname", "topologykey", "file"]) {
        return false;
    }
    let words = ["credential", "passphrase", "privatekey", "key-data", "connectionstring"];
    keys::is_secret(&name)
        || words.iter().any(|word| name.contains(word))
        || ends_with(&["key", "keys", "pass", "pwd", "pw", "psk", "salt", "dsn", "creds"])
        || ends_with(&["auth", "auths", "authorization", "license"])
}

/// For a text whose place does not say that it is secret.
fn without_secrets(text: &str) -> String {
    let before_a_digest = text.split_once("@sha256:").map_or(text, |(name, _)| name);
    let looks_random = before_a_digest.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| {
        word.len() >= SHORTEST_RANDOM_TEXT && word.contains(|c: char| c.is_ascii_digit())
    });
    if text.len() > LONGEST_SHOWN || looks_random || text.contains("PRIVATE KEY") {
        return MASK.into();
    }
    // In a command line or a query, the name of a secret comes just before it.
    let mut words = text.split([' ', '?', '&', ';', ',']);
    let has_a_secret = words.any(|word| match word.split_once(['=', ':']) {
        Some((name, _)) => is_a_secrets_name(name) && !keys::is_secret(name),
        None => word.starts_with('-') && is_a_secrets_name(word) && !text.ends_with(word),
    });
    if has_a_secret { MASK.into() } else { Mask::of(&[]).line(text) }
}
