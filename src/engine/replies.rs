//! The replies of the routes that the views read.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::config::Settings;
use crate::model::{Code, Roster, SessionView, Text, Usage};

/// Any reply whose status is not 200. `error` follows `Accept-Language`.
#[derive(Serialize, TS)]
#[ts(export)]
pub struct ErrorReply {
    pub error: String,
    pub code: Code,
}

/// `GET /state`, and every write to the roster.
#[derive(Serialize, TS)]
#[ts(export)]
pub struct StateReply {
    pub state: State,
    pub config: ConfigView,
    /// Present when the request names a `sessionId`, in its query or its body.
    pub session: Option<SessionView>,
    /// Files or settings that cannot be used, each with its name and cause. While there are any, writes may fail.
    pub problems: Vec<Text>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct State {
    #[serde(flatten)]
    pub roster: Roster,
    /// By member id.
    pub usage: BTreeMap<String, Usage>,
    /// The rest is for scripts written for the JavaScript plugin: recent history in its shapes.
    #[serde(flatten)]
    #[ts(skip)]
    pub history: serde_json::Map<String, Value>,
}

/// `config` in the replies of `/state` and `/config`.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ConfigView {
    #[serde(flatten)]
    pub settings: Settings,
    pub has_codex_token: bool,
    pub has_claude_key: bool,
    pub has_image_key: bool,
    pub has_proxy: bool,
    pub claude_base_from_profile: Option<String>,
    pub codex_base_from_profile: Option<String>,
    /// Another name of `reuseAgents`.
    pub reuse_children: bool,
    /// `page` once anything was set there, else `profile`.
    pub source: &'static str,
}

/// `POST /members/prune` and `/groups/prune-archived`, and with `dryRun` the two deletes.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct PruneReply {
    pub removed: Vec<Removed>,
    pub kept: usize,
    pub dry_run: bool,
}

#[derive(Serialize, TS)]
#[ts(export)]
pub struct Removed {
    pub id: String,
    pub name: String,
}

/// `GET /roles/missing`: the programs that each role needs and this machine lacks, by role id.
#[derive(Serialize, TS)]
#[ts(export)]
pub struct MissingReply {
    pub missing: BTreeMap<String, Vec<String>>,
}

/// `GET /diff`
#[derive(Serialize, TS)]
#[ts(export)]
pub struct DiffReply {
    /// In git's unified format.
    pub diff: String,
    /// Whether its end is missing.
    pub cut: bool,
}
