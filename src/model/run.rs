//! The words of a run: what an attempt does, how it can fail, and how a task can end.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum RunStatus {
    Running,
    /// It is held until the user answers.
    Waiting,
    /// Its process died or unloaded the plugin before the run ended.
    Interrupted,
    Done,
}

impl RunStatus {
    /// Whether an engine owns the run.
    pub fn is_going(self) -> bool {
        matches!(self, Self::Running | Self::Waiting)
    }
}

/// Which policy a run follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Way {
    #[default]
    Council,
    /// A persistent team.
    Team,
    /// One call of a role tool, or of `team_run` with tasks.
    Roles,
    /// Write, review, fix and document.
    Pipeline,
    /// The dispatches of the role chain.
    Chain,
}

impl Way {
    /// Whether its runs share their session's team budget and slots.
    pub fn in_team_mode(self) -> bool {
        match self {
            Self::Council | Self::Chain => false,
            Self::Team | Self::Roles | Self::Pipeline => true,
        }
    }
}

/// Why a run waits for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "lowercase")]
#[ts(export)]
pub enum Hold {
    /// The plan has yet to be approved.
    Plan,
    /// A member would go on, and this budget is used up.
    Budget { meter: super::Meter },
}

/// The two reviews, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Gate {
    First,
    Final,
}

/// What one attempt is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "lowercase")]
#[ts(export)]
pub enum Step {
    Plan,
    Work,
    Rework {
        round: u8,
    },
    /// The member reconciles its accepted work with what reached the workspace meanwhile. It costs no rework.
    Resolve,
    /// The plugin runs the checks.
    Check,
    Review {
        gate: Gate,
    },
    /// The plugin merges the work into the user's files.
    Land,
    /// A record that is no attempt: a message from one party to another.
    Message,
    /// Nor is this: something that happened, told in the chat.
    Note,
}

impl Step {
    pub fn is_work(self) -> bool {
        matches!(self, Self::Work | Self::Rework { .. } | Self::Resolve)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Verdict {
    /// `null` when the reviewer gave no verdict that could be read. That is never a pass.
    pub ok: Option<bool>,
    pub reason: String,
    pub by: String,
    /// The files that it judged. Absent outside git.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub tree: Option<super::TreeId>,
}

/// How a task ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export)]
pub enum Acceptance {
    /// The group asks for no review.
    None,
    Passed,
    Unverified,
    Rejected,
    ReworkFailed,
    /// There is no output: the work failed, or never started because a dependency was not accepted.
    Skipped,
    Cancelled,
}

impl Acceptance {
    pub fn accepted(self) -> bool {
        matches!(self, Self::None | Self::Passed)
    }

    /// The `acceptanceStatus` of a task: work that is not there counts as rejected.
    pub fn status(self) -> Self {
        match self {
            Self::Skipped | Self::Cancelled => Self::Rejected,
            other => other,
        }
    }

    /// The `acceptanceStatus` of a run: the worst of its tasks'.
    pub fn worst(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        all.into_iter().map(Self::status).max_by_key(|status| *status as u8)
    }
}

/// Metered use. `input` includes cached tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export)]
pub struct Usage {
    pub calls: u64,
    pub input: u64,
    pub output: u64,
    /// The part of the cost that was reported. `null` means unknown, which is not zero.
    pub cost_usd: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.calls = self.calls.saturating_add(more.calls);
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cost_usd = [self.cost_usd, more.cost_usd].into_iter().flatten().reduce(|a, b| a + b);
    }
}

/// Why an attempt produced nothing. The text tells the user what to do next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{}", text.en)]
pub struct Fault {
    pub cause: Cause,
    pub text: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The endpoint refused the key, or there is none.
    BadKey,
    RateLimited,
    /// The endpoint failed or could not be reached.
    Endpoint,
    /// The endpoint refused the request itself: an unknown model, a blocked prompt.
    Refused,
    MissingCli,
    NoSandbox,
    /// The member cannot start as it is set up: a missing directory, an unknown provider.
    Setup,
    /// The stored conversation is unknown to the member's agent.
    UnknownConversation,
    /// The agent died, or ended its turn with no result.
    Crashed,
    /// The answer is not the plan or verdict that was asked for.
    Unreadable,
    IdleTimeout,
    HardLimit,
    /// A review or an image request passed its deadline.
    Timeout,
    Cancelled,
}

impl Cause {
    /// Whether the same attempt could go better a second time.
    pub fn worth_retrying(self) -> bool {
        match self {
            Self::RateLimited | Self::Endpoint | Self::Crashed | Self::Unreadable | Self::UnknownConversation => true,
            Self::BadKey | Self::Refused | Self::MissingCli | Self::NoSandbox | Self::Setup => false,
            // The user's limits mean what they say, and a timed-out image may have been billed.
            Self::IdleTimeout | Self::HardLimit | Self::Timeout | Self::Cancelled => false,
        }
    }
}

/// `fault!(MissingCli, "未找到 {name}", "{name} was not found")`
#[macro_export]
macro_rules! fault {
    ($cause:ident, $zh:literal, $en:literal $(,)?) => {
        $crate::model::Fault { cause: $crate::model::Cause::$cause, text: $crate::text!($zh, $en) }
    };
}

impl Fault {
    pub fn cancelled() -> Self {
        fault!(Cancelled, "已停止", "Stopped")
    }
}

/// What stops a call also stops an attempt from starting.
impl From<super::Error> for Fault {
    fn from(error: super::Error) -> Self {
        Self { cause: Cause::Setup, text: error.text }
    }
}
