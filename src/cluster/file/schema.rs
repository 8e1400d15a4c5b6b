//! The JSON Schema of the cluster file, with which an editor completes and checks it.

use super::is_left_to_the_tool;
use super::placeholder::LITERAL;
use crate::config::keys::{self, Kind};
use serde_json::{Map, Value, json};

/// schema.json, with RKE2's keys added.
pub fn schema() -> Value {
    let mut schema: Value = serde_json::from_str(include_str!("schema.json")).unwrap_or_default();
    if let Some(Value::Object(config)) = schema.pointer_mut("/definitions/config/properties") {
        config.extend(of_rke2());
    }
    schema
}

fn of_rke2() -> Map<String, Value> {
    let mut properties = Map::new();
    for name in keys::names().filter(|name| !is_left_to_the_tool(name) && name != "agent-token") {
        let types = match keys::lookup(&name).map(|key| key.kind) {
            Some(Kind::Switch) => json!(["boolean", "null"]),
            Some(Kind::Number) => json!(["integer", "null"]),
            Some(Kind::List) => {
                properties
                    .insert(format!("{name}+"), of_the_types(json!(["array", "string", "object"])));
                json!(["array", "string", "object", "null"])
            }
            Some(Kind::Text | Kind::Duration) | None => {
                json!(["string", "number", "object", "null"])
            }
        };
        properties.insert(name, of_the_types(types));
    }
    properties
}

/// The only object that a value may be is `{literal: TEXT}`.
fn of_the_types(types: Value) -> Value {
    json!({"type": types, "required": [LITERAL]})
}
