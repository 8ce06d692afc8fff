//! The parts of Agent Client Protocol 1 that we read. Each field may be missing, and unknown ones are ignored.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

pub const VERSION: u64 = 1;

/// Only one request is open at a time, so its method serves as its id.
pub fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub id: Option<Value>,
    pub method: Option<String>,
    pub params: Value,
    pub result: Value,
    pub error: Option<Failure>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub code: i64,
    pub message: String,
    pub data: Value,
}

#[derive(Deserialize)]
#[serde(tag = "sessionUpdate", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Update {
    AgentMessageChunk {
        content: Value,
        message_id: Option<String>,
        #[serde(default, rename = "_meta")]
        meta: Value,
    },
    AgentThoughtChunk {
        content: Value,
    },
    #[serde(alias = "tool_call_update")]
    ToolCall(Box<ToolCall>),
    Plan {},
    #[serde(rename = "usage_update")]
    Usage {
        used: u64,
        cost: Option<Cost>,
    },
}

/// The first word of a call and each later one, which has only what changed.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ToolCall {
    pub tool_call_id: String,
    pub title: Option<String>,
    pub name: Option<String>,
    pub kind: Option<String>,
    pub status: Option<String>,
    pub content: Option<Vec<Value>>,
    pub locations: Option<Vec<Location>>,
    pub raw_input: Option<Value>,
    pub raw_output: Option<Value>,
}

#[derive(Deserialize)]
pub struct Location {
    pub path: PathBuf,
}

/// Of the whole session so far.
#[derive(Deserialize)]
pub struct Cost {
    pub amount: f64,
    pub currency: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Tokens {
    pub total_tokens: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub thought_tokens: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Permission {
    pub tool_call: ToolCall,
    pub options: Vec<Choice>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    pub option_id: String,
    pub kind: String,
}
