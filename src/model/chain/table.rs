//! `.dsh/role-chain.json` as it was understood.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ChainRole, Moment, RoundLimits};
use crate::model::{SessionId, Text};

/// Whose agent plays a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Player {
    #[serde(alias = "builtin")]
    Deepseek,
    Codex,
    Claude,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(export, optional_fields)]
pub struct RoleRoute {
    /// codex or claude runs that CLI, for code and review only. It needs no provider or model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Player>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
}

impl RoleRoute {
    pub fn is_cli(&self) -> bool {
        matches!(self.kind, Some(Player::Codex | Player::Claude))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[ts(export, rename = "ReusePolicy")]
pub enum Reuse {
    Persistent,
    Family,
    Fresh,
}

/// The entries that can be used. Each of the others has a line in `errors`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub exists: bool,
    /// Whether the file as a whole cannot be read.
    pub broken: bool,
    pub paused: bool,
    pub roles: BTreeMap<ChainRole, RoleRoute>,
    pub reuse: BTreeMap<ChainRole, Reuse>,
    pub limits: RoundLimits,
    pub errors: Vec<Text>,
}

impl Table {
    pub fn enabled(&self) -> bool {
        !self.paused && !self.broken
    }

    pub fn route(&self, role: ChainRole) -> Option<&RoleRoute> {
        self.roles.get(&role).filter(|_| self.enabled())
    }

    pub fn policy(&self, role: ChainRole) -> Reuse {
        self.reuse.get(&role).copied().unwrap_or(match role {
            ChainRole::Plan | ChainRole::Work => Reuse::Persistent,
            ChainRole::Code => Reuse::Family,
            ChainRole::Review => Reuse::Fresh,
        })
    }
}

/// A root session on one of the four presets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChainSession {
    pub role: ChainRole,
    /// Canonical.
    pub project: std::path::PathBuf,
    /// Whether the user picked its model, which ends routing for good.
    pub manual: bool,
    /// The route that its last request took.
    pub applied: Option<RoleRoute>,
    /// What it ran on before it was first routed.
    pub unrouted: Option<RoleRoute>,
    /// Those that it dispatched, and theirs.
    pub agents: Vec<ChainAgent>,
}

impl ChainSession {
    pub fn new(role: ChainRole, project: std::path::PathBuf) -> Self {
        Self { role, project, manual: false, applied: None, unrouted: None, agents: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChainAgent {
    pub key: String,
    pub role: ChainRole,
    pub family: Option<String>,
    /// Also its id as a member.
    pub child_id: SessionId,
    pub parent_session_id: SessionId,
    pub policy: Reuse,
    pub created_at: Moment,
    pub last_used_at: Moment,
    pub uses: u64,
    pub last_round_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct ProviderModels {
    pub provider: String,
    pub name: String,
    pub models: Vec<ModelInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, optional_fields)]
pub struct ModelInfo {
    pub id: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub efforts: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_effort: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ModelCatalog {
    pub providers: Vec<ProviderModels>,
    pub catalog_errors: Vec<String>,
}
