//! The JSON Schema of the cluster file, with which an editor completes and checks it.

use super::is_left_to_the_tool;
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
                properties.insert(format!("{name}+"), json!({"type": ["array", "string"]}));
                json!(["array", "string", "null"])
            }
            Some(Kind::Text | Kind::Duration) | None => json!(["string", "number", "null"]),
        };
        properties.insert(name, json!({"type": types}));
    }
    properties
}
