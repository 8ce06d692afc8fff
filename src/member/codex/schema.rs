//! Codex forwards a schema in OpenAI's strict mode, which refuses much that is valid elsewhere.

use serde_json::Value;

/// Every object becomes closed and all its properties required, so what fits the result fits `schema` too.
pub fn strict(mut schema: Value) -> Value {
    tighten(&mut schema);
    schema
}

fn tighten(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    let is_reference = schema.contains_key("$ref");
    schema.retain(|keyword, _| match keyword.as_str() {
        "$schema" | "default" | "format" => false,
        keyword => !is_reference || matches!(keyword, "$ref" | "$defs"),
    });
    if let Some(choices) = schema.remove("oneOf") {
        schema.insert("anyOf".into(), choices);
    }
    if let Some(Value::Object(properties)) = schema.get("properties") {
        schema.insert("required".into(), properties.keys().cloned().collect());
        schema.insert("additionalProperties".into(), false.into());
    }
    for (keyword, inner) in schema {
        match (keyword.as_str(), inner) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => named.values_mut().for_each(tighten),
            ("anyOf", Value::Array(choices)) => choices.iter_mut().for_each(tighten),
            ("items", item) => tighten(item),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nested_objects_are_closed_and_a_property_named_like_a_keyword_stays() {
        let loose = json!({
            "$schema": "x",
            "properties": {"format": {"items": {"$ref": "#/$defs/A", "description": "x"}, "default": []}},
            "$defs": {"A": {"oneOf": [{"properties": {"n": {"type": "integer", "format": "uint"}}}]}},
        });
        let closed =
            json!({"properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": false});
        let expected = json!({
            "properties": {"format": {"items": {"$ref": "#/$defs/A"}}},
            "required": ["format"],
            "additionalProperties": false,
            "$defs": {"A": {"anyOf": [closed]}},
        });
        assert_eq!(strict(loose), expected);
    }
}
