//! What the page shows of a run, and how changes to it travel.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::*;

/// A member as it was when it spoke. The roster may have changed since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Author {
    pub id: MemberId,
    pub name: String,
    /// A member kind, `plugin` for our own steps, `parent` for the session's agent, `user`, `nobody` while a task is
    /// not assigned, or `unknown` for a name that matched nobody.
    pub kind: String,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub role: Option<String>,
    pub color: Option<String>,
    pub avatar: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct RunView {
    pub run_id: RunId,
    pub session_id: SessionId,
    pub group_id: GroupId,
    /// The round's number in its session, from 1.
    pub number: u64,
    /// The host's id of the tool call that started the run.
    pub tool_call_id: Option<String>,
    /// The host's turn that started the run.
    pub turn: Option<u64>,
    pub request: String,
    pub status: RunStatus,
    pub started_at: Millis,
    pub ended_at: Option<Millis>,
    /// Set when the run has ended.
    pub acceptance_status: Option<Acceptance>,
    /// Whether the user stopped it.
    pub cancelled: bool,
    pub usage: Usage,
    /// Staffing, missing tools, a failed plan: lines for the chat that belong to no member.
    pub notes: Vec<Text>,
    #[serde(default)]
    pub way: Way,
    /// What it waits for.
    #[serde(default)]
    pub hold: Option<Hold>,
    /// The plan that waits for approval.
    #[serde(default)]
    pub proposal: Option<super::Proposal>,
    #[serde(default)]
    pub team: Option<TeamView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
#[ts(export)]
pub enum Stage {
    /// Waiting for the tasks it comes after.
    Blocked,
    /// Waiting for a free place.
    Queued {
        step: Step,
    },
    /// The record of `attempt` says who is on it and how it goes.
    Active {
        step: Step,
        attempt: AttemptId,
    },
    /// Its member has ended its turn, and waits for these to answer.
    Parked {
        waits_for: Vec<String>,
    },
    /// The session's own agent has taken it.
    Claimed,
    Ended {
        acceptance: Acceptance,
        error: Option<Text>,
    },
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct TaskView {
    pub run_id: RunId,
    pub id: TaskId,
    /// Whether this is the commander's planning, which comes before the graph and is not a node of it.
    pub planning: bool,
    /// Whether this is a turn that a member was given for its mail. That is no node either.
    #[serde(default)]
    pub aside: bool,
    pub key: String,
    pub task: String,
    pub member: Author,
    pub after: Vec<TaskId>,
    pub stage: Stage,
    /// When it entered this stage.
    pub since: Millis,
    /// Absent while it has changed no file.
    pub delivery: Option<Delivery>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "lowercase")]
#[ts(export)]
pub enum RecordState {
    /// Waiting for a place among the host's subagents, or for its turn to land.
    Queued,
    /// Waiting for the user, or for an endpoint.
    Waiting {
        reason: Text,
    },
    Running,
    /// The member's agent is repeating a failed model request.
    Retrying {
        reason: String,
    },
    Done,
    Failed {
        error: Text,
    },
    Stopped,
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum ToolState {
    Running,
    Ok,
    Failed,
    Denied,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct ToolUse {
    pub id: String,
    pub name: String,
    /// The command or path, on one line.
    pub detail: String,
    pub state: ToolState,
}

/// One bubble of the chat: what a member said and did in one attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, rename = "ChatRecord")]
pub struct Record {
    pub run_id: RunId,
    /// Also the bubble's place in its run.
    pub attempt: AttemptId,
    /// Absent in history imported from the JavaScript plugin.
    pub task: Option<TaskId>,
    pub author: Author,
    pub step: Step,
    /// Whether this repeats an attempt that failed or could not be read.
    pub again: bool,
    pub state: RecordState,
    pub started_at: Millis,
    /// The last real progress. Silence is counted from here.
    pub active_at: Millis,
    pub ended_at: Option<Millis>,
    /// Markdown.
    pub text: String,
    /// Whether `text` or `tools` leaves something out for its size.
    pub cut: bool,
    pub tools: Vec<ToolUse>,
    pub notes: Vec<Text>,
    pub verdict: Option<Verdict>,
    /// The URL of a generated image.
    pub image: Option<String>,
    /// Absolute paths of files that the member wrote or named, each served by `GET /file`.
    pub files: Vec<String>,
    pub evidence: Evidence,
    pub worktree: Option<Worktree>,
    pub usage: Usage,
    /// Known as soon as the member's agent has started.
    #[serde(default)]
    pub conversation: Option<ConversationId>,
    /// Present if this is a message.
    #[serde(default)]
    pub envelope: Option<Envelope>,
    /// The path of its trace file, which `GET /file` serves.
    #[serde(default)]
    pub trace: Option<String>,
}

/// What a running record gained since it was last sent.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Delta {
    pub run_id: RunId,
    pub attempt: AttemptId,
    /// To be appended.
    pub text: String,
    /// Each replaces the tool use with its id, or else is appended.
    pub tools: Vec<ToolUse>,
    pub active_at: Millis,
    pub usage: Usage,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct SessionView {
    pub session_id: SessionId,
    pub mode: Mode,
    /// In solo mode, the group that the session would get back.
    pub group_id: Option<GroupId>,
    /// Its preset, if that is one of the role chain's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub role: Option<super::chain::ChainRole>,
}

/// One event of `GET /events`, or the reply of `GET /chat`.
///
/// Runs, tasks and records replace those with the same ids; deltas apply after that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Batch {
    /// Forget everything: this batch holds the session's newest runs, whole.
    pub reset: bool,
    /// The roster, a setting or the session's mode changed, so `GET /state` has news.
    pub state_changed: bool,
    /// The server's clock, for durations.
    pub now: Millis,
    pub runs: Vec<RunView>,
    pub tasks: Vec<TaskView>,
    pub records: Vec<Record>,
    pub deltas: Vec<Delta>,
    /// The budgets that have changed, whichever session spent from them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<super::Meter>>", optional)]
    pub meters: Vec<super::Meter>,
    /// For a session of the role chain: its project's latest round.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub chain: Option<super::chain::RoundView>,
}
