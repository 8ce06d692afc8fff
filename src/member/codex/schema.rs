//! Codex forwards a schema in OpenAI's strict mode, where objects are closed and no field may be left out.

use serde_json::{Value, json};

/// `schema` is inline, with one type to a field. An optional field becomes a required one that allows `null`.
pub fn strict(mut schema: Value) -> Value {
    if let Some(items) = schema.get_mut("items") {
        *items = strict(items.take());
    }
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return schema };
    for (name, field) in properties.iter_mut() {
        *field = strict(field.take());
        if !required.contains(&json!(name)) {
            field["type"] = json!([field["type"], "null"]);
            field.get_mut("enum").and_then(Value::as_array_mut).into_iter().for_each(|cases| cases.push(Value::Null));
        }
    }
    schema["required"] = properties.keys().cloned().collect();
    schema["additionalProperties"] = false.into();
    schema
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_objects_are_closed_and_optional_fields_allow_null() {
        let item = json!({"type": "object", "properties": {"kind": {"type": "string", "enum": ["a"]}}});
        let loose = json!({"properties": {"list": {"type": "array", "items": item}}, "required": ["list"]});
        let item = json!({
            "type": "object",
            "properties": {"kind": {"type": ["string", "null"], "enum": ["a", null]}},
            "required": ["kind"],
            "additionalProperties": false,
        });
        let list = json!({"type": "array", "items": item});
        let closed = json!({"properties": {"list": list}, "required": ["list"], "additionalProperties": false});
        assert_eq!(strict(loose), closed);
    }
}
