//! The team runtime's tools, as models see them.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::flow::schema::plain;
use crate::flow::tools::Definition;
use crate::model::{Kind, TaskStatus};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Create {
    pub name: String,
    /// The team's goal. Every member is told it.
    pub description: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberAdd {
    pub name: String,
    /// Free text, or a role tool's name for that role's tools and model.
    pub role: Option<String>,
    /// Default: deepseek, on your own model.
    pub kind: Option<Kind>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberRemove {
    pub name: String,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateTask {
    pub subject: String,
    pub description: Option<String>,
    /// Ids of tasks that must be completed first. Their results are handed on.
    pub dependencies: Option<Vec<String>>,
    /// A member or "captain". Default: the first member that is free.
    pub assignee: Option<String>,
    /// Shell commands that must exit 0 on the work.
    pub checks: Option<Vec<String>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClaimTask {
    pub task_id: String,
    /// Captain only: claim it for this member.
    pub assignee: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateTask {
    pub task_id: String,
    /// Needed unless the captain cancels a pending task.
    pub attempt_id: Option<String>,
    pub status: Option<TaskStatus>,
    pub output: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReassignTask {
    pub task_id: String,
    /// A free member, or "captain". Without it, the task waits for its last owner.
    pub assignee: Option<String>,
    /// Told to the new owner.
    pub reason: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendMessage {
    /// A member, "captain", or a role's subagentId.
    pub to: String,
    pub content: String,
    /// Whether you need an answer. A member's task then waits for it when its turn ends.
    pub wait_for_reply: Option<bool>,
    #[schemars(skip)]
    pub from: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Only this task, with its whole output.
    pub task_id: Option<String>,
    pub status: Option<TaskStatus>,
    pub assignee: Option<String>,
    pub offset: Option<usize>,
    /// Default 50, at most 200.
    pub limit: Option<usize>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delete {
    /// Must be true.
    pub confirm: Option<bool>,
}

pub const TOOLS: [Definition; 11] = [
    ("team_create", "Start this workspace's team, with you as its captain.", plain::<Create>),
    ("team_member_add", "Add a member. It keeps its conversation from task to task.", plain::<MemberAdd>),
    (
        "team_member_remove",
        "Stop and remove a member. Its unfinished tasks go back to the pool.",
        plain::<MemberRemove>,
    ),
    ("team_create_task", "Add a task. It starts by itself when it is ready and a member is free.", plain::<CreateTask>),
    ("team_list", "List the members and a page of tasks.", plain::<Filter>),
    ("team_claim_task", "Take a ready task, or get your own task's attempt_id. Rarely needed.", plain::<ClaimTask>),
    ("team_update_task", "Set the status or output of a task that you hold.", plain::<UpdateTask>),
    ("team_reassign_task", "Retry a task, give it to another member, or take it over.", plain::<ReassignTask>),
    ("team_send", "Send a message. It is stored and delivered once, so never resend it.", plain::<SendMessage>),
    ("team_status", "Show the members, a page of tasks with their results, and unread mail.", plain::<Filter>),
    ("team_delete", "Stop all work, archive the team and disband it.", plain::<Delete>),
];

/// Those that members are served too.
pub const SHARED: [&str; 5] = ["team_send", "team_status", "team_list", "team_claim_task", "team_update_task"];
