//! The role tools and their support tools, as models see them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::catalog::DUTIES;
use crate::flow::schema::plain;
use crate::flow::tools::Definition;
use crate::model::ROLE_TOOLS;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoleCall {
    /// A short label.
    pub description: String,
    /// The whole job. It sees none of this conversation.
    pub prompt: String,
    pub run_in_background: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoleTask {
    /// A role tool's name.
    pub role: String,
    pub prompt: String,
    pub description: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Pipeline {
    Code,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunCall {
    /// 1 to 16. Readers run at once, writers in turn.
    pub tasks: Option<Vec<RoleTask>>,
    /// In place of tasks: write, review, fix, review again, document.
    pub pipeline: Option<Pipeline>,
    /// The pipeline's request.
    pub prompt: Option<String>,
    /// Default 2.
    #[serde(rename = "maxFixes")]
    pub max_fixes: Option<u8>,
    /// Default true.
    pub doc: Option<bool>,
    pub run_in_background: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoteAction {
    Add,
    Get,
    List,
    Remove,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoteCall {
    pub action: NoteAction,
    /// A name, or a note's id. Adding under a name replaces that note.
    pub key: Option<String>,
    pub text: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatCall {
    pub role: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnvCall {
    pub refresh: Option<bool>,
}

pub const SUPPORT: [Definition; 4] = [
    ("team_run", "Run several roles at once, or the reviewed code pipeline.", plain::<RunCall>),
    ("team_note", "The workspace's blackboard, shared by all roles and members.", plain::<NoteCall>),
    ("team_stat", "Runs, failures, tokens and time of each role in this session.", plain::<StatCall>),
    ("team_env", "Check what the roles need on this machine.", plain::<EnvCall>),
];

pub fn definitions() -> impl Iterator<Item = Definition> {
    ROLE_TOOLS
        .into_iter()
        .zip(DUTIES)
        .map(|(name, duty)| -> Definition { (name, duty.about, plain::<RoleCall>) })
        .chain(SUPPORT)
}
