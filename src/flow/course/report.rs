//! What comes back from an attempt, and what is made of it.

use serde_json::Value;

use crate::board::Outcome;
use crate::flow::reply;
use crate::model::*;

/// How an attempt ended. One that failed may still have changed files.
#[derive(Debug, Default)]
pub struct Report {
    pub conversation: Option<ConversationId>,
    pub fault: Option<Fault>,
    pub output: Output,
    pub structured: Option<Value>,
    pub evidence: Evidence,
    pub work: Option<Work>,
    pub landed: Option<(Millis, Landed)>,
    /// Work in place changed under this check or review. The report holds it as it is now.
    pub stale: bool,
    /// A budget ran out before or during the turn, which is to be continued.
    pub paused: bool,
    /// Whether the member's model gave any sign of having had the prompt.
    pub spoke: bool,
    /// The end of what it had said, if it failed.
    pub said: String,
    /// Present for a code review that got as far as asking its reviewer.
    pub grounds: Option<Grounds>,
    /// The messages that were steered into its turn.
    pub heard: Vec<AttemptId>,
    pub slot: Option<String>,
}

impl Report {
    pub fn answer(&mut self) -> Result<Output, Fault> {
        self.fault.take().map_or_else(|| Ok(std::mem::take(&mut self.output)), Err)
    }
}

/// What was made of an answer, for its bubble.
#[derive(Debug, PartialEq)]
pub enum Reading {
    /// The bubble needs nothing more.
    Plain(Outcome),
    Plan {
        summary: String,
    },
    Verdict(Verdict),
    Stale(Text),
    Failed(Fault),
}

impl Reading {
    pub(super) fn outcome(&self) -> Outcome {
        match self {
            Self::Failed(fault) => Outcome::Failed(fault.cause),
            Self::Stale(_) => Outcome::Stale,
            Self::Verdict(Verdict { ok: None, .. }) => Outcome::Failed(Cause::Unreadable),
            Self::Verdict(Verdict { ok: Some(false), .. }) => Outcome::Rejected,
            Self::Verdict(_) | Self::Plan { .. } => Outcome::Done,
            Self::Plain(outcome) => *outcome,
        }
    }

    /// Completes the attempt's bubble. A plan or a verdict is shown as such, so its JSON is taken out of the text.
    pub fn close(self, record: &mut Record, now: Millis) {
        let mut state = RecordState::Done;
        match self {
            Self::Plain(_) => {}
            Self::Plan { summary } if summary.is_empty() => record.text = reply::prose(&record.text),
            Self::Plan { summary } => record.text = summary,
            Self::Verdict(verdict) => {
                if verdict.ok.is_some() {
                    record.text = Some(reply::prose(&record.text))
                        .filter(|prose| !prose.starts_with(&verdict.reason))
                        .unwrap_or_default();
                }
                record.verdict = Some(verdict);
            }
            Self::Failed(fault) if fault.cause == Cause::Cancelled => state = RecordState::Stopped,
            Self::Failed(Fault { text, .. }) | Self::Stale(text) => state = RecordState::Failed { error: text },
        }
        record.end(state, now);
    }
}
