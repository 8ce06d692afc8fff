//! A message is a record with an envelope.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AttemptId, SeatId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Party {
    /// The session's own agent: a team's captain.
    Parent,
    User,
    Plugin,
    Seat(SeatId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "lowercase")]
#[ts(export)]
pub enum Postage {
    Waiting,
    /// It is in this attempt's prompt, and counts as delivered once that shows any sign of the model.
    Carried {
        by: AttemptId,
    },
    Delivered,
    /// Its recipient is gone or out of order, or its task ended first.
    Returned,
}

/// If its record names a task, the message is for the recipient's work on that task, and reaches it in mid-turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Envelope {
    pub from: Party,
    pub to: Party,
    pub to_name: String,
    /// Whether the sender waits for an answer.
    pub asks: bool,
    pub state: Postage,
}
