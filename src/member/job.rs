//! What goes into one attempt and what comes out, the same for every kind.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::Outfit;
use crate::config::{Endpoint, Env};
use crate::model::{AttemptId, ConversationId, Fault, Kind, Launch, SessionId, Text, ToolState, Usage};
use crate::ports::Access;
use crate::process::Clip;

/// How many bytes [`Activity::Ran`] keeps of the start of a command's output, and of its end.
const RAN_OUTPUT: (usize, usize) = (4 << 10, 12 << 10);

#[derive(Clone, Debug)]
pub struct Job {
    pub kind: Kind,
    /// The member's name, for the host's list of subagents.
    pub label: String,
    pub session: SessionId,
    /// Absent: the agent's own default.
    pub model: Option<String>,
    /// The host provider of a `deepseek` member. Absent: the session's.
    pub provider: Option<String>,
    /// Absent: the user's own CLI login.
    pub endpoint: Option<Endpoint>,
    /// The command and variables of an `acp` member.
    pub launch: Launch,
    /// The `CODEX_HOME` that holds the user's own login, where it is not the usual one.
    pub login_home: Option<PathBuf>,
    /// Already known to be up.
    pub proxy: Option<String>,
    /// The role's standing instructions.
    pub persona: String,
    pub prompt: String,
    /// Pictures the member must see. For an `image` member they are references to draw from.
    pub images: Vec<PathBuf>,
    /// The JSON schema of the answer. It is a request: the caller validates what comes back.
    pub schema: Option<Value>,
    /// An existing, canonical directory. Under `workspace-write` nothing else can be written, nor can its `.git`.
    pub dir: PathBuf,
    /// Variables beyond the usual ones, which point tools at the sources in `dir`.
    pub env: Env,
    pub access: Access,
    /// The conversation to continue. Absent: a new one.
    pub conversation: Option<ConversationId>,
    pub limits: Limits,
    pub outfit: Outfit,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The longest time without real progress. An `image` member shows none, so it has only its deadline.
    pub idle: Duration,
    pub hard: Option<Duration>,
    /// For a review or an image request.
    pub deadline: Option<Duration>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub text: String,
    pub structured: Option<Value>,
    /// A generated picture, saved under [`crate::config::Paths::images`].
    pub image: Option<PathBuf>,
}

/// What a member does while it works. No vendor's format gets past its adapter.
#[derive(Clone, Debug, PartialEq)]
pub enum Activity {
    /// Waiting for a place among the host's subagents. No clock runs until `Started`.
    Queued,
    /// Waiting for the user or for an endpoint, for this reason. No clock runs until `Started`.
    Waiting(Text),
    Started,
    /// Reported as soon as it is known, so that a retry can continue it.
    Conversation(ConversationId),
    Text(String),
    /// What follows is a new message.
    Break,
    /// Progress with nothing to show: reasoning, a tool's arguments or output.
    Progress,
    ToolStarted {
        id: String,
        name: String,
        detail: String,
    },
    ToolEnded {
        id: String,
        state: ToolState,
    },
    /// A shell command of the member's has ended. The code is absent where the agent does not tell it.
    Ran {
        command: String,
        exit_code: Option<i32>,
        output: String,
    },
    /// The model has been given this [`super::Steer`].
    Heard(AttemptId),
    /// A kind has put this steer in the conversation. It leaves this module as `Heard`, once the model answers.
    Told(AttemptId),
    /// A kind has met a rate limit, which ends after `reset` if it knows. It leaves this module as `Waiting`.
    Limited {
        fault: Fault,
        reset: Option<Duration>,
    },
    /// The member wrote this file with a file tool.
    Wrote(PathBuf),
    /// The member was refused something, described for its reviewers.
    Denied(String),
    /// The agent repeats a failed model request. That is not progress.
    Retrying(String),
    /// To be added to what this attempt reported before.
    Usage(Usage),
    /// Something the user should know, such as a cut or a fallback.
    Note(Text),
}

impl Activity {
    /// [`Self::Ran`], with the middle of a long output cut.
    pub fn ran(command: impl Into<String>, exit_code: Option<i32>, output: &str) -> Self {
        let mut clip = Clip::new(RAN_OUTPUT.0, RAN_OUTPUT.1);
        clip.push(output.trim_end().as_bytes());
        Self::Ran { command: command.into(), exit_code, output: clip.text() }
    }
}

/// What a tool call is about: the most telling of its arguments.
pub(super) fn subject(arguments: &Value) -> &str {
    let names = ["command", "file_path", "pattern", "url", "query", "queries", "name", "to", "task_id", "path"];
    names.iter().find_map(|name| arguments[name].as_str().or(arguments[name][0].as_str())).unwrap_or_default()
}

/// Receives activity in order. It is called on the attempt's own task and does not block.
pub type Sink<'a> = &'a (dyn Fn(Activity) + Send + Sync);
