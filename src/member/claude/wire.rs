//! What `claude --output-format stream-json` prints, as far as we read it.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    System(System),
    StreamEvent {
        event: Event,
    },
    /// One finished block of a reply. An API error comes in this form too, and is not speech.
    Assistant {
        message: Blocks,
        error: Option<String>,
    },
    User {
        message: Blocks,
        #[serde(default)]
        tool_result_meta: Value,
        #[serde(default)]
        tool_use_result: Value,
        uuid: Option<String>,
    },
    ControlResponse {
        response: Value,
    },
    ControlRequest {
        request_id: String,
        request: Value,
    },
    Result(Box<Ending>),
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum System {
    Init {
        session_id: String,
        sandbox_enabled: Option<bool>,
    },
    ApiRetry {
        error_status: Option<u16>,
        error: String,
        retry_delay_ms: Option<f64>,
        attempt: Option<u32>,
        max_retries: Option<u32>,
    },
    PermissionDenied {
        tool_use_id: String,
        message: String,
    },
    CompactBoundary,
}

/// The API's own stream. Its `ping` is left out on purpose.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    MessageStart { message: Started },
    ContentBlockDelta { delta: Delta },
    MessageDelta { usage: Tokens },
}

#[derive(Deserialize)]
pub struct Started {
    pub usage: Tokens,
}

#[derive(Deserialize)]
pub struct Delta {
    /// Absent in reasoning and in a tool's arguments.
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub struct Blocks {
    pub content: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        #[serde(default)]
        content: Value,
        is_error: Option<bool>,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Tokens {
    pub fn input(&self) -> u64 {
        let parts = [self.input_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens];
        parts.into_iter().flatten().fold(0, u64::saturating_add)
    }

    pub fn output(&self) -> u64 {
        self.output_tokens.unwrap_or(0)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Ending {
    /// `subtype` says `success` even when this is set.
    pub is_error: bool,
    pub result: Option<String>,
    pub errors: Vec<String>,
    pub terminal_reason: Option<String>,
    pub startup_failure_reason: Option<String>,
    pub api_error_status: Option<u16>,
    pub structured_output: Option<Value>,
    /// Of this turn.
    pub usage: Tokens,
    /// Of this turn, while `total_cost_usd` is of the whole conversation.
    model_usage_since_last_result: Option<HashMap<String, Price>>,
    total_cost_usd: Option<f64>,
}

#[derive(Deserialize)]
struct Price {
    #[serde(rename = "costUSD")]
    cost: Option<f64>,
    #[serde(rename = "costBasis")]
    basis: Option<String>,
}

impl Ending {
    /// Claude makes up a price for a model that it does not know.
    pub fn cost(&self, resumed: bool) -> Option<f64> {
        let known = |price: &Price| price.cost.filter(|_| price.basis.as_deref() != Some("unknown"));
        let cost = match &self.model_usage_since_last_result {
            Some(prices) => Some(prices.values().filter_map(known).sum()),
            None => self.total_cost_usd.filter(|_| !resumed),
        };
        cost.filter(|cost| *cost > 0.0)
    }
}
