//! The tools and the prompt that a session in council mode gets.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::plan::{Assignment, Staffing};
use super::schema::plain;
use crate::model::{Group, Kind, Roster};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Delegate {
    /// The user's request in their own words, with any context from this conversation that it needs.
    pub request: Option<String>,
    /// Only when the user said who does what. Without it the commander plans.
    pub assignments: Option<Vec<Assignment>>,
    /// Members to add for this run.
    pub staffing: Option<Vec<Staffing>>,
    /// Return at once. You are told when the run ends.
    pub background: Option<bool>,
    /// Given assignments always bypass the planner; the flag that once asked for it changes nothing.
    #[schemars(skip)]
    pub bypass_planner: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MemberAction {
    List,
    Create,
    Update,
    Delete,
    Prune,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct MemberTool {
    pub action: MemberAction,
    pub id: Option<String>,
    pub name: Option<String>,
    pub kind: Option<Kind>,
    pub model: Option<String>,
    pub role_id: Option<String>,
    /// A directory inside this session's workspace.
    pub cwd: Option<String>,
    /// Keep the member's conversation between tasks.
    pub persistent: Option<bool>,
    /// For prune: only list who would go.
    pub dry_run: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RoleAction {
    List,
    Create,
    Update,
    Delete,
    Assign,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RoleTool {
    pub action: RoleAction,
    pub id: Option<String>,
    pub name: Option<String>,
    pub prompt: Option<String>,
    pub color: Option<String>,
    pub kind: Option<Kind>,
    pub model: Option<String>,
    /// For assign: who gets the role.
    pub member_id: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PolicyAction {
    Get,
    Set,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PolicyTool {
    pub action: PolicyAction,
    pub max_rework: Option<u8>,
    pub require_prelim: Option<bool>,
    pub require_commander: Option<bool>,
    /// The acceptance standard.
    pub standard: Option<String>,
    pub commander_prompt: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Collect {
    /// Default: this session's latest run.
    pub run_id: Option<String>,
    /// How long to wait for it to end, 0 to 600.
    pub wait_seconds: Option<f64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TellTool {
    #[serde(alias = "message")]
    pub text: String,
    /// A member's name or id, or a role's name. Default: the one that is working.
    pub member: Option<String>,
    /// A run's id. Default: every run that is going.
    #[serde(alias = "runId")]
    pub call_id: Option<String>,
}

/// Name, description and parameters.
pub type Definition = (&'static str, &'static str, fn() -> Value);

/// Every tool of every way.
pub fn definitions() -> impl Iterator<Item = Definition> {
    TOOLS
        .into_iter()
        .chain(super::team::tools::TOOLS)
        .chain(super::roles::tools::definitions())
        .chain([super::team::budget::TOOL])
        .chain(super::chain::matrix::definitions())
}

pub const TOOLS: [Definition; 7] = [
    (
        "council_delegate",
        "Hand work to the group. The commander splits it, members work in parallel, each result is reviewed and \
         reworked if rejected. Returns a receipt that says what was accepted.",
        plain::<Delegate>,
    ),
    (
        "council_tell",
        "Pass the user's words to one member (@name): in mid-turn if it is working, else as a new task.",
        plain::<TellTool>,
    ),
    ("council_member", "List or change this group's members.", plain::<MemberTool>),
    ("council_role", "List or change roles, or give one to a member.", plain::<RoleTool>),
    ("council_policy", "Read this group's review policy, or change it when the user asks.", plain::<PolicyTool>),
    ("council_collect", "Get the state or the receipt of a run.", plain::<Collect>),
    ("council_status", "List this group's members and the runs that are going.", plain::<Status>),
];

/// The system prompt section. It changes only with the roster, so that the provider's cache keeps hitting.
pub fn mandate(roster: &Roster, group: &Group, strict: bool) -> String {
    let members = roster.members_of(group).map(|member| {
        let role = roster.role_of(member).map_or("no role", |role| &role.name);
        format!("{} ({role}, {})", member.name, member.kind)
    });
    let members = members.collect::<Vec<_>>().join("; ");
    let roles = roster.roles.iter().map(|role| role.name.as_str()).collect::<Vec<_>>().join(", ");
    let guard = if strict {
        " Your own file-writing tools are blocked unless the user tells you to do it yourself."
    } else {
        ""
    };
    format!(
        "# Council mode (小组模式)\n\
         You speak for a group of agents. Answer questions yourself, but hand anything that makes or changes \
         something to the group: call council_delegate once, with the user's words as `request`. Members do not see \
         this conversation, so add the context they need.{guard}\n\
         The user watches the work in the group chat. Afterwards sum up the receipt briefly, in the user's language. \
         Never present work as done if the receipt says it was not accepted, and do not delegate it again unasked.\n\
         Members: {members}\n\
         Roles that can be staffed: {roles}"
    )
}
