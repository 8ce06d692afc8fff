use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::ChildTurn;
use crate::model::SessionId;

/// What the core asks of the host. Each case names its reply.
#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(export)]
pub enum HostRequest {
    /// Loads the session if need be. Reply: [`HostSession`], or `null` if there is no such session.
    Session { session_id: SessionId },
    /// Reply: the value stored in the host's credentials, or `null`.
    Secret { name: String },
    /// Reply: the value in the host's credentials or environment, or `null`. One that a project's `.env` set is `null`.
    UserSecret { name: String },
    /// Stores a credential, or removes it when `value` is `null`. Reply: `null`.
    StoreSecret { name: String, value: Option<String> },
    /// Reply: [`HostProvider`]`[]`.
    Providers,
    /// Reply: [`ProviderEndpoint`], or `null` if there is no such provider.
    ProviderEndpoint { provider: String },
    /// Reply: [`Wallet`]`[]` of the DeepSeek account, or `null` if nobody is signed in.
    Balance,
    /// Makes a directory one of the host's workspaces. Reply: `null`.
    RegisterWorkspace { path: PathBuf },
    /// Shows the user a question card. Reply: the option they chose, or `null` if they chose none.
    Ask { session_id: SessionId, question: String, detail: String, options: Vec<String> },
    /// The same with all that a card can hold. Reply: [`CardAnswer`], or `null` in a profile that cannot ask.
    Card { session_id: SessionId, card: Card },
    /// Reply: [`crate::model::chain::ModelCatalog`].
    Models,
    /// Fails if the host cannot serve the model. Reply: [`crate::model::chain::ModelInfo`].
    Model { provider: String, model: String },
    /// Reply: the paths of the host's workspaces, the last used first.
    Workspaces,
    /// Starts a turn of the session's own agent. Reply: `null`.
    Wake { session_id: SessionId, summary: String, text: String },
    /// Gives the session's own agent these, in order: at its next step if it is running. Reply: `null`.
    Deliver { session_id: SessionId, notices: Vec<HostNotice> },
    /// Replies `null` when the session's own agent has nothing more to say.
    Idle { session_id: SessionId },
    /// Reply: whether the host would show this model a picture.
    SeesImages { provider: String, model: String },
    /// Starts a job of the session's. Reports [`JobReport`]s, and takes one [`JobEnd`]. Reply: `null`.
    Job { session_id: SessionId, label: String },
    /// Wraps `argv` in the host's sandbox, rooted at `dir`. Fails where there is none. Reply: [`Confinement`].
    Confine { session_id: SessionId, dir: PathBuf, access: Access, argv: Vec<String> },
    /// Reports [`super::ChildReport`]s and takes [`super::ChildMessage`]s. Reply: [`super::ChildEnd`].
    Subagent(Box<ChildTurn>),
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct HostNotice {
    pub id: String,
    pub summary: String,
    pub text: String,
    /// If so, it is left out where the session holds a message with this id.
    pub doubtful: bool,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Confinement {
    /// The sandbox's program and options, then the `argv` that was given.
    pub argv: Vec<String>,
    /// What a command prints when this sandbox refuses it something, in lower case.
    pub denial_signatures: Vec<String>,
}

/// A session's permission mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export)]
pub enum Access {
    ReadOnly,
    WorkspaceWrite,
    DangerFullAccess,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct HostSession {
    pub workspace: PathBuf,
    pub access: Access,
    /// The provider and model that the session's own agent uses.
    pub provider: Option<String>,
    pub model: Option<String>,
    #[serde(default)]
    pub effort: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct HostProvider {
    pub id: String,
    pub name: String,
    pub models: Vec<String>,
}

#[derive(Deserialize, TS)]
#[ts(export)]
pub struct ProviderEndpoint {
    pub base: Option<String>,
    pub key: Option<String>,
    /// The protocol as the host names it, such as `openai-completions`.
    pub api: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Wallet {
    pub currency: String,
    pub balance: f64,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export, optional_fields)]
pub struct Card {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    pub question: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub options: Vec<CardOption>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export, optional_fields)]
pub struct CardOption {
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Clone, Debug, Deserialize, TS)]
#[ts(export, optional_fields)]
pub struct CardAnswer {
    pub selected: Vec<String>,
    /// What the user typed.
    pub custom: Option<String>,
}

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "lowercase")]
#[ts(export)]
pub enum JobReport {
    Started { id: String },
    Killed,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct JobEnd {
    /// `completed`, `killed` or `failed`.
    pub status: &'static str,
    pub result: String,
}
