//! One task's way through work, retry, review and rework.

use crate::model::{Acceptance, AttemptId, Cause, Lane, Step, TaskId};

/// How often a task's work may be sent back because the workspace has moved on.
pub const MAX_RESOLVES: u8 = 5;
/// How often its gates may start again because its files changed under them.
pub const MAX_RESTARTS: u8 = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    /// Absent when nobody can do the task. It then ends at once, and so do its dependants.
    pub first: Option<Step>,
    pub after: Vec<TaskId>,
    /// The steps that the work must pass, in order. The first that it fails ends the round.
    pub gates: Vec<Step>,
    pub max_rework: u8,
    pub lane: Lane,
}

/// A step, and the second chances it has used. It gets one for a failure and one for an unreadable answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Try {
    pub step: Step,
    pub failed: bool,
    pub unreadable: bool,
    /// Whether it goes on from an attempt that was paused or cut short.
    pub continues: bool,
}

impl Try {
    pub fn first(step: Step) -> Self {
        Self { step, failed: false, unreadable: false, continues: false }
    }

    pub fn again(self) -> bool {
        self.failed || self.unreadable
    }

    fn repeat(mut self, cause: Cause) -> Option<Self> {
        let used = if cause == Cause::Unreadable { &mut self.unreadable } else { &mut self.failed };
        (cause.worth_retrying() && !std::mem::replace(used, true)).then_some(Self { continues: false, ..self })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Blocked,
    Ready(Try),
    Active(Try, AttemptId),
    /// It keeps its lane, but no place, until it is woken.
    Parked(Try),
    Ended(Acceptance),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// Work was produced, or a gate let it through.
    Done,
    /// A gate turned the work down.
    Rejected,
    /// A gate cannot be passed, and the member is not to blame.
    Undecided,
    /// The work does not fit with what has reached the workspace since it began.
    Conflict,
    /// Someone changed the work while it was being judged, so the gates that it passed no longer count.
    Stale,
    Failed(Cause),
    /// The step is not over, and nobody is to blame. It goes on as soon as it can.
    Again,
    /// Likewise, but only when it is woken.
    Park,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub spec: Spec,
    pub phase: Phase,
    pub reworks: u8,
    pub resolves: u8,
    restarts: u8,
    /// Whether it is the one task that its lane has open.
    pub holds: bool,
}

impl Task {
    pub fn new(spec: Spec) -> Self {
        Self { spec, phase: Phase::Blocked, reworks: 0, resolves: 0, restarts: 0, holds: false }
    }

    pub fn is_accepted(&self) -> bool {
        matches!(self.phase, Phase::Ended(end) if end.accepted())
    }

    /// Whoever asks for another try gives the task all its chances again.
    pub(super) fn restart(&mut self, step: Step, lane: Lane) {
        *self = Self { phase: self.phase, ..Self::new(Spec { first: Some(step), lane, ..self.spec.clone() }) };
    }

    pub(super) fn after(&mut self, current: Try, outcome: Outcome) -> Phase {
        let gate = self.spec.gates.iter().position(|gate| *gate == current.step);
        match outcome {
            Outcome::Done => self.gate(gate.map_or(0, |passed| passed + 1)),
            Outcome::Again => Phase::Ready(Try { continues: true, ..current }),
            Outcome::Park => Phase::Parked(Try { continues: true, ..current }),
            Outcome::Rejected => self.rework_or(Acceptance::Rejected),
            Outcome::Undecided => Phase::Ended(Acceptance::Unverified),
            Outcome::Stale if self.restarts == MAX_RESTARTS => Phase::Ended(Acceptance::Unverified),
            Outcome::Stale => {
                self.restarts += 1;
                self.gate(0)
            }
            Outcome::Conflict if self.resolves == MAX_RESOLVES => Phase::Ended(Acceptance::Rejected),
            Outcome::Conflict => {
                self.resolves += 1;
                Phase::Ready(Try::first(Step::Resolve))
            }
            Outcome::Failed(Cause::Cancelled) => Phase::Ended(Acceptance::Cancelled),
            Outcome::Failed(cause) => match (current.repeat(cause), gate) {
                (Some(again), _) => Phase::Ready(again),
                (None, Some(_)) if cause == Cause::Unreadable => self.rework_or(Acceptance::Unverified),
                // The gate itself is out of order, which no rework can mend.
                (None, Some(_)) => Phase::Ended(Acceptance::Unverified),
                (None, None) if self.reworks > 0 || self.resolves > 0 => Phase::Ended(Acceptance::ReworkFailed),
                (None, None) => Phase::Ended(Acceptance::Skipped),
            },
        }
    }

    fn gate(&self, index: usize) -> Phase {
        match self.spec.gates.get(index) {
            Some(step) => Phase::Ready(Try::first(*step)),
            None if self.spec.gates.iter().any(|step| matches!(step, Step::Review { .. })) => {
                Phase::Ended(Acceptance::Passed)
            }
            None => Phase::Ended(Acceptance::None),
        }
    }

    fn rework_or(&mut self, ending: Acceptance) -> Phase {
        if self.reworks >= self.spec.max_rework {
            return Phase::Ended(ending);
        }
        self.reworks += 1;
        Phase::Ready(Try::first(Step::Rework { round: self.reworks }))
    }
}
