//! Everything `js/host` can ask of the engine. Each case names its reply.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::config::Env;
use crate::model::{Lang, SessionId};

/// The largest request body, in bytes.
pub const MAX_BODY: usize = 8 << 20;

#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct Options {
    /// `$DSH_HOME`.
    pub home: PathBuf,
    /// The plugin's `config` in the profile.
    pub profile: Value,
    pub env: Env,
    /// Whether the host exits when its agent stops answering, so that no work can go on in the background.
    pub headless: bool,
}

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(export)]
pub enum Call {
    /// Sent once, when the host port can serve secrets. Recovers and imports. Reply: `null`.
    Start,
    /// The event names its reply.
    Chain { session_id: SessionId, event: super::chain::ChainEvent },
    /// The role chain could not register. Reply: `null`.
    ChainOff { cause: String },
    /// Reply: [`HttpReply`].
    Http(HttpCall),
    /// The response of [`HttpReply::Events`] has closed. Reply: `null`.
    CloseStream { stream: u32 },
    /// Reply: [`ToolReply`].
    Tool(ToolCall),
    /// The user stopped the turn that made this tool call. The call itself then returns. Reply: `null`.
    AbortTool { session_id: SessionId, call_id: String },
    /// `/<name> <input>`. Reply: the text to show.
    Command { session_id: SessionId, name: String, input: String },
    /// A root session's agent was created; `blank` if nobody has spoken in it yet. Reply: `null`.
    SessionOpened { session_id: SessionId, blank: bool },
    /// The host stops all of a session's activity. Replies `null` when its runs have ended.
    SessionStopped { session_id: SessionId },
    /// Replies `null` when nothing of the session's is running or waits to be told.
    Linger { session_id: SessionId },
    /// The host's whole list of archived sessions. Reply: `null`.
    Archived { session_ids: Vec<SessionId> },
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct HttpCall {
    pub method: String,
    /// The path and query, with the `/council/api` prefix.
    pub url: String,
    pub content_type: Option<String>,
    pub accept_language: Option<String>,
    pub last_event_id: Option<String>,
    /// The header `x-role-chain`.
    pub role_chain: Option<String>,
    /// `null` if it was longer than [`Manifest::max_body`].
    pub body: Option<String>,
    /// A number unique to this request. If it opens an event stream, frames carry it, and may precede the reply.
    pub stream: u32,
}

#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(export)]
pub enum HttpReply {
    Json {
        status: u16,
        body: String,
    },
    /// Without `inline` the browser is told to download it.
    File {
        path: PathBuf,
        content_type: String,
        inline: bool,
    },
    /// Text that the browser is told to save under `name`.
    Download {
        name: String,
        content_type: String,
        body: String,
    },
    /// Keep the response open as `text/event-stream`.
    Events,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ToolCall {
    pub session_id: SessionId,
    pub call_id: String,
    pub turn: Option<u64>,
    pub name: String,
    pub arguments: Value,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct ToolReply {
    pub value: Value,
    /// What the model reads.
    pub text: String,
}

/// Questions from the host's synchronous hooks. They are answered from memory.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(export)]
pub enum Query {
    /// Reply: [`Manifest`].
    Manifest,
    /// Reply: [`super::chain::ChainManifest`].
    Chain,
    /// A tool call of a root session in the role chain. Reply: why not, or `null`.
    ChainGuard { role: crate::model::chain::ChainRole, tool: String },
    /// Reply: [`SessionSetup`].
    Session { session_id: SessionId },
    /// A tool call of a root session, or of a descendant that is not our member. Reply: why not, or `null`.
    Guard { session_id: SessionId, tool: String, last_user_message: String },
    /// A tool call of one of our `deepseek` members. Reply: why not, or `null`.
    MemberGuard { child_id: SessionId, tool: String, arguments: Value },
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Manifest {
    pub tools: Vec<ToolDefinition>,
    pub commands: Vec<CommandDefinition>,
    pub max_body: usize,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct ToolDefinition {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct CommandDefinition {
    pub name: String,
    pub description: String,
    pub hint: String,
}

/// What a root session gets from us. In solo mode that is nothing.
#[derive(Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct SessionSetup {
    pub tools: Vec<String>,
    pub prompt: String,
    /// Whether it has a run going.
    pub busy: bool,
}

impl HttpCall {
    pub fn lang(&self) -> Lang {
        if self.accept_language.as_ref().is_some_and(|tags| tags.starts_with("en")) { Lang::En } else { Lang::Zh }
    }
}
