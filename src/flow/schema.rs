//! JSON schemas for tools and structured answers, in the subset that the host and both CLIs accept.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

/// One inline schema, with no `$ref`, formats or nullable types.
pub fn plain<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    visit(&mut schema, &|node| {
        node.retain(|key, _| !["$schema", "title", "format", "minimum", "maximum", "default"].contains(&key.as_str()));
        if let Some(Value::Array(types)) = node.get("type") {
            node["type"] = types[0].clone();
        }
        if let Some(Value::Array(cases)) = node.get_mut("enum") {
            cases.retain(|case| !case.is_null());
        }
    });
    if let Some(root) = schema.as_object_mut() {
        root.shift_remove("description");
        root.entry("properties").or_insert(json!({}));
    }
    schema
}

fn visit(schema: &mut Value, change: &dyn Fn(&mut Map<String, Value>)) {
    let Some(node) = schema.as_object_mut() else { return };
    if let Some(items) = node.get_mut("items") {
        visit(items, change);
    }
    if let Some(Value::Object(properties)) = node.get_mut("properties") {
        properties.values_mut().for_each(|field| visit(field, change));
    }
    change(node);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Kind;

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Sample {
        count: u8,
        kind: Option<Kind>,
    }

    #[test]
    fn optional_fields_have_plain_types() {
        let kinds = json!(["codex", "claude", "deepseek", "image"]);
        let schema = plain::<Sample>();
        assert_eq!(schema["properties"]["count"], json!({"type": "integer"}));
        assert_eq!((&schema["properties"]["kind"]["enum"], &schema["required"]), (&kinds, &json!(["count"])));
    }
}
