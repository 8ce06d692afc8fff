//! What people edit: roles, members and groups, in the shape of `council.json`.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::{CommandLine, GroupId, MemberId, Millis, RoleId, SessionId};

/// Keys we do not know. They survive a load and a save.
pub type Extra = Map<String, Value>;

/// The agent framework a member runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Kind {
    Codex,
    Claude,
    Deepseek,
    Image,
    // It needs a command, which only the user can give, so models are not offered it.
    #[schemars(skip)]
    Acp,
    // Found in imported rosters: an `acp` member whose command is `gemini --acp`.
    #[schemars(skip)]
    Gemini,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a role does for the group besides its own work. It stays with the role through a rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Duty {
    Commander,
    Reviewer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(export, optional_fields)]
pub struct Role {
    pub id: RoleId,
    pub name: String,
    #[serde(default)]
    pub prompt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    /// The kind and model of a member staffed for this role.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duty: Option<Duty>,
    /// Programs that the role's work needs on PATH.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<Vec<String>>,
    #[serde(flatten)]
    #[ts(skip)]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(export, optional_fields)]
pub struct Member {
    pub id: MemberId,
    pub name: String,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// One of the host's own providers. It outranks the key and base of the member's kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// How an `acp` member's agent is started, and with which variables. See [`super::Launch`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<CommandLine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<super::Variables>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role_id: Option<RoleId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// A model chose `cwd`, so it counts only inside the session's workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd_by_model: Option<bool>,
    /// A file name under `/council/api/image/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub avatar: Option<String>,
    /// Whether the member keeps its conversation from one task to the next. Absent: as its kind does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persistent: Option<bool>,
    /// Names from the `mcpServers` setting. Only the user sets them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp: Option<Vec<String>>,
    /// Who takes its task over, in order, when its endpoint is limited or down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallbacks: Option<Vec<MemberId>>,
    /// Staffed for one run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ephemeral: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Millis>,
    #[serde(flatten)]
    #[ts(skip)]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(export, optional_fields)]
pub struct Group {
    pub id: GroupId,
    pub name: String,
    #[serde(default)]
    pub member_ids: Vec<MemberId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// The session that gets this group back when it leaves solo mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_session_id: Option<SessionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archived: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archived_at: Option<Millis>,
    /// Put in front of every image prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<String>,
    /// Who looks at images first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer_id: Option<MemberId>,
    /// Default 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_rework: Option<u8>,
    /// Default true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub require_prelim: Option<bool>,
    /// Default true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub require_commander: Option<bool>,
    /// The acceptance standard, shown to members and reviewers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standard: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commander_prompt: Option<String>,
    /// Whether staffed members leave when their run ends. Default true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto_prune: Option<bool>,
    /// Whether a plan waits for the user before any of it starts. Default false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approve_plan: Option<bool>,
    /// For all its runs together, since the user last reset the count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<super::Cap>,
    /// For each of its runs. It outranks the setting of that name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_budget: Option<super::Cap>,
    #[serde(flatten)]
    #[ts(skip)]
    pub extra: Extra,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, optional_fields)]
pub struct Roster {
    pub roles: Vec<Role>,
    pub members: Vec<Member>,
    pub groups: Vec<Group>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_group_id: Option<GroupId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Mode {
    #[default]
    Solo,
    Council,
    Team,
}
