//! What an endpoint says about itself, in the shapes of `GET /models`, `GET /usage` and `POST /config/test`.

use serde::Serialize;
use ts_rs::TS;

use crate::model::{Millis, Text};

/// Model names by member kind.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct Catalog {
    pub codex: Vec<String>,
    pub claude: Vec<String>,
    pub deepseek: Vec<String>,
    pub image: Vec<String>,
    /// Why a list is missing, one line per kind.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export)]
pub struct UsageReply {
    /// One for each key that is set.
    pub keys: Vec<KeyUsage>,
    pub at: Millis,
}

/// A relay's own figures for one key. What it does not report is `null`.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct KeyUsage {
    /// `gpt-llm`, `claude-llm` or `gpt-image`.
    pub id: String,
    pub label: String,
    pub ok: bool,
    pub error: Option<String>,
    pub valid: Option<bool>,
    pub balance: Option<f64>,
    pub today: Option<Spend>,
    pub totals: Option<Spend>,
    pub models: Vec<serde_json::Value>,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct Spend {
    pub date: Option<String>,
    pub requests: Option<u64>,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export)]
pub struct ConnectionTest {
    pub ok: bool,
    /// How many models the key reaches, or what is wrong and what to do.
    pub text: Text,
    pub ms: u64,
}
