//! Finds the JSON objects in a model's prose.

use std::ops::Range;

use serde_json::{Map, Value};

/// Bounds the work on text that is full of braces that never close.
const MAX_UNCLOSED: usize = 64;
const MAX_DEPTH: usize = 32;

pub struct Found {
    pub span: Range<usize>,
    pub object: Map<String, Value>,
}

#[derive(Default)]
pub struct Scan {
    /// The outermost objects, in order.
    pub objects: Vec<Found>,
    /// Where an object with a quoted key opens and never closes, as in an answer that was cut off.
    pub unclosed: Vec<usize>,
}

pub fn scan(text: &str) -> Scan {
    let mut scan = Scan::default();
    let mut from = 0;
    while scan.unclosed.len() < MAX_UNCLOSED
        && let Some((offset, brace)) = text[from..].match_indices(['{', '｛']).next()
    {
        let start = from + offset;
        from = start + brace.len();
        if !text[from..].trim_start().starts_with(['"', '“', '\'']) {
            continue;
        }
        let mut exact = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        if let Some(Ok(object)) = exact.next() {
            from = start + exact.byte_offset();
            scan.objects.push(Found { span: start..from, object });
            continue;
        }
        let Some((length, json)) = balanced(&text[start..]) else {
            scan.unclosed.push(start);
            continue;
        };
        // Even a malformed object is passed over whole: what it quotes is not the model's own answer.
        from = start + length;
        if let Ok(Value::Object(object)) = jsonc_parser::parse_to_serde_value(&json, &Default::default()) {
            scan.objects.push(Found { span: start..from, object });
        }
    }
    scan
}

/// `text` without its objects and the fences around them.
pub fn prose(text: &str) -> String {
    let mut parts = Vec::new();
    let mut from = 0;
    for Found { span, .. } in scan(text).objects {
        let before = text[from..span.start].trim_end();
        let fenced = before.strip_suffix("```json").or(before.strip_suffix("```"));
        let after = text[span.end..].trim_start();
        parts.push(fenced.unwrap_or(before).trim());
        from = text.len() - after.strip_prefix("```").filter(|_| fenced.is_some()).unwrap_or(after).len();
    }
    parts.push(text[from..].trim());
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// The length of the object that `text` starts with, and that object with half-width punctuation between its strings.
fn balanced(text: &str) -> Option<(usize, String)> {
    let mut json = String::new();
    let mut depth = 0;
    let mut chars = text.char_indices();
    while let Some((at, char)) = chars.next() {
        match half_width(char) {
            quote @ ('"' | '“' | '\'') => {
                let closer = if quote == '“' { '”' } else { quote };
                json.push('"');
                loop {
                    match chars.next()? {
                        (_, '\\') => json.extend(['\\', chars.next()?.1]),
                        (_, char) if char == closer && ends_value(chars.as_str()) => break,
                        (_, '"') => json.push_str("\\\""),
                        (_, '\n') => json.push_str("\\n"),
                        (_, '\t') => json.push_str("\\t"),
                        (_, '\r') => {}
                        (_, char) => json.push(char),
                    }
                }
                json.push('"');
            }
            mark => {
                json.push(mark);
                match mark {
                    '{' | '[' if depth == MAX_DEPTH => return None,
                    '{' | '[' => depth += 1,
                    '}' | ']' if depth == 1 => return Some((at + char.len_utf8(), json)),
                    '}' | ']' => depth -= 1,
                    _ => {}
                }
            }
        }
    }
    None
}

/// Models also quote words inside a string, so a quote closes the string only where JSON goes on after it.
fn ends_value(rest: &str) -> bool {
    let mut marks = rest.chars().filter(|char| !char.is_whitespace()).map(half_width);
    match marks.next() {
        Some(',') => matches!(marks.next(), Some('“' | '"' | '\'' | '}' | ']')),
        next => matches!(next, Some(':' | '}' | ']')),
    }
}

fn half_width(char: char) -> char {
    match char {
        '｛' => '{',
        '｝' => '}',
        '［' | '【' => '[',
        '］' | '】' => ']',
        '：' => ':',
        '，' => ',',
        '＂' => '"',
        '\u{3000}' | '\u{a0}' => ' ',
        other => other,
    }
}
