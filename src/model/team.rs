//! What a persistent team adds to a run and to its tasks.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Author, SeatId, TaskId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct TeamView {
    /// The key of its name.
    pub id: String,
    pub name: String,
    /// Canonical. It has one team at a time.
    pub workspace: PathBuf,
    /// In the order in which they joined.
    pub members: Vec<Mate>,
    /// How many tasks were ever created, and how many of them are completed.
    pub tasks: usize,
    pub completed: usize,
    /// What has ended since the captain last heard how things stand. Only the first are named.
    pub untold: Vec<TaskId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Mate {
    pub seat: SeatId,
    pub author: Author,
    pub removed: bool,
    /// A task that it claimed by hand, and that starts when its present turn is over.
    pub reserved: Option<TaskId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Pending,
    Claimed,
    InProgress,
    Completed,
    Failed,
    Cancelled,
}

/// A team task's attempt, as its tools know it. It lasts through checks, reworks and waits for mail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Claim {
    /// How many there have been.
    pub number: u32,
    /// The `attempt_id`. Absent while the task is pending.
    pub token: Option<String>,
    /// What its owner last said with `team_update_task`.
    pub status: Option<TaskStatus>,
    pub output: Option<String>,
}
