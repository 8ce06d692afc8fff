//! Who has a part in a run, and in each of its tasks. All of it is stored, so that a run can go on after a restart.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::*;

/// A member as it takes part in one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub member: Member,
    pub role: Option<Role>,
    #[serde(default)]
    pub kit: Kit,
}

/// A seat's place in its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct SeatId(pub usize);

impl Seat {
    pub fn new(member: Member, role: Option<Role>) -> Self {
        Self { member, role, kit: Kit::default() }
    }

    pub fn author(&self) -> Author {
        let Self { member, role, .. } = self;
        Author {
            id: member.id.clone(),
            name: member.name.clone(),
            kind: member.kind.to_string(),
            model: member.model.clone(),
            provider: member.provider.clone(),
            role: role.as_ref().map(|role| role.name.clone()),
            color: role.as_ref().and_then(|role| role.color.clone()),
            avatar: member.avatar.clone(),
        }
    }

    pub fn duty(&self) -> Option<Duty> {
        self.role.as_ref()?.duty
    }

    /// Whether it can answer in words, as a planner or reviewer must.
    pub fn speaks(&self) -> bool {
        Capabilities::of(self.member.kind).writes_text
    }

    /// Whether it has any tool that can change a file.
    pub fn changes_files(&self) -> bool {
        self.speaks() && (self.kit.grants(Grant::Write) || self.kit.grants(Grant::Shell))
    }
}

/// What a run was begun with, beside the settings, which are read again when it resumes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Founding {
    pub group: Group,
    /// Where members without a directory of their own work.
    pub dir: PathBuf,
    pub seats: Vec<Seat>,
}

/// A lane has one task open at a time, from its start to its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lane {
    /// The task waits for no other that it does not depend on.
    #[default]
    Free,
    Of(SeatId),
    /// The first lane that is free and takes such tasks. Its seat becomes the worker.
    Pool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Cast {
    /// Absent while the task is in the pool, or if it names nobody.
    pub worker: Option<SeatId>,
    /// Who reworks it, if not the worker.
    pub fixer: Option<SeatId>,
    pub reviewers: Vec<(Gate, SeatId)>,
    pub lane: Lane,
    pub checks: Vec<Check>,
    pub max_rework: u8,
    /// For an image member: the style in place of the group's, and a picture to draw from.
    pub style: Option<String>,
    pub reference: Option<String>,
    /// In the role chain: who dispatched it, and gets its answer.
    pub reports_to: Option<Party>,
}

impl Cast {
    pub fn seat(&self, step: Step) -> Option<SeatId> {
        match step {
            Step::Review { gate } => self.reviewers.iter().find(|(own, _)| *own == gate).map(|(_, seat)| *seat),
            Step::Rework { .. } => self.fixer.or(self.worker),
            _ => self.worker,
        }
    }
}

/// How far a task has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Progress {
    /// The step that it is at or waits for, or else its last.
    pub step: Option<Step>,
    /// Whether an attempt at that step was begun and is to be continued.
    pub begun: bool,
    pub holds_lane: bool,
    pub resolves: u8,
    /// How often the host has died under an attempt at it.
    pub recoveries: u8,
    /// Whose answers its member is waiting for.
    pub waits_for: Vec<Party>,
    /// Who has asked its member something, and has not been written to since.
    pub owes: Vec<Party>,
    /// What a new owner is told of why it has the task.
    pub handover: Option<String>,
    /// Whose `conversation` the task has.
    pub speaker: Option<SeatId>,
    /// The conversation of the latest review, in case its verdict must be asked for again.
    pub review: Option<ConversationId>,
    /// Whether some attempt at it may have changed the user's files in place. A later one cannot always measure that.
    pub touched: bool,
    /// For a role: whether its caller has had its result.
    pub told: bool,
    /// The members that have stood in for seats, in order.
    pub stand_ins: Vec<(SeatId, Member)>,
    /// A review that the user has passed in its reviewer's place, until the task is through it.
    pub overruled: Option<Gate>,
    /// Whether that review was paused at a cap, and is to be continued.
    pub review_paused: bool,
    /// The worktree that the work was last in.
    pub slot: Option<String>,
}
