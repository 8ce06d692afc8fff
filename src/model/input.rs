//! Reading data from outside: request bodies, tool arguments, models' answers and settings files.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Result;

/// A refusal names the field that is wrong.
pub fn decode<T: DeserializeOwned>(mut value: Value) -> Result<T> {
    make_whole(&mut value);
    serde_path_to_error::deserialize(value)
        .map_err(|cause| error!(BadArgs, "内容有误：{cause}", "Invalid input: {cause}"))
}

/// In JSON, `2.0` is 2.
fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        Value::Number(number) => {
            if let Some(whole) =
                number.as_f64().filter(|float| number.is_f64() && float.fract() == 0.0 && float.abs() < 1e15)
            {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}

pub fn field_names<T: JsonSchema>() -> Vec<String> {
    let schema = schemars::schema_for!(T);
    schema.get("properties").and_then(Value::as_object).into_iter().flat_map(|fields| fields.keys().cloned()).collect()
}

/// Unknown keys are kept and do nothing. One that differs from a known key only in its spelling was meant to act.
pub fn check_spelling<'a>(keys: impl IntoIterator<Item = &'a String>, known: &[impl AsRef<str>]) -> Result<()> {
    let letters = |key: &str| key.replace(|char: char| !char.is_alphanumeric(), "").to_lowercase();
    let known = || known.iter().map(AsRef::as_ref);
    // A leading mark is how people switch a key off.
    for key in keys.into_iter().filter(|key| !key.starts_with(['_', '/', '#']) && known().all(|name| name != *key)) {
        if let Some(name) = known().find(|name| letters(name) == letters(key)) {
            return Err(error!(BadArgs, "\"{key}\" 应写作 \"{name}\"", "\"{key}\" should be spelt \"{name}\""));
        }
    }
    Ok(())
}

/// An object without its `null` fields, for callers whose schemas allow an absent field but no `null`.
pub fn without_nulls(mut value: Value) -> Value {
    value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    value
}

/// The wire's own word for a case.
pub fn word(value: impl serde::Serialize) -> String {
    let value = serde_json::json!(value);
    value.as_str().or(value["type"].as_str()).unwrap_or_default().to_owned()
}
