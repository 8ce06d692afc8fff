//! One turn of a host subagent: what [`super::HostRequest::Subagent`] asks, hears and says.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::Access;
use crate::model::{AttemptId, SessionId};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ChildTurn {
    /// The parent.
    pub session_id: SessionId,
    pub child_id: SessionId,
    /// Whether the child exists already, and is to be revived.
    pub resume: bool,
    pub label: String,
    pub provider: String,
    pub model: String,
    pub effort: Option<String>,
    pub max_tokens: Option<u32>,
    /// With this, the chain is asked for the model of each request.
    pub routed_as: Option<crate::model::chain::ChainRole>,
    pub persona: String,
    /// What the child is told that it may do.
    pub permissions: String,
    pub prompt: String,
    pub images: Vec<ChildImage>,
    pub dir: PathBuf,
    pub access: Access,
    /// The host's tools that the child keeps, where the host has them.
    pub host_tools: Vec<String>,
    /// Tools that we serve, through [`ChildReport::Call`].
    pub own_tools: Vec<ChildTool>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ChildImage {
    pub path: PathBuf,
    pub media_type: String,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export)]
pub struct ChildTool {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

/// `arguments` are the model's own text, which need not be JSON.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(export)]
pub enum ChildReport {
    /// The host has no room for another subagent yet.
    Queued,
    Started,
    Text {
        text: String,
    },
    /// The model streams something other than text.
    Progress,
    /// A whole message, with the tokens of its request.
    Message {
        text: String,
        input: u64,
        output: u64,
    },
    Retrying {
        failure: ChildFailure,
    },
    /// This steer has joined the conversation.
    Told {
        id: AttemptId,
    },
    ToolStarted {
        id: String,
        name: String,
        arguments: String,
    },
    ToolEnded {
        id: String,
        ok: bool,
    },
    /// To be answered with one [`ChildMessage::Result`], also after an `AbortCall`.
    Call {
        call: u32,
        name: String,
        arguments: String,
    },
    AbortCall {
        call: u32,
    },
}

#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(export)]
pub enum ChildMessage {
    /// Ends the turn in any state. The reply still comes.
    Stop,
    /// Words for the child's next step. They are dropped if the turn has ended.
    Steer {
        id: AttemptId,
        text: String,
    },
    Result {
        call: u32,
        outcome: CallOutcome,
        text: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub enum CallOutcome {
    Done,
    Failed,
    /// The turn ends with this call, and the model is not asked again.
    Final,
}

/// Sent when the child has settled and given up its place.
#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct ChildEnd {
    /// The host's word for how the turn ended (`completed`, `max-tokens`, `aborted`, `error`…), or `unstarted`.
    pub reason: String,
    pub failure: Option<ChildFailure>,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ChildFailure {
    pub code: String,
    pub message: String,
    pub status: Option<u16>,
    /// When the provider asks to be tried again.
    pub retry_after_ms: Option<f64>,
}
