//! What `codex app-server` prints, as far as we read it.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

/// A reply has an `id`, a notification a `method`, and a request to us both.
#[derive(Deserialize)]
pub struct Message {
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(default)]
    pub params: Value,
    #[serde(default)]
    pub result: Value,
    pub error: Option<Failure>,
}

#[derive(Deserialize)]
#[serde(rename_all_fields = "camelCase")]
pub enum Notification {
    #[serde(rename = "turn/started")]
    TurnStarted { turn: Turn },
    #[serde(rename = "turn/completed")]
    TurnCompleted { turn: Turn },
    #[serde(rename = "item/started")]
    ItemStarted { item: Item },
    #[serde(rename = "item/completed")]
    ItemCompleted { item: Item },
    #[serde(rename = "item/agentMessage/delta")]
    Text { delta: String },
    #[serde(
        rename = "item/commandExecution/outputDelta",
        alias = "item/reasoning/summaryTextDelta",
        alias = "item/reasoning/textDelta",
        alias = "item/fileChange/patchUpdated",
        alias = "item/mcpToolCall/progress",
        alias = "item/plan/delta",
        alias = "turn/plan/updated"
    )]
    Progress {},
    #[serde(rename = "thread/tokenUsage/updated")]
    Tokens { turn_id: String, token_usage: TokenUsage },
    #[serde(rename = "error")]
    Error { error: Failure, will_retry: bool },
}

impl Notification {
    pub fn read(method: String, params: Value) -> Option<Self> {
        serde_json::from_value(Value::Object([(method, params)].into_iter().collect())).ok()
    }
}

#[derive(Deserialize)]
pub struct Turn {
    pub id: String,
    pub status: String,
    pub error: Option<Failure>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Item {
    UserMessage {
        client_id: Option<String>,
    },
    AgentMessage {
        text: String,
    },
    CommandExecution {
        id: String,
        command: String,
        status: String,
        aggregated_output: Option<String>,
        exit_code: Option<i32>,
    },
    FileChange {
        id: String,
        changes: Vec<Change>,
        status: String,
    },
    McpToolCall {
        id: String,
        server: String,
        tool: String,
        status: String,
        #[serde(default)]
        arguments: Value,
    },
    ImageView {
        id: String,
        path: String,
    },
    WebSearch {
        id: String,
        query: String,
    },
    Reasoning,
    ContextCompaction,
}

#[derive(Deserialize)]
pub struct Change {
    pub path: PathBuf,
    pub kind: ChangeKind,
}

#[derive(Deserialize)]
pub struct ChangeKind {
    pub r#type: String,
    pub move_path: Option<PathBuf>,
}

#[derive(Deserialize)]
pub struct TokenUsage {
    /// Of the whole thread, earlier attempts too.
    pub total: Tokens,
    pub last: Tokens,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    message: String,
    additional_details: Option<String>,
    #[serde(default)]
    codex_error_info: Value,
}

impl Failure {
    pub fn words(&self) -> &str {
        self.additional_details.as_deref().unwrap_or(&self.message)
    }

    /// The HTTP status behind this failure, or the one that means the same.
    pub fn status(&self) -> Option<u16> {
        let words = self.words();
        match &self.codex_error_info {
            Value::Object(info) => info.values().find_map(|case| case["httpStatusCode"].as_u64()?.try_into().ok()),
            info if info == "unauthorized" || words.starts_with("Missing environment variable") => Some(401),
            Value::String(name) if name.ends_with("SpendLimitExceeded") => Some(402),
            Value::String(name) if name.ends_with("LimitExceeded") => Some(429),
            Value::String(name) if name.contains("Policy") || REFUSED.contains(&name.as_str()) => Some(400),
            // The body of a 400 is passed on as it came, with no class.
            _ => (words.starts_with('{') && words.contains("\"error\"")).then_some(400),
        }
    }
}

const REFUSED: [&str; 4] = ["badRequest", "modelNotFound", "contextWindowExceeded", "tooManyDenials"];

/// A line of the log on stderr.
#[derive(Deserialize)]
pub struct Log {
    pub level: String,
    pub fields: LogFields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LogFields {
    #[serde(rename = "event.name")]
    pub event: String,
    #[serde(alias = "error")]
    pub message: String,
    pub call_id: String,
    pub tool_name: String,
    pub arguments: String,
    pub output: String,
    /// Of a request that will be repeated after `delay`.
    pub http_status_code: Option<u16>,
    pub delay: String,
}

/// Our requests are named by their method, since each is sent once, or its reply does not matter.
pub fn request(method: &str, params: Value) -> Value {
    json!({"id": method, "method": method, "params": params})
}
