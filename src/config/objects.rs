//! The objects in a manifest, as Kubernetes' Go libraries turn YAML into JSON.

use super::yaml::{SyntaxError, Value};
use super::{scalar, yaml_reader};
use serde_json::{Map, Value as Json};

/// One document at a time, as a manifest may be large. A list stands for its items.
pub fn all_in(text: &str) -> impl Iterator<Item = Result<Json, SyntaxError>> {
    yaml_reader::documents(text).flat_map(|document| match document.map(|value| to_json(&value)) {
        Ok(Json::Object(mut object)) if !object.is_empty() => match object.get_mut("items") {
            Some(Json::Array(items)) => items.drain(..).map(Ok).collect(),
            _ => vec![Ok(Json::Object(object))],
        },
        Ok(_) => Vec::new(),
        Err(error) => vec![Err(error)],
    })
}

/// Each document that is not empty. `None` stands for one that does not parse, or is a single value.
pub fn documents_in(text: &str) -> impl Iterator<Item = Option<Json>> {
    yaml_reader::documents(text).filter_map(|document| {
        match document.map(|value| to_json(&value)) {
            Ok(Json::Null) => None,
            Ok(document @ (Json::Object(_) | Json::Array(_))) => Some(Some(document)),
            Ok(_) | Err(_) => Some(None),
        }
    })
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Scalar { text, bare: true } => bare_to_json(text),
        Value::Scalar { text, bare: false } => text.as_str().into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(pairs) => {
            let mut object = Map::new();
            for (key, value) in pairs {
                match to_json(key) {
                    _ if *key == Value::bare("<<") => merge(value, &mut object),
                    Json::String(name) => _ = object.insert(name, to_json(value)),
                    other => _ = object.insert(other.to_string(), to_json(value)),
                }
            }
            object.into()
        }
    }
}

/// Of several maps, the first counts.
fn merge(maps: &Value, object: &mut Map<String, Json>) {
    for map in maps.items().iter().rev() {
        if let Json::Object(map) = to_json(map) {
            object.extend(map);
        }
    }
}

fn bare_to_json(text: &str) -> Json {
    if scalar::as_rke2_reads(text).is_empty() {
        return Json::Null;
    }
    if let Some(boolean) = scalar::boolean(text) {
        return boolean.into();
    }
    let number = scalar::number(text).and_then(|number| number.parse().ok());
    number.map_or_else(|| text.into(), Json::Number)
}
