//! JSON as people save it: comments, trailing commas, a byte order mark. A save changes only what changed.

use std::collections::HashSet;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use crate::model::Text;

pub fn decode_text(bytes: &[u8]) -> Result<String, Text> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line = line_of(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default());
        return Err(text!(
            "第 {line} 行不是 UTF-8 文本，请用 UTF-8 编码另存",
            "line {line} is not UTF-8; save the file as UTF-8"
        ));
    }
    Ok(mend_surrogates(text.into_owned()))
}

/// JavaScript that cuts a string through an emoji writes half of it, as `\ud83d`. That is valid JSON and no character.
fn mend_surrogates(mut text: String) -> String {
    let unit = |text: &str, at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut from = 0;
    while let Some(at) =
        text.as_bytes().get(from..).and_then(|rest| rest.iter().position(|byte| *byte == b'\\')).map(|at| from + at)
    {
        from = at + 2;
        match (unit(&text, at), unit(&text, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => from = at + 12,
            (Some(0xd800..=0xdfff), _) => text.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    text
}

fn line_of(text: &str, at: usize) -> usize {
    text[..at].matches('\n').count() + 1
}

pub fn parse(text: &str) -> Result<Value, Text> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).map_err(|cause| {
        let (line, column, kind) = (cause.line_display(), cause.column_display(), cause.kind());
        let found: String = text.get(cause.range().start..).and_then(|rest| rest.chars().next()).into_iter().collect();
        text!("第 {line} 行第 {column} 列（{found}）：{kind}", "line {line}, column {column} ({found}): {kind}")
    })?;
    let root = parsed.value.ok_or_else(|| text!("文件是空的", "the file is empty"))?;
    check_keys(text, &root)?;
    Ok(root.into())
}

/// A key that is given twice has no one meaning.
fn check_keys(text: &str, value: &ast::Value) -> Result<(), Text> {
    match value {
        ast::Value::Array(array) => array.elements.iter().try_for_each(|element| check_keys(text, element)),
        ast::Value::Object(object) => {
            let mut seen = HashSet::new();
            object.properties.iter().try_for_each(|property| {
                let key = property.name.as_str();
                if !seen.insert(key) {
                    let line = line_of(text, property.name.start());
                    return Err(text!("第 {line} 行：{key} 出现了两次", "line {line}: {key} is given twice"));
                }
                check_keys(text, &property.value)
            })
        }
        _ => Ok(()),
    }
}

/// `text` with the difference between `old` and `new` made in it. Whatever neither of them knows stays.
pub fn rewrite(text: &str, old: &Value, new: &Value) -> Option<String> {
    let root = CstRootNode::parse(text, &Default::default()).ok()?;
    patch(&root.value()?, old, new).then(|| root.to_string())
}

/// Whether the node could be changed in place. If not, its parent replaces it.
fn patch(node: &CstNode, old: &Value, new: &Value) -> bool {
    match (old, new, node.as_object(), node.as_array()) {
        (Value::Object(old), Value::Object(new), Some(object), _) => {
            old.keys()
                .filter(|key| !new.contains_key(*key))
                .filter_map(|key| object.get(key))
                .for_each(|gone| gone.remove());
            for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
                match object.get(key) {
                    None => drop(object.append(key, input(value))),
                    Some(property) => {
                        if !property.value().zip(old.get(key)).is_some_and(|(node, old)| patch(&node, old, value)) {
                            property.set_value(input(value));
                        }
                    }
                }
            }
            true
        }
        // Lists of things with ids only ever lose items, change them, or gain them at the end.
        (Value::Array(old), Value::Array(new), _, Some(array))
            if old.iter().chain(new).all(|item| item["id"].is_string()) =>
        {
            let same = |a: &Value, b: &Value| a["id"] == b["id"];
            for (node, old) in array.elements().into_iter().zip(old) {
                match new.iter().find(|new| same(new, old)) {
                    Some(new) => drop(patch(&node, old, new)),
                    None => node.remove(),
                }
            }
            for added in new.iter().filter(|new| !old.iter().any(|old| same(new, old))) {
                array.append(input(added));
            }
            true
        }
        _ => false,
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(bool) => CstInputValue::Bool(*bool),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
