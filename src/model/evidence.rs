//! What the plugin saw for itself, as against what a member says.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AttemptId, FileChange, FileConflict, IgnoredFile, Landed, Millis, Work};

/// A bubble lists this many changed files.
const LISTED: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum CheckSource {
    Project,
    Task,
    /// A check of another task, whose work landed first.
    Landed,
}

/// A shell command that must exit with 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Check {
    pub command: String,
    pub source: CheckSource,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct CheckRun {
    #[serde(flatten)]
    pub check: Check,
    pub ok: bool,
    /// Absent if a signal ended it.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub ms: u64,
    /// Both streams. A long one keeps its start and its end, and marks the cut.
    pub output: String,
    /// A check of the project that fails without the member's work too.
    pub failed_before: bool,
}

/// The files that differ after an attempt. In a worktree they count from the task's start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, rename = "FileChanges")]
pub struct Measured {
    pub files: Vec<FileChange>,
    pub ignored: Vec<IgnoredFile>,
    /// Under `.dsh/` or outside the workspace. They never land.
    pub withheld: Vec<FileChange>,
    /// How many more there are than these lists hold.
    pub unlisted: usize,
    /// Whether `GET /diff` can show them. Outside git it cannot.
    pub has_diff: bool,
    /// Whether another member was writing in the same directory, so that some of these may be its changes.
    pub uncertain: bool,
    pub overlaps: Vec<Overlap>,
}

/// A file that two members, working in place, seem to have edited at the same time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Overlap {
    pub path: String,
    /// The other member.
    pub with: String,
}

impl Measured {
    pub fn of_files(mut files: Vec<FileChange>) -> Self {
        let unlisted = files.len().saturating_sub(LISTED);
        files.truncate(LISTED);
        Self { files, unlisted, ..Self::default() }
    }

    pub fn of_work(work: &Work) -> Self {
        let listed = Self::of_files(work.files.clone());
        Self {
            ignored: work.ignored.clone(),
            withheld: work.withheld.iter().take(LISTED).cloned().collect(),
            unlisted: listed.unlisted + work.withheld.len().saturating_sub(LISTED) + work.unlisted as usize,
            has_diff: true,
            ..listed
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.ignored.is_empty() && self.withheld.is_empty()
    }
}

/// What one attempt showed. Each step fills its own part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export)]
pub struct Evidence {
    /// After work. Absent where nothing could be measured.
    pub changes: Option<Measured>,
    /// After a check, or a landing that met other work.
    pub checks: Vec<CheckRun>,
    /// After a landing that was sent back.
    pub conflicts: Vec<FileConflict>,
    /// The shell commands that the member ran. Of very many, the last.
    pub commands: Vec<CommandRun>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct CommandRun {
    pub command: String,
    /// Absent where the member's agent did not tell it.
    pub exit_code: Option<i32>,
}

impl Evidence {
    pub fn failed_checks(&self) -> impl Iterator<Item = &CheckRun> + Clone {
        self.checks.iter().filter(|run| !run.ok)
    }
}

/// Where a task's changes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export)]
pub enum Delivery {
    /// The member wrote the user's files itself, whatever became of the task.
    InPlace,
    /// Not in the user's files. `POST /runs/apply` puts it there.
    Kept,
    Landed,
    /// The user applied it by hand.
    Applied,
    /// Taken back, and kept.
    Undone,
}

/// A task's measured work, for as long as the workspace keeps it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kept {
    /// The directory that it belongs to.
    pub workspace: PathBuf,
    /// After each attempt at the work, in order.
    pub versions: Vec<(AttemptId, Work)>,
    pub landing: Option<(Millis, Landed)>,
    /// What the user applied by hand before the task was tried again.
    pub earlier: Vec<(Millis, Landed)>,
}

impl Work {
    pub fn can_land(&self) -> bool {
        !self.files.is_empty() || self.ignored.iter().any(|file| file.kept)
    }
}

impl Kept {
    pub fn latest(&self) -> Option<&Work> {
        self.versions.last().map(|(_, work)| work)
    }
}

/// Where a running attempt writes, so that its work can be found after a crash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Worktree {
    pub workspace: PathBuf,
    pub slot: String,
}
