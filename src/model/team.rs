//! What a persistent team adds to a run and to its tasks.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Author, Fault, SeatId, TaskId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct TeamView {
    /// The key of its name.
    pub id: String,
    pub name: String,
    /// Canonical. It has one team at a time.
    pub workspace: PathBuf,
    /// Whether it was made under `dsh headless`, where its captain ends with the process.
    pub headless: bool,
    /// In the order in which they joined.
    pub members: Vec<Mate>,
    /// How many tasks were ever created, and how many of them are completed.
    pub tasks: usize,
    pub completed: usize,
    /// What has ended since the captain last heard how things stand. Only the latest are named.
    pub untold: Vec<TaskId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Mate {
    pub seat: SeatId,
    pub author: Author,
    pub removed: bool,
    /// Its agent or endpoint has failed, so it is handed nothing until someone turns to it again.
    pub benched: bool,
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

impl fmt::Display for TaskStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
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

impl Claim {
    pub fn renew(&mut self) {
        *self =
            Self { number: self.number + 1, token: Some(uuid::Uuid::new_v4().simple().to_string()), ..Self::default() };
    }

    /// How its owner says that the task has ended.
    pub fn ending(&self) -> Option<TaskStatus> {
        self.status
            .filter(|status| matches!(status, TaskStatus::Completed | TaskStatus::Failed | TaskStatus::Cancelled))
    }

    /// Present if its owner has given the task up.
    pub fn fault(&self) -> Option<Fault> {
        let reason = self.output.as_deref().unwrap_or_default();
        match self.status? {
            TaskStatus::Failed => Some(fault!(Refused, "自报失败：{reason}", "Reported as failed: {reason}")),
            TaskStatus::Cancelled => Some(Fault::cancelled()),
            _ => None,
        }
    }
}
